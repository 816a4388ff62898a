package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var staleMachineClass = Rule{
	Name: StaleMachineClass, Scope: ScopeStart, Severity: "error",
	Summary: "A Machine's class is not its deployment's.",
	Cause:   "A rollout has just begun, or an in-place update has moved the Machine to the new set and left spec.class.name as it was.",
	Consequence: "The restore creates only the current classes. The Machine keeps its VM but never becomes Running, cannot be " +
		"deleted, and the restore never ends.",
	Remedy: "Set the Machine's spec.class.name to its deployment's class, or replace the Machine. Setting the class also frees a restore that is stuck.",

	check:     checkStaleMachineClass,
	foldsInto: []string{RolloutStuck, RolloutInProgress},
}

func checkStaleMachineClass(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		current := d.Spec.Template.Spec.Class.Name
		held := r.heldBy(d)
		for _, m := range d.machines {
			if m.Spec.Class.Name == current {
				continue
			}
			h := hit{
				severity: Error, objects: []string{machineRef(m.Name)},
				what: "Machines use a class that will not exist after the restore", detail: fmt.Sprintf("%s, where the deployment has %s", m.Spec.Class.Name, current),
				effect: "They would never become Running, and the Worker would never get ready.",
				remedy: "Set their spec.class.name to the deployment's class, or replace them.",
			}
			// A machine of an outdated set is replaced by the rollout.
			if set := d.setOf[m]; set != nil && set.Spec.Template.Spec.Class.Name != current {
				h.about, h.transient, h.remedy = d.Name, held == "", "Let the rollout replace them first."
				if held != "" {
					h.remedy = "Finish the rollout first. It does not advance by itself, because " + held + "."
				}
			}
			r.report(h)
		}
	}
}
