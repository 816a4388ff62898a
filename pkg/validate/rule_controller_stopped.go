package validate

import (
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var controllerStopped = Rule{
	Name: ControllerStopped, Scope: ScopeStart, Severity: "warning",
	Summary: "machine-controller-manager does not run, though the shoot is awake.",
	Cause:   "Somebody has scaled it to zero, or dependency-watchdog has, because the nodes cannot reach the API server.",
	Consequence: "The Machines' phases are out of date, and no rollout or deletion ends by itself. The restore starts it again, " +
		"and whatever it was stopped for then goes ahead.",
	Remedy: "Find out why it was stopped, and start it before the migration.",

	check: checkControllerStopped,
}

const controllerRef = "Deployment/" + v1beta1constants.DeploymentNameMachineControllerManager

func checkControllerStopped(r *run) {
	wanted, actual := r.Hibernation()
	if !r.has(inspect.InputObjects) || !r.applies(!wanted && !actual && len(r.deployments) > 0) || !r.has(inspect.InputController) {
		return
	}
	if r.controllerStopped() {
		r.report(hit{
			severity: Warning, objects: []string{controllerRef},
			what:   "machine-controller-manager does not run, though the shoot is awake",
			effect: "The Machines' phases are out of date, and the restore would start it with whatever it was stopped for.",
			remedy: "Find out why it was stopped, and start it first.",
		})
	}
}
