package validate

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var surplusMachines = Rule{
	Name: SurplusMachines, Scope: ScopeState, Severity: "warning; error if no running scale-down explains it",
	Summary: "A deployment or set has more machines than replicas.",
	Cause: "The state was taken during a scale-down or a rollout's surge, or its replicas were edited. Or an " +
		"earlier try of the restore has created the deployment from another copy, with fewer replicas, which later tries keep.",
	Consequence: "The restore uses the saved replicas, so the surplus is deleted after the Worker is ready, and not always drained first. " +
		"Phases and ages are lost, so it is often not the machine that was going.",
	Remedy: "Wait until the scale-down has ended. After the save, scale the deployment and its set up in the destination, before machine-controller-manager starts.",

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
				severity: Warning, transient: !r.forecast.Saved && !r.controllerStopped(), about: d.Name, objects: []string{deploymentRef(d.Name)},
				what: "There are more machines than replicas", detail: fmt.Sprintf("%s has %d for %d", r.short(d.Name), machines, min(replicas, inSets)),
				effect: "After the restore the surplus would be deleted, and any machine may be chosen.",
				remedy: "Wait until the scale-down has ended.",
			}
			switch {
			case r.forecast.Saved:
				h.remedy = "If every node must stay, scale the MachineDeployment up as soon as the restore has created it."
			case r.inScope(ScopeStart) && r.controllerStopped() && !r.Hibernated():
				// No scale-down is running, so it is the migration that would cost these VMs.
				h.severity, h.remedy = Error, "Raise the replicas, or start machine-controller-manager and let the scale-down end."
			}
			r.report(h)
		}
	})
	r.reportRemovalsInDestination()
}

func (r *run) reportRemovalsInDestination() {
	for _, m := range slices.Concat(r.machinesWith(inspect.FateUnknown, inspect.CauseTooFewReplicas), r.machinesWith(inspect.FateLost, inspect.CauseTooFewReplicas)) {
		r.report(hit{
			severity: Error, objects: []string{deploymentRef(m.Deployment)},
			what: "The destination has fewer replicas than were saved", detail: fmt.Sprintf("%s needs %d", r.short(m.Deployment), r.forecast.Copy.State.Deployment(m.Deployment).Replicas),
			effect: "The restore keeps them, so machine-controller-manager deletes the surplus.",
			remedy: "Scale these MachineDeployments and their MachineSets up in " + r.SeedName() + ", before machine-controller-manager starts.",
		})
	}
	if deleted := r.machinesWith(inspect.FateLost, inspect.CauseTerminating); len(deleted) > 0 {
		r.report(hit{
			severity: Error, objects: forecastRefs(deleted),
			what: "Machines are being deleted in the destination", detail: words.Count(len(deleted), "machine"),
			effect: "No scale-down explains that, and their VMs go with them.",
			remedy: "Compare the replicas in " + r.SeedName() + " with the saved ones, and raise them to keep the other machines", command: r.command("diff", "shootstate", "live"),
		})
	}
}
