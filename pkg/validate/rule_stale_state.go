package validate

import (
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var staleState = Rule{
	Name: StaleState, Scope: ScopeState, Severity: "warning",
	Summary: "The backup is overdue or empty, or it will outlive its machines.",
	Cause: "gardenlet backs up every 6 hours by default, on seeds that are not ManagedSeeds. A migration's save only upserts, " +
		"so when no machine objects are left, it keeps the old entry.",
	Consequence: "An overdue or empty backup matters if the seed is lost. An entry that outlives its machines is restored: Machines " +
		"without VMs appear, fail after 20 minutes and are replaced.",
	Remedy: "For an overdue or empty backup, read the log of gardenlet's shoot-state controller. repair drops an entry whose machines are gone.",

	check: checkStaleState,
}

// backupOverdue is gardenlet's default period of 6 hours, with room for its jitter and postponements.
const backupOverdue = 7 * time.Hour

func checkStaleState(r *run) {
	saved := r.Copy(inspect.SourceShootState)
	if saved == nil && !r.has(inspect.InputShootState) {
		return
	}
	if saved != nil && r.outlivesItsMachines(saved) {
		r.report(hit{
			severity: Warning, objects: machineRefs(saved.State.Machines),
			what: "The ShootState holds machines that are gone", detail: words.Count(len(saved.State.Machines), "machine"),
			effect: "A migration keeps this entry, and the restore would create Machines that have no VM.",
			remedy: "Drop the entry", command: r.command("repair", "--apply"),
		})
		return
	}
	// No backup runs on a ManagedSeed. A ShootState there is left over from a migration.
	if r.ShootState == nil || r.ManagedSeed || r.Stage().UnderWay() {
		return
	}
	h := hit{
		severity: Warning, objects: []string{r.holder(inspect.SourceShootState)},
		effect: "A migration saves anew, so this matters only if the seed is lost first.",
		remedy: "Read the log of gardenlet's shoot-state controller, and keep a fresh copy", command: r.command("export", "--output-file", "FILE"),
	}
	switch live := r.Copy(inspect.SourceLive); {
	case saved != nil && !saved.Time.IsZero() && r.Now.Sub(saved.Time) > backupOverdue:
		h.what, h.detail = "The backup is overdue", "it is "+words.Age(saved.Time, r.Now)+" old"
	case live != nil && len(live.State.Machines) > 0 && r.backupIsEmpty():
		h.what, h.detail = "The backup holds no machine", "the seed has "+words.Count(len(live.State.Machines), "machine")
	default:
		return
	}
	r.report(h)
}

func (r *run) outlivesItsMachines(saved *inspect.Copy) bool {
	if len(saved.State.Machines) == 0 {
		return false
	}
	if r.forecast.Saved {
		return r.Hibernated() && len(r.forecast.With(inspect.FateComesBack)) == 0
	}
	live := r.Copy(inspect.SourceLive)
	return r.has(inspect.InputObjects) && r.Stage() != inspect.StageMigrating && (live == nil || len(live.State.Deployments)+len(live.LeftOut) == 0)
}

// backupIsEmpty leaves a copy that is unreadable, or in another place or format, to the rules about those.
func (r *run) backupIsEmpty() bool {
	return !slices.ContainsFunc(r.Copies, func(c *inspect.Copy) bool {
		return c.Source.Input() == inspect.InputShootState && (len(c.State.Machines) > 0 || c.Format == inspect.FormatUnreadable)
	})
}
