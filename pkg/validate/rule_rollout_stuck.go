package validate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var rolloutStuck = Rule{
	Name: RolloutStuck, Scope: ScopeStart, Severity: "error",
	Summary: "During a rollout, a machine has been Unknown for longer than its health timeout.",
	Cause: "machine-controller-manager replaces an Unknown machine only while all other machines of the deployment are Running " +
		"or Unknown, and never if disableHealthTimeout is set. Until then the machine counts as unavailable, which blocks the rollout.",
	Consequence: "The rollout does not finish without intervention. A migration during the rollout leaves the old machines " +
		"stuck without a MachineClass.",
	Remedy: "Fix what blocks the replacement of the machine, or delete the machine. Then wait for the rollout to finish.",

	check: checkRolloutStuck,
}

func checkRolloutStuck(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		stuck := slices.DeleteFunc(slices.Clone(d.Machines), func(m *inspect.LiveMachine) bool {
			return m.Phase() != machinev1alpha1.MachineUnknown || !r.overdue(m.Status.CurrentStatus.LastUpdateTime, healthTimeout(m))
		})
		if len(stuck) == 0 || (!d.IsRolling() && !slices.ContainsFunc(d.NonEmptySets, d.IsOutdated)) {
			continue
		}
		first := stuck[0]
		r.report(hit{
			severity: Error, about: d.Name, objects: words.Map(stuck, func(m *inspect.LiveMachine) string { return machineRef(m.Name) }),
			problem: "A rollout is stuck",
			detail: fmt.Sprintf("%s has been Unknown for %s, with a health timeout of %s%s. %s", r.shortName(first.Name),
				words.Age(first.Status.CurrentStatus.LastUpdateTime.Time, r.Now), duration.HumanDuration(healthTimeout(first)),
				r.replacementBlocker(d, first), r.describeRollout(d)),
			effect: "The rollout will not finish without intervention, " +
				"and a migration would leave the old machines stuck without a MachineClass.",
			remedy: "Fix what blocks the replacement of these machines, or delete them. Then wait for the rollout to finish.",
		})
	}
}

func healthTimeout(m *inspect.LiveMachine) time.Duration {
	return timeout(configOf(m).MachineHealthTimeout, defaultHealthTimeout)
}

// replacementBlocker says why machine-controller-manager does not replace an Unknown machine, or "" if that is not known.
func (r *run) replacementBlocker(d *inspect.LiveDeployment, m *inspect.LiveMachine) string {
	if ptr.Deref(configOf(m).DisableHealthTimeout, false) {
		return ", which disableHealthTimeout turns off"
	}
	if r.ControllerIsStopped() {
		return ", and machine-controller-manager is not running"
	}
	for _, sibling := range d.Machines {
		phase := sibling.Phase()
		if phase != machinev1alpha1.MachineRunning && phase != machinev1alpha1.MachineUnknown && !sibling.IsPreserved() {
			return fmt.Sprintf(", and is not replaced while %s is %s", r.shortName(sibling.Name), cmp.Or(string(phase), "without a phase"))
		}
	}
	if blocker := r.rolloutBlocker(d); blocker != "" {
		return ", and " + blocker
	}
	return ""
}
