package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unownedMachine = Rule{
	Name: UnownedMachine, Scope: ScopeState, Severity: "warning",
	Summary: "A machine is selected by no saved MachineSet, or by more than one.",
	Cause:   "Someone changed a Machine's labels name or machine-template-hash, or a MachineSet's selector.",
	Consequence: "Owner references are not saved, so MachineSets adopt machines by their labels. A machine that no MachineSet " +
		"selects keeps its VM, but is never rolled or replaced. If two MachineSets select it, one of them has a machine too few, " +
		"and the other may delete a machine.",
	Remedy: "Make the Machine's labels match the selector of exactly one MachineSet.",

	check: checkUnownedMachine,
}

func checkUnownedMachine(r *run) {
	r.eachState(func(c *inspect.Copy) {
		// Sets select by the name label. Indexing by it avoids comparing every machine with every set.
		byName := map[string][]labels.Selector{}
		for _, d := range c.State.Deployments {
			for _, set := range d.Sets {
				parsed := selector(set.Selector)
				name, _ := parsed.RequiresExactMatch("name")
				byName[name] = append(byName[name], parsed)
			}
		}
		for _, m := range c.State.Machines {
			if len(c.State.Deployment(m.Deployment).Sets) > 0 {
				r.reportOwners(m, byName)
			}
		}
	})
}

func (r *run) reportOwners(m *inspect.Machine, byName map[string][]labels.Selector) {
	machineLabels := labels.Set(m.Labels())
	candidates := byName[""]
	if machineLabels["name"] != "" {
		candidates = slices.Concat(candidates, byName[machineLabels["name"]])
	}
	owners := 0
	for _, candidate := range candidates {
		if candidate.Matches(machineLabels) {
			owners++
		}
	}
	h := hit{
		severity: Warning, objects: []string{machineRef(m.Name)}, remedy: "Make their labels match the selector of exactly one MachineSet.",
	}
	switch owners {
	case 1:
		return
	case 0:
		h.problem = "Machines are not selected by any MachineSet"
		h.effect = "They would keep their VMs but never be rolled or replaced, and their MachineSets would add nodes."
	default:
		h.problem = "Several MachineSets select the same machines"
		h.effect = "One MachineSet would have too few machines and add a node, and another could delete a node."
	}
	r.report(h)
}
