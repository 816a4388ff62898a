package inspect

import (
	"cmp"
	"slices"
)

// NodesCopy returns what the Nodes know of the machines, or nil if the Nodes were not read. It has a Machine for
// each Node, and no sets, classes or replicas, so it cannot be restored or exported.
//
// A Node that does not name its Machine gives one with no name and no deployment, and a name can occur twice.
func (s *Snapshot) NodesCopy() *Copy {
	if s.Nodes == nil {
		return nil
	}
	machines := make([]Machine, len(s.Nodes))
	for i := range s.Nodes {
		node := &s.Nodes[i]
		machines[i] = Machine{Identity: node.identity(), Template: Template{Pool: node.Pool, Zone: node.Zone}}
	}
	slices.SortFunc(machines, func(a, b Machine) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Node, b.Node)) })

	state := &State{}
	byDeployment := map[string][]Machine{}
	for i, m := range machines {
		state.Machines = append(state.Machines, &machines[i])
		byDeployment[m.Deployment] = append(byDeployment[m.Deployment], m)
	}
	for name, members := range byDeployment {
		state.Deployments = append(state.Deployments, Deployment{Name: name, Machines: members})
	}
	slices.SortFunc(state.Deployments, func(a, b Deployment) int { return cmp.Compare(a.Name, b.Name) })
	return &Copy{Source: SourceNodes, Format: FormatObjects, State: state}
}
