package inspect

import (
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// AttemptMayBeOutdated reports whether the ShootState may have changed since gardenlet's running attempt of the
// restore has read it. s must have a Shoot and a ShootState.
func (s *Snapshot) AttemptMayBeOutdated() bool {
	began := s.Shoot.Status.RetryCycleStartTime
	if written := s.ShootState.SpecWritten; began != nil && written.After(began.Time) && written.After(s.ShootState.Time()) {
		return true
	}
	return slices.ContainsFunc(s.Shoot.Status.LastErrors, func(e gardencorev1beta1.LastError) bool {
		return strings.Contains(e.Description, phraseDuplicate)
	})
}

// DeletionHasFailed reports whether the attempt of Migrate that has saved last is known to have ended. s must have a
// Shoot and a ShootState.
func (s *Snapshot) DeletionHasFailed() bool {
	op := s.LastOperation()
	// The Shoot is read first, so its error may be from before a retry that has saved since.
	if op.State != gardencorev1beta1.LastOperationStateProcessing && s.ShootState.Time().Before(op.LastUpdateTime.Time) {
		return true
	}
	return s.SaveWasDenied()
}

// SaveWasDenied reports whether the webhook has kept a retry of Migrate from saving a part of the machines. gardenlet
// retries at once, so its last operation hardly ever shows an error.
func (s *Snapshot) SaveWasDenied() bool {
	return s.Shoot != nil && slices.ContainsFunc(s.Shoot.Status.LastErrors, func(e gardencorev1beta1.LastError) bool {
		return strings.Contains(e.Description, phraseSaveDenied)
	})
}
