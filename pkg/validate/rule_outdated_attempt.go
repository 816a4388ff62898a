package validate

import (
	"github.com/machinestate/machinestate/pkg/inspect"
)

var outdatedAttempt = Rule{
	Name: OutdatedAttempt, Scope: ScopeMigration, Severity: "warning, with the verdict unknown",
	Summary: "gardenlet may hand over what the ShootState held before it was edited.",
	Cause: "gardenlet reads the ShootState once, when an attempt of the restore begins, and writes what it has read into the " +
		"Worker minutes later. The ShootState has been edited since the restore began, or gardenlet has reported a duplicate " +
		"that is no longer there.",
	Consequence: "If the edit has removed a duplicate or put machines back, the restore still reads the old content, and VMs are deleted.",
	Remedy:      "Run repair --apply, which puts the saved state into the Worker. gardenlet does not overwrite it there.",

	check: checkOutdatedAttempt,
}

func checkOutdatedAttempt(r *run) {
	handsOver := r.Gardenlet().Behaviour().HandsOver == inspect.FormatCompressed
	if !r.has(inspect.InputShoot) || !r.applies(r.Stage().Restores() && !r.Workerless()) ||
		!handsOver || !r.has(inspect.InputShootState, inspect.InputWorker) {
		return
	}
	// With a duplicate, or without saved machines, another rule has more to say or nothing can be lost.
	if saved := r.Copy(inspect.SourceShootState); r.RestoreSource() != inspect.SourceShootState ||
		saved == nil || len(saved.State.Machines) == 0 {
		return
	}
	if !r.Worker.Restored() && !r.forecast.GaveUp && r.AttemptMayBeOutdated() {
		r.report(hit{
			severity: Warning, objects: []string{r.holderRef(inspect.SourceShootState)},
			problem: "The ShootState has changed during the restore",
			effect:  "gardenlet may hand over what it has read earlier, and VMs may be deleted.",
			remedy:  "Hand the saved state over", command: r.Advisor.Repair(""),
			unknownReason: "it is not known what gardenlet's running attempt has read",
		})
	}
}
