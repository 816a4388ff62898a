package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var untestedGardenlet = Rule{
	Name: UntestedGardenlet, Scope: ScopeAny, Severity: "warning",
	Summary: "The gardenlet is newer than any that this release was tested with.",
	Cause: fmt.Sprintf("The newest tested version is 1.%d. A later one is assumed to save and restore machines in the same way.",
		inspect.NewestTested),
	Consequence: "If Gardener has changed that, the verdicts and the repairs may be wrong.",
	Remedy:      "Update the plugin and the webhook. Until then, migrate a shoot that you can afford to lose first, and verify it.",

	check: checkUntestedGardenlet,
}

func checkUntestedGardenlet(r *run) {
	if !r.applies(!r.Workerless()) {
		return
	}
	if r.Gardenlet() == "" {
		r.skip("the gardenlet version is not known")
	}
	if r.Gardenlet().IsNewerThanTested() {
		r.report(hit{
			severity: Warning, objects: []string{"Shoot/" + r.Name},
			problem: fmt.Sprintf("gardenlet %s is newer than 1.%d, the newest tested version", r.Gardenlet(), inspect.NewestTested),
			effect:  "It may save and restore machines differently, which this release would not notice.",
			remedy:  "Update the plugin and the webhook, or first migrate and verify a shoot that you can afford to lose.",
		})
	}
}
