package inspect

import (
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// BoundAt returns when the Shoot was last bound to a seed, or zero if its managedFields are not there.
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

// MigrationStart returns the time from which a ShootState counts as saved for the running migration,
// or zero. No backup runs after the binding, so that is the mark. The constraint and the retry cycle can
// each start anew during Migrate, so without the binding's time the earlier of the two stands in.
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
	// Until gardenlet has observed the binding, the cycle is that of an earlier operation.
	cycle, observed := s.Shoot.Status.RetryCycleStartTime, s.Shoot.Status.ObservedGeneration == s.Shoot.Generation
	if cycle != nil && (start.IsZero() || (observed && cycle.Time.Before(start))) {
		return cycle.Time
	}
	return start
}

// Saved reports whether a migration has saved the state, so that the seed's objects no longer count.
func (s *Snapshot) Saved() bool {
	op := s.LastOperation()
	done := op.State == gardencorev1beta1.LastOperationStateSucceeded
	switch s.Stage() {
	case StageHandedOver, StageRestoring:
		return true
	case StagePending:
		// The shoot was bound anew before the last migration ended.
		return op.Type == gardencorev1beta1.LastOperationTypeMigrate || (op.Type == gardencorev1beta1.LastOperationTypeRestore && !done)
	case StageMigrating:
		start := s.MigrationStart()
		return s.ShootState != nil && !start.IsZero() && !s.ShootState.Time().Before(start.Truncate(time.Second))
	default:
		return false
	}
}

// SourceOrder lists the sources by preference. While a migration is under way, the seed may be half empty.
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

// RestoreSource returns the source whose content a restore would end up reading. Before the save, a
// Worker's state travels on in the ShootState, and SourceShootState is written anew from SourceLive.
func (s *Snapshot) RestoreSource() Source {
	behaviour := s.Gardenlet().Behaviour()
	if !behaviour.ReadsWorker {
		return SourceShootState
	}
	inWorker, inEntry := s.Copy(SourceWorker) != nil, s.Copy(SourceShootStateWorker) != nil
	switch {
	case inWorker:
		return SourceWorker
	case inEntry || !behaviour.ReadsShootState:
		return SourceShootStateWorker
	default:
		return SourceShootState
	}
}

// IsHandOver reports whether c is the copy that gardenlet passes to the extension during a restore.
// Where the ShootState is not known, the right format at the right stage has to do.
func (s *Snapshot) IsHandOver(c *Copy) bool {
	if c.Source != SourceWorker || c.Format != s.Gardenlet().Behaviour().HandsOver || !s.restoresWorker() {
		return false
	}
	if saved := s.Copy(SourceShootState); saved != nil && !s.SelfHosted() {
		return saved.Format == FormatCompressed && saved.State.Agrees(c.State)
	}
	return s.ShootState == nil || s.SelfHosted()
}

func (s *Snapshot) restoresWorker() bool {
	if s.Shoot == nil {
		return s.Worker != nil && s.Worker.IsRestoring()
	}
	return s.Stage().InDestination()
}

// Harm says what a copy does to a migration by being where it is.
func (s *Snapshot) Harm(c *Copy) Harm {
	if (c.Source != SourceWorker && c.Source != SourceShootStateWorker) || s.IsHandOver(c) {
		return HarmNone
	}
	return s.Gardenlet().Behaviour().HarmInWorker(c.Format)
}
