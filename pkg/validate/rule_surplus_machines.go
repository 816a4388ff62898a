package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var surplusMachines = Rule{
	Name: SurplusMachines, Scope: ScopeState, Severity: "warning",
	Summary:     "A deployment or set has more machines than replicas.",
	Cause:       "The state was taken during a scale-down or a rollout's surge, or its replicas were edited.",
	Consequence: "The restore uses the saved replicas, so the surplus is drained and deleted. Phases and ages are lost, so any machine may be chosen.",
	Remedy:      "Wait until the scale-down has ended. After the save, raise the pool's minimum if every node must stay.",

	check:     checkSurplusMachines,
	foldsInto: []string{RolloutStuck, RolloutInProgress, TerminatingMachine},
}

func checkSurplusMachines(r *run) {
	r.eachState(func(c *inspect.Copy) {
		for _, d := range c.State.Deployments {
			replicas, inSets := int(d.Replicas), 0
			for _, set := range d.Sets {
				inSets += int(set.Replicas)
			}
			machines := len(d.Counted())
			if len(d.Sets) == 0 || machines <= min(replicas, inSets) {
				continue
			}
			h := hit{
				severity: Warning, transient: !r.Saved(), about: d.Name, objects: []string{deploymentRef(d.Name)},
				what: "There are more machines than replicas", detail: fmt.Sprintf("%s has %d for %d", r.short(d.Name), machines, min(replicas, inSets)),
				effect: "After the restore the surplus would be drained and deleted, and any machine may be chosen.",
				remedy: "Wait until the scale-down has ended.",
			}
			if r.Saved() {
				h.remedy = "If every node must stay, scale the MachineDeployment up as soon as the restore has created it."
			}
			r.report(h)
		}
	})
}
