package validate

import (
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var terminatingMachine = Rule{
	Name: TerminatingMachine, Scope: ScopeStart, Severity: "error",
	Summary: "A Machine is being deleted.",
	Cause:   "A scale-down or a replacement is in progress, or the autoscaler has marked the Machine for deletion.",
	Consequence: "The deletion timestamp is not saved. The Machine is restored as a normal Machine, so its MachineSet has one " +
		"machine too many. After the Worker is ready, one machine is deleted: often a healthy one, and sometimes without a drain.",
	Remedy: "Wait until the Machine is deleted. If its drain timeout has passed, its status.lastOperation says what blocks the deletion.",

	check:     checkTerminatingMachine,
	foldsInto: []string{RolloutStuck, RolloutInProgress},
}

func checkTerminatingMachine(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		marked := inspect.MarkedByAutoscaler(d.MachineDeployment)
		for _, m := range d.Machines {
			if m.Phase() != machinev1alpha1.MachineTerminating && d.DeletionTimestamp == nil && !slices.Contains(marked, m.Name) {
				continue
			}
			h := hit{
				severity: Error, transient: !r.ControllerIsStopped(), about: d.Name, objects: []string{machineRef(m.Name)},
				problem: "Machines are being deleted",
				effect:  "They would be restored as normal Machines, and a healthy node could be deleted instead.",
				remedy:  "Wait until these Machines are deleted.",
			}
			if r.ControllerIsStopped() {
				h.remedy = "Start machine-controller-manager, and wait until these Machines are deleted."
			} else if r.stuckTerminating(m) {
				h.transient = false
				h.about = ""
				h.problem = "Machines are still being deleted after their drain timeout"
				h.detail = words.Clip(m.Status.LastOperation.Description, 200)
				h.remedy = "Fix what blocks their deletion. See their status.lastOperation."
			}
			r.report(h)
		}
	}
}

func (s *subject) stuckTerminating(m *inspect.LiveMachine) bool {
	// The VM is deleted only after the drain.
	const vmDeletionTime = 10 * time.Minute
	return m.DeletionTimestamp != nil && s.overdue(*m.DeletionTimestamp,
		timeout(configOf(m).MachineDrainTimeout, defaultDrainTimeout)+vmDeletionTime)
}
