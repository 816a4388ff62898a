package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var incompleteState = Rule{
	Name: IncompleteState, Scope: ScopeState,
	Severity: "error; warning, with the verdict unknown, if it is not known whether the missing machines have VMs",
	Summary:  "Machines are missing from the state saved for this migration.",
	Cause: "gardenlet saves again on every retry of Migrate. If it has already deleted some machine objects, it overwrites the " +
		"complete state with the remaining ones. check detects this when the Nodes, an export or another copy have more machines, " +
		"or when a pool is below its minimum. Fewer machines than replicas, or a missing zone, can also be harmless, because " +
		"gardenlet does not save a Machine that has no VM yet. A state that gardenlet has not written may be an older one that is " +
		"complete in itself. While gardenlet deletes the Machines, any interruption leads to a retry, so the verdict is wait " +
		"for those seconds.",
	Consequence: "The VM of every missing machine is deleted without a drain.",
	Remedy: "If the verdict is unknown, only the shoot's Nodes or the safety copy can settle it. Restore the state with repair --from or " +
		"--from-export; the finding names the best record. If the webhook denies such a retry, run repair to finish the deletion. " +
		"After that, gardenlet does not overwrite the saved state.",

	check:     checkIncompleteState,
	foldsInto: []string{LegacyStateOnly, DuplicateState, UnreadableState, EmptyState, UnrestorableDeployment},
}

func checkIncompleteState(r *run) {
	if !r.hasSavedState() {
		return
	}
	h := hit{
		severity: Error, about: aboutRestore, problem: "Machines are missing from the saved state",
		effect: "Their VMs would be deleted without a drain.",
	}
	// Most saved states are whole, and need no search for a record.
	if !r.forecast.Clean() {
		h.remedy, h.command = r.restoreRemedy()
	}
	for _, shortfall := range r.forecast.Shortfalls {
		if shortfall.Kind == inspect.ShortOfMinimum {
			below := h
			below.detail = r.DescribeShortfall(shortfall)
			below.objects = []string{r.holderRef(r.RestoreSource())}
			below.remedy = "Unless the shoot's Nodes show that they had no VMs, " + lowerFirst(h.remedy)
			r.report(below)
		}
	}
	r.reportBySource(h, r.machinesWith(inspect.FateLost, inspect.CauseMissing, inspect.CauseDuplicate))
	if len(r.hits) == 0 {
		r.reportPossiblyMissing("Machines may be missing from the saved state", aboutRestore)
	}
	r.reportPartialDeletion()
	r.has(inspect.InputShoot) // The Shoot has the pools' minimums and zones.
}

// reportPartialDeletion reports a source seed with only some Machines left. That is normal for a few seconds in
// every migration, but it looks the same after gardenlet has restarted, and is about to save the rest.
func (r *run) reportPartialDeletion() {
	live, saved := r.Copy(inspect.SourceLive), r.Copy(inspect.SourceShootState)
	if !r.Stage().EmptiesSource() || saved == nil || live == nil || live.Detached || len(live.State.Deployments) == 0 {
		return
	}
	gone := live.State.Lacks(saved.State)
	if len(gone) == 0 {
		return
	}
	h := hit{
		severity: Error, objects: machineRefs(gone),
		problem: "Only some Machines have been deleted from the source seed",
		detail:  fmt.Sprintf("%d of %s are left", len(live.State.Machines), words.Count(len(saved.State.Machines), "saved machine")),
		effect:  "A retry of Migrate would overwrite the saved state with the remaining machines, unless the webhook denies it.",
		remedy:  "Finish the deletion", command: r.Advisor.Repair(""),
	}
	if !r.DeletionHasFailed() {
		h.transient, h.remedy = true, "If this lasts, finish the deletion"
	}
	r.report(h)
}
