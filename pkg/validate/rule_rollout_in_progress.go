package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var rolloutInProgress = Rule{
	Name: RolloutInProgress, Scope: ScopeStart, Severity: "error",
	Summary: "A deployment has machines in more than one set.",
	Cause:   "Its template has changed, most often the class, whose name follows the pool's image, machine type and Kubernetes version.",
	Consequence: "The restore creates only the current MachineClasses. Machines of the old set keep their VMs, but never become " +
		"Running and cannot be deleted, so the restore never ends.",
	Remedy: "Wait until the rollout has ended. One that is paused, orchestrated by hand or not advancing has to be moved on first.",

	check:     checkRolloutInProgress,
	foldsInto: []string{RolloutStuck},
}

func checkRolloutInProgress(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		if !d.rolling() {
			continue
		}
		h := hit{
			severity: Error, transient: true, about: d.Name, objects: []string{deploymentRef(d.Name)},
			what: "A rollout is in progress", detail: r.describeRollout(d),
			effect: "The old set's class would not be restored, so its machines would be stuck and the Worker would never get ready.",
			remedy: "Wait until it has ended.",
		}
		if held := r.heldBy(d); held != "" {
			h.transient, h.remedy = false, "Finish the rollout first. It does not advance by itself, because "+held+"."
		}
		r.report(h)
	}
}

// describeRollout says how far a rollout is, and which fields of the template caused it.
func (s *subject) describeRollout(d *liveDeployment) string {
	var causes []string
	old := map[*inspect.LiveSet]bool{}
	for _, set := range d.populated {
		for _, change := range inspect.RolloutCauses(&set.Spec.Template, &d.Spec.Template) {
			old[set], causes = true, append(causes, change.String())
		}
	}
	if len(causes) == 0 {
		return fmt.Sprintf("%s has machines in %d sets", s.short(d.Name), len(d.populated))
	}
	left := 0
	for _, set := range d.setOf {
		if old[set] {
			left++
		}
	}
	return fmt.Sprintf("%s has %s to go (%s)", s.short(d.Name), words.Count(left, "old machine"), words.List(causes, 3))
}
