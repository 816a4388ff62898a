package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// reportByRecord reports machines that the restore will not create, by the record that knows them.
func (r *run) reportByRecord(h hit, machines []*inspect.MachineForecast) {
	bySource := map[inspect.Source][]*inspect.MachineForecast{}
	for _, m := range machines {
		bySource[m.KnownFrom] = append(bySource[m.KnownFrom], m)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		count := len(bySource[source])
		h.detail, h.objects = fmt.Sprintf("%s has %d more", source, count), forecastRefs(bySource[source])
		if source == inspect.SourceNodes {
			h.detail = "there is no Machine for " + words.Count(count, "Node")
		}
		r.report(h)
	}
}

// reportDoubts reports the machines and shortfalls about which nothing tells, and names the witness that would.
func (r *run) reportDoubts(what, about string) {
	h := hit{
		severity: Warning, about: about, what: what,
		effect: "That is harmless if those have no VM. If they have, the VMs would be deleted.",
		remedy: "Check against the shoot's Nodes, or with --against an export from just before", command: r.command("check", "--nodes"),
		doubt: "nothing tells whether the missing machines have VMs; the shoot's Nodes would (--nodes), or an export (--against)",
	}
	if len(r.Witnesses) > 0 {
		h.remedy, h.doubt = "Check against the shoot's Nodes", "nothing tells whether the missing machines have VMs; the shoot's Nodes would (--nodes)"
	}
	if r.Nodes != nil {
		h.remedy, h.command = "Save all of the shoot's Nodes, with no selector, and check again.", ""
		h.doubt = "nothing tells whether the missing machines have VMs, since the Nodes in the input are not all of them"
	}
	for _, shortfall := range r.forecast.Shortfalls {
		h.detail, h.objects = r.describeShortfall(shortfall), []string{"Shoot/" + r.Name}
		if shortfall.Kind == inspect.ShortOfReplicas {
			h.objects = []string{deploymentRef(shortfall.Name)}
		}
		r.report(h)
	}
	r.reportByRecord(h, r.machinesWith(inspect.FateUnknown, inspect.CauseMissing, inspect.CauseOnlyInDuplicate))
}

func (s *subject) describeShortfall(shortfall inspect.Shortfall) string {
	switch shortfall.Kind {
	case inspect.ShortOfMinimum:
		return fmt.Sprintf("pool %s has %d, and needs at least %d", shortfall.Name, shortfall.Have, shortfall.Want)
	case inspect.ShortOfZones:
		return fmt.Sprintf("pool %s has deployments for %d of %s", shortfall.Name, shortfall.Have, words.Count(shortfall.Want, "zone"))
	default:
		return fmt.Sprintf("%s has %d of %d", s.short(shortfall.Name), shortfall.Have, shortfall.Want)
	}
}
