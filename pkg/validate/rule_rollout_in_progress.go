package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var rolloutInProgress = Rule{
	Name: RolloutInProgress, Scope: ScopeStart, Severity: "error",
	Summary: "A MachineDeployment has machines in more than one MachineSet.",
	Cause: "The deployment's template has changed. Usually the change is the MachineClass, whose name depends on the pool's " +
		"image, machine type and Kubernetes version.",
	Consequence: "The restore creates only the current MachineClasses. Machines of the old MachineSet keep their VMs, but never " +
		"become Running and cannot be deleted, so the restore never finishes.",
	Remedy: "Wait for the rollout to finish. If it is paused, orchestrated manually or not progressing, unblock it first.",

	check:     checkRolloutInProgress,
	foldsInto: []string{RolloutStuck},
}

func checkRolloutInProgress(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		if !d.IsRolling() {
			continue
		}
		h := hit{
			severity: Error, transient: true, about: d.Name, objects: []string{deploymentRef(d.Name)},
			problem: "A rollout is in progress", detail: r.describeRollout(d),
			effect: "The class of the old MachineSet would not be restored, " +
				"so its machines would be stuck and the Worker would never become ready.",
			remedy: "Wait for the rollout to finish.",
		}
		if blocker := r.rolloutBlocker(d); blocker != "" {
			h.transient = false
			h.remedy = blockedRolloutRemedy(blocker)
		}
		r.report(h)
	}
}

func blockedRolloutRemedy(blocker string) string {
	return "Finish the rollout before the migration. It is not progressing because " + blocker + "."
}

// describeRollout says how many old machines are left, and which fields of the template caused it.
func (s *subject) describeRollout(d *inspect.LiveDeployment) string {
	var causes []string
	old := map[*inspect.LiveSet]bool{}
	for _, set := range d.NonEmptySets {
		for _, change := range inspect.RolloutCauses(&set.Spec.Template, &d.Spec.Template) {
			old[set] = true
			causes = append(causes, change.String())
		}
	}
	if len(causes) == 0 {
		return fmt.Sprintf("%s has machines in %d MachineSets", s.shortName(d.Name), len(d.NonEmptySets))
	}
	left := 0
	for _, set := range d.SetOf {
		if old[set] {
			left++
		}
	}
	return fmt.Sprintf("%s has %s left (%s)", s.shortName(d.Name), words.Count(left, "old machine"), words.List(causes, 3))
}
