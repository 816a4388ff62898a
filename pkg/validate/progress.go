package validate

import (
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// operationTimeout is much longer than any gardenlet step waits before it reports an error.
	operationTimeout = time.Hour
	// freezeTimeout gives the safety controller a few cycles to unfreeze a deployment.
	freezeTimeout = 5 * time.Minute
)

// reconciling reports whether gardenlet is applying the Shoot's spec in the source right now.
func (s *subject) reconciling() bool {
	op := s.LastOperation()
	return !s.Stage().UnderWay() && op.State == gardencorev1beta1.LastOperationStateProcessing &&
		!s.overdue(op.LastUpdateTime, operationTimeout)
}

// rolloutBlocker says why a rollout of the deployment is not progressing, or "" if it is.
func (s *subject) rolloutBlocker(d *inspect.LiveDeployment) string {
	switch {
	case s.ControllerIsStopped():
		return "machine-controller-manager is not running"
	case d.Spec.Paused:
		return "the deployment is paused"
	case d.IsFrozen() && !s.freezeIsTemporary(d):
		return "the deployment is frozen"
	case inspect.IsUpdatedManually(d.MachineDeployment):
		return "its nodes are updated in place manually"
	}
	for _, m := range d.Machines {
		if m.Phase() == machinev1alpha1.MachineCrashLoopBackOff {
			return "the provider cannot create " + s.shortName(m.Name)
		}
		if s.stuckTerminating(m) {
			return s.shortName(m.Name) + " is still being deleted after its drain timeout"
		}
	}
	if last := lastChange(d); !s.isProgressing(d, last) {
		return "nothing in the deployment has changed for " + words.Age(last.Time, s.Now)
	}
	return ""
}

// freezeIsTemporary reports whether the freeze has just started, or the surplus machines that caused it are being deleted.
func (s *subject) freezeIsTemporary(d *inspect.LiveDeployment) bool {
	if s.ControllerIsStopped() {
		return false
	}
	recent := slices.ContainsFunc(d.Status.Conditions, func(c machinev1alpha1.MachineDeploymentCondition) bool {
		return c.Type == machinev1alpha1.MachineDeploymentFrozen && !c.LastTransitionTime.IsZero() &&
			!s.overdue(c.LastTransitionTime, freezeTimeout)
	})
	return recent || slices.ContainsFunc(d.Machines, s.draining)
}

func (s *subject) draining(m *inspect.LiveMachine) bool {
	return m.Phase() == machinev1alpha1.MachineTerminating && !s.stuckTerminating(m)
}

// isProgressing reports whether a machine is still within its drain or creation timeout, or the
// deployment has only just been changed.
func (s *subject) isProgressing(d *inspect.LiveDeployment, lastChange metav1.Time) bool {
	var limit time.Duration
	for _, m := range d.Machines {
		limit = max(limit, m.CreationTimeout(), timeout(configOf(m).MachineInPlaceUpdateTimeout, defaultInPlaceTimeout))
	}
	justChanged := s.reconciling() && d.Status.ObservedGeneration < d.Generation
	return justChanged || !s.overdue(lastChange, limit) || slices.ContainsFunc(d.Machines, s.draining)
}

// lastChange returns when machine-controller-manager last made progress with the deployment, or zero.
func lastChange(d *inspect.LiveDeployment) (last metav1.Time) {
	update := func(at metav1.Time) {
		if last.Before(&at) {
			last = at
		}
	}
	for _, condition := range d.Status.Conditions {
		if condition.Type == machinev1alpha1.MachineDeploymentProgressing {
			update(condition.LastUpdateTime)
		}
	}
	for _, set := range d.Sets {
		update(set.CreationTimestamp)
	}
	for _, m := range d.Machines {
		update(m.CreationTimestamp)
		if m.Phase() == machinev1alpha1.MachineInPlaceUpdating || m.Phase() == machinev1alpha1.MachineInPlaceUpdateSuccessful {
			update(m.Status.CurrentStatus.LastUpdateTime)
		}
	}
	return last
}
