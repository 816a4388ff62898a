package validate

import (
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var hibernatedMachines = Rule{
	Name: HibernatedMachines, Scope: ScopeState, Severity: "error",
	Summary: "A shoot is marked as hibernated, but still has Machines with VMs.",
	Cause:   "The hibernation did not finish scaling the deployments down, or someone scaled them up again.",
	Consequence: "The restore scales every deployment of a hibernated shoot to zero, and does not start machine-controller-manager. " +
		"The VMs keep running until the shoot wakes up, when those above the pools' minimums are deleted.",
	Remedy: "Before the migration, wake the shoot up, and hibernate it again if the VMs are not needed.",

	check: checkHibernatedMachines,
}

func checkHibernatedMachines(r *run) {
	if !r.has(inspect.InputShoot) || !r.hasCopy() {
		return
	}
	var withVM []*inspect.MachineForecast
	for _, m := range r.machinesWith(inspect.FateComesBack, inspect.CauseHibernated) {
		if m.HasVM() {
			withVM = append(withVM, m)
		}
	}
	if len(withVM) > 0 {
		r.report(hit{
			severity: Error, objects: forecastRefs(withVM),
			problem: "The shoot is hibernated, but has Machines with VMs", detail: words.Count(len(withVM), "machine"),
			effect: "The restore would scale the deployments to zero. The VMs would keep running until the shoot wakes up, " +
				"and could be deleted then.",
			remedy: "Before the migration, wake the shoot up, and hibernate it again if the VMs are not needed.",
		})
	}
}
