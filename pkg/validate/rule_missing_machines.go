package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var missingMachines = Rule{
	Name: MissingMachines, Scope: ScopeState, Severity: "error; warning, with the verdict unknown, where no witness tells",
	Summary: "Before the save, the seed lacks Machines that it should have.",
	Cause: "A Node has no Machine, a set has fewer Machines than replicas, or a pool lacks a zone's deployment. Somebody has " +
		"removed objects together with their finalizers, or the seed was restored from an old backup.",
	Consequence: "A migration saves only what is there, over the backup that may be the last record of the rest. Their VMs are deleted, undrained.",
	Remedy: "Where nothing tells, check again with --nodes. Export the backup, and create the missing Machines from it with " +
		"export -o manifests. Delete a Node whose VM is gone.",

	check: checkMissingMachines,
}

func checkMissingMachines(r *run) {
	if !r.hasCopy() || !r.applies(!r.forecast.Saved) {
		return
	}
	r.reportByRecord(hit{
		severity: Error, what: "The seed lacks Machines",
		effect: "A migration would not save them, and their VMs would be deleted, undrained.",
		remedy: "Create them again from an export or the backup, with export -o manifests. Delete a Node whose VM is gone.",
	}, r.machinesWith(inspect.FateLost, inspect.CauseMissing))

	// Until the migration begins, machine-not-saved reports these.
	if leftOut := r.machinesWith(inspect.FateLost, inspect.CauseLeftOut); len(leftOut) > 0 && !r.inScope(ScopeStart) {
		r.report(hit{
			severity: Error, objects: forecastRefs(leftOut), what: "Machines with a VM will not be saved",
			effect: "Their VMs would be deleted, undrained.",
			remedy: "Create their missing owners again before gardenlet saves. To see what each lacks", command: r.command("get", "--from", "live"),
		})
	}
	if len(r.hits) == 0 {
		r.reportDoubts("The seed may lack Machines", "")
	}
}
