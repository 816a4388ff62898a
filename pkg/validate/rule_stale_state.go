package validate

import (
	"time"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var staleState = Rule{
	Name: StaleState, Scope: ScopeState, Severity: "warning",
	Summary: "The backup is overdue, or it will outlive its machines.",
	Cause: "gardenlet backs up every 6 hours by default, on seeds that are not ManagedSeeds. A migration's save only upserts, " +
		"so when no machine objects are left, it keeps the old entry.",
	Consequence: "An overdue backup matters if the seed is lost. An entry that outlives its machines is restored: Machines without " +
		"VMs appear, fail after 20 minutes and are replaced.",
	Remedy: "For an overdue backup, read the log of gardenlet's shoot-state controller. repair drops an entry whose machines are gone.",

	check: checkStaleState,
}

// backupOverdue is gardenlet's default period of 6 hours, with room for its jitter and postponements.
const backupOverdue = 7 * time.Hour

func checkStaleState(r *run) {
	saved := r.Copy(inspect.SourceShootState)
	if saved == nil {
		r.has(inspect.InputShootState)
		return
	}
	live := r.Copy(inspect.SourceLive)
	survives := !r.Saved() && len(saved.State.Machines) > 0 && r.has(inspect.InputObjects) && r.Stage() != inspect.StageMigrating &&
		(live == nil || len(live.State.Deployments)+len(live.LeftOut) == 0)
	switch {
	case survives || (r.Saved() && r.Hibernated() && len(saved.State.Machines) > 0):
		r.report(hit{
			severity: Warning, objects: machineRefs(saved.State.Machines),
			what: "The ShootState holds machines that are gone", detail: words.Count(len(saved.State.Machines), "machine"),
			effect: "A migration keeps this entry, and the restore would create Machines that have no VM.",
			remedy: "Drop the entry", command: r.command("repair", "--apply"),
		})
	case !r.Stage().UnderWay() && !saved.Detached && !saved.Time.IsZero() && r.Now.Sub(saved.Time) > backupOverdue:
		r.report(hit{
			severity: Warning, objects: []string{r.holder(saved.Source)},
			what: "The backup is overdue", detail: "it is " + words.Age(saved.Time, r.Now) + " old",
			effect: "A migration saves anew, so this matters only if the seed is lost first.",
			remedy: "Read the log of gardenlet's shoot-state controller, and keep a fresh copy", command: r.command("export", "--output-file", "FILE"),
		})
	}
}
