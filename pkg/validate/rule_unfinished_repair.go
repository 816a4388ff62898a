package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var unfinishedRepair = Rule{
	Name: UnfinishedRepair, Scope: ScopeAny,
	Severity: "error; warning if only the ShootState is marked, with the verdict unknown during a migration",
	Summary:  "A repair has begun and has not finished.",
	Cause: "repair --apply is still running, or was interrupted. Until it has finished, it keeps " + inspect.KeyRepair + " on the " +
		"ShootState, on the Deployment of machine-controller-manager that it holds, and on the MachineDeployments that it has paused.",
	Consequence: "Machines may still be missing, or have too few replicas. A retry of gardenlet or a migration starts " +
		"machine-controller-manager all the same, which then deletes their VMs.",
	Remedy: "Unless repair is still running, run repair --apply again. It finishes the work and removes the marks. Do not start " +
		"machine-controller-manager or resume a deployment by hand.",

	check: checkUnfinishedRepair,
}

func checkUnfinishedRepair(r *run) {
	if !r.applies(!r.Workerless()) {
		return
	}
	unfinished := func(about, object, detail string) hit {
		return hit{
			severity: Error, about: about, objects: []string{object},
			problem: "A repair has not finished", detail: detail,
			effect: "The machines that it was repairing may not be safe yet.",
			remedy: "Unless it is still running, finish it", command: r.Advisor.Repair(""),
		}
	}
	if r.ControllerIsHeld() {
		r.report(unfinished(aboutController, controllerRef, "machine-controller-manager is held"))
	}
	for _, d := range r.deployments {
		if inspect.IsPausedByRepair(d.MachineDeployment) {
			r.report(unfinished(d.Name, deploymentRef(d.Name), r.shortName(d.Name)+" is paused"))
		}
	}
	if r.ShootStateHasRepairMark() {
		h := unfinished("", r.holderRef(inspect.SourceShootState), "the ShootState is marked")
		// A repair that helps with a healthy deletion in the source sets this mark too.
		if len(r.hits) == 0 {
			h.severity = Warning
		}
		if r.Stage().UnderWay() {
			h.unknownReason = "a repair has not finished"
		}
		r.report(h)
	}
	r.has(inspect.InputController, inspect.InputObjects, inspect.InputShootState)
}
