package validate

import (
	"fmt"
	"strconv"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var shootNotSettled = Rule{
	Name: ShootNotSettled, Scope: ScopeStart, Severity: "error",
	Summary: "The shoot is being reconciled, has failed or is ignored.",
	Cause:   "Its generation is not reconciled, its last operation has not succeeded, it is falling asleep or waking up, or it has shoot.gardener.cloud/ignore.",
	Consequence: "The destination generates deployments and classes from the new spec while the saved machines follow the old one, " +
		"so machines can be passed over or stuck. The spec is frozen until the restore ends, and an ignored shoot does not move at all.",
	Remedy: "Wait for a running reconcile. Mend a failed one and retry it. Remove the ignore annotation.",

	check: checkShootNotSettled,
}

func checkShootNotSettled(r *run) {
	if !r.has(inspect.InputShoot) {
		return
	}
	h := hit{
		severity: Error, transient: true, objects: []string{"Shoot/" + r.Name}, what: "The shoot is not settled",
		effect: "The saved machines might not fit what the destination makes of its spec.",
		remedy: "Wait until it has reconciled.",
	}
	op := r.LastOperation()
	wanted, actual := r.Hibernation()
	ignored, _ := strconv.ParseBool(r.Shoot.Annotations[v1beta1constants.ShootIgnore])
	unreconciled := r.Shoot.Generation - r.Shoot.Status.ObservedGeneration
	if r.Stage() == inspect.StagePending {
		unreconciled-- // The binding itself raises the generation.
	}
	switch {
	case ignored:
		h.transient, h.detail, h.effect = false, "it is ignored", "A gardenlet that honours this would never start the migration."
		h.remedy = "Remove the annotation " + v1beta1constants.ShootIgnore + "."
	case op.State == gardencorev1beta1.LastOperationStateFailed, op.State == gardencorev1beta1.LastOperationStateError:
		h.transient, h.detail = false, fmt.Sprintf("its last operation, %s, is in state %s", op.Type, op.State)
		h.remedy = "Mend what status.lastErrors names. After Failed, annotate the Shoot with gardener.cloud/operation=retry."
	case r.Saved():
		h.transient, h.detail = false, "it was bound anew before the last migration had ended"
		h.effect = "Gardener would start machine-controller-manager with no restore, and every VM would be deleted."
		h.remedy = "Bind it back to " + r.SeedName() + " at once."
	case op.Type == "":
		h.detail = "it has not been reconciled yet"
	case op.State != gardencorev1beta1.LastOperationStateSucceeded:
		h.detail = fmt.Sprintf("its last operation, %s, is in state %s", op.Type, op.State)
		if r.overdue(op.LastUpdateTime, operationStalled) {
			h.transient, h.remedy = false, "Find out why gardenlet does not go on."
			h.detail += ", and has not advanced for " + words.Age(op.LastUpdateTime.Time, r.Now)
		}
	case wanted != actual && unreconciled > 0:
		h.detail = "its hibernation is changing"
	case wanted != actual:
		h.transient, h.detail = false, "its hibernation differs between spec and status, and no reconcile is due"
		h.remedy = "Annotate the Shoot with gardener.cloud/operation=reconcile."
	case unreconciled > 0:
		h.detail = fmt.Sprintf("generation %d is not reconciled yet", r.Shoot.Generation)
	default:
		return
	}
	r.report(h)
}
