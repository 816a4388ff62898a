package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var conflictingIdentity = Rule{
	Name: ConflictingIdentity, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "Two machines share a providerID or a node.",
	Cause:   "A Machine was copied or edited by hand, or a provider reused a node name while the old Machine still existed.",
	Consequence: "machine-controller-manager corrects neither field. The real VM of the machine with the wrong providerID is " +
		"deleted as an orphan, and deleting either machine later takes the shared VM or node with it.",
	Remedy: "Look up each machine's VM at the provider, and correct spec.providerID or the node label of the wrong one.",

	check: checkConflictingIdentity,
}

func checkConflictingIdentity(r *run) {
	r.eachState(func(c *inspect.Copy) {
		r.reportShared(c.State, "providerID", func(m *inspect.Machine) string { return m.ProviderID })
		r.reportShared(c.State, "node", func(m *inspect.Machine) string { return m.Node })
	})
}

func (r *run) reportShared(state *inspect.State, field string, valueOf func(*inspect.Machine) string) {
	first := make(map[string]*inspect.Machine, len(state.Machines))
	for _, m := range state.Machines {
		value := valueOf(m)
		if other := first[value]; other == nil || value == "" {
			first[value] = m
			continue
		}
		r.report(hit{
			severity: Error, objects: []string{machineRef(first[value].Name), machineRef(m.Name)},
			what: "Machines share an identity", detail: fmt.Sprintf("%s %s", field, value),
			effect: "After the restore, one's real VM would be deleted as an orphan, and deleting either would take the other's node.",
			remedy: "Look up their VMs at the provider, and correct the Machine that is wrong.",
		})
	}
}
