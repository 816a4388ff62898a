package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var frozenDeployment = Rule{
	Name: FrozenDeployment, Scope: ScopeStart, Severity: "warning; info for a temporary freeze",
	Summary: "A MachineDeployment is paused, or frozen by the safety controller.",
	Cause: "Someone set spec.paused, or the deployment had more machines than its replicas and surge allow. After a large " +
		"scale-down, machine-controller-manager freezes a deployment and later unfreezes it automatically.",
	Consequence: "The restore creates a new deployment in the destination, which is not paused or frozen. Any change that was " +
		"blocked is then applied.",
	Remedy: "Resume a paused deployment. If a deployment stays frozen, annotate it with " +
		"safety.machine.sapcloud.io/unfreeze=True.",

	check:     checkFrozenDeployment,
	foldsInto: []string{UnfinishedRepair, RolloutStuck, RolloutInProgress, TerminatingMachine},
}

func checkFrozenDeployment(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		h := hit{
			severity: Warning, about: d.Name, objects: []string{deploymentRef(d.Name)},
			problem: "Deployments are paused or frozen", detail: r.shortName(d.Name) + " is frozen",
			effect: "A migration would resume or unfreeze them, and any blocked change would be applied.",
			remedy: "Find out why they are paused or frozen, and resume or unfreeze them before the migration.",
		}
		switch {
		case d.Spec.Paused:
			h.detail = r.shortName(d.Name) + " is paused"
		case !d.IsFrozen():
			continue
		case r.freezeIsTemporary(d):
			h.severity = Info
			h.transient = true
			h.remedy = "No action is needed. machine-controller-manager unfreezes them when the surplus machines are deleted."
		}
		r.report(h)
	}
}
