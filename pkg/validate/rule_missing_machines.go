package validate

import (
	"github.com/machinestate/machinestate/pkg/inspect"
)

var missingMachines = Rule{
	Name: MissingMachines, Scope: ScopeState,
	Severity: "error; warning, with the verdict unknown, if it is not known whether the missing machines have VMs",
	Summary:  "Machines are missing from the seed before the state is saved.",
	Cause: "A Node has no Machine, a MachineSet has fewer Machines than replicas, or a pool has no deployment for one of its " +
		"zones. Someone removed objects together with their finalizers, or the seed was restored from an old backup.",
	Consequence: "A migration saves only the existing Machines. It overwrites the backup, which may be the last record of the " +
		"missing ones. Their VMs are deleted without a drain.",
	Remedy: "If the verdict is unknown, only the shoot's Nodes can settle it. repair --apply creates the missing Machines from the " +
		"Nodes and the stored copies. If a Node's VM no longer exists, delete the Node first.",

	check: checkMissingMachines,
}

func checkMissingMachines(r *run) {
	if !r.hasCopy() || !r.applies(!r.forecast.Saved) {
		return
	}
	missing := r.machinesWith(inspect.FateLost, inspect.CauseMissing)
	r.reportBySource(hit{
		severity: Error, problem: "Machines are missing from the seed",
		effect: "A migration would not save them, and their VMs would be deleted without a drain.",
		remedy: "Delete any Node whose VM no longer exists, and create the other Machines again", command: r.rescueCommand(missing),
	}, missing)

	// Until the migration begins, machine-not-saved reports these.
	leftOut := r.machinesWith(inspect.FateLost, inspect.CauseLeftOut)
	if len(leftOut) > 0 && !r.inScope(ScopeStart) {
		r.report(hit{
			severity: Error, objects: forecastRefs(leftOut), problem: "Machines with a VM will not be saved",
			effect:  "Their VMs would be deleted without a drain.",
			remedy:  "Re-create their missing owners before gardenlet saves the state. To see which owners are missing",
			command: r.Advisor.OnSameInput("get", "--from", "live"),
		})
	}
	if len(r.hits) == 0 {
		r.reportPossiblyMissing("Machines may be missing from the seed", "")
	}
}
