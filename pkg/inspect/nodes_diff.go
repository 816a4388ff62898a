package inspect

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// DiffCopies is Diff, unless a side is a NodesCopy. Then it compares only the machines that have a VM, and of
// each only what a Node knows: its name, node, VM, pool and zone. A Node that has no Machine and no name for
// one is called node/NAME.
func DiffCopies(left, right *Copy, options DiffOptions) []Change {
	var before, after []diffObject
	switch {
	case left.Source == SourceNodes:
		before, after = pairNodes(left.State, right.State)
	case right.Source == SourceNodes:
		after, before = pairNodes(right.State, left.State)
	default:
		return Diff(left.State, right.State, options)
	}
	// The reduced objects have no noise, apart from the empty values of what a side does not know.
	return DiffOptions{}.diffKind(KindMachine, before, after)
}

// pairNodes reduces both states, so that a Node and its Machine have the same name.
func pairNodes(nodes, other *State) (fromNodes, fromOther []diffObject) {
	byVM := map[string][]*Machine{}
	for _, m := range other.Machines {
		byVM[m.Node] = append(byVM[m.Node], m)
		byVM[m.ProviderID] = append(byVM[m.ProviderID], m)
	}
	delete(byVM, "")

	taken := map[string]bool{}
	paired := map[*Machine]bool{}
	pair := func(node, m *Machine) {
		taken[m.Name] = true
		paired[m] = true
		fromNodes = append(fromNodes, reduced(alignedWith(node, m)))
	}
	var unpaired []*Machine
	for _, node := range nodes.Machines {
		candidates := slices.Concat(byVM[node.Node], byVM[node.ProviderID])
		asNode := Node{Name: node.Node, Machine: node.Name, ProviderID: node.ProviderID}
		if i := slices.IndexFunc(candidates, func(m *Machine) bool { return !paired[m] && asNode.runsOn(m.Identity) }); i >= 0 {
			pair(node, candidates[i])
		} else {
			unpaired = append(unpaired, node)
		}
	}
	// These come second, so that of two Nodes with one Machine name, the one on the Machine's VM gets it.
	for _, node := range unpaired {
		alone := *node
		switch m := other.Machine(node.Name); {
		case node.Name == "" || taken[node.Name]:
			alone.Name = "node/" + node.Node
		case m != nil && m.HasVM():
			pair(node, m)
			continue
		}
		taken[alone.Name] = true
		fromNodes = append(fromNodes, reduced(alone))
	}
	for _, m := range other.Machines {
		if m.HasVM() {
			fromOther = append(fromOther, reduced(*m))
		}
	}
	slices.SortFunc(fromNodes, func(a, b diffObject) int { return cmp.Compare(a.Name, b.Name) })
	return fromNodes, fromOther
}

// alignedWith returns the Machine, with the values that the Node contradicts replaced by the Node's.
func alignedWith(node, m *Machine) Machine {
	choose := func(ofNode, ofMachine string) string {
		if ofNode == "" || ofMachine == "" {
			return ofMachine
		}
		return ofNode
	}
	aligned := *m
	aligned.Node = choose(node.Node, m.Node)
	aligned.Pool = choose(node.Pool, m.Pool)
	aligned.Zone = choose(node.Zone, m.Zone)
	if vmID(node.ProviderID) != vmID(m.ProviderID) {
		aligned.ProviderID = choose(node.ProviderID, m.ProviderID)
	}
	return aligned
}

// reduced returns the Machine with only the fields that a Node knows.
func reduced(m Machine) diffObject {
	nodeLabels := tree{labelPool: m.Pool, corev1.LabelTopologyZone: m.Zone}
	pruneEmpty(nodeLabels)
	data, _ := json.Marshal(tree{
		"metadata": tree{"name": m.Name, "labels": tree{labelNode: m.Node}},
		"spec":     tree{"providerID": m.ProviderID, "nodeTemplate": tree{"metadata": tree{"labels": nodeLabels}}},
	})
	return diffObject{Identity: m.Identity, json: data}
}
