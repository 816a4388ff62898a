package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var staleMachineClass = Rule{
	Name: StaleMachineClass, Scope: ScopeStart, Severity: "error",
	Summary: "A Machine uses a different MachineClass than its deployment.",
	Cause: "A rollout has just started, " +
		"or an in-place update has moved the Machine to the new MachineSet without changing spec.class.name.",
	Consequence: "The restore creates only the current MachineClasses. The Machine keeps its VM, but never becomes Running and " +
		"cannot be deleted, so the restore never finishes.",
	Remedy: "Set the Machine's spec.class.name to its deployment's class, or replace the Machine. repair --apply sets the " +
		"class of a Machine that it has rebuilt from a Node, and of one that blocks a restore.",

	check:     checkStaleMachineClass,
	foldsInto: []string{RolloutStuck, RolloutInProgress},
}

func checkStaleMachineClass(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		current := d.Spec.Template.Spec.Class.Name
		blocker := r.rolloutBlocker(d)
		for _, m := range d.Machines {
			if m.Spec.Class.Name == current {
				continue
			}
			h := hit{
				severity: Error, objects: []string{machineRef(m.Name)},
				problem: "Machines use a class that will not exist after the restore",
				detail:  fmt.Sprintf("%s, but the deployment uses %s", m.Spec.Class.Name, current),
				effect:  "They would never become Running, and the Worker would never become ready.",
				remedy:  "Set their spec.class.name to the deployment's class, or replace them.",
			}
			switch set := d.SetOf[m]; {
			case m.Spec.Class.Name == inspect.UnknownClass:
				h.remedy = "Give them their deployment's class"
				h.command = r.Advisor.Repair("")
			// The rollout replaces the machines of an outdated set.
			case set != nil && set.Spec.Template.Spec.Class.Name != current:
				h.about = d.Name
				h.transient = blocker == ""
				h.remedy = "Wait for the rollout to replace them."
				if blocker != "" {
					h.remedy = blockedRolloutRemedy(blocker)
				}
			}
			r.report(h)
		}
	}
}
