package repair

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/kube"
)

// leaveEvent tells whoever looks at the Shoot that a repair has written. result is nil if the run has failed.
func (r *repairRun) leaveEvent(ctx context.Context, result *Result) {
	s := r.latest
	if !r.applied || s.Shoot == nil || r.env.Access.Garden == nil {
		return
	}
	event := kube.ShootEvent{
		Shoot: types.NamespacedName{Namespace: s.Namespace, Name: s.Name}, UID: s.Shoot.UID,
		Reason: "MachineStateRepaired", Message: "kubectl machinestate has repaired the machine state.",
	}
	if result == nil || !result.Plan.Complete() {
		event.IsWarning, event.Reason = true, "MachineStateRepairUnfinished"
		event.Message = "kubectl machinestate has begun to repair the machine state, and something is left to do."
	}
	r.env.Access.Garden.LeaveEvent(ctx, event)
}
