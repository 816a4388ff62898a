package inspect

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

// ClusterIdentity returns what the ConfigMap cluster-identity holds in the shoot's own cluster, or "" if that is not known.
func (s *Snapshot) ClusterIdentity() string {
	if s.Shoot == nil {
		return ""
	}
	return ptr.Deref(s.Shoot.Status.ClusterIdentity, "")
}

// ProveNodes fails unless the Nodes are shown to be this shoot's. identity is that of their cluster, or "". Without
// it, one of them must run on the VM of a known machine. Names prove nothing: another landscape can have the same.
func (s *Snapshot) ProveNodes(nodes []Node, identity string) error {
	if own := s.ClusterIdentity(); own != "" && identity != "" {
		if identity != own {
			return fmt.Errorf("their cluster has the identity %q, and the shoot has %q", identity, own)
		}
		return nil
	}
	byVM, byNode := map[string]bool{}, map[string]Identity{}
	for _, m := range s.knownMachines() {
		byVM[vmID(m.ProviderID)], byNode[m.Node] = m.ProviderID != "", m
	}
	if slices.ContainsFunc(nodes, func(n Node) bool {
		m := byNode[n.Name]
		hasSameName := m.Name != "" && (m.Name == n.Machine || m.Name == n.Name)
		return byVM[vmID(n.ProviderID)] || (hasSameName && (m.ProviderID == "" || n.ProviderID == ""))
	}) {
		return nil
	}
	return errors.New("none of them runs on a VM of its known machines, and no cluster identity shows whose they are")
}

// vmID returns the part of a providerID that names the VM. Before it, AWS has the zone in a Node and the region in a Machine.
func vmID(providerID string) string { return strings.ToLower(path.Base(providerID)) }

func (s *Snapshot) knownMachines() (machines []Identity) {
	for _, c := range slices.Concat(s.Copies, s.Witnesses) {
		for _, m := range c.State.Machines {
			machines = append(machines, m.Identity)
		}
		for _, m := range c.LeftOut {
			machines = append(machines, m.Identity)
		}
	}
	return machines
}

// SetNodes sets Nodes, without those that someone has joined by hand, which no migration affects. Such a Node has never had a
// Machine. Either machine-controller-manager has marked it, or it names no VM while a record is complete, or was at one of the exports.
func (s *Snapshot) SetNodes(nodes []Node, exports []*Copy) {
	s.Nodes, s.unmanagedNodes = make([]Node, 0, len(nodes)), nil
	isStranger := func(n Node) bool {
		return !n.HadMachine && (s.ControlPlaneNamespace == "" || !strings.HasPrefix(n.Name, s.ControlPlaneNamespace+"-"+n.Pool+"-"))
	}
	if !slices.ContainsFunc(nodes, isStranger) {
		s.Nodes = append(s.Nodes, nodes...)
		return
	}
	known := s.knownMachines()
	// The VM of a Machine that is still being created is not known.
	knowsEveryVM := s.hasCompleteCopy() && !slices.ContainsFunc(known, func(m Identity) bool { return !m.HasVM() })
	for _, n := range nodes {
		wasUnmanaged := slices.ContainsFunc(exports, func(c *Copy) bool { return slices.Contains(c.unmanagedNodes, n.Name) })
		isUnmanaged := n.MarkedUnmanaged || ((knowsEveryVM || wasUnmanaged) && n.ProviderID == "")
		if isStranger(n) && isUnmanaged && !slices.ContainsFunc(known, n.runsOn) {
			s.unmanagedNodes = append(s.unmanagedNodes, n.Name)
		} else {
			s.Nodes = append(s.Nodes, n)
		}
	}
}

// hasCompleteCopy does not go by the seed's Machines after a restore, because replacements fill up their counts.
func (s *Snapshot) hasCompleteCopy() bool {
	if s.Saved() || s.lastOperationIsRestore() {
		return s.SavedEvidence().Copy != nil
	}
	return s.liveEvidence().Copy != nil
}
