package validate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var rolloutStuck = Rule{
	Name: RolloutStuck, Scope: ScopeStart, Severity: "error",
	Summary: "In a rollout, a machine is Unknown past its health timeout.",
	Cause: "machine-controller-manager replaces an Unknown machine only while every other one of the deployment is Running or " +
		"Unknown, and never with disableHealthTimeout. Meanwhile the machine counts as unavailable, which holds the rollout.",
	Consequence: "The rollout does not end by itself, and a migration during it leaves the old machines stuck without a class.",
	Remedy:      "Remove what holds the machine, or delete it. Then wait for the rollout to end.",

	check: checkRolloutStuck,
}

func checkRolloutStuck(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		stuck := slices.DeleteFunc(slices.Clone(d.machines), func(m *inspect.LiveMachine) bool {
			return m.Phase() != machinev1alpha1.MachineUnknown || !r.overdue(m.Status.CurrentStatus.LastUpdateTime, healthTimeout(m))
		})
		if len(stuck) == 0 || (!d.rolling() && !slices.ContainsFunc(d.populated, d.outdated)) {
			continue
		}
		first := stuck[0]
		r.report(hit{
			severity: Error, about: d.Name, objects: words.Map(stuck, func(m *inspect.LiveMachine) string { return machineRef(m.Name) }),
			what: "A rollout is stuck",
			detail: fmt.Sprintf("%s has been Unknown for %s, with a health timeout of %s%s. %s", r.short(first.Name),
				words.Age(first.Status.CurrentStatus.LastUpdateTime.Time, r.Now), duration.HumanDuration(healthTimeout(first)), r.holdOn(d, first), r.describeRollout(d)),
			effect: "It will not end by itself, and a migration would leave the old machines stuck without a class.",
			remedy: "Remove what holds these machines, or delete them. Then wait for the rollout to end.",
		})
	}
}

func healthTimeout(m *inspect.LiveMachine) time.Duration {
	return timeout(configOf(m).MachineHealthTimeout, defaultHealthTimeout)
}

// holdOn says what keeps machine-controller-manager from replacing an Unknown machine, where that shows.
func (r *run) holdOn(d *liveDeployment, m *inspect.LiveMachine) string {
	if ptr.Deref(configOf(m).DisableHealthTimeout, false) {
		return ", which disableHealthTimeout turns off"
	}
	if r.controllerStopped() {
		return ", and machine-controller-manager is not running"
	}
	for _, sibling := range d.machines {
		phase := sibling.Phase()
		preserved := sibling.Status.CurrentStatus.PreserveExpiryTime != nil && phase != machinev1alpha1.MachineTerminating
		if phase != machinev1alpha1.MachineRunning && phase != machinev1alpha1.MachineUnknown && !preserved {
			return fmt.Sprintf(", and is not replaced while %s is %s", r.short(sibling.Name), cmp.Or(string(phase), "without a phase"))
		}
	}
	if held := r.heldBy(d); held != "" {
		return ", and " + held
	}
	return ""
}
