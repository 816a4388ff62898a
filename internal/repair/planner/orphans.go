package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Remembering returns options that keep the Nodes whose VM has no Machine and would be lost. A migration takes the
// shoot's API server down, and a later plan would take such a VM for repaired.
func (o Options) Remembering(s *inspect.Snapshot) Options {
	if s.Nodes == nil {
		return o
	}
	names := orphanedNodes(s.Forecast().Machines)
	o.orphans = slices.DeleteFunc(slices.Clone(s.Nodes), func(node inspect.Node) bool { return !slices.Contains(names, node.Name) })
	return o
}

// unseenOrphans names the remembered Nodes that can no longer be read, and whose VM is still lost after the plan.
func (p *planner) unseenOrphans() []string {
	if p.current.Nodes != nil || len(p.orphans) == 0 {
		return nil
	}
	remembered := *p.after
	remembered.Nodes, remembered.AllNodes = p.orphans, false
	return orphanedNodes(slices.DeleteFunc(remembered.Forecast().Machines, func(m inspect.MachineForecast) bool {
		return p.isRuledOut(&m) || p.isCasualty(m.Name)
	}))
}

func orphanedNodes(machines []inspect.MachineForecast) (names []string) {
	for _, m := range machines {
		if m.Fate == inspect.FateLost && m.IsNodeWithoutMachine() {
			names = append(names, m.Node)
		}
	}
	return names
}
