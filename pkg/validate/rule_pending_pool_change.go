package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var pendingPoolChange = Rule{
	Name: PendingPoolChange, Scope: ScopeState, Severity: "error",
	Summary: "A change to a pool waits for the maintenance window, and the restore would apply it.",
	Cause: "Under confineSpecUpdateRollout a change does not raise the Shoot's generation, so the shoot looks reconciled. " +
		"The Worker's spec.pools show what was last applied.",
	Consequence: "A removed pool or zone loses its VMs. A pool with another image, machine type, volumes, kubelet or Kubernetes " +
		"version gets another class, and its restored Machines are stuck without theirs. A lower maximum, or one more zone to share it, removes machines.",
	Remedy: "Apply the change with gardener.cloud/operation=reconcile and let the rollout end, or take the change back.",

	check: checkPendingPoolChange,
}

func checkPendingPoolChange(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(!r.Stage().InDestination()) || !r.has(inspect.InputWorker) || !r.hasCopy() {
		return
	}
	h := hit{
		severity: Error, transient: r.reconciling(), objects: []string{"Shoot/" + r.Name},
		what:    "A change to a pool has not been applied yet",
		effect:  "The restore would apply it: a removed pool or zone loses its VMs, and the machines of a changed one get stuck.",
		remedy:  "Take it back, or apply it first and let the rollout end",
		command: words.Operation(r.Namespace, r.Name, "reconcile"),
	}
	switch {
	case h.transient:
		h.remedy, h.command = "Wait until the running reconcile has applied it.", ""
	case r.Stage() == inspect.StagePending:
		h.remedy, h.command = "The spec is frozen now. Bind the shoot back to "+r.SeedName()+" while it is still pending.", ""
	case r.Stage() != inspect.StageIdle:
		h.remedy, h.command = "The spec is frozen, and binding back is no longer safe. Drain the nodes that will go, and check again in the destination.", ""
	}
	for _, change := range r.forecast.PoolChanges {
		switch {
		case change.Field == "":
			h.detail = "pool " + change.Pool + " is removed"
		case change.Applied == change.Wanted:
			h.detail = fmt.Sprintf("pool %s has another %s", change.Pool, change.Field)
		default:
			h.detail = fmt.Sprintf("pool %s changes its %s from %q to %q", change.Pool, change.Field, change.Applied, change.Wanted)
		}
		r.report(h)
	}
}
