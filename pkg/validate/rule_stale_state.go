package validate

import (
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var staleState = Rule{
	Name: StaleState, Scope: ScopeState, Severity: "error if the restore would create such machines, otherwise warning",
	Summary: "The backup is overdue or empty, or it holds machines that no longer exist.",
	Cause: "By default gardenlet makes a backup every 6 hours, on seeds that are not ManagedSeeds. The save of a migration only " +
		"adds and updates entries, so it keeps the old entry if no machine objects are left.",
	Consequence: "An overdue or empty backup matters only if the seed is lost. An entry with machines that no longer exist is " +
		"still restored: it creates Machines without VMs, which fail after 20 minutes and are replaced.",
	Remedy: "For an overdue or empty backup, read the log of gardenlet's shoot-state controller. repair removes an entry whose " +
		"machines no longer exist.",

	check: checkStaleState,
}

// maxBackupAge is gardenlet's default period of 6 hours, plus a margin for jitter and delays.
const maxBackupAge = 7 * time.Hour

func checkStaleState(r *run) {
	saved := r.Copy(inspect.SourceShootState)
	if saved == nil && !r.has(inspect.InputShootState) {
		return
	}
	if saved != nil && r.machinesAreGone(saved) {
		// verify fails a migration that brings such a Machine back.
		severity := Warning
		if len(r.forecast.Restored.Machines) > 0 {
			severity = Error
		}
		r.report(hit{
			severity: severity, objects: machineRefs(saved.State.Machines),
			problem: "The ShootState holds machines that no longer exist", detail: words.Count(len(saved.State.Machines), "machine"),
			effect: "A migration keeps this entry, and the restore would create Machines that have no VM.",
			remedy: "Remove the entry", command: r.Advisor.Repair(""),
		})
		return
	}
	// No backup runs on a ManagedSeed. A ShootState there is left over from a migration.
	if r.ShootState == nil || r.ManagedSeed || r.Stage().UnderWay() || r.HasBackupOfDestination() {
		return
	}
	h := hit{
		severity: Warning, objects: []string{r.holderRef(inspect.SourceShootState)},
		effect: backupEffect,
		remedy: "Read the log of gardenlet's shoot-state controller, and make an export", command: r.Advisor.SaveExport(),
	}
	switch live := r.Copy(inspect.SourceLive); {
	case saved != nil && !saved.Time.IsZero() && r.Now.Sub(saved.Time) > maxBackupAge:
		h.problem = "The backup is overdue"
		h.detail = "it is " + words.Age(saved.Time, r.Now) + " old"
	case live != nil && len(live.State.Machines) > 0 && r.backupIsEmpty():
		h.problem = "The backup holds no machines"
		h.detail = "the seed has " + words.Count(len(live.State.Machines), "machine")
	default:
		return
	}
	r.report(h)
}

func (r *run) machinesAreGone(saved *inspect.Copy) bool {
	if len(saved.State.Machines) == 0 {
		return false
	}
	if r.forecast.Saved {
		return r.Hibernated() && len(r.forecast.With(inspect.FateComesBack)) == 0 && !r.forecast.InDoubt()
	}
	live := r.Copy(inspect.SourceLive)
	return r.has(inspect.InputObjects) && !r.Stage().EmptiesSource() && (live == nil || len(live.State.Deployments)+len(live.LeftOut) == 0)
}

// backupIsEmpty is false for a copy that is unreadable or in another place or format. Other rules report those.
func (r *run) backupIsEmpty() bool {
	return !slices.ContainsFunc(r.Copies, func(c *inspect.Copy) bool {
		return c.Source.Input() == inspect.InputShootState && (len(c.State.Machines) > 0 || c.Format == inspect.FormatUnreadable)
	})
}
