package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var machineNotSaved = Rule{
	Name: MachineNotSaved, Scope: ScopeStart, Severity: "error if the Machine has a VM, otherwise warning",
	Summary: "gardenlet would leave a Machine out of the saved state.",
	Cause: "gardenlet saves a Machine only if it has a node label or a providerID, and if its MachineSet and its " +
		"MachineDeployment exist.",
	Consequence: "The Machine's VM is deleted without a drain. A Machine that is still being created is only created again.",
	Remedy: "Re-create the missing MachineSet or MachineDeployment, or drain and delete the Machine. If the Machine is still " +
		"being created, wait for it.",

	check: checkMachineNotSaved,
}

func checkMachineNotSaved(r *run) {
	live := r.Copy(inspect.SourceLive)
	exported := live != nil && live.Detached
	if !exported && !r.has(inspect.InputObjects) {
		return
	}
	if live == nil {
		return
	}
	machines := r.Objects.MachinesByName()
	for _, m := range live.LeftOut {
		h := hit{
			severity: Error, objects: []string{machineRef(m.Name)},
			problem: "Machines with a VM would not be saved", detail: m.Reason,
			effect: "Their VMs would be deleted without a drain.",
			remedy: "Re-create the missing owner, or drain and delete these Machines before the migration.",
		}
		switch object := machines[m.Name]; {
		case !m.HasVM():
			h.severity = Warning
			h.transient = true
			h.problem = "Machines that have no VM yet would not be saved"
			h.detail = ""
			h.effect = "A VM that is being created would be deleted and created again."
			h.remedy = "Wait until their nodes have joined, or migrate anyway."
		case object != nil && object.DeletionTimestamp != nil:
			h.transient = !r.stuckTerminating(object) && !r.ControllerIsStopped()
			h.about = m.Deployment
			h.remedy = "Wait until these Machines are deleted."
		}
		r.report(h)
	}
}
