package inspect

import (
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// BoundAt returns when the Shoot was last bound to a seed, or zero if the Shoot has no managedFields.
func (s *Snapshot) BoundAt() (at time.Time) {
	if s.Shoot == nil {
		return at
	}
	for _, entry := range s.Shoot.ManagedFields {
		if entry.Subresource == "binding" && entry.Time != nil && entry.Time.After(at) {
			at = entry.Time.Time
		}
	}
	return at
}

// MigrationStart returns the time before which a ShootState cannot have been saved by the running migration, or
// zero. That is the time of the binding. If that time is unknown, it is the earlier of
// the ReadyForMigration constraint and the start of the retry cycle, because either can be reset during Migrate.
func (s *Snapshot) MigrationStart() time.Time {
	start := s.BoundAt()
	if s.Shoot == nil || !start.IsZero() {
		return start
	}
	for _, constraint := range s.Shoot.Status.Constraints {
		if constraint.Type == gardencorev1beta1.ShootReadyForMigration {
			start = constraint.LastTransitionTime.Time
		}
	}
	cycle := s.Shoot.Status.RetryCycleStartTime
	// Until gardenlet has observed the binding, the retry cycle belongs to an earlier operation.
	observed := s.Shoot.Status.ObservedGeneration == s.Shoot.Generation
	if cycle != nil && (start.IsZero() || (observed && cycle.Time.Before(start))) {
		return cycle.Time
	}
	return start
}

// HasBackupOfDestination reports whether the ShootState is what the destination's gardenlet makes of its own seed,
// which has nothing of the shoot yet.
func (s *Snapshot) HasBackupOfDestination() bool {
	return s.BoundTo() != "" && s.ShootState != nil && !s.ShootState.HasEntries()
}

// Saved reports whether a migration has saved the state. From then on, changes in the source seed are not restored.
func (s *Snapshot) Saved() bool {
	op := s.LastOperation()
	done := op.State == gardencorev1beta1.LastOperationStateSucceeded
	switch stage := s.Stage(); {
	case stage.InDestination():
		return true
	case stage.AwaitsMigrate():
		// The shoot was bound again before the last migration ended.
		return op.Type == gardencorev1beta1.LastOperationTypeMigrate || (op.Type == gardencorev1beta1.LastOperationTypeRestore && !done)
	case stage.EmptiesSource():
		// The time is not enough: at the binding, the destination's gardenlet can write a backup of its own empty seed.
		start := s.MigrationStart()
		return s.ShootState.HasEntries() && (s.Worker == nil || s.Worker.beganMigrate()) &&
			!start.IsZero() && !s.ShootState.Time().Before(start.Truncate(time.Second))
	default:
		return false
	}
}

// readsRestoredObjects reports whether the seed's objects are those of a restore that has not ended.
func (s *Snapshot) readsRestoredObjects() bool { return s.Saved() && !s.Stage().EmptiesSource() }

// SavedByMigration returns the machine-state entry if it stems from the running migration or, for an idle shoot,
// from the latest. It returns nil for a backup.
func (s *Snapshot) SavedByMigration() *Copy {
	saved := s.Copy(SourceShootState)
	if saved == nil || s.Saved() || (s.Stage().IsIdle() && s.wasRestoredFrom(saved)) {
		return saved
	}
	return nil
}

func (s *Snapshot) wasRestoredFrom(saved *Copy) bool {
	if saved.Time.IsZero() {
		return false
	}
	if s.lastOperationIsRestore() {
		return !saved.Time.After(s.LastOperation().LastUpdateTime.Time)
	}
	// A backup is never older than a deployment that it holds.
	return s.Objects != nil && slices.ContainsFunc(s.Objects.Deployments, func(d *machinev1alpha1.MachineDeployment) bool {
		return saved.State.Deployment(d.Name) != nil && d.CreationTimestamp.After(saved.Time)
	})
}

// SourceOrder lists the sources by preference. During a migration live comes last, because the seed may have
// only some of the objects.
func (s *Snapshot) SourceOrder() []Source {
	order := Sources()
	if s.Stage().UnderWay() {
		return append(order[1:], SourceLive)
	}
	return order
}

// DefaultCopy returns the first copy in SourceOrder, or nil.
func (s *Snapshot) DefaultCopy() *Copy {
	for _, source := range s.SourceOrder() {
		if c := s.Copy(source); c != nil {
			return c
		}
	}
	return nil
}

// RestoreSource returns the source whose content a restore would read. The save copies a Worker's state into
// the ShootState, and overwrites SourceShootState with SourceLive.
func (s *Snapshot) RestoreSource() Source {
	behaviour := s.Gardenlet().Behaviour()
	if !behaviour.ReadsWorker {
		return SourceShootState
	}
	switch {
	case s.Copy(SourceWorker) != nil:
		return SourceWorker
	case s.Copy(SourceShootStateWorker) != nil || !behaviour.ReadsShootState:
		return SourceShootStateWorker
	default:
		return SourceShootState
	}
}

// IsHandOver reports whether c is the copy that gardenlet passes to the extension during a restore.
// If the ShootState is unknown, only the format and the stage are checked.
func (s *Snapshot) IsHandOver(c *Copy) bool {
	if c.Source != SourceWorker || c.Format != s.Gardenlet().Behaviour().HandsOver || !s.isRestoringWorker() {
		return false
	}
	if saved := s.Copy(SourceShootState); saved != nil && !s.SelfHosted() {
		return saved.Format == FormatCompressed && saved.State.Agrees(c.State)
	}
	return s.ShootState == nil || s.SelfHosted()
}

func (s *Snapshot) isRestoringWorker() bool {
	if s.Shoot == nil {
		return s.Worker != nil && s.Worker.IsRestoring()
	}
	return s.Stage().InDestination()
}

// Harm returns how a copy in that source affects a migration.
func (s *Snapshot) Harm(c *Copy) Harm {
	if (c.Source != SourceWorker && c.Source != SourceShootStateWorker) || s.IsHandOver(c) {
		return HarmNone
	}
	return s.Gardenlet().Behaviour().HarmInWorker(c.Format)
}

// RestoreEnded reports whether the Shoot's last operation is a restore that has succeeded, and it is not bound again.
func (s *Snapshot) RestoreEnded() bool {
	return s.Stage().IsIdle() && s.lastOperationIsRestore()
}

func (s *Snapshot) lastOperationIsRestore() bool {
	return s.LastOperation().Type == gardencorev1beta1.LastOperationTypeRestore
}

// IsMovingObjects is true during Migrate and Restore. The stage does not tell, because a shoot can be bound again meanwhile.
func (s *Snapshot) IsMovingObjects() bool {
	op := s.LastOperation()
	isMove := op.Type == gardencorev1beta1.LastOperationTypeMigrate || op.Type == gardencorev1beta1.LastOperationTypeRestore
	return isMove && op.State != gardencorev1beta1.LastOperationStateSucceeded
}

// ReconciledSinceRestore reports whether an idle shoot has had another operation since any restore. Its machines may
// have changed for reasons other than a migration.
func (s *Snapshot) ReconciledSinceRestore() bool { return s.Stage().IsIdle() && !s.RestoreEnded() }
