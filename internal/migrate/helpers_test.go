package migrate_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

type worldChange = func(*fixture.World)

// The stages that a bound shoot can go through.
var (
	toPending   worldChange = func(w *fixture.World) { w.Pend() }
	toMigrating worldChange = func(w *fixture.World) { w.Migrate().Save() }
	toRestoring worldChange = func(w *fixture.World) { w.HandOver().Restore() }
	toDoomed    worldChange = func(w *fixture.World) { w.HandOver().Restore().SetWorkerState(fixture.Foreign) }
	toRestored  worldChange = func(w *fixture.World) { w.Arrive().EndRestore() }
	toLost      worldChange = func(w *fixture.World) { w.Arrive().EndRestore().Machines = w.Machines[1:] }
)

// scriptedShoot is idle until it is bound, and then goes one stage further after each poll.
type scriptedShoot struct {
	project, name string
	idle          worldChange
	stages        []worldChange
	// stage is -1 until the binding.
	stage int
}

func (s *scriptedShoot) world() *fixture.World {
	w := fixture.NewShoot(s.project, s.name, fixture.Size{Pools: 1, Zones: 1, PerZone: 2}, fixture.Now)
	w.Shoot.UID = types.UID(s.name)
	if s.idle != nil {
		s.idle(w)
	}
	if s.stage >= 0 {
		s.stages[s.stage](w)
		w.RecordBinding(fixture.Now)
	}
	return w
}

func (s *scriptedShoot) isMoving() bool { return s.stage >= 0 && s.stage < len(s.stages)-1 }

// migrateRun is a landscape whose shoots move when they are bound. It is the clock and the observer of Migrate.
type migrateRun struct {
	*fakeapi.Landscape
	*testingclock.FakeClock
	t       *testing.T
	options migrate.Options
	shoots  []*scriptedShoot
	// everyWorld changes each shoot's objects, such as the Seeds.
	everyWorld worldChange
	// modes has the webhook's mode in the garden and in each seed, and "" where there is none.
	modes map[string]string
	// extra are more objects in the garden.
	extra []string
	// onPoll is called between two polls, and onBinding answers a binding.
	onPoll      func()
	onBinding   func(*scriptedShoot) *apierrors.StatusError
	onRepairEnd func()
	// saved is the report as it was last saved.
	saved *migrate.Report

	mutex sync.Mutex
	// bindings has each shoot that was bound, with the number of shoots that were moving then.
	bindings         []string
	alarms, warnings []string
	isRepairing      bool
}

func newMigrateRun(t *testing.T, names ...string) *migrateRun {
	r := &migrateRun{Landscape: fakeapi.New(t), FakeClock: testingclock.NewFakeClock(fixture.Now), t: t}
	r.modes = map[string]string{"garden": "enforce", fixture.Source: "enforce", fixture.Destination: "enforce"}
	r.options = migrate.Options{
		Selection: source.Selection{Seed: fixture.Source}, To: []string{fixture.Destination}, Folder: migrate.Folder{Path: t.TempDir()},
		Apply: true, MaxParallel: 2, Timeout: 10 * time.Minute, ShootTimeout: time.Hour, Observer: r, Invocation: migrate.Invocation{Command: "migrate"},
		SaveReport: func(report *migrate.Report) error {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.saved = report
			return nil
		},
		Encode: func(s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
			return export.Encode(output.JSON, s, c, now)
		},
	}
	for _, name := range names {
		r.shoots = append(r.shoots, &scriptedShoot{project: "dev", name: name, stage: -1, stages: []worldChange{toPending, toMigrating, toRestoring, toRestored}})
	}
	r.Garden.Intercept(r.intercept)
	return r
}

func (r *migrateRun) shoot(name string) *scriptedShoot {
	return r.shoots[slices.IndexFunc(r.shoots, func(s *scriptedShoot) bool { return s.name == name })]
}

func (r *migrateRun) intercept(request fakeapi.Request) *apierrors.StatusError {
	if request.Subresource != "binding" || request.DryRun {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.shoot(request.Name)
	if r.onBinding != nil {
		if err := r.onBinding(s); err != nil {
			return err
		}
	}
	r.bind(s)
	return nil
}

func (r *migrateRun) bind(s *scriptedShoot) {
	moving := slices.DeleteFunc(slices.Clone(r.shoots), func(s *scriptedShoot) bool { return !s.isMoving() })
	r.bindings = append(r.bindings, fmt.Sprintf("%s:%d", s.name, len(moving)))
	s.stage = 0
}

func (r *migrateRun) publish() {
	var worlds []*fixture.World
	for _, s := range r.shoots {
		worlds = append(worlds, s.world())
		if r.everyWorld != nil {
			r.everyWorld(worlds[len(worlds)-1])
		}
	}
	r.Set(worlds...)
	for _, object := range r.extra {
		r.Garden.Put([]byte(object))
	}
	for name, server := range map[string]*fakeapi.Server{"garden": r.Garden, fixture.Source: r.Source, fixture.Destination: r.Destination} {
		role := probe.Seed
		if server == r.Garden {
			role = probe.Garden
		}
		if r.modes[name] != "" {
			server.Guard(role, r.modes[name])
		}
	}
}

// NewTimer is called between two polls, and with no duration after the last.
func (r *migrateRun) NewTimer(d time.Duration) clock.Timer {
	if d == 0 {
		return r.FakeClock.NewTimer(d)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// The objects stay as they are under a repair.
	if r.isRepairing {
		defer r.Step(d)
		return r.FakeClock.NewTimer(d)
	}
	for _, s := range r.shoots {
		if s.isMoving() {
			s.stage++
		}
	}
	if r.onPoll != nil {
		r.onPoll()
	}
	r.publish()
	defer r.Step(d)
	return r.FakeClock.NewTimer(d)
}

func (*migrateRun) Started(time.Time, string)              {}
func (*migrateRun) Changed(migrate.Progress)               {}
func (r *migrateRun) Warning(_ time.Time, text string)     { r.warnings = append(r.warnings, text) }
func (r *migrateRun) Alarm(_ time.Time, item migrate.Item) { r.alarms = append(r.alarms, item.Detail) }

func (r *migrateRun) Repairing(_ time.Time, step migrate.RepairStep) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.isRepairing = !strings.HasPrefix(step.Step, "End"); !r.isRepairing && r.onRepairEnd != nil {
		r.onRepairEnd()
	}
}

func (r *migrateRun) try(ctx context.Context) (*migrate.Result, error) {
	r.publish()
	env := r.Env(r.t, kube.AccessOptions{})
	env.Clock = r
	return migrate.Run(ctx, env, r.options)
}

// expect runs Migrate, and compares the exit code, each shoot's state in the report's order, and all bindings so far.
func (r *migrateRun) expect(ctx context.Context, code int, states, bindings string) *migrate.Report {
	r.t.Helper()
	result, err := r.try(ctx)
	if err != nil {
		r.t.Fatal(err)
	}
	gotCode := 0
	if len(result.Errors) > 0 {
		gotCode = 2
	} else if result.Found {
		gotCode = 1
	}
	var got []string
	for _, item := range result.Report.Items {
		got = append(got, item.Name+":"+string(item.State))
	}
	if gotCode != code || strings.Join(got, " ") != states || strings.Join(r.bindings, " ") != bindings {
		r.t.Fatalf("got %d, %q and bindings %q; want %d, %q and %q\n%s", gotCode, got, r.bindings, code, states, bindings, fixture.JSON(result.Report))
	}
	return result.Report
}

// interruptWhen returns a context that ends after the first poll at which the condition holds.
func (r *migrateRun) interruptWhen(condition func() bool) context.Context {
	ctx, cancel := context.WithCancel(r.t.Context())
	r.t.Cleanup(cancel)
	r.onPoll = func() {
		if condition() {
			cancel()
		}
	}
	return ctx
}

func (r *migrateRun) name(names ...string) {
	r.options.Selection = source.Selection{}
	for _, name := range names {
		r.options.Names = append(r.options.Names, source.Selection{Name: name, AllNamespaces: true})
	}
}

func expectContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}
