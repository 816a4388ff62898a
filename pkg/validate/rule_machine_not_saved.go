package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var machineNotSaved = Rule{
	Name: MachineNotSaved, Scope: ScopeStart, Severity: "error if the Machine has a VM, else warning",
	Summary: "gardenlet would leave a Machine out of the saved state.",
	Cause: "gardenlet saves only Machines that have a node label or a providerID, and that belong to an existing " +
		"MachineDeployment by way of an existing MachineSet.",
	Consequence: "The Machine's VM is deleted, undrained. A Machine that is still being created is merely created again.",
	Remedy:      "Create the missing MachineSet or MachineDeployment again, or drain and delete the Machine. Wait for one that is being created.",

	check: checkMachineNotSaved,
}

func checkMachineNotSaved(r *run) {
	live := r.Copy(inspect.SourceLive)
	if exported := live != nil && live.Detached; (!exported && !r.has(inspect.InputObjects)) || live == nil {
		return
	}
	machines := r.Objects.MachinesByName()
	for _, m := range live.LeftOut {
		h := hit{
			severity: Error, objects: []string{machineRef(m.Name)},
			what: "Machines with a VM would not be saved", detail: m.Reason,
			effect: "Their VMs would be deleted, undrained.",
			remedy: "Create the missing owner again, or drain and delete these Machines first.",
		}
		switch object := machines[m.Name]; {
		case !m.HasVM():
			h.severity, h.transient = Warning, true
			h.what, h.detail, h.effect = "Machines that have no VM yet would not be saved", "", "A VM that is just being created would be deleted and created again."
			h.remedy = "Wait until they have joined, or go ahead."
		case object != nil && object.DeletionTimestamp != nil:
			h.transient, h.about, h.remedy = !r.stuckTerminating(object) && !r.controllerStopped(), m.Deployment, "Wait until their deletion has ended."
		}
		r.report(h)
	}
}
