package migrate_test

import (
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestHold(t *testing.T) {
	type change = func(*gardencorev1beta1.Shoot)
	window := func(begin, end string) change {
		return func(s *gardencorev1beta1.Shoot) {
			s.Spec.Maintenance = &gardencorev1beta1.Maintenance{TimeWindow: &gardencorev1beta1.MaintenanceTimeWindow{Begin: begin, End: end}}
		}
	}
	schedule := func(hibernated bool, start, end, location string) change {
		return func(s *gardencorev1beta1.Shoot) {
			s.Spec.Hibernation = &gardencorev1beta1.Hibernation{
				Enabled: &hibernated, Schedules: []gardencorev1beta1.HibernationSchedule{{}, {Start: &start, End: &end, Location: &location}},
			}
		}
	}
	rotation := func(r gardencorev1beta1.ShootCredentialsRotation) change {
		return func(s *gardencorev1beta1.Shoot) {
			s.Status.Credentials = &gardencorev1beta1.ShootCredentials{Rotation: &r}
		}
	}
	type rotations = gardencorev1beta1.ShootCredentialsRotation
	// It is a Sunday.
	now := time.Date(2026, 3, 1, 23, 45, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		change change
		want   string
	}{
		"nothing":                     {func(*gardencorev1beta1.Shoot) {}, ""},
		"in the window":               {window("230000+0000", "010000+0000"), "from 23:00 UTC to 01:00 UTC"},
		"window after midnight":       {window("001000+0000", "011000+0000"), "from 00:10 UTC"},
		"window in another zone":      {window("010000+0100", "020000+0100"), "from 00:00 UTC"},
		"window after the margin":     {window("001600+0000", "011600+0000"), ""},
		"window has ended":            {window("224400+0000", "234400+0000"), ""},
		"unreadable window":           {window("noon", "one"), "error"},
		"hibernates soon":             {schedule(false, "0 1 * * 1", "0 8 * * 1", "Europe/Berlin"), "hibernate at 00:00 UTC"},
		"hibernates on another day":   {schedule(false, "0 1 * * 2", "0 8 * * 2", "Europe/Berlin"), ""},
		"hibernates this minute":      {schedule(false, "45 23 * * *", "0 8 * * *", "UTC"), "hibernate at 23:45 UTC"},
		"is hibernated already":       {schedule(true, "0 0 * * *", "0 8 * * *", "UTC"), ""},
		"wakes up soon":               {schedule(true, "0 8 * * *", "0 0 * * *", "UTC"), "wake up at 00:00 UTC"},
		"schedule for no real day":    {schedule(false, "0 0 30 2 *", "0 8 * * *", "UTC"), ""},
		"unreadable schedule":         {schedule(false, "never", "0 8 * * *", "UTC"), "error"},
		"unknown location":            {schedule(false, "0 0 * * *", "0 8 * * *", "Nowhere"), "error"},
		"preparing a rotation":        {rotation(rotations{CertificateAuthorities: &gardencorev1beta1.CARotation{Phase: gardencorev1beta1.RotationPreparing}}), "Preparing"},
		"completing a rotation":       {rotation(rotations{ETCDEncryptionKey: &gardencorev1beta1.ETCDEncryptionKeyRotation{Phase: gardencorev1beta1.RotationCompleting}}), "etcd"},
		"a rotation that is prepared": {rotation(rotations{ServiceAccountKey: &gardencorev1beta1.ServiceAccountKeyRotation{Phase: gardencorev1beta1.RotationPrepared}}), ""},
	} {
		shoot := fixture.New().Shoot
		c.change(shoot)
		timing := migrate.Timing{Margin: 30 * time.Minute}
		got, err := timing.WhyNotNow(shoot, now)
		if err != nil {
			got = "error " + err.Error()
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		_, flag, _ := strings.Cut(got, "--ignore ")
		timing.Ignore = []string{strings.TrimSuffix(flag, ".")}
		if got, err := timing.WhyNotNow(shoot, now); got != "" || err != nil {
			t.Errorf("%s: the flag that it names gives %q, %v", name, got, err)
		}
	}
}
