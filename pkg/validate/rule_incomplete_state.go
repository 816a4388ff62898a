package validate

import (
	"fmt"
	"maps"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var incompleteState = Rule{
	Name: IncompleteState, Scope: ScopeState, Severity: "error; warning where only the replicas suggest it",
	Summary: "The state saved for this migration lacks machines.",
	Cause: "gardenlet saves again on every retry of Migrate. If it had begun to delete the machine objects, the rest " +
		"overwrites the whole state. It shows as a pool below its minimum, or as another copy with more machines.",
	Consequence: "The VM of every missing machine is deleted, undrained.",
	Remedy: "Put an export back with repair --from-export. Where the webhook denies such a retry, repair finishes the " +
		"deletion, after which gardenlet leaves the saved state alone.",

	check:     checkIncompleteState,
	foldsInto: []string{LegacyStateOnly, DuplicateState, UnreadableState, EmptyState, UnrestorableDeployment},
}

func checkIncompleteState(r *run) {
	state, ok := r.savedState()
	if !ok {
		return
	}
	h := hit{
		severity: Error, about: aboutRestore, what: "The saved state lacks machines",
		effect: "Their VMs would be deleted, undrained.",
		remedy: "Put an export back", command: r.command("repair", "--from-export", "FILE"),
	}
	for _, detail := range r.poolsBelowMinimum(state) {
		h.detail, h.objects = detail, []string{r.holder(r.RestoreSource())}
		r.report(h)
	}
	for _, other := range r.Copies {
		if missing := state.Lacks(other.State); other != r.decisive && len(missing) > 0 && r.ofThisMigration(other) {
			h.detail, h.objects = fmt.Sprintf("%s has %d more", other.Source, len(missing)), machineRefs(missing)
			r.report(h)
		}
	}
	if len(r.hits) == 0 {
		r.warnBelowReplicas(state)
	}
	r.warnOfPartialSource(state)
}

// ofThisMigration excludes duplicates, whose age is not known, and machines created in the destination.
func (r *run) ofThisMigration(c *inspect.Copy) bool {
	switch c.Source {
	case inspect.SourceLive:
		return r.Stage() == inspect.StageMigrating
	case inspect.SourceWorker:
		return r.Stage().InDestination() && r.Copy(inspect.SourceShootStateWorker) == nil
	default:
		return c.Source == inspect.SourceShootState
	}
}

func (r *run) poolsBelowMinimum(state *inspect.State) []string {
	minimums := r.PoolMinimums()
	have := map[string]int{}
	for _, m := range state.Machines {
		have[m.Pool]++
	}
	var details []string
	for _, pool := range slices.Sorted(maps.Keys(minimums)) {
		// A machine without a pool label could belong to any pool.
		if n := have[pool] + have[""]; n < minimums[pool] {
			details = append(details, fmt.Sprintf("pool %s has %d, and needs at least %d", pool, n, minimums[pool]))
		}
	}
	return details
}

func (r *run) warnBelowReplicas(state *inspect.State) {
	for _, d := range state.Deployments {
		if n := len(d.Counted()); n < int(d.Replicas) {
			r.report(hit{
				severity: Warning, about: aboutRestore, objects: []string{deploymentRef(d.Name)},
				what: "The saved state has fewer machines than replicas", detail: fmt.Sprintf("%s has %d of %d", r.short(d.Name), n, d.Replicas),
				effect: "That is harmless if the others had no VM yet. If they had, those VMs would be deleted.",
				remedy: "Compare with an export from before the migration", command: r.command("diff", "FILE", "shootstate"),
			})
		}
	}
}

// warnOfPartialSource notices a half-emptied source. That is normal for a few seconds of every migration.
func (r *run) warnOfPartialSource(state *inspect.State) {
	live := r.Copy(inspect.SourceLive)
	if r.Stage() != inspect.StageMigrating || live == nil || len(live.State.Deployments) == 0 {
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
