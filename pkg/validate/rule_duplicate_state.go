package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var duplicateState = Rule{
	Name: DuplicateState, Scope: ScopeState, Severity: "error; warning before gardenlet 1.134",
	Summary: "A Worker, or its entry in the ShootState, holds state that should not be there.",
	Cause: "A provider extension wrote the Worker's .status.state, or a restore ended without clearing it, which happens with " +
		"shoot.gardener.cloud/skip-readiness. Every save copies that state into the ShootState. The copy that gardenlet hands over " +
		"during a restore is not a duplicate, unless it differs from the ShootState's machine-state entry.",
	Consequence: "From gardenlet 1.134 the restore fails once, and the retry reads the duplicate instead of the saved machines. " +
		"Anything other than compressed state, even {}, is read as zero machines. machine-controller-manager then deletes every VM " +
		"that has no Machine, without a drain. gardenlet 1.82 to 1.133 ignores the duplicate; from 1.92, --strict makes it an error.",
	Remedy: "Run repair, which removes the duplicate from the ShootState and from the Worker. If the duplicate appears again, " +
		"update the provider extension.",

	check:     checkDuplicateState,
	foldsInto: []string{LegacyStateOnly},
}

// DuplicateSeverity returns the severity of a duplicate that does this harm, or "" for none.
func DuplicateSeverity(harm inspect.Harm, strict bool) Severity {
	switch {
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
		severity := DuplicateSeverity(r.Harm(c), r.Strict)
		if severity == "" {
			continue
		}
		effect := "This gardenlet ignores the duplicate, but from 1.134 the restore reads it instead of the saved state."
		if r.Harm(c) == inspect.HarmLoss {
			effect = "The restore would read the duplicate instead of the saved state. " +
				"Every machine that is not in the duplicate would lose its VM."
		}
		r.report(hit{
			severity: severity, about: aboutRestore, objects: []string{r.holderRef(c.Source)},
			problem: "State is duplicated", detail: fmt.Sprintf("%s holds %s", c.Source, c.Describe()), effect: effect,
			remedy: "Remove the duplicate", command: r.Advisor.Repair(""),
		})
	}
}
