package validate

import (
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var controllerStopped = Rule{
	Name: ControllerStopped, Scope: ScopeStart, Severity: "warning, with the verdict unknown unless the Nodes are read",
	Summary: "machine-controller-manager is not running, although the shoot is not hibernated.",
	Cause:   "Someone scaled it to zero, or dependency-watchdog did because the nodes cannot reach the API server.",
	Consequence: "A VM can outlive its Machine, the phases of the Machines are out of date, and no rollout or deletion can finish. " +
		"The restore starts machine-controller-manager again, so it then does whatever it was stopped from doing.",
	Remedy: "Find out why it was stopped, and start it before the migration.",

	check:     checkControllerStopped,
	foldsInto: []string{UnfinishedRepair},
}

const controllerRef = "Deployment/" + v1beta1constants.DeploymentNameMachineControllerManager

func checkControllerStopped(r *run) {
	wanted, actual := r.Hibernation()
	if !r.has(inspect.InputObjects) || !r.applies(!wanted && !actual && len(r.deployments) > 0) || !r.has(inspect.InputController) {
		return
	}
	if r.ControllerIsStopped() {
		r.report(hit{
			severity: Warning, about: aboutController, objects: []string{controllerRef},
			problem: "machine-controller-manager is not running, although the shoot is not hibernated",
			effect: "The phases of the Machines are out of date. The restore would start it again, " +
				"and it would do whatever it was stopped from doing.",
			remedy: "Find out why it was stopped, and start it before the migration.",
		})
	}
}
