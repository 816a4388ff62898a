package validate

import (
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unhealthyMachine = Rule{
	Name: UnhealthyMachine, Scope: ScopeStart, Severity: "error; warning if the Machine has no VM or stays preserved",
	Summary: "A Machine would not become Running after a restore.",
	Cause: "It is Unknown, Failed or in CrashLoopBackOff, or it is Pending or without a phase for longer than its creation timeout. " +
		"Or it is Running, and its Node has the start-up taint critical-components-not-ready, which an in-place update puts back.",
	Consequence: "Every restored Machine starts as Pending. Machines that are not healthy after the creation timeout (20 " +
		"minutes by default) are all replaced at the same time, even with disableHealthTimeout, unless they are preserved. The " +
		"restore does not finish until then. A preservation begins anew: it needs the Node, and either an annotation that asks for it " +
		"or room in the pool's autoPreserveFailedMachineMax.",
	Remedy: "Wait until machine-controller-manager has replaced these machines one by one, or fix or delete them.",

	check:     checkUnhealthyMachine,
	foldsInto: []string{RolloutStuck},
}

func checkUnhealthyMachine(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		for _, m := range d.Machines {
			if symptom := r.symptom(m); symptom != "" {
				r.reportUnhealthy(d, m, symptom)
			}
		}
	}
}

func (r *run) reportUnhealthy(d *inspect.LiveDeployment, m *inspect.LiveMachine, symptom string) {
	h := hit{
		severity: Error, about: d.Name, objects: []string{machineRef(m.Name)},
		problem: "Machines are unhealthy", detail: r.shortName(m.Name) + " " + symptom,
		effect: "They would block the restore until their creation timeout, and would then be replaced at the same time.",
		remedy: "Fix or delete them before the migration.",
	}
	switch {
	case !m.Identity().HasVM():
		h.severity = Warning
		h.problem = "Machines get no VM"
		h.effect = "The restore does not finish until they have one."
	case m.IsPreserved() && r.forecast.Machine(m.Identity()).Cause == inspect.CauseUnhealthy:
		h.problem = "Preserved machines would not be preserved again"
		h.effect = "That needs their Node, and an annotation that asks for it or room in the pool's autoPreserveFailedMachineMax."
		h.remedy = "Migrate when you no longer need their VMs, and end their preservation first."
	case m.IsPreserved():
		h.severity = Warning
		h.problem = "Unhealthy machines are preserved"
		h.effect = "They would block the restore until their creation timeout, and would then be preserved again."
		h.remedy = "Expect the restore to take that long, or end their preservation before the migration."
	case r.recoversOrIsReplaced(m):
		h.transient = true
		h.remedy = "Wait until they have recovered or are replaced, or fix or delete them."
	}
	r.report(h)
}

// symptom says why a Machine would not become Running after a restore, or returns "".
func (s *subject) symptom(m *inspect.LiveMachine) string {
	limit := m.CreationTimeout()
	isOverdue := s.overdue(m.CreationTimestamp, limit) || s.overdue(m.Status.CurrentStatus.LastUpdateTime, limit)
	switch phase := m.Phase(); phase {
	case machinev1alpha1.MachineUnknown, machinev1alpha1.MachineFailed, machinev1alpha1.MachineCrashLoopBackOff,
		machinev1alpha1.MachineInPlaceUpdateFailed:
		return "is " + string(phase)
	case machinev1alpha1.MachinePending:
		if isOverdue {
			return "is Pending"
		}
	case "":
		if isOverdue && m.Identity().HasVM() && !s.Hibernated() {
			return "has a VM, and no phase after its creation timeout"
		}
	case machinev1alpha1.MachineRunning:
		if s.forecast.Machine(m.Identity()).HasStartupTaint {
			return "has a Node with the taint critical-components-not-ready"
		}
	}
	return ""
}

// recoversOrIsReplaced reports whether a controller is expected to end the Machine's condition.
func (s *subject) recoversOrIsReplaced(m *inspect.LiveMachine) bool {
	switch m.Phase() {
	case "", machinev1alpha1.MachineInPlaceUpdateFailed:
		return false
	case machinev1alpha1.MachineUnknown:
		return !s.ControllerIsStopped() && !ptr.Deref(configOf(m).DisableHealthTimeout, false)
	default:
		return !s.ControllerIsStopped()
	}
}
