package validate

import (
	"cmp"
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var legacyStateOnly = Rule{
	Name: LegacyStateOnly, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "The machines are saved only in a format that this gardenlet's restore reads as empty.",
	Cause: "gardenlet up to 1.81 saves the state as plain JSON in the ShootState's entry for the Worker, and restores only that " +
		"format. Later versions restore only from the compressed machine-state entry.",
	Consequence: "The restore reports success with no machines, and every VM is deleted.",
	Remedy:      "Run repair, which converts the plain state into the machine-state entry.",

	check: checkLegacyStateOnly,
}

func checkLegacyStateOnly(r *run) {
	if !r.has(inspect.InputShootState) {
		return
	}
	var legacy *inspect.Copy
	for _, c := range r.Copies {
		saved := c.Source.Input() == inspect.InputShootState || (c.Source == inspect.SourceWorker && r.Stage().InDestination())
		if !saved || len(c.State.Machines) == 0 {
			continue
		}
		if r.Reads(c) {
			return
		}
		legacy = cmp.Or(legacy, c)
	}
	if legacy == nil {
		return
	}
	h := hit{
		severity: Error, about: aboutRestore, objects: []string{r.holderRef(legacy.Source)},
		problem: "The machines are saved only in a format that the restore does not read",
		detail:  fmt.Sprintf("%s holds %s", legacy.Source, legacy.Describe()),
		effect:  "The restore would report success with no machines, and every VM would be deleted.",
		remedy:  "Convert the state", command: r.Advisor.Repair(""),
	}
	if !r.Gardenlet().Behaviour().ReadsShootState {
		h.setRemedy("Update the seed to the gardenlet version that saved the state.")
	}
	if !r.forecast.Saved {
		h.downgradeForBackup()
	}
	r.report(h)
}
