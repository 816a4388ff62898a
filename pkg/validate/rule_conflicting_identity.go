package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var conflictingIdentity = Rule{
	Name: ConflictingIdentity, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "Two machines have the same providerID or the same node.",
	Cause:   "A Machine was copied or edited by hand, or a provider reused a node name while the old Machine still existed.",
	Consequence: "machine-controller-manager does not correct either field. It deletes the real VM of the machine with the " +
		"wrong providerID as an orphan. Deleting either machine later also deletes the shared VM or node.",
	Remedy: "Look up each machine's VM at the provider, and correct spec.providerID or the node label of the wrong Machine.",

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
		if value == "" || first[value] == nil {
			first[value] = m
			continue
		}
		r.report(hit{
			severity: Error, objects: []string{machineRef(first[value].Name), machineRef(m.Name)},
			problem: "Machines have the same providerID or node", detail: fmt.Sprintf("%s %s", field, value),
			effect: "After the restore, the real VM of one machine would be deleted as an orphan. Deleting either machine would also delete the other's node.",
			remedy: "Look up their VMs at the provider, and correct the Machine that is wrong.",
		})
	}
}
