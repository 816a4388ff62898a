package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unownedMachine = Rule{
	Name: UnownedMachine, Scope: ScopeState, Severity: "warning",
	Summary: "No saved MachineSet selects a machine, or two do.",
	Cause:   "The labels name and machine-template-hash of a Machine, or a set's selector, were changed by hand.",
	Consequence: "Owner references are not saved, so sets adopt machines by their labels. A machine that none selects keeps its " +
		"VM, but is never rolled or replaced. Where two select it, one set ends up a machine short and the other may delete one.",
	Remedy: "Make the Machine's labels match the selector of exactly one MachineSet.",

	check: checkUnownedMachine,
}

func checkUnownedMachine(r *run) {
	r.eachState(func(c *inspect.Copy) {
		// Sets select by the name label, which spares comparing every machine with every set.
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
	own := labels.Set(m.Labels())
	candidates := byName[""]
	if own["name"] != "" {
		candidates = slices.Concat(candidates, byName[own["name"]])
	}
	owners := 0
	for _, candidate := range candidates {
		if candidate.Matches(own) {
			owners++
		}
	}
	h := hit{severity: Warning, objects: []string{machineRef(m.Name)}, remedy: "Make their labels match the selector of exactly one MachineSet."}
	switch owners {
	case 1:
		return
	case 0:
		h.what, h.effect = "No MachineSet selects some machines", "They would keep their VMs, but never be rolled or replaced, and their sets would add nodes."
	default:
		h.what, h.effect = "Several MachineSets select the same machines", "One set would end up short and add a node, and the other may delete one."
	}
	r.report(h)
}
