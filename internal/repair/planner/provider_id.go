package planner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ProviderIDChoice is what a Machine that is rebuilt from a Node gets as its providerID.
type ProviderIDChoice string

// The choices.
const (
	// ProviderIDOfNode is for a driver that uses the Node's format.
	ProviderIDOfNode ProviderIDChoice = "node"
	// ProviderIDNone is for a driver that finds a VM by the Machine's name, and then fills it in.
	ProviderIDNone ProviderIDChoice = "none"
)

// providerIDs returns the function that gives a Node's Machine its providerID. A wrong one makes the VM an orphan.
// An empty one sends the Machine through creation, unless the driver finds the VM by its name.
func (p *planner) providerIDs(nodes map[string]*inspect.Node) func(*inspect.Node) (providerID string, isKnown bool) {
	sharesFormat := slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		node := nodes[m.Node]
		return node != nil && m.KnownFrom != inspect.SourceNodes && m.ProviderID != "" && m.ProviderID == node.ProviderID
	})
	var provider, region string
	if shoot := p.current.Shoot; shoot != nil {
		provider, region = shoot.Spec.Provider.Type, shoot.Spec.Region
	}
	return func(node *inspect.Node) (string, bool) {
		scheme, _, _ := strings.Cut(node.ProviderID, "://")
		is := func(names ...string) bool { return slices.Contains(names, scheme) || slices.Contains(names, provider) }
		hasID := node.ProviderID != ""
		switch {
		case hasID && sharesFormat:
			return node.ProviderID, true
		// This driver cannot look a VM up. Its creation adopts the server, and deletes it on any error.
		case hasID && is("openstack") && region != "":
			return "openstack:///" + region + "/" + path.Base(node.ProviderID), true
		case is("aws", "azure", "gce", "gcp"), p.options.ProviderID == ProviderIDNone:
			return "", true
		default:
			return node.ProviderID, hasID && p.options.ProviderID == ProviderIDOfNode
		}
	}
}

// checkProviderIDs comes after the decision to hold, which keeps the VMs while the user looks the answer up.
func (p *planner) checkProviderIDs() error {
	isRebuilt := func(m *inspect.Machine) bool { return slices.Contains(p.withoutProviderID, m.Name) }
	if len(p.withoutProviderID) == 0 || (!p.followsSeed && !slices.ContainsFunc(p.target.Machines, isRebuilt)) {
		return nil
	}
	with := func(choice ProviderIDChoice) string {
		args := []string{"--from", string(cmp.Or(p.options.From, inspect.SourceNodes))}
		if p.options.Export != nil {
			args = []string{"--from-export", p.advisor.Export()}
		}
		return p.advisor.Plugin("repair", slices.Concat(args, []string{"--provider-id", string(choice)}, p.applyFlag())...)
	}
	return Refuse(
		"Machines must be rebuilt from their Nodes, but it is not known which providerID this provider's driver expects, "+
			"and a wrong one costs the VM",
		advice.Step{
			Text:    "If, in another shoot of this provider, each Machine has the same providerID as its Node",
			Command: with(ProviderIDOfNode),
		},
		advice.Step{Text: "If the driver finds a VM by the Machine's name, with GetMachineStatus", Command: with(ProviderIDNone)})
}
