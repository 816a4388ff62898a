package validate

import (
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// operationStalled is well above the longest that a step of gardenlet waits before it reports an error.
	operationStalled = time.Hour
	// freezeEnds gives the safety controller a few of its rounds to thaw a deployment.
	freezeEnds = 5 * time.Minute
)

// reconciling reports whether gardenlet is applying the Shoot's spec in the source right now.
func (s *subject) reconciling() bool {
	op := s.LastOperation()
	return !s.Stage().UnderWay() && op.State == gardencorev1beta1.LastOperationStateProcessing && !s.overdue(op.LastUpdateTime, operationStalled)
}

// heldBy says why a rollout of the deployment would not advance by itself, or "".
func (s *subject) heldBy(d *liveDeployment) string {
	inPlace := d.Spec.Strategy.InPlaceUpdate
	switch {
	case s.controllerStopped():
		return "machine-controller-manager is not running"
	case d.Spec.Paused:
		return "the deployment is paused"
	case d.frozen() && !s.thaws(d):
		return "the deployment is frozen"
	case inPlace != nil && inPlace.OrchestrationType == machinev1alpha1.OrchestrationTypeManual:
		return "its nodes are updated in place, by hand"
	}
	for _, m := range d.machines {
		if m.Phase() == machinev1alpha1.MachineCrashLoopBackOff {
			return "the provider cannot create " + s.short(m.Name)
		}
		if s.stuckTerminating(m) {
			return s.short(m.Name) + " is being deleted past its drain timeout"
		}
	}
	if last := d.lastChange(); !s.advances(d, last) {
		return "nothing in the deployment has changed for " + words.Age(last.Time, s.Now)
	}
	return ""
}

// thaws reports whether a freeze will end by itself: the surplus that caused it is going, or it has just begun.
func (s *subject) thaws(d *liveDeployment) bool {
	if s.controllerStopped() {
		return false
	}
	recent := slices.ContainsFunc(d.Status.Conditions, func(c machinev1alpha1.MachineDeploymentCondition) bool {
		return c.Type == machinev1alpha1.MachineDeploymentFrozen && !c.LastTransitionTime.IsZero() && !s.overdue(c.LastTransitionTime, freezeEnds)
	})
	return recent || slices.ContainsFunc(d.machines, s.draining)
}

func (s *subject) draining(m *inspect.LiveMachine) bool {
	return m.Phase() == machinev1alpha1.MachineTerminating && !s.stuckTerminating(m)
}

// advances reports whether a machine is within the time that its drain or creation may take, or the
// deployment has only just been changed.
func (s *subject) advances(d *liveDeployment, lastChange metav1.Time) bool {
	var limit time.Duration
	for _, m := range d.machines {
		limit = max(limit, m.CreationTimeout(), timeout(configOf(m).MachineInPlaceUpdateTimeout, defaultInPlaceTimeout))
	}
	justChanged := s.reconciling() && d.Status.ObservedGeneration < d.Generation
	return justChanged || !s.overdue(lastChange, limit) || slices.ContainsFunc(d.machines, s.draining)
}

// lastChange returns when machine-controller-manager last made progress with the deployment, or zero.
func (d *liveDeployment) lastChange() (last metav1.Time) {
	note := func(at metav1.Time) {
		if last.Before(&at) {
			last = at
		}
	}
	for _, condition := range d.Status.Conditions {
		if condition.Type == machinev1alpha1.MachineDeploymentProgressing {
			note(condition.LastUpdateTime)
		}
	}
	for _, set := range d.sets {
		note(set.CreationTimestamp)
	}
	for _, m := range d.machines {
		note(m.CreationTimestamp)
		if m.Phase() == machinev1alpha1.MachineInPlaceUpdating || m.Phase() == machinev1alpha1.MachineInPlaceUpdateSuccessful {
			note(m.Status.CurrentStatus.LastUpdateTime)
		}
	}
	return last
}
