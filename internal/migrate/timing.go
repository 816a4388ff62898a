package migrate

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // Hibernation schedules name time zones, which not every system has.

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/utils/timewindow"
	"github.com/robfig/cron"
	"k8s.io/utils/ptr"
)

// The things that a migration keeps clear of. The spec is frozen while a shoot moves, so they would fail.
const (
	MaintenanceWindow   = "maintenance-window"
	HibernationSchedule = "hibernation-schedule"
	CredentialRotation  = "credential-rotation" //nolint:gosec // The name of a flag's value.
)

// DefaultMargin is the Margin of a user who sets none.
const DefaultMargin = 30 * time.Minute

// Timing says when a shoot may be bound.
type Timing struct {
	// Margin is how long a migration may take. Nothing may be due within that time.
	Margin time.Duration
	// Ignore has some of the constants above.
	Ignore []string
}

// WhyNotNow returns why the shoot is not bound now, or "". The error is for a schedule that cannot be read.
func (t Timing) WhyNotNow(shoot *gardencorev1beta1.Shoot, now time.Time) (string, error) {
	obstacles := []struct {
		name   string
		reason func(*gardencorev1beta1.Shoot, time.Time) (string, error)
	}{{MaintenanceWindow, t.maintenance}, {HibernationSchedule, t.hibernation}, {CredentialRotation, rotation}}
	for _, obstacle := range obstacles {
		if slices.Contains(t.Ignore, obstacle.name) {
			continue
		}
		reason, err := obstacle.reason(shoot, now.UTC())
		override := "To move it all the same, pass --ignore " + obstacle.name + "."
		if err != nil {
			return "", fmt.Errorf("%w. %s", err, override)
		}
		if reason != "" {
			return reason + ". " + override, nil
		}
	}
	return "", nil
}

const clockLayout = "15:04 MST"

func (t Timing) maintenance(shoot *gardencorev1beta1.Shoot, now time.Time) (string, error) {
	if shoot.Spec.Maintenance == nil || shoot.Spec.Maintenance.TimeWindow == nil {
		return "", nil
	}
	window, err := timewindow.ParseMaintenanceTimeWindow(shoot.Spec.Maintenance.TimeWindow.Begin, shoot.Spec.Maintenance.TimeWindow.End)
	if err != nil {
		return "", fmt.Errorf("its maintenance window cannot be read: %w", err)
	}
	begin := window.AdjustedBegin(now)
	if begin.Before(now) {
		begin = begin.AddDate(0, 0, 1)
	}
	if !window.Contains(now) && begin.Sub(now) > t.Margin {
		return "", nil
	}
	return fmt.Sprintf("Its maintenance window is from %s to %s",
		begin.Format(clockLayout), window.AdjustedEnd(now).Format(clockLayout)), nil
}

// hibernation looks only at the times that would change the shoot.
func (t Timing) hibernation(shoot *gardencorev1beta1.Shoot, now time.Time) (string, error) {
	hibernation := ptr.Deref(shoot.Spec.Hibernation, gardencorev1beta1.Hibernation{})
	for _, schedule := range hibernation.Schedules {
		spec, change := schedule.Start, "hibernate"
		if ptr.Deref(hibernation.Enabled, false) {
			spec, change = schedule.End, "wake up"
		}
		if spec == nil {
			continue
		}
		location, err := time.LoadLocation(ptr.Deref(schedule.Location, "UTC"))
		if err != nil {
			return "", fmt.Errorf("its hibernation schedule cannot be read: %w", err)
		}
		times, err := cron.ParseStandard(*spec)
		if err != nil {
			return "", fmt.Errorf("its hibernation schedule cannot be read: %w", err)
		}
		// Gardener may not have acted yet on a time in the last minute.
		if next := times.Next(now.Add(-time.Minute).In(location)); !next.IsZero() && next.Sub(now) <= t.Margin {
			return fmt.Sprintf("It is scheduled to %s at %s", change, next.UTC().Format(clockLayout)), nil
		}
	}
	return "", nil
}

func rotation(shoot *gardencorev1beta1.Shoot, _ time.Time) (string, error) {
	if shoot.Status.Credentials == nil || shoot.Status.Credentials.Rotation == nil {
		return "", nil
	}
	all := shoot.Status.Credentials.Rotation
	for _, r := range []struct {
		credentials string
		phase       gardencorev1beta1.CredentialsRotationPhase
	}{
		{"certificate authorities", ptr.Deref(all.CertificateAuthorities, gardencorev1beta1.CARotation{}).Phase},
		{"service account key", ptr.Deref(all.ServiceAccountKey, gardencorev1beta1.ServiceAccountKeyRotation{}).Phase},
		{"etcd encryption key", ptr.Deref(all.ETCDEncryptionKey, gardencorev1beta1.ETCDEncryptionKeyRotation{}).Phase},
	} {
		switch r.phase {
		case gardencorev1beta1.RotationPreparing, gardencorev1beta1.RotationPreparingWithoutWorkersRollout,
			gardencorev1beta1.RotationCompleting:
			return fmt.Sprintf("The rotation of its %s is in phase %s", r.credentials, r.phase), nil
		}
	}
	return "", nil
}
