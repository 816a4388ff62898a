package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var frozenDeployment = Rule{
	Name: FrozenDeployment, Scope: ScopeStart, Severity: "warning",
	Summary:     "A MachineDeployment is paused, or frozen by the safety controller.",
	Cause:       "Somebody set spec.paused, or the deployment had more machines than its replicas and surge allow.",
	Consequence: "The deployment is created anew in the destination, neither paused nor frozen. Whatever was held back then goes ahead.",
	Remedy:      "Find out why it was held, and resume it. The annotation safety.machine.sapcloud.io/unfreeze=True thaws a frozen one.",

	check:     checkFrozenDeployment,
	foldsInto: []string{RolloutStuck, RolloutInProgress},
}

func checkFrozenDeployment(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		state := "frozen"
		if d.Spec.Paused {
			state = "paused"
		} else if !d.frozen() {
			continue
		}
		r.report(hit{
			severity: Warning, about: d.Name, objects: []string{deploymentRef(d.Name)},
			what: "Deployments are held", detail: r.short(d.Name) + " is " + state,
			effect: "A migration lifts that, and whatever was held back would go ahead.",
			remedy: "Find out why they are held, and resume or thaw them first.",
		})
	}
}
