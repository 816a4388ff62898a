package inspect

import (
	"fmt"
	"slices"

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
	// StageUnknown is the stage of a shoot whose Shoot was not read, or has an operation that this release does not know.
	StageUnknown Stage = "unknown"
)

var knownOperations = []gardencorev1beta1.LastOperationType{
	"", gardencorev1beta1.LastOperationTypeCreate, gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationTypeDelete,
	gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationTypeLiveMigrate,
}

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
	case !slices.Contains(knownOperations, op.Type):
		return StageUnknown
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

// WhyStageIsUnknown returns "" unless the stage is StageUnknown.
func (s *Snapshot) WhyStageIsUnknown() string {
	switch gap := s.Gap(InputShoot); {
	case s.Stage() != StageUnknown:
		return ""
	case s.Shoot != nil:
		return fmt.Sprintf("the Shoot's last operation is %q, which this release does not know", s.LastOperation().Type)
	case gap != nil:
		return "the stage of the migration is not known, because " + gap.Reason
	default:
		return "the stage of the migration is not known, because the Shoot was not read"
	}
}

// UnderWay reports whether gardenlet has begun to move the control plane and is not done.
func (s Stage) UnderWay() bool { return s == StageMigrating || s.InDestination() }

// InDestination reports whether the source seed has been emptied and the restore has not ended.
func (s Stage) InDestination() bool { return s == StageHandedOver || s == StageRestoring }
