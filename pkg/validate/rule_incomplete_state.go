package validate

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var incompleteState = Rule{
	Name: IncompleteState, Scope: ScopeState, Severity: "error; warning, with the verdict unknown, where no witness tells",
	Summary: "The state saved for this migration lacks machines.",
	Cause: "gardenlet saves again on every retry of Migrate. If it had begun to delete the machine objects, the rest " +
		"overwrites the whole state. It shows as a Node, an export or another copy with more machines, or as a pool below its minimum. " +
		"Fewer machines than replicas, or a missing zone, may also be harmless: gardenlet does not save a Machine that has no VM yet.",
	Consequence: "The VM of every missing machine is deleted, undrained.",
	Remedy: "Where nothing tells, check again with --nodes or --against. Put an export back with repair --from-export. Where the " +
		"webhook denies such a retry, repair finishes the deletion, after which gardenlet leaves the saved state alone.",

	check:     checkIncompleteState,
	foldsInto: []string{LegacyStateOnly, DuplicateState, UnreadableState, EmptyState, UnrestorableDeployment},
}

func checkIncompleteState(r *run) {
	if !r.afterSave() {
		return
	}
	h := hit{
		severity: Error, about: aboutRestore, what: "The saved state lacks machines",
		effect: "Their VMs would be deleted, undrained.",
		remedy: "Put an export back", command: r.command("repair", "--from-export", "FILE"),
	}
	for _, shortfall := range r.forecast.Shortfalls {
		if shortfall.Kind == inspect.ShortOfMinimum {
			below := h
			below.detail, below.objects = r.describeShortfall(shortfall), []string{r.holder(r.RestoreSource())}
			below.remedy = "Unless check --nodes shows that they had no VM, put an export back"
			r.report(below)
		}
	}
	r.reportByRecord(h, r.machinesWith(inspect.FateLost, inspect.CauseMissing, inspect.CauseDuplicate))
	if len(r.hits) == 0 {
		r.reportDoubts("The saved state may lack machines", aboutRestore)
	}
	r.warnOfPartialSource()
	r.has(inspect.InputShoot) // It has the pools' minimums and zones.
}

// warnOfPartialSource notices a half-emptied source. That is normal for a few seconds of every migration.
func (r *run) warnOfPartialSource() {
	live, state := r.Copy(inspect.SourceLive), r.forecast.Restored
	if r.Stage() != inspect.StageMigrating || live == nil || live.Detached || len(live.State.Deployments) == 0 {
		return
	}
	if gone := live.State.Lacks(state); len(gone) > 0 {
		r.report(hit{
			severity: Warning, transient: r.LastOperation().State == gardencorev1beta1.LastOperationStateProcessing, objects: machineRefs(gone),
			what: "The source seed is half emptied", detail: fmt.Sprintf("%d of %s are left", len(live.State.Machines), words.Count(len(state.Machines), "saved machine")),
			effect: "A retry of Migrate would overwrite the saved state with that rest, unless the webhook denies it.",
			remedy: "If Migrate has failed, finish the deletion", command: r.command("repair", "--apply"),
		})
	}
}
