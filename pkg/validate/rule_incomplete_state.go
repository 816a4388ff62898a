package validate

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var incompleteState = Rule{
	Name: IncompleteState, Scope: ScopeState, Severity: "error; warning, with the verdict unknown, if it is not known whether the missing machines have VMs",
	Summary: "Machines are missing from the state saved for this migration.",
	Cause: "gardenlet saves again on every retry of Migrate. If it has already deleted some machine objects, it overwrites the " +
		"complete state with the remaining ones. check detects this when the Nodes, an export or another copy have more machines, " +
		"or when a pool is below its minimum. Fewer machines than replicas, or a missing zone, can also be harmless, because " +
		"gardenlet does not save a Machine that has no VM yet.",
	Consequence: "The VM of every missing machine is deleted without a drain.",
	Remedy: "If the verdict is unknown, run check again with --nodes or --against. Restore the state from an export with repair " +
		"--from-export. If the webhook denies such a retry, run repair to finish the deletion. After that, gardenlet does not " +
		"overwrite the saved state.",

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
		remedy: "Restore the state from an export", command: r.command("repair", "--from-export", "FILE"),
	}
	for _, shortfall := range r.forecast.Shortfalls {
		if shortfall.Kind == inspect.ShortOfMinimum {
			below := h
			below.detail = r.describeShortfall(shortfall)
			below.objects = []string{r.holderRef(r.RestoreSource())}
			below.remedy = "Unless check --nodes shows that they had no VMs, restore the state from an export"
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

// reportPartialDeletion reports a source seed with only some Machines left. This is normal for a few seconds in every migration.
func (r *run) reportPartialDeletion() {
	live := r.Copy(inspect.SourceLive)
	state := r.forecast.Restored
	if r.Stage() != inspect.StageMigrating || live == nil || live.Detached || len(live.State.Deployments) == 0 {
		return
	}
	if gone := live.State.Lacks(state); len(gone) > 0 {
		r.report(hit{
			severity: Warning, transient: r.LastOperation().State == gardencorev1beta1.LastOperationStateProcessing, objects: machineRefs(gone),
			problem: "Only some Machines have been deleted from the source seed", detail: fmt.Sprintf("%d of %s are left", len(live.State.Machines), words.Count(len(state.Machines), "saved machine")),
			effect: "A retry of Migrate would overwrite the saved state with the remaining machines, unless the webhook denies it.",
			remedy: "If Migrate has failed, finish the deletion", command: r.command("repair", "--apply"),
		})
	}
}
