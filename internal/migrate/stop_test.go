package migrate_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestNothingIsBoundWhileAMigrationIsInError(t *testing.T) {
	for name, inError := range map[string]worldChange{
		"state Error": func(w *fixture.World) {
			w.HandOver().Restore().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateError
		},
		"a retry": func(w *fixture.World) {
			w.HandOver().Restore().Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: "etcd is not ready"}}
		},
		"no API server after the restore": withHealth(toRestored, "False", "APIServerAvailable"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newMigrateRun(t, "a", "b", "c", "d")
			r.options.Timeout = time.Minute
			b := r.shoot("b")
			b.idle, b.stages = healthy, []worldChange{toPending, inError}
			report := r.expect(t.Context(), 2, "a:done b:moving c:done d:ready", "a:0 b:0 c:1")
			expectContains(t, report.Stopped, "garden-dev/b is ")

			b.stages = append(b.stages, inError, inError, toRestored)
			r.expect(t.Context(), 0, "a:done b:done c:done d:done", "a:0 b:0 c:1 d:0")
		})
	}
}

func TestNothingIsBoundWhileAMigrationIsPastItsTimeout(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d")
	r.options.ShootTimeout = 20 * time.Second
	r.shoot("b").stages = append(slices.Repeat([]worldChange{toPending}, 30), toRestored)
	// c is bound later, and ends when b is overdue.
	r.shoot("c").idle = func(w *fixture.World) {
		if r.shoot("b").stage < 5 {
			reconciling(w)
		}
	}
	r.shoot("d").idle = func(w *fixture.World) {
		if r.shoot("b").stage < 15 {
			reconciling(w)
		}
	}
	r.expect(t.Context(), 0, "a:done b:done c:done d:done", "a:0 b:0 c:1 d:0")
	if len(r.alarms) != 1 {
		t.Errorf("alarms: %q", r.alarms)
	}
	expectContains(t, fmt.Sprint(r.alarms, r.warnings), "not ended within --shoot-timeout", "while the migration of garden-dev/b is past")
}

func TestAfterBindUntilTheRestIsFollowedToItsEnd(t *testing.T) {
	for _, deadlines := range [][]migrate.Deadline{
		{{After: 3 * time.Second}}, {{At: fixture.Now.Add(3 * time.Second)}}, {{After: time.Hour}, {After: 3 * time.Second}},
	} {
		r := newMigrateRun(t, "a", "b")
		r.options.BindUntil = deadlines
		expectContains(t, r.expect(t.Context(), 1, "a:done b:blocked", "a:0").Stopped, "--bind-until ended at 2026-03-01T12:00:03Z")

		r.options.BindUntil = []migrate.Deadline{{}}
		r.expect(t.Context(), 1, "a:done b:blocked", "a:0")
		r.options.BindUntil = nil
		r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0")
	}
}

func TestParseDeadline(t *testing.T) {
	at := time.Date(2026, 3, 1, 4, 0, 0, 0, time.UTC)
	for text, want := range map[string]migrate.Deadline{
		"90m": {After: 90 * time.Minute}, "0": {}, "2026-03-01T04:00:00Z": {At: at}, "2026-03-01T05:00+01:00": {At: at},
	} {
		if got, err := migrate.ParseDeadline(text); err != nil || got.After != want.After || !got.At.Equal(want.At) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"05:00", "2026-03-01T05:00", "2026-03-01", "-1h", "4"} {
		if _, err := migrate.ParseDeadline(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
