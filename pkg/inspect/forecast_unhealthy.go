package inspect

import (
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// staysPending reports whether the Machine is expected to reach its creation timeout after a restore.
func (f *forecaster) staysPending(m *MachineForecast) bool {
	// The phase lags behind the Node, and stands still while machine-controller-manager is stopped.
	hasBadNode := m.NodeNotReady || f.hasLostNode(m)
	if !m.InSeed {
		return m.HasStartupTaint || hasBadNode
	}
	switch f.inSeed[m.Name].Phase() {
	case machinev1alpha1.MachineUnknown, machinev1alpha1.MachineFailed, machinev1alpha1.MachineCrashLoopBackOff, machinev1alpha1.MachineInPlaceUpdateFailed:
		return m.HasVM()
	case machinev1alpha1.MachineRunning:
		return (m.HasStartupTaint && !f.inDestination) || hasBadNode
	case "":
		// A restored Machine has no phase until machine-controller-manager has seen it.
		return m.HasVM() && (!f.inDestination || m.HasStartupTaint || hasBadNode)
	default:
		return f.inDestination && (m.HasStartupTaint || hasBadNode)
	}
}

// hasLostNode reports whether the Node of a machine that has worked is gone. A new machine has none yet, so of one
// that does not run only an annotation for its preservation shows that.
func (f *forecaster) hasLostNode(m *MachineForecast) bool {
	if !f.shoot.AllNodes || m.Node == "" || m.HasNode {
		return false
	}
	return (m.InSeed && f.inSeed[m.Name].Phase() == machinev1alpha1.MachineRunning) || AsksForPreservation(f.annotationsOf(m))
}

func (f *forecaster) annotationsOf(m *MachineForecast) map[string]string {
	if m.InSeed {
		return f.inSeed[m.Name].Annotations
	}
	if saved := m.machineIn(f.restoreCopy); saved != nil {
		return saved.Annotations()
	}
	return nil
}

// willBePreserved reports whether the destination keeps the VM of a machine that fails. The end of a preservation is
// status, so the destination decides again. Without the Node, it deletes the Machine before it reads an annotation.
func (f *forecaster) willBePreserved(m *MachineForecast, dest *destinationDeployment) bool {
	isPreserved := m.InSeed && f.inSeed[m.Name].IsPreserved()
	switch {
	case f.inDestination && isPreserved:
		return true
	case f.shoot.AllNodes && !m.HasNode:
		return false
	case m.InSeed && !f.inDestination && !isPreserved:
		// The source has yet to decide.
		return false
	default:
		return dest.preservesAll || requestsPreservation(f.annotationsOf(m))
	}
}

// hasRoomToPreserve takes the room from the Shoot, since the restore applies its spec.
func (f *forecaster) hasRoomToPreserve(entry *Deployment) bool {
	if f.shoot.Shoot == nil {
		return false
	}
	pool := f.shoot.pool(entry.pool())
	if pool == nil || pool.MachineControllerManagerSettings == nil || pool.MachineControllerManagerSettings.AutoPreserveFailedMachineMax == nil {
		return false
	}
	room, _ := f.shoot.zoneShare(*pool.MachineControllerManagerSettings.AutoPreserveFailedMachineMax, pool.Zones, entry.Name)
	for i := range f.Machines {
		if m := &f.Machines[i]; m.Deployment == entry.Name && f.staysPending(m) && !requestsPreservation(f.annotationsOf(m)) {
			room--
		}
	}
	return room >= 0
}
