package validate

import (
	"fmt"
	"strconv"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var shootNotSettled = Rule{
	Name: ShootNotSettled, Scope: ScopeStart, Severity: "error",
	Summary: "The shoot is being reconciled, has failed or is ignored.",
	Cause: "The Shoot's generation is not reconciled, its last operation has not succeeded, it is hibernating or waking up, or " +
		"it has the annotation shoot.gardener.cloud/ignore.",
	Consequence: "The destination generates deployments and MachineClasses from the new spec, but the saved machines match the " +
		"old spec, so machines can be skipped or get stuck. The spec cannot be changed until the restore finishes. An ignored shoot " +
		"is not migrated at all.",
	Remedy: "Wait for a running reconcile. If the reconcile has failed, fix the cause and retry it. Remove the ignore annotation.",

	check: checkShootNotSettled,
}

func checkShootNotSettled(r *run) {
	if !r.has(inspect.InputShoot) {
		return
	}
	h := hit{
		severity: Error, transient: true, objects: []string{"Shoot/" + r.Name}, problem: "The shoot is not in a stable state",
		effect: "The saved machines might not match the deployments that the destination generates from the spec.",
		remedy: "Wait until the shoot is reconciled.",
	}
	op := r.LastOperation()
	wanted, actual := r.Hibernation()
	ignored, _ := strconv.ParseBool(r.Shoot.Annotations[v1beta1constants.ShootIgnore])
	unreconciled := r.Shoot.Generation - r.Shoot.Status.ObservedGeneration
	if r.Stage().AwaitsMigrate() {
		unreconciled-- // The binding itself increases the generation.
	}
	switch {
	case ignored:
		h.transient = false
		h.detail = "it is ignored"
		h.effect = "A gardenlet that respects the annotation would never start the migration."
		h.remedy = "Remove the annotation " + v1beta1constants.ShootIgnore + "."
	case op.State == gardencorev1beta1.LastOperationStateFailed, op.State == gardencorev1beta1.LastOperationStateError:
		h.transient = false
		h.detail = fmt.Sprintf("its last operation, %s, is in state %s", op.Type, op.State)
		h.remedy = "Fix the errors in status.lastErrors. If the state is Failed, " +
			"then annotate the Shoot with gardener.cloud/operation=retry."
	case r.Saved():
		h.transient = false
		h.detail = "it was bound again before the last migration had finished"
		h.effect = "Gardener would start machine-controller-manager without a restore, and every VM would be deleted."
		h.remedy = "Bind the shoot back to " + r.SeedName() + " immediately."
	case op.Type == "":
		h.detail = "it has not been reconciled yet"
	case op.State != gardencorev1beta1.LastOperationStateSucceeded:
		h.detail = fmt.Sprintf("its last operation, %s, is in state %s", op.Type, op.State)
		if r.overdue(op.LastUpdateTime, operationTimeout) {
			h.transient = false
			h.remedy = "Find out why gardenlet does not continue."
			h.detail += ", and has not progressed for " + words.Age(op.LastUpdateTime.Time, r.Now)
		}
	case wanted != actual && unreconciled > 0:
		h.detail = "it is hibernating or waking up"
	case wanted != actual:
		h.transient = false
		h.detail = "its spec and status disagree about hibernation, and no reconcile is pending"
		h.remedy = "Annotate the Shoot with gardener.cloud/operation=reconcile."
	case unreconciled > 0:
		h.detail = fmt.Sprintf("generation %d is not reconciled yet", r.Shoot.Generation)
	default:
		return
	}
	r.report(h)
}
