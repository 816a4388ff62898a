package migrate_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

var (
	withDuplicate worldChange = func(w *fixture.World) { w.SetWorkerState(fixture.Foreign) }
	reconciling   worldChange = func(w *fixture.World) {
		w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateProcessing)
	}
)

func devShoot(name string) source.Key { return source.Key{Namespace: "garden-dev", Name: name} }

func TestAPlanChangesNothing(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	r.shoot("a").idle, r.shoot("b").idle = withDuplicate, reconciling
	r.options.Apply = false
	r.options.Folder.Path += "/new"
	report := r.expect(t.Context(), 1, "c:ready b:waiting a:blocked", "")
	expectContains(t, report.Items[2].Command, "repair a")
	if _, err := os.Stat(r.options.Folder.Path); err == nil {
		t.Error("the folder was created")
	}
}

func TestOneShootGoesFirstAndThenUpToTheLimit(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d", "e")
	r.shoot("a").idle = func(w *fixture.World) { w.Hibernate() }
	r.shoot("b").idle = func(w *fixture.World) { w.Shoot.Spec.Purpose = new(gardencorev1beta1.ShootPurposeProduction) }
	r.expect(t.Context(), 0, "c:done d:done e:done b:done a:done", "c:0 d:0 e:1 b:0 a:1")
	if exports, err := store.ReadExports(r.options.Folder.Path, false, nil); err != nil || len(exports.All) != 5 || len(r.alarms) > 0 {
		t.Errorf("exports %v, %v, and alarms %v", exports, err, r.alarms)
	}
}

func TestEmptyBackupOfTheDestinationRaisesNoAlarm(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.shoot("a").stages = []worldChange{
		func(w *fixture.World) { w.Pend().BackUpInDestination() }, func(w *fixture.World) { w.Migrate().BackUpInDestination() },
		toMigrating, toRestoring, toRestored,
	}
	r.expect(t.Context(), 0, "a:done", "a:0")
	if len(r.alarms) > 0 {
		t.Errorf("got alarms: %v", r.alarms)
	}
}

func TestShootIsNotGoneWhenAGatewayAnswers404(t *testing.T) {
	r := newMigrateRun(t, "a")
	var isDown atomic.Bool
	r.Garden.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if isDown.Load() {
			return fakeapi.GatewayNotFound
		}
		return r.intercept(request)
	})
	r.onPoll = func() { isDown.Store(r.shoot("a").stage == 1) }
	r.expect(t.Context(), 0, "a:done", "a:0")
	if len(r.alarms) > 0 {
		t.Errorf("got alarms: %v", r.alarms)
	}
}

func TestShootThatCannotBeJudgedBlocksOnlyItself(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d")
	r.extra = []string{string(fixture.Undecodable(r.shoot("a").world().Shoot))}
	r.shoot("b").idle = func(w *fixture.World) { w.SetOperation("Teleport", gardencorev1beta1.LastOperationStateSucceeded) }
	r.shoot("c").idle = func(w *fixture.World) { w.Shoot.Spec.SeedSelector.MatchLabels["network"] = "other" }
	report := r.expect(t.Context(), 2, "d:done a:blocked b:blocked c:blocked", "d:0")
	expectContains(t, report.Items[1].Detail, "cannot decode shoots")
	expectContains(t, report.Items[2].Detail, "Teleport")
	expectContains(t, report.Items[3].Detail, "seedSelector")
}

func TestWaitIsWaitedOutAndStopIsSkipped(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	r.shoot("a").idle, r.shoot("b").idle = reconciling, withDuplicate
	r.onPoll = func() {
		if r.Since(fixture.Now) > time.Minute {
			r.shoot("a").idle = nil
		}
	}
	report := r.expect(t.Context(), 1, "c:done a:done b:blocked", "c:0 a:0")
	if report.Items[1].BoundAt.Sub(fixture.Now) < time.Minute {
		t.Errorf("a was bound at %s, while it was being reconciled", report.Items[1].BoundAt)
	}
}

func TestTheCheckComesRightBeforeTheBinding(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.onPoll = func() { r.shoot("b").idle = withDuplicate }
	r.expect(t.Context(), 1, "a:done b:blocked", "a:0")
}

func TestASuppressedFindingDoesNotBlock(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.everyWorld = func(w *fixture.World) { w.Shoot.Annotations = map[string]string{"shoot.gardener.cloud/ignore": "true"} }
	r.options.Suppress = []validate.Suppression{{Rule: validate.ShootNotSettled, Glob: "garden-dev/b"}}
	report := r.expect(t.Context(), 1, "b:done a:blocked", "b:0")
	expectContains(t, fmt.Sprint(report.Items[0].Warnings), "suppressed shoot-not-settled")
}

func TestAFailedExportIsNotFollowedByABinding(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	if err := os.Mkdir(r.options.Folder.ExportPath(devShoot("a")), 0o700); err != nil {
		t.Fatal(err)
	}
	r.expect(t.Context(), 2, "a:failed b:blocked", "")
}

func TestAConflictLeadsToANewCheck(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.onBinding = func(s *scriptedShoot) *apierrors.StatusError {
		s.idle = withDuplicate
		return apierrors.NewConflict(schema.GroupResource{}, s.name, errors.New("changed"))
	}
	report := r.expect(t.Context(), 1, "a:blocked", "")
	expectContains(t, report.Items[0].Detail, validate.DuplicateState)
}

func TestABindingWithoutAnAnswerIsLookedUp(t *testing.T) {
	bare := &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: "etcdserver: request timed out"}}
	for _, answer := range []*apierrors.StatusError{apierrors.NewTimeoutError("no answer", 0), bare} {
		for _, accepted := range []bool{true, false} {
			r := newMigrateRun(t, "a", "b")
			r.onBinding = func(s *scriptedShoot) *apierrors.StatusError {
				if r.onBinding = nil; accepted {
					r.bind(s)
				}
				return answer
			}
			r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0")
		}
	}
}

func TestADoomedRestoreIsReportedAtOnceAndEndsTheBindings(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d")
	r.shoot("b").stages = []worldChange{toPending, toDoomed, toDoomed, toRestoring, toRestored}
	r.onPoll = func() {
		if r.shoot("b").stage == 2 && len(r.alarms) == 0 {
			t.Error("a poll has passed without an alarm")
		}
	}
	r.expect(t.Context(), 1, "a:done b:done c:done d:blocked", "a:0 b:0 c:1")
	if len(r.alarms) != 1 || !strings.HasSuffix(r.alarms[0], "kubectl machinestate repair b -n garden-dev --apply") {
		t.Errorf("alarms: %q", r.alarms)
	}
	report := r.expect(t.Context(), 0, "a:done b:done c:done d:done", "a:0 b:0 c:1 d:0")
	expectContains(t, fmt.Sprint(report.Items[1].Warnings), "An alarm was raised")
}

func TestEveryFailureEndsTheBindingsOfLaterRunsToo(t *testing.T) {
	for want, last := range map[string]worldChange{
		"1 lost": toLost,
		"has stopped": func(w *fixture.World) {
			w.Arrive().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
		},
		"bound back":      func(*fixture.World) {},
		"no longer exist": func(w *fixture.World) { w.Arrive().EndRestore().Shoot.UID = "another" },
		"will lose":       toDoomed,
	} {
		t.Run(want, func(t *testing.T) {
			r := newMigrateRun(t, "a", "b")
			r.options.Timeout = 20 * time.Second
			r.shoot("a").stages = []worldChange{toPending, last}
			for range 2 {
				expectContains(t, r.expect(t.Context(), 1, "a:failed b:blocked", "a:0").Items[0].Detail, want)
			}
		})
	}
}

func TestASeedThatTurnsUnhealthyEndsTheBindings(t *testing.T) {
	for i, seed := range []string{fixture.Source, fixture.Destination} {
		r := newMigrateRun(t, "a", "b")
		r.everyWorld = func(w *fixture.World) {
			if r.shoot("a").stage == 1 {
				w.Seeds[i].Status.Conditions[1].Status = gardencorev1beta1.ConditionFalse
			}
		}
		expectContains(t, r.expect(t.Context(), 1, "a:done b:blocked", "a:0").Stopped, "seed "+seed+" is unhealthy")
	}
}

func TestNothingIsBoundWhileAMigrationCannotBeRead(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d")
	r.options.Timeout = time.Minute
	r.shoot("b").stages = []worldChange{toPending, toRestoring}
	r.Destination.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Namespace == "shoot--dev--b" && r.shoot("b").stage > 0 {
			return apierrors.NewResourceExpired("compacted")
		}
		return nil
	})
	r.expect(t.Context(), 2, "a:done b:moving c:done d:ready", "a:0 b:0 c:1")
}

func TestAShortOutageOfTheSourceIsWaitedOut(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.Source.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Namespace == "shoot--dev--b" && r.shoot("a").stage > 0 && r.Since(fixture.Now) < 20*time.Second {
			return apierrors.NewResourceExpired("compacted")
		}
		return nil
	})
	if report := r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0"); report.Items[1].BoundAt.Sub(fixture.Now) < 20*time.Second {
		t.Errorf("b was bound at %s", report.Items[1].BoundAt)
	}
}

func TestADestinationOutOfReachBlocks(t *testing.T) {
	r := newMigrateRun(t, "a")
	delete(r.Kubeconfig.Contexts, fixture.Destination)
	expectContains(t, r.expect(t.Context(), 2, "a:blocked", "").Items[0].Detail, "no way to reach seed seed-b")
}

func TestAMaintenanceWindowIsWaitedOut(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.shoot("a").idle = func(w *fixture.World) {
		w.Shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{TimeWindow: &gardencorev1beta1.MaintenanceTimeWindow{Begin: "110000+0000", End: "120100+0000"}}
	}
	if report := r.expect(t.Context(), 0, "a:done", "a:0"); report.Items[0].BoundAt.Sub(fixture.Now) <= time.Minute {
		t.Errorf("a was bound at %s", report.Items[0].BoundAt)
	}
}

func TestAShootThatIsASeedMovesOnlyWhenNamedAndThenLastAndAlone(t *testing.T) {
	newRun := func(seed string) *migrateRun {
		r := newMigrateRun(t, "host", "a", "b", "c")
		r.shoot("host").idle = func(w *fixture.World) { w.Shoot.Namespace = "garden" }
		r.extra = []string{`{"apiVersion":"seedmanagement.gardener.cloud/v1alpha1","kind":"ManagedSeed",` +
			`"metadata":{"namespace":"garden","name":"` + seed + `"},"spec":{"shoot":{"name":"host"}}}`}
		return r
	}
	newRun("seed-z").expect(t.Context(), 1, "a:done b:done c:done host:blocked", "a:0 b:0 c:1")

	r := newRun("seed-z")
	r.name("host", "b", "a")
	r.expect(t.Context(), 0, "b:done a:done host:done", "b:0 a:0 host:0")

	r = newRun(fixture.Destination)
	r.name("host")
	r.options.Timeout = time.Minute
	r.shoot("a").stages = []worldChange{toPending}
	r.bind(r.shoot("a"))
	expectContains(t, r.expect(t.Context(), 2, "host:waiting", "a:0").Items[0].Detail, "destination of 1 migration")
}

func TestEachShootTakesTheDestinationWithTheMostRoom(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "d", "e")
	third := fakeapi.New(t).Destination
	third.SetIdentity("seed-c")
	third.Guard(probe.Seed, "enforce")
	r.SetContext("seed-c", third)
	r.everyWorld = func(w *fixture.World) {
		w.Seeds = append(w.Seeds, fixture.NewSeed("seed-c"), fixture.NewSeed("seed-d"))
		w.Seeds[1].Status.Allocatable[gardencorev1beta1.ResourceShoots] = resource.MustParse("1")
		w.Seeds[2].Status.Allocatable[gardencorev1beta1.ResourceShoots] = resource.MustParse("3")
		w.Seeds[3].Status.Conditions = nil
	}
	r.options.To = []string{"seed-d", fixture.Destination, "seed-c"}
	r.options.Apply = false
	report := r.expect(t.Context(), 1, "a:ready b:ready c:ready d:ready e:blocked", "")
	var got []string
	for _, item := range report.Items {
		got = append(got, item.To)
	}
	if want := []string{"seed-c", "seed-c", "seed-b", "seed-c", ""}; !slices.Equal(got, want) {
		t.Errorf("destinations are %q, want %q", got, want)
	}
	expectContains(t, report.Items[4].Detail, "seed-d is not ready", "seed-b does not have enough capacity", "seed-c does not have enough capacity")
	expectContains(t, fmt.Sprint(report.Warnings), "seed-d is not chosen", "seed-a still takes new shoots")
}

func TestSeedThatTheSchedulerRejectsIsTheLastResort(t *testing.T) {
	for name, change := range map[string]func(*gardencorev1beta1.Seed){
		"another provider": func(seed *gardencorev1beta1.Seed) { seed.Spec.Provider.Type = "other" },
		"hidden": func(seed *gardencorev1beta1.Seed) {
			seed.Spec.Settings = &gardencorev1beta1.SeedSettings{Scheduling: &gardencorev1beta1.SeedSettingScheduling{}}
		},
	} {
		r := newMigrateRun(t, "a", "b")
		third := fakeapi.New(t).Destination
		third.SetIdentity("seed-c")
		third.Guard(probe.Seed, "enforce")
		r.SetContext("seed-c", third)
		r.everyWorld = func(w *fixture.World) {
			w.Seeds[1].Status.Allocatable[gardencorev1beta1.ResourceShoots] = resource.MustParse("1")
			w.Seeds = append(w.Seeds, fixture.NewSeed("seed-c"))
			change(w.Seeds[2])
		}
		r.options.To, r.options.Apply = []string{"seed-c", fixture.Destination}, false
		report := r.expect(t.Context(), 0, "a:ready b:ready", "")
		if first, second := report.Items[0].To, report.Items[1].To; first != fixture.Destination || second != "seed-c" {
			t.Errorf("%s: the destinations are %s and %s, want seed-b until it is full", name, first, second)
		}
		if name == "another provider" {
			expectContains(t, fmt.Sprint(report.Warnings), "seed-a runs on cloud, and seed-c on other")
		}
	}
}

func TestRequestsOfAPollDoNotGrowWithTheShoots(t *testing.T) {
	requestsPerPoll := func(shoots int) int {
		r := newMigrateRun(t, strings.Split("abcdefghijklmnopqrstuvwxyz"[:shoots+1], "")...)
		r.options.MaxParallel, r.options.Timeout = shoots, 20*time.Second
		for i, s := range r.shoots[1:] {
			s.stages = []worldChange{toPending, []worldChange{toMigrating, toRestoring}[i%2]}
		}
		var counts []int
		r.onPoll = func() {
			counts = append(counts, len(r.Garden.Requests())+len(r.Source.Requests())+len(r.Destination.Requests()))
		}
		if _, err := r.try(t.Context()); err != nil || len(r.bindings) != shoots+1 {
			t.Fatalf("%v, and bindings %v", err, r.bindings)
		}
		return counts[len(counts)-1] - counts[len(counts)-2]
	}
	if few, many := requestsPerPoll(21), requestsPerPoll(25); few != many {
		t.Errorf("a poll takes %d requests for 21 shoots, and %d for 25", few, many)
	}
}

func TestMigrateWritesNothingButBindingsAndEvents(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.shoot("a").stages = []worldChange{toPending, toDoomed, toLost}
	r.expect(t.Context(), 1, "a:failed", "a:0")
	for _, request := range slices.Concat(r.Source.Requests(), r.Destination.Requests(), r.Garden.Requests()) {
		// A viewerkubeconfig is for reading the Nodes, and changes no object.
		if request.Method != http.MethodGet && !slices.Contains([]string{"shoots/binding", "shoots/viewerkubeconfig", "events/"}, request.Resource+"/"+request.Subresource) {
			t.Errorf("it has sent %+v", request)
		}
	}
}

func TestNoSuppressionBindsAShootThatIsMoving(t *testing.T) {
	for stage := range 3 {
		r := newMigrateRun(t, "a")
		r.shoot("a").stage = stage
		r.name("a")
		r.options.To = []string{fixture.Source}
		for _, rule := range validate.Rules() {
			r.options.Suppress = append(r.options.Suppress, validate.Suppression{Rule: rule.Name, Glob: "*"})
		}
		expectContains(t, r.expect(t.Context(), 1, "a:blocked", "").Items[0].Detail, "already moving to seed-b")
	}
}

func TestAWarningBlocksOnRequest(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.shoot("a").idle = func(w *fixture.World) { w.Deployments[0].Spec.Paused = true }
	r.options.FailOn = validate.Warning
	r.expect(t.Context(), 1, "b:done a:blocked", "b:0")
}

func TestAShootWithoutMachinesDoesNotCountAsTheFirst(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "empty")
	r.shoot("empty").idle = func(w *fixture.World) { w.RemoveWorkers() }
	r.everyWorld = func(w *fixture.World) {
		if r.shoot("empty").stage < 0 && w.Shoot.Name != "empty" {
			reconciling(w)
		}
	}
	r.expect(t.Context(), 0, "empty:done a:done b:done c:done", "empty:0 a:0 b:0 c:1")
}

func TestAShootThatKeepsChangingLetsOthersGoAhead(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.onBinding = func(s *scriptedShoot) *apierrors.StatusError {
		if s.name == "a" && r.shoot("b").stage < 0 {
			return apierrors.NewConflict(schema.GroupResource{}, s.name, errors.New("changed"))
		}
		return nil
	}
	r.expect(t.Context(), 0, "a:done b:done", "b:0 a:0")
}

func TestAShootThatStaysPendingShowsWhy(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.options.Timeout = 10 * time.Second
	r.shoot("a").stages = []worldChange{func(w *fixture.World) {
		constraint := fixture.ReadyForMigration(w.Now)
		constraint.Status, constraint.Message = gardencorev1beta1.ConditionFalse, "the destination is not ready"
		w.Pend().Shoot.Status.Constraints = []gardencorev1beta1.Condition{constraint}
		w.Seeds[1].Status.Conditions = nil
	}}
	report := r.expect(t.Context(), 2, "a:moving", "a:0")
	expectContains(t, fmt.Sprint(report.Items[0].Detail, report.Warnings), "the destination is not ready", "seed seed-b is unhealthy")
}

func TestOnlyRepeatedRejectionsEndTheFollowing(t *testing.T) {
	for polls, want := range map[int]struct {
		code          int
		states, bound string
	}{1: {0, "a:done b:done", "a:0 b:0"}, 9: {2, "a:moving b:blocked", "a:0"}} {
		r := newMigrateRun(t, "a", "b")
		r.onPoll = func() {
			r.Garden.Intercept(r.intercept)
			if r.Since(fixture.Now) < time.Duration(polls)*2*time.Second {
				r.Garden.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewUnauthorized("expired") })
			}
		}
		r.expect(t.Context(), want.code, want.states, want.bound)
	}
}
