package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var frozenDeployment = Rule{
	Name: FrozenDeployment, Scope: ScopeStart, Severity: "warning; info for a freeze that ends by itself",
	Summary: "A MachineDeployment is paused, or frozen by the safety controller.",
	Cause: "Somebody set spec.paused, or the deployment had more machines than its replicas and surge allow. After a large scale-down, " +
		"machine-controller-manager freezes a deployment and thaws it by itself.",
	Consequence: "The deployment is created anew in the destination, neither paused nor frozen. Whatever was held back then goes ahead.",
	Remedy:      "Resume a paused one. If one stays frozen, the annotation safety.machine.sapcloud.io/unfreeze=True thaws it.",

	check:     checkFrozenDeployment,
	foldsInto: []string{RolloutStuck, RolloutInProgress, TerminatingMachine},
}

func checkFrozenDeployment(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		h := hit{
			severity: Warning, about: d.Name, objects: []string{deploymentRef(d.Name)},
			what: "Deployments are held", detail: r.short(d.Name) + " is frozen",
			effect: "A migration lifts that, and whatever was held back would go ahead.",
			remedy: "Find out why they are held, and resume or thaw them first.",
		}
		switch {
		case d.Spec.Paused:
			h.detail = r.short(d.Name) + " is paused"
		case !d.frozen():
			continue
		case r.thaws(d):
			h.severity, h.transient, h.remedy = Info, true, "Nothing: machine-controller-manager thaws them once the surplus is gone."
		}
		r.report(h)
	}
}
