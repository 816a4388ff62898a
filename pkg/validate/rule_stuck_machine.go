package validate

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var stuckMachine = Rule{
	Name: StuckMachine, Scope: ScopeState, Severity: "error",
	Summary: "During a migration, a Machine uses a MachineClass that the destination does not create.",
	Cause: "The shoot was migrated during a rollout or with an outdated class, or the destination generates a different class " +
		"for the pool. The restore creates only the current MachineClasses. Or repair has rebuilt the Machine from a Node, and was " +
		"stopped before the destination showed its class.",
	Consequence: "The Machine keeps its VM, but never becomes Running and cannot be deleted, so the restore never finishes.",
	Remedy: "When the Machine exists in the destination, run repair --apply, which gives it its deployment's class. The restore " +
		"then finishes within a minute.",

	check: checkStuckMachine,
}

func checkStuckMachine(r *run) {
	// Until the migration begins, stale-machine-class reports these from the seed's objects.
	if !r.hasCopy() || !r.applies(r.forecast.Saved || !r.inScope(ScopeStart) || r.Objects == nil) {
		return
	}
	stuck := r.machinesWith(inspect.FateStuck, inspect.CauseStaleClass)
	if len(stuck) == 0 {
		return
	}
	remedy := "When these Machines exist in the destination, give them their deployment's class"
	if slices.ContainsFunc(stuck, r.canSetClass) {
		remedy = "Give them their deployment's class"
	}
	r.report(hit{
		severity: Error, objects: forecastRefs(stuck),
		problem: "Machines use a class that the destination does not create", detail: words.Count(len(stuck), "machine"),
		effect: "They keep their VMs, but never become Running, so the restore does not finish.",
		remedy: remedy, command: r.Advisor.Repair(""),
	})
}

// canSetClass reports whether repair can take on the machine now. For one that it has rebuilt, it waits for the destination.
func (r *run) canSetClass(m *inspect.MachineForecast) bool {
	saved := r.forecast.Restored.Machine(m.Name)
	return (m.InSeed && r.Stage().InDestination()) || (saved != nil && saved.Class == inspect.UnknownClass)
}
