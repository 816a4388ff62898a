package migrate_test

import (
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func expectGuard(t *testing.T, report *migrate.Report, want migrate.Guard) {
	t.Helper()
	if got := report.Items[0].Guard; got != want {
		t.Errorf("the guard is %q, want %q", got, want)
	}
}

func TestAnUnguardedMoveNeedsAFlag(t *testing.T) {
	for _, cluster := range []string{"garden", fixture.Source, fixture.Destination} {
		for _, mode := range []string{"", "warn"} {
			r := newMigrateRun(t, "a")
			r.modes[cluster] = mode
			report := r.expect(t.Context(), 1, "a:blocked", "")
			expectGuard(t, report, migrate.NoGuard)
			expectContains(t, report.Items[0].Detail, "does not guard", cluster, "--repair or --ignore unguarded")
			expectContains(t, report.Items[0].Command, "kubectl machinestate status seed-a seed-b")
		}
	}
	for want, change := range map[migrate.Guard]func(*migrateRun){
		migrate.ByWebhook:    func(r *migrateRun) { r.options.Repair = true },
		migrate.ByRepair:     func(r *migrateRun) { r.options.Repair, r.modes["garden"] = true, "" },
		migrate.GuardIgnored: func(r *migrateRun) { r.options.IgnoreUnguarded, r.modes["garden"] = true, "" },
	} {
		r := newMigrateRun(t, "a")
		change(r)
		expectGuard(t, r.expect(t.Context(), 0, "a:done", "a:0"), want)
		// The record of the binding stays, whatever the flags of a later run are.
		r.options.Repair, r.options.IgnoreUnguarded = false, false
		expectGuard(t, r.expect(t.Context(), 0, "a:done", "a:0"), want)
	}
}

func TestAnUnknownGuardBlocks(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.Destination.Forbid("validatingwebhookconfigurations")
	report := r.expect(t.Context(), 1, "a:blocked", "")
	expectGuard(t, report, migrate.GuardUnknown)
	if r.Since(fixture.Now) > 0 {
		t.Error("it has waited for a permission")
	}
}

func TestTheGuardIsAskedAtEachTurnAndGetsTimeToReturn(t *testing.T) {
	for outage, want := range map[time.Duration]struct {
		code          int
		states, bound string
	}{time.Minute: {0, "a:done b:done", "a:0 b:0"}, time.Hour: {1, "a:done b:blocked", "a:0"}} {
		r := newMigrateRun(t, "a", "b")
		r.onPoll = func() {
			if r.modes[fixture.Destination] = "enforce"; r.Since(fixture.Now) < outage {
				r.modes[fixture.Destination] = ""
			}
		}
		b := r.expect(t.Context(), want.code, want.states, want.bound).Items[1]
		if !b.BoundAt.IsZero() && b.BoundAt.Sub(fixture.Now) < outage {
			t.Errorf("b was bound at %s", b.BoundAt)
		}
	}
}

func TestAGuardedDestinationGoesBeforeOneWithMoreRoom(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	third := fakeapi.New(t).Destination
	third.SetIdentity("seed-c")
	r.SetContext("seed-c", third)
	r.everyWorld = func(w *fixture.World) { w.Seeds = append(w.Seeds, fixture.NewSeed("seed-c")) }
	r.options.To, r.options.Apply = []string{"seed-c", fixture.Destination}, false
	destinations := func() string {
		items := r.expect(t.Context(), 0, "a:ready b:ready", "").Items
		return fmt.Sprint(items[0].To, " ", items[1].To)
	}
	expectContains(t, destinations(), "seed-b seed-b")
	third.Guard(probe.Seed, "enforce")
	expectContains(t, destinations(), "seed-c seed-b")
}

func TestRepairChecksItsPermissionsBeforeTheFirstBinding(t *testing.T) {
	for _, server := range []func(*migrateRun) *fakeapi.Server{
		func(r *migrateRun) *fakeapi.Server { return r.Garden }, func(r *migrateRun) *fakeapi.Server { return r.Source },
		func(r *migrateRun) *fakeapi.Server { return r.Destination },
	} {
		r := newMigrateRun(t, "a")
		r.options.Repair, server(r).DeniesReviews = true, true
		expectContains(t, r.expect(t.Context(), 2, "a:blocked", "").Items[0].Detail, "machinestate-repairer")
		// Someone else may apply the plan.
		r.options.Apply = false
		expectContains(t, fmt.Sprint(r.expect(t.Context(), 0, "a:ready", "").Warnings), "machinestate-repairer")
	}
}

func TestAPermissionThatWasNotAnsweredIsAskedAgain(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.options.Repair = true
	r.Source.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Resource == "selfsubjectaccessreviews" && r.Since(fixture.Now) == 0 {
			return apierrors.NewServiceUnavailable("restarting")
		}
		return nil
	})
	r.expect(t.Context(), 0, "a:done", "a:0")
}

func TestAnEventThatIsForbiddenChangesNothing(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.Garden.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Resource == "events" {
			return apierrors.NewUnauthorized("no role")
		}
		return r.intercept(request)
	})
	if r.expect(t.Context(), 0, "a:done", "a:0"); len(r.alarms) > 0 {
		t.Errorf("alarms: %q", r.alarms)
	}
}
