package validate

import (
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var stuckMachine = Rule{
	Name: StuckMachine, Scope: ScopeState, Severity: "error",
	Summary: "During a migration, a Machine uses a MachineClass that the destination does not create.",
	Cause: "The shoot was migrated during a rollout or with an outdated class, or the destination generates a different class " +
		"for the pool. The restore creates only the current MachineClasses.",
	Consequence: "The Machine keeps its VM, but never becomes Running and cannot be deleted, so the restore never finishes.",
	Remedy:      "In the destination, set the Machine's spec.class.name to its deployment's class. The restore then finishes within a minute.",

	check: checkStuckMachine,
}

func checkStuckMachine(r *run) {
	// Until the migration begins, stale-machine-class reports these from the seed's objects.
	if !r.hasCopy() || !r.applies(r.forecast.Saved || !r.inScope(ScopeStart) || r.Objects == nil) {
		return
	}
	if stuck := r.machinesWith(inspect.FateStuck, inspect.CauseStaleClass); len(stuck) > 0 {
		r.report(hit{
			severity: Error, objects: forecastRefs(stuck),
			problem: "Machines use a class that the destination does not create", detail: words.Count(len(stuck), "machine"),
			effect: "They keep their VMs, but never become Running, so the restore does not finish.",
			remedy: "When these Machines exist in the destination, set their spec.class.name to their deployment's class.",
		})
	}
}
