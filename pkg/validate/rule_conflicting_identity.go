package validate

import (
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
		for _, shared := range c.State.SharedIdentities() {
			r.report(hit{
				severity: Error, objects: []string{machineRef(shared.First.Name), machineRef(shared.Second.Name)},
				problem: "Machines have the same providerID or node", detail: shared.Field + " " + shared.Value,
				effect: "After the restore, the real VM of one machine would be deleted as an orphan. " +
					"Deleting either machine would also delete the other's node.",
				remedy: "Look up their VMs at the provider, and correct the Machine that is wrong.",
			})
		}
	})
}
