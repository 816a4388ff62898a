package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var pendingPoolChange = Rule{
	Name: PendingPoolChange, Scope: ScopeState,
	Severity: "error; warning, with the verdict unknown, if the input lacks a Cluster that decides it",
	Summary:  "A change to a worker pool is waiting for the maintenance window, and the restore would apply it.",
	Cause: "With confineSpecUpdateRollout, a change does not increase the Shoot's generation, so the shoot appears to be " +
		"reconciled. The Worker's spec.pools show what was last applied.",
	Consequence: "A removed pool or zone loses its VMs. A pool whose image, machine type, volumes, kubelet or Kubernetes " +
		"version changes gets a new MachineClass, and so does one in which node-local DNS is switched below Kubernetes 1.34, " +
		"or that begins or ceases to have both node-local DNS and IPVS. " +
		"Then its restored Machines get stuck because their old class is missing. A lower " +
		"maximum removes machines, and so can an additional zone that shares the same maximum.",
	Remedy: "Apply the change with gardener.cloud/operation=reconcile and wait for the rollout to finish, or revert the change.",

	check: checkPendingPoolChange,
}

func checkPendingPoolChange(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(!r.Stage().InDestination()) || !r.has(inspect.InputWorker) || !r.hasCopy() {
		return
	}
	h := hit{
		severity: Error, transient: r.reconciling(), objects: []string{"Shoot/" + r.Name},
		problem: "A change to a pool has not been applied yet",
		effect: "The restore would apply the change. A removed pool or zone would lose its VMs, " +
			"and the machines of a changed pool would get stuck.",
		remedy:  "Revert the change, or apply it now and wait for the rollout to finish",
		command: r.Advisor.Operation("reconcile"),
	}
	switch {
	case h.transient:
		h.setRemedy("Wait until the running reconcile has applied the change.")
	case r.Stage().AwaitsMigrate():
		h.setRemedy("The spec cannot be changed now. Bind the shoot back to " + r.SeedName() + " while it is still pending.")
	case !r.Stage().IsIdle():
		h.setRemedy("The spec cannot be changed now, and binding the shoot back is no longer safe. " +
			"Drain the nodes that will be removed, and run check again in the destination.")
	}
	for _, change := range r.forecast.PoolChanges {
		switch {
		case change.Field == "":
			h.detail = "pool " + change.Pool + " is removed"
		case change.Applied == change.Wanted:
			h.detail = fmt.Sprintf("pool %s has a different %s", change.Pool, change.Field)
		default:
			h.detail = fmt.Sprintf("pool %s changes its %s from %q to %q", change.Pool, change.Field, change.Applied, change.Wanted)
		}
		r.report(h)
	}
	if len(r.forecast.PoolChanges) == 0 && r.MayHideChangeOfIPVS() {
		r.report(hit{
			severity: Warning, objects: h.objects,
			problem:       "A change of kube-proxy's mode may be waiting for the maintenance window",
			effect:        "Under node-local DNS, the restore would then give the pools new classes, and their machines would get stuck.",
			remedy:        "Read the clusters, or make a new dump of them.",
			unknownReason: "only the seed's Cluster shows the mode of kube-proxy that gardenlet has applied",
		})
	}
}
