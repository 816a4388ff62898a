package verify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// followRun is verify --wait on the fixture's shoot, which goes one step further after each poll.
type followRun struct {
	*fakeapi.Landscape
	options kube.AccessOptions
	steps   []func()

	stages, alarms []string
	elapsed        time.Duration
}

func newFollowRun(t *testing.T, first *fixture.World, then ...*fixture.World) *followRun {
	r := &followRun{Landscape: fakeapi.New(t, first)}
	for _, w := range then {
		r.steps = append(r.steps, func() { r.Set(w) })
	}
	return r
}

const waitTimeout = 9 * time.Second

func (r *followRun) run(ctx context.Context, t *testing.T) *verify.Summary {
	t.Helper()
	exports, err := store.ReadExports(file.Stdin, false, bytes.NewReader(fixture.JSON(fixture.New().Export())))
	if err != nil {
		t.Fatal(err)
	}
	env := r.Env(t, r.options)
	result, err := verify.Run(ctx, env, verify.Options{Against: exports, Wait: &verify.WaitOptions{
		Timeout: waitTimeout,
		OnAlarm: func(_ *inspect.Snapshot, problem string) { r.alarms = append(r.alarms, problem) },
		OnProgress: func(progress verify.Progress) {
			stage := "error"
			if status := progress.Open[0]; status.Err == nil {
				stage = string(status.Latest.Stage())
			}
			r.stages = append(r.stages, stage)
			if len(r.steps) > 0 {
				r.steps[0]()
				r.steps = r.steps[1:]
			}
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	r.elapsed = env.Clock.Since(fixture.Now)
	return result
}

func (r *followRun) expect(t *testing.T, result *verify.Summary, stages string, want verify.Result) {
	t.Helper()
	if got := strings.Join(r.stages, " "); got != stages {
		t.Errorf("polled %q, want %q", got, stages)
	}
	if len(result.Reports) != 1 || result.Reports[0].Result != want || result.Found != (want == verify.Failed) {
		t.Fatalf("want %s, got %s with %+v", want, fixture.JSON(result.Reports), result.Outcome)
	}
}

var older = fixture.New().State().Older().Compressed()

func restoring() *fixture.World { return fixture.New().HandOver().Restore() }
func restored() *fixture.World  { return fixture.New().Arrive().EndRestore() }

// doomed is a restore that will read an older state from the Worker.
func doomed() *fixture.World { return restoring().SetWorkerState(older) }

func TestFollowsAHealthyMigration(t *testing.T) {
	r := newFollowRun(t, fixture.New(), fixture.New().Migrate().Save(), fixture.New().HandOver(), restoring(), restored())
	result := r.run(t.Context(), t)
	r.expect(t, result, "idle migrating handed-over restoring", verify.OK)
	if len(r.alarms)+len(result.Errors) > 0 || r.elapsed != 8*time.Second {
		t.Errorf("alarms %v and errors %v after %s", r.alarms, result.Errors, r.elapsed)
	}
}

func TestFollowReadsNoSeedBeforeTheBinding(t *testing.T) {
	r := newFollowRun(t, fixture.New())
	r.steps = slices.Repeat([]func(){func() {
		if requests := r.Source.Requests(); len(requests) > 0 {
			t.Errorf("the seed was read: %v", requests)
		}
	}}, 5)
	result := r.run(t.Context(), t)
	var timeout *verify.TimeoutError
	if len(r.steps) > 0 || !errors.As(errors.Join(result.Errors...), &timeout) || r.elapsed != waitTimeout {
		t.Errorf("errors %v after %s and %v", result.Errors, r.elapsed, r.stages)
	}
}

func TestFollowWaitsOnIfAPendingShootIsBoundBack(t *testing.T) {
	r := newFollowRun(t, fixture.New().Pend(), fixture.New(), restored())
	r.expect(t, r.run(t.Context(), t), "pending idle", verify.OK)
}

func TestFollowRaisesAnAlarmOnceAndSeesTheRepair(t *testing.T) {
	r := newFollowRun(t, doomed(), doomed(), restoring(), restored())
	r.expect(t, r.run(t.Context(), t), "restoring restoring restoring", verify.OK)
	if len(r.alarms) != 1 {
		t.Errorf("alarms: %v", r.alarms)
	}
}

func TestFollowKeepsAFailureWhenTheSeedGoesAway(t *testing.T) {
	r := newFollowRun(t, doomed())
	r.steps = []func(){func() { r.Destination.Forbid("machines") }}
	r.expect(t, r.run(t.Context(), t), "restoring", verify.Failed)
}

func TestAFailedResultAtTheTimeoutIsAFindingAndNotAnError(t *testing.T) {
	r := newFollowRun(t, doomed())
	result := r.run(t.Context(), t)
	r.expect(t, result, "restoring restoring restoring restoring restoring", verify.Failed)
	if len(result.Errors) > 0 || !strings.Contains(fmt.Sprint(result.Warnings), "timed out after 9s") {
		t.Errorf("got %+v", result.Outcome)
	}
}

func TestFollowRetriesATemporaryErrorOnly(t *testing.T) {
	r := newFollowRun(t, restored())
	r.Destination.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewResourceExpired("compacted") })
	r.steps = []func(){func() { r.Destination.Intercept(nil) }}
	r.expect(t, r.run(t.Context(), t), "error", verify.OK)

	r = newFollowRun(t, restored())
	r.Destination.Forbid("machines")
	result := r.run(t.Context(), t)
	r.expect(t, result, "", verify.Unknown)
	if !apierrors.IsForbidden(errors.Join(result.Errors...)) {
		t.Errorf("errors: %v", result.Errors)
	}
}

func TestFollowsWithAContextForTheDestinationOnly(t *testing.T) {
	r := newFollowRun(t, fixture.New().Migrate(), restoring(), restored())
	r.options.SeedContexts = []string{fixture.Destination}
	r.expect(t, r.run(t.Context(), t), "error restoring", verify.OK)
	if len(r.alarms) > 0 {
		t.Errorf("the empty destination was taken for the source: %v", r.alarms)
	}
}

func TestFollowEndsWhenGardenletGivesUp(t *testing.T) {
	r := newFollowRun(t, restoring(), restoring().SetOperation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateFailed))
	result := r.run(t.Context(), t)
	r.expect(t, result, "restoring", verify.Unfinished)
	if err := errors.Join(result.Errors...); err == nil || !strings.Contains(err.Error(), "gardenlet has stopped retrying: see") {
		t.Errorf("errors: %v", result.Errors)
	}
}

func TestFollowReportsWhatItHasWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newFollowRun(t, restoring())
	r.steps = []func(){cancel}
	result := r.run(ctx, t)
	r.expect(t, result, "restoring", verify.Unfinished)
	if !errors.Is(errors.Join(result.Errors...), context.Canceled) {
		t.Errorf("errors: %v", result.Errors)
	}
}
