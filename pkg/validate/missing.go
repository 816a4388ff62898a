package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// reportBySource reports machines that the restore will not create, grouped by the source that lists them.
func (r *run) reportBySource(h hit, machines []*inspect.MachineForecast) {
	bySource := map[inspect.Source][]*inspect.MachineForecast{}
	for _, m := range machines {
		bySource[m.KnownFrom] = append(bySource[m.KnownFrom], m)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		count := len(bySource[source])
		h.objects = forecastRefs(bySource[source])
		h.detail = fmt.Sprintf("%s has %s", source, words.Count(count, "more machine"))
		if source == inspect.SourceNodes {
			h.detail = "there is no Machine for " + words.Count(count, "Node")
		}
		r.report(h)
	}
}

// reportPossiblyMissing reports missing machines that may or may not have VMs, and names the step that shows which.
func (r *run) reportPossiblyMissing(problem, about string) {
	step := r.settlingStep()
	h := hit{
		severity: Warning, about: about, problem: problem, remedy: step.Text, command: step.Command,
		effect: "This is harmless if the missing machines have no VMs. Otherwise their VMs would be deleted.",
	}
	for _, shortfall := range r.forecast.Shortfalls {
		h.detail = r.DescribeShortfall(shortfall)
		h.objects = []string{"Shoot/" + r.Name}
		if shortfall.Kind == inspect.ShortOfReplicas {
			h.objects = []string{deploymentRef(shortfall.Name)}
		}
		r.report(h)
	}
	if r.forecast.Evidence.Doubt == inspect.DoubtEdited {
		h.detail, h.objects = "gardenlet has not written it for this migration", []string{r.holderRef(inspect.SourceShootState)}
		r.report(h)
	}
	r.reportBySource(h, r.machinesWith(inspect.FateUnknown, inspect.CauseMissing, inspect.CauseOnlyInDuplicate))
}
