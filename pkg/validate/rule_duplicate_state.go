package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var duplicateState = Rule{
	Name: DuplicateState, Scope: ScopeState, Severity: "error; warning before gardenlet 1.134",
	Summary: "A Worker, or the ShootState's entry for it, holds state that does not belong there.",
	Cause: "A provider extension wrote the Worker's .status.state, or a restore ended without clearing it, as it does under " +
		"shoot.gardener.cloud/skip-readiness. Every save copies that state into the ShootState. The copy that gardenlet hands " +
		"over during a restore is no duplicate, unless it differs from the ShootState's machine-state entry.",
	Consequence: "From gardenlet 1.134 the restore fails once, and its retry reads the duplicate in place of the saved machines. " +
		"Anything but compressed state, {} included, counts as no machines. machine-controller-manager then deletes every VM " +
		"that has no Machine, undrained. Gardenlets 1.82 to 1.133 ignore the duplicate; from 1.92, --strict makes it an error.",
	Remedy: "Run repair, which removes the duplicate from the ShootState and from the Worker. If it comes back, update the provider extension.",

	check:     checkDuplicateState,
	foldsInto: []string{LegacyStateOnly},
}

// DuplicateSeverity says how bad it is that the copy exists. It is "" if the copy is no duplicate.
func DuplicateSeverity(s *inspect.Snapshot, c *inspect.Copy, strict bool) Severity {
	switch harm := s.Harm(c); {
	case harm == inspect.HarmNone:
		return ""
	case harm == inspect.HarmLoss, harm == inspect.HarmLatent && strict:
		return Error
	default:
		return Warning
	}
}

func checkDuplicateState(r *run) {
	r.has(inspect.InputWorker, inspect.InputShootState)
	for _, c := range r.Copies {
		severity := DuplicateSeverity(r.Snapshot, c, r.Strict)
		if severity == "" {
			continue
		}
		effect := "This gardenlet ignores it, but from 1.134 on a restore reads it in place of the saved state."
		if r.Harm(c) == inspect.HarmLoss {
			effect = "The restore would read it in place of the saved state, and the VM of every machine that it lacks would be deleted."
		}
		r.report(hit{
			severity: severity, about: aboutRestore, objects: []string{r.holder(c.Source)},
			what: "State is duplicated", detail: fmt.Sprintf("%s holds %s", c.Source, c.Describe()), effect: effect,
			remedy: "Remove it", command: r.command("repair", "--apply"),
		})
	}
}
