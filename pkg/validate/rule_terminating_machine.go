package validate

import (
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var terminatingMachine = Rule{
	Name: TerminatingMachine, Scope: ScopeStart, Severity: "error",
	Summary: "A Machine is being deleted.",
	Cause:   "A scale-down or a replacement is under way, or the autoscaler has marked the Machine for one.",
	Consequence: "The deletion timestamp is not saved. The Machine comes back alive and its set is one over. The surplus " +
		"goes after the Worker is ready: often a healthy node, and not always drained.",
	Remedy: "Wait until it is gone. If it is past its drain timeout, its status.lastOperation says what holds it.",

	check:     checkTerminatingMachine,
	foldsInto: []string{RolloutStuck, RolloutInProgress},
}

func checkTerminatingMachine(r *run) {
	if !r.has(inspect.InputObjects) {
		return
	}
	for _, d := range r.deployments {
		marked := inspect.MarkedByAutoscaler(d.MachineDeployment)
		for _, m := range d.machines {
			if m.Phase() != machinev1alpha1.MachineTerminating && d.DeletionTimestamp == nil && !slices.Contains(marked, m.Name) {
				continue
			}
			h := hit{
				severity: Error, transient: !r.controllerStopped(), about: d.Name, objects: []string{machineRef(m.Name)},
				what:   "Machines are being deleted",
				effect: "They would come back alive, and a healthy node may be deleted instead.",
				remedy: "Wait until they are gone.",
			}
			if r.controllerStopped() {
				h.remedy = "Start machine-controller-manager, and wait until they are gone."
			} else if r.stuckTerminating(m) {
				h.transient, h.about, h.what = false, "", "Machines are still being deleted past their drain timeout"
				h.detail = words.Clip(m.Status.LastOperation.Description, 200)
				h.remedy = "Remove what holds their deletion, which status.lastOperation names."
			}
			r.report(h)
		}
	}
}

func (s *subject) stuckTerminating(m *inspect.LiveMachine) bool {
	// The VM is deleted only after the drain.
	const deletingTheVM = 10 * time.Minute
	return m.DeletionTimestamp != nil && s.overdue(*m.DeletionTimestamp, timeout(configOf(m).MachineDrainTimeout, defaultDrainTimeout)+deletingTheVM)
}
