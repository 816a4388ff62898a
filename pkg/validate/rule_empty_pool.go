package validate

import (
	"github.com/machinestate/machinestate/pkg/inspect"
)

var emptyPool = Rule{
	Name: EmptyPool, Scope: ScopeAny, Severity: "error",
	Summary: "The webhook's gate would take a pool without VMs for one whose machines are lost.",
	Cause: "A pool or a zone was added, or a minimum was raised from 0, and the shoot has not been reconciled since. Or no Machine " +
		"has a VM yet. The saved state then looks like one that has lost machines, and the gate does not see the Nodes.",
	Consequence: "No VM is lost, but the gate denies the start of machine-controller-manager, so the restore waits for an operator.",
	Remedy: "Before a migration, reconcile the shoot and wait for its machines. After the save, run repair --apply. It compares " +
		"with the Nodes, and tells the gate that nothing is missing.",

	check: checkEmptyPool,
}

func checkEmptyPool(r *run) {
	// Where a machine may be missing, the gate is right, and other rules say why.
	if !r.has(inspect.InputShoot) || !r.hasCopy() || !r.applies(r.forecast.Clean() && !r.SelfHosted() && r.AwaitsStart(r.forecast)) {
		return
	}
	empty := r.EmptyPool(r.forecast.Copy)
	if empty == nil || (r.forecast.Saved && r.IsCleared(r.PendingMachines(r.forecast)...)) {
		return
	}
	h := hit{
		severity: Error, objects: []string{"Shoot/" + r.Name},
		problem: "A pool lacks the machines that it needs", detail: r.DescribeShortfall(*empty),
		effect: "The webhook's gate cannot tell that from a loss, and would hold the restore.",
	}
	switch live := r.Copy(inspect.SourceLive); {
	case r.forecast.Saved:
		h.remedy, h.command = "Tell it that no VM is missing", r.Advisor.Repair("")
	case r.BoundTo() != "":
		h.remedy, h.command = "Once the state is saved, tell it that no VM is missing", r.Advisor.Repair("")
	case r.reconciling() || r.Shoot.Generation > r.Shoot.Status.ObservedGeneration || (live != nil && len(live.LeftOut) > 0):
		h.transient, h.remedy = true, "Wait until the pool has its VMs."
	default:
		h.remedy, h.command = "Reconcile the shoot, and wait until the pool has its VMs", r.Advisor.Operation("reconcile")
	}
	r.report(h)
}
