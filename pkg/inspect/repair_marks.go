package inspect

import machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

// KeyRepair marks what a repair has begun and not finished. It is an annotation on the ShootState and on the
// Deployment of machine-controller-manager, or on the Worker if that Deployment cannot be written. It is a label
// on a MachineDeployment that the repair has paused.
const KeyRepair = "machinestate.gardener.cloud/repair"

// ControllerIsHeld reports whether a repair has stopped machine-controller-manager, and has not released it yet.
func (s *Snapshot) ControllerIsHeld() bool {
	return s.Controller != nil && (s.Controller.Held || s.WorkerHasHoldMark())
}

// WorkerHasHoldMark reports whether the Worker records a hold that could not be marked on the controller's Deployment.
func (s *Snapshot) WorkerHasHoldMark() bool { return s.Worker != nil && s.Worker.Repair != "" }

// ShootStateHasRepairMark reports whether a repair has begun to change the saved state, and has not finished.
func (s *Snapshot) ShootStateHasRepairMark() bool {
	return s.ShootState != nil && s.ShootState.Repair != ""
}

// IsPausedByRepair reports whether a repair has paused the deployment, and has not resumed it yet.
func IsPausedByRepair(d *machinev1alpha1.MachineDeployment) bool {
	_, isMarked := d.Labels[KeyRepair]
	return isMarked
}
