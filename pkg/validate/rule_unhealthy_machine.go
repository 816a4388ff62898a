package validate

import (
	"fmt"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unhealthyMachine = Rule{
	Name: UnhealthyMachine, Scope: ScopeStart, Severity: "warning",
	Summary: "A Machine is Unknown, Failed, in CrashLoopBackOff, or Pending for longer than its creation timeout.",
	Cause:   "Its node is not ready or never joined, or the provider could not create its VM.",
	Consequence: "Every restored Machine starts as Pending. Machines that are not healthy after the creation timeout (20 " +
		"minutes by default) are all replaced at the same time, even with disableHealthTimeout. The restore does not finish until then.",
	Remedy: "Fix or replace these machines before the migration, unless the workload can tolerate losing them at the same time.",

	check:     checkUnhealthyMachine,
	foldsInto: []string{RolloutStuck},
}

func checkUnhealthyMachine(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		for _, m := range d.machines {
			if !r.unhealthy(m) {
				continue
			}
			r.report(hit{
				severity: Warning, about: d.Name, objects: []string{machineRef(m.Name)},
				problem: "Machines are unhealthy", detail: fmt.Sprintf("%s is %s", r.shortName(m.Name), m.Phase()),
				effect: "They would block the restore until their creation timeout, and would then be replaced at the same time.",
				remedy: "Fix or replace them before the migration, unless the workload can tolerate losing them at the same time.",
			})
		}
	}
}

func (s *subject) unhealthy(m *inspect.LiveMachine) bool {
	switch m.Phase() {
	case machinev1alpha1.MachineUnknown, machinev1alpha1.MachineFailed, machinev1alpha1.MachineCrashLoopBackOff, machinev1alpha1.MachineInPlaceUpdateFailed:
		return true
	case machinev1alpha1.MachinePending:
		limit := m.CreationTimeout()
		return s.overdue(m.CreationTimestamp, limit) || s.overdue(m.Status.CurrentStatus.LastUpdateTime, limit)
	default:
		return false
	}
}
