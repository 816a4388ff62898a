package inspect

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"
)

// Stage is how far a control plane migration has come.
type Stage string

// The stages, in the order of a migration.
const (
	StageIdle       Stage = "idle"
	StagePending    Stage = "pending"
	StageMigrating  Stage = "migrating"
	StageHandedOver Stage = "handed-over"
	StageRestoring  Stage = "restoring"
	// StageLiveMigrating is Gardener's alpha flow, which moves no machines yet.
	StageLiveMigrating Stage = "live-migrating"
	// StageUnknown is the stage of a shoot whose Shoot was not read.
	StageUnknown Stage = "unknown"
)

// StageOf derives the stage from the Shoot's seed names and last operation.
func StageOf(shoot *gardencorev1beta1.Shoot) Stage {
	if shoot == nil {
		return StageUnknown
	}
	op := ptr.Deref(shoot.Status.LastOperation, gardencorev1beta1.LastOperation{})
	done := op.State == gardencorev1beta1.LastOperationStateSucceeded
	wanted := ptr.Deref(shoot.Spec.SeedName, "")
	current := ptr.Deref(shoot.Status.SeedName, "")
	moving := wanted != "" && current != "" && wanted != current

	switch {
	case op.Type == gardencorev1beta1.LastOperationTypeLiveMigrate && !done:
		return StageLiveMigrating
	case moving && op.Type == gardencorev1beta1.LastOperationTypeMigrate && !done:
		return StageMigrating
	case moving:
		return StagePending
	case op.Type == gardencorev1beta1.LastOperationTypeMigrate && done:
		return StageHandedOver
	case op.Type == gardencorev1beta1.LastOperationTypeRestore && !done:
		return StageRestoring
	default:
		return StageIdle
	}
}

// UnderWay reports whether gardenlet has begun to move the control plane and is not done.
func (s Stage) UnderWay() bool { return s == StageMigrating || s.InDestination() }

// InDestination reports whether the source seed has been emptied and the restore has not ended.
func (s Stage) InDestination() bool { return s == StageHandedOver || s == StageRestoring }
