package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/command"
	"github.com/machinestate/machinestate/internal/words"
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

// reportPossiblyMissing reports missing machines that may or may not have VMs, and names the input that would show which.
func (r *run) reportPossiblyMissing(problem, about string) {
	const notKnown = "it is not known whether the missing machines have VMs"
	h := hit{
		severity: Warning, about: about, problem: problem,
		effect: "This is harmless if the missing machines have no VMs. Otherwise their VMs would be deleted.",
		remedy: "Compare with the shoot's Nodes",
	}
	orExport := ""
	if len(r.Witnesses) == 0 {
		orExport = " or an export (--against)"
		h.remedy = "Compare with a recent export (--against FILE), or with the shoot's Nodes"
	}
	h.unknownReason = notKnown + "; compare with the shoot's Nodes (--nodes)" + orExport
	switch in := &r.Invocation; {
	case r.Nodes != nil:
		h.remedy = "Save all of the shoot's Nodes, without a selector, and run check again."
		h.unknownReason = notKnown + ", because the input has only some of the shoot's Nodes"
	case in.FromFiles:
		h.remedy += ". Save them with 'kubectl get nodes -o yaml' in the shoot's cluster, and pass that file with -f too."
		h.unknownReason = notKnown + "; compare with the shoot's Nodes (-f)" + orExport
	case in.ContextIsSeed && len(in.ShootFlags) == 0:
		h.remedy += ". To read them, pass --shoot-context or --shoot-kubeconfig."
		h.unknownReason = notKnown + "; compare with the shoot's Nodes (--shoot-context)" + orExport
	default:
		h.command = command.Check(r.Snapshot, "--nodes")
	}
	for _, shortfall := range r.forecast.Shortfalls {
		h.detail = r.describeShortfall(shortfall)
		h.objects = []string{"Shoot/" + r.Name}
		if shortfall.Kind == inspect.ShortOfReplicas {
			h.objects = []string{deploymentRef(shortfall.Name)}
		}
		r.report(h)
	}
	if r.forecast.UnwitnessedEdit {
		h.detail, h.objects = "it has been edited since gardenlet saved it", []string{r.holderRef(inspect.SourceShootState)}
		r.report(h)
	}
	r.reportBySource(h, r.machinesWith(inspect.FateUnknown, inspect.CauseMissing, inspect.CauseOnlyInDuplicate))
}

func (s *subject) describeShortfall(shortfall inspect.Shortfall) string {
	switch shortfall.Kind {
	case inspect.ShortOfMinimum:
		return fmt.Sprintf("pool %s has %s, but needs at least %d", shortfall.Name, words.Count(shortfall.Have, "machine"), shortfall.Want)
	case inspect.ShortOfZones:
		return fmt.Sprintf("pool %s has deployments for %d of %s", shortfall.Name, shortfall.Have, words.Count(shortfall.Want, "zone"))
	default:
		return fmt.Sprintf("%s has %d of %s", s.shortName(shortfall.Name), shortfall.Have, words.Count(shortfall.Want, "machine"))
	}
}
