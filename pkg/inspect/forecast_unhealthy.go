package inspect

import (
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// staysPending reports whether the Machine is expected to reach its creation timeout after a restore.
func (f *forecaster) staysPending(m *MachineForecast) bool {
	if !m.InSeed {
		return m.HasStartupTaint || f.isRestoredOnABadNode(m)
	}
	switch f.inSeed[m.Name].Phase() {
	case machinev1alpha1.MachineUnknown, machinev1alpha1.MachineFailed, machinev1alpha1.MachineCrashLoopBackOff,
		machinev1alpha1.MachineInPlaceUpdateFailed:
		return m.HasVM()
	case machinev1alpha1.MachineRunning:
		// The phase lags behind the Node, and stands still while machine-controller-manager is stopped.
		hasLostNode := f.shoot.AllNodes && m.Node != "" && !m.HasNode
		return (m.HasStartupTaint && !f.inDestination) || m.NodeNotReady || hasLostNode
	case "":
		// A restored Machine has no phase until machine-controller-manager has seen it.
		return m.HasVM() && (!f.inDestination || m.HasStartupTaint || f.isRestoredOnABadNode(m))
	default:
		return f.inDestination && (m.HasStartupTaint || f.isRestoredOnABadNode(m))
	}
}

// isRestoredOnABadNode judges a saved machine whose phase does not tell. One without a Node may be new, unless its
// annotations speak of a preservation.
func (f *forecaster) isRestoredOnABadNode(m *MachineForecast) bool {
	switch {
	case m.HasNode:
		return m.NodeNotReady && m.machineIn(f.restoreCopy) != nil
	case f.shoot.Nodes != nil:
		return AsksForPreservation(f.annotationsOf(m))
	default:
		return WasPreservedAfterFailure(f.annotationsOf(m))
	}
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
	case f.shoot.Nodes != nil && !m.HasNode:
		return false
	case m.InSeed && !f.inDestination && !isPreserved:
		// The source has yet to decide.
		return false
	default:
		annotations := f.annotationsOf(m)
		return userRequestsPreservation(annotations) || (dest.preservesAll && preserveValue(annotations) != preserveNever)
	}
}

// hasRoomToPreserve takes the room from the Shoot, since the restore applies its spec.
func (f *forecaster) hasRoomToPreserve(entry *Deployment) bool {
	if f.shoot.Shoot == nil {
		return false
	}
	pool := f.shoot.pool(entry.pool())
	if pool == nil || pool.MachineControllerManagerSettings == nil ||
		pool.MachineControllerManagerSettings.AutoPreserveFailedMachineMax == nil {
		return false
	}
	room, _ := f.shoot.zoneShare(*pool.MachineControllerManagerSettings.AutoPreserveFailedMachineMax, pool.Zones, entry.Name)
	for i := range f.Machines {
		m := &f.Machines[i]
		if m.Deployment != entry.Name {
			continue
		}
		// A restored Machine keeps the annotation of an earlier preservation, and its room, even if it has recovered.
		switch f.annotationsOf(m)[annotationPreserve] {
		case preserveNow, preserveWhenFailed, preserveNever:
		case preserveAutomatically:
			room--
		default:
			if f.staysPending(m) {
				room--
			}
		}
	}
	return room >= 0
}
