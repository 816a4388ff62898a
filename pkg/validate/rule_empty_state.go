package validate

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var emptyState = Rule{
	Name: EmptyState, Scope: ScopeState, Severity: "error",
	Summary: "The state saved for this migration has no machines, although the shoot needs some.",
	Cause: "The machine-state entry is missing, null or empty, or it has the wrong type. Before 1.107, gardenlet wrote null " +
		"when Migrate was retried after the machine objects had been deleted.",
	Consequence: "The restore reports success, and every VM is deleted.",
	Remedy: "Restore the state with repair --from or --from-export, before machine-controller-manager starts in the destination. " +
		"The finding names the best record: the Machines in the source seed, an export, a duplicate, or the shoot's Nodes.",

	check:     checkEmptyState,
	foldsInto: []string{LegacyStateOnly, DuplicateState, UnreadableState},
}

func checkEmptyState(r *run) {
	if !r.has(inspect.InputShoot) || !r.hasSavedState() {
		return
	}
	c := r.forecast.Copy
	if c != nil && r.Reads(c) && len(c.State.Machines) > 0 {
		return
	}
	needed := 0
	for _, minimum := range r.PoolMinimums() {
		needed += minimum
	}
	// The Nodes may show that the pools had no VMs after all.
	belowMinimum := slices.ContainsFunc(r.forecast.Shortfalls, func(s inspect.Shortfall) bool { return s.Kind == inspect.ShortOfMinimum })
	if needed == 0 || (!belowMinimum && len(r.forecast.With(inspect.FateLost, inspect.FateStuck)) == 0) {
		return
	}
	detail := "its pools need at least " + words.Count(needed, "machine")
	switch {
	case r.ShootState == nil && c == nil:
		detail += ", and there is no ShootState"
	case r.ShootState != nil && r.ShootState.MachineState != nil && r.ShootState.MachineState.Mistyped:
		detail += ", and Gardener ignores the entry named machine-state because of its type"
	}
	remedy, repair := r.restoreRemedy()
	r.report(hit{
		severity: Error, about: aboutRestore, objects: []string{r.holderRef(r.RestoreSource())},
		problem: "The saved state has no machines, but the shoot is not hibernated", detail: detail,
		effect: "The restore would report success, and every VM would be deleted.",
		remedy: remedy, command: repair,
	})
}
