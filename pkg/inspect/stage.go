package inspect

import (
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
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

// MigrationStages returns the stages that an ordinary migration goes through, in order.
func MigrationStages() []Stage {
	return []Stage{StagePending, StageMigrating, StageHandedOver, StageRestoring}
}

// stageProperties says what is true in a stage. Code asks the methods below, and compares no stages.
type stageProperties struct {
	// seed is the role of the seed in status.seedName.
	seed seedRole
	work gardenletWork
	// canBeBoundBack is true while binding the shoot to its source again is safe.
	canBeBoundBack bool
}

type seedRole int

const (
	ownSeed seedRole = iota + 1
	sourceSeed
	destinationSeed
)

// gardenletWork is what gardenlet does for the migration.
type gardenletWork int

const (
	awaitsBinding gardenletWork = iota + 1
	awaitsMigrate
	savesAndDeletes
	awaitsRestore
	restores
	movesLive
)

// stages has every stage that can be judged. One without a row counts as StageUnknown.
var stages = map[Stage]stageProperties{
	StageIdle:          {seed: ownSeed, work: awaitsBinding},
	StagePending:       {seed: sourceSeed, work: awaitsMigrate, canBeBoundBack: true},
	StageMigrating:     {seed: sourceSeed, work: savesAndDeletes},
	StageHandedOver:    {seed: destinationSeed, work: awaitsRestore},
	StageRestoring:     {seed: destinationSeed, work: restores},
	StageLiveMigrating: {seed: sourceSeed, work: movesLive, canBeBoundBack: true},
}

// IsKnown reports whether a shoot in this stage can be judged. If not, every other property is false.
func (s Stage) IsKnown() bool { return stages[s] != stageProperties{} }

// IsIdle reports whether the shoot is in no migration.
func (s Stage) IsIdle() bool { return stages[s].seed == ownSeed }

// IsBound reports whether the shoot has been bound to another seed, and the migration has not ended.
func (s Stage) IsBound() bool { return s.InSource() || s.InDestination() }

// InSource reports whether the shoot is bound, and the seed that is read is the one that it leaves.
func (s Stage) InSource() bool { return stages[s].seed == sourceSeed }

// InDestination reports whether the source seed has been emptied and the restore has not ended.
func (s Stage) InDestination() bool { return stages[s].seed == destinationSeed }

// UnderWay reports whether gardenlet has begun to move the Machines and is not done.
func (s Stage) UnderWay() bool { return s.EmptiesSource() || s.InDestination() }

// CanBeBoundBack reports whether the binding can still be undone.
func (s Stage) CanBeBoundBack() bool { return stages[s].canBeBoundBack }

// AwaitsMigrate reports whether the shoot is bound, and gardenlet has not begun.
func (s Stage) AwaitsMigrate() bool { return stages[s].work == awaitsMigrate }

// EmptiesSource reports whether gardenlet saves the state, and then deletes the objects in the source seed.
func (s Stage) EmptiesSource() bool { return stages[s].work == savesAndDeletes }

// AwaitsRestore reports whether the source is done, and the destination has not begun.
func (s Stage) AwaitsRestore() bool { return stages[s].work == awaitsRestore }

// Restores reports whether the destination's gardenlet is restoring the control plane.
func (s Stage) Restores() bool { return stages[s].work == restores }

// IsLive reports whether the stage is one of Gardener's live migration.
func (s Stage) IsLive() bool { return stages[s].work == movesLive }

var knownOperations = []gardencorev1beta1.LastOperationType{
	"", gardencorev1beta1.LastOperationTypeCreate, gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationTypeDelete,
	gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationTypeLiveMigrate,
}

// StageOf derives the stage from the Shoot's seed names and last operation.
func StageOf(shoot *gardencorev1beta1.Shoot) Stage {
	if stage := deriveStage(shoot); stage.IsKnown() {
		return stage
	}
	return StageUnknown
}

func deriveStage(shoot *gardencorev1beta1.Shoot) Stage {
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

// StageInSeed is StageOf for the Shoot in a Cluster, which may be nil, or older than the operation on the Worker.
func StageInSeed(shoot *gardencorev1beta1.Shoot, w *Worker) Stage {
	switch stage := StageOf(shoot); {
	case w == nil || stage.InDestination() || stage.IsLive():
		return stage
	case w.IsRestoring():
		return StageRestoring
	case w.Operation == v1beta1constants.GardenerOperationMigrate && !stage.IsBound():
		return StageMigrating
	default:
		return stage
	}
}

// WhyStageIsUnknown returns "" unless the stage is StageUnknown.
func (s *Snapshot) WhyStageIsUnknown() string {
	switch gap := s.Gap(InputShoot); {
	case s.Stage().IsKnown():
		return ""
	case s.Shoot != nil:
		return fmt.Sprintf("the Shoot's last operation is %q, which this release does not know", s.LastOperation().Type)
	case gap != nil:
		return "the stage of the migration is not known, because " + gap.Reason
	default:
		return "the stage of the migration is not known, because the Shoot was not read"
	}
}
