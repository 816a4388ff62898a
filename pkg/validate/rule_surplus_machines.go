package validate

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var surplusMachines = Rule{
	Name: SurplusMachines, Scope: ScopeState, Severity: "error, temporary while machine-controller-manager runs; warning for a backup",
	Summary: "A MachineDeployment or MachineSet has more machines than replicas.",
	Cause: "The state was saved during a scale-down or the surge of a rollout, or its replicas were edited. Or an earlier " +
		"attempt of the restore created the deployment from another copy with fewer replicas, " +
		"and later attempts do not change the replicas.",
	Consequence: "The restore uses the saved replicas, so the surplus machines are deleted after the Worker is ready, sometimes " +
		"without a drain. Phases and ages are not saved, so the deleted machine is often not the one that was being removed.",
	Remedy: "Wait for the scale-down to finish. If the destination has fewer replicas than were saved, run repair --apply, " +
		"which raises those of the deployment and its MachineSets.",

	check:     checkSurplusMachines,
	foldsInto: []string{RolloutStuck, RolloutInProgress, TerminatingMachine},
}

func checkSurplusMachines(r *run) {
	r.eachState(func(c *inspect.Copy) {
		for _, d := range c.State.Deployments {
			machines := len(d.Counted())
			if len(d.Sets) == 0 || d.Surplus(machines) == 0 || r.hasRemovedSurplus(d.Name) || (r.Hibernated() && c != r.backup) {
				continue
			}
			h := hit{
				severity: Error, transient: r.forecast.ControllerRuns || (!r.forecast.Saved && !r.ControllerIsStopped()),
				about: d.Name, objects: []string{deploymentRef(d.Name)},
				problem: "There are more machines than replicas",
				detail: fmt.Sprintf("%s has %s for %s",
					r.shortName(d.Name), words.Count(machines, "machine"), words.Count(d.KeptMachines(), "replica")),
				effect: "After the restore the surplus would be deleted, and any machine of the deployment could be chosen.",
				remedy: "Wait for the scale-down to finish.",
			}
			switch {
			case r.forecast.Saved:
				h.remedy = "If every node must stay, scale the MachineDeployment up as soon as the restore has created it."
			case r.inScope(ScopeStart) && !h.transient:
				h.remedy = "Increase the replicas, or start machine-controller-manager and wait for the scale-down to finish."
			}
			r.report(h)
		}
	})
	r.reportUnsavedSurplus()
	r.reportRemovalsInDestination()
}

// reportUnsavedSurplus is for the deployments in the destination that the restore's copy lacks.
func (r *run) reportUnsavedSurplus() {
	for _, m := range r.machinesWith(inspect.FateComesBack, inspect.CauseSurplus) {
		if !r.forecast.Saved || (r.forecast.Copy != nil && r.forecast.Copy.State.Deployment(m.Deployment) != nil) {
			continue
		}
		h := hit{
			severity: Error, transient: r.forecast.ControllerRuns, about: m.Deployment, objects: []string{deploymentRef(m.Deployment)},
			problem: "The destination has more Machines than replicas", detail: r.shortName(m.Deployment),
			effect: "machine-controller-manager deletes the surplus, and any machine of the deployment could be chosen.",
			remedy: "Raise the replicas immediately", command: r.Advisor.Repair(""),
		}
		if h.transient {
			h.setRemedy("Wait for the scale-down to finish.")
		}
		r.report(h)
	}
}

// hasRemovedSurplus reports whether machine-controller-manager has chosen the machines to go in the destination.
func (r *run) hasRemovedSurplus(deployment string) bool {
	return r.forecast.ControllerHasRun && !slices.ContainsFunc(r.machinesWith(inspect.FateComesBack, inspect.CauseSurplus),
		func(m *inspect.MachineForecast) bool { return m.Deployment == deployment })
}

func (r *run) reportRemovalsInDestination() {
	affected := slices.Concat(r.machinesWith(inspect.FateUnknown, inspect.CauseTooFewReplicas),
		r.machinesWith(inspect.FateLost, inspect.CauseTooFewReplicas))
	for _, m := range affected {
		saved := r.forecast.Copy.State.Deployment(m.Deployment).Replicas
		r.report(hit{
			severity: Error, objects: []string{deploymentRef(m.Deployment)},
			problem: "The destination has fewer replicas than were saved",
			detail:  fmt.Sprintf("%s needs %s", r.shortName(m.Deployment), words.Count(saved, "replica")),
			effect:  "The restore does not change the replicas, so machine-controller-manager deletes the surplus machines.",
			remedy:  "Raise the replicas immediately", command: r.Advisor.Repair(""),
		})
	}
	if deleted := r.machinesWith(inspect.FateLost, inspect.CauseTerminating); len(deleted) > 0 {
		r.report(hit{
			severity: Error, objects: forecastRefs(deleted),
			problem: "Machines are being deleted in the destination", detail: words.Count(len(deleted), "machine"),
			effect:  "The cause is not a scale-down, and their VMs are deleted too.",
			remedy:  "Compare the replicas in " + r.SeedName() + " with the saved replicas, and increase them to keep the other machines",
			command: r.Advisor.OnSameInput("diff", "shootstate", "live"),
		})
	}
}
