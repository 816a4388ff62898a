package validate

import (
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var hibernatedMachines = Rule{
	Name: HibernatedMachines, Scope: ScopeState, Severity: "warning",
	Summary:     "A shoot is called hibernated, but still has Machines with VMs.",
	Cause:       "The hibernation did not finish scaling the deployments down, or somebody scaled them up again.",
	Consequence: "The restore scales every deployment of a hibernated shoot to zero, so these VMs are deleted.",
	Remedy:      "If the VMs are needed, wake the shoot up before the migration.",

	check: checkHibernatedMachines,
}

func checkHibernatedMachines(r *run) {
	if !r.has(inspect.InputShoot) || !r.hasCopy() {
		return
	}
	var running []*inspect.MachineForecast
	for _, m := range r.machinesWith(inspect.FateComesBack, inspect.CauseHibernated) {
		if m.HasVM() {
			running = append(running, m)
		}
	}
	if len(running) > 0 {
		r.report(hit{
			severity: Warning, objects: forecastRefs(running),
			what: "The shoot is hibernated, but has Machines with VMs", detail: words.Count(len(running), "machine"),
			effect: "The restore would scale them to zero, which deletes the VMs.",
			remedy: "If they are needed, wake the shoot up first.",
		})
	}
}
