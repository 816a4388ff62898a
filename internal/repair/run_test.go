package repair_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func restoring() *fixture.World { return fixture.New().HandOver().Restore() }

// doomed is a restore that reads an older duplicate.
func doomed() *fixture.World { return restoring().SetWorkerState(older) }

// recorder notes the events of a repair, and can act on them.
type recorder struct {
	events         []string
	backups, steps []string
	backUpErr      error
	afterWrite     func()
	onWait         func()
}

func (r *recorder) Planned(*inspect.Snapshot, *planner.Plan, bool) {
	r.events = append(r.events, "plan")
}

func (r *recorder) BackedUp(paths []string, _ string) error {
	r.events = append(r.events, "backup")
	r.backups = append(r.backups, paths...)
	return r.backUpErr
}

func (r *recorder) Waiting(advice.Step) {
	r.events = append(r.events, "wait")
	if r.onWait != nil {
		r.onWait()
	}
}

func (r *recorder) Applied(step string) {
	r.steps = append(r.steps, step)
	r.events = append(r.events, "write")
	if r.afterWrite != nil {
		r.afterWrite()
	}
}

func applyRepair(t *testing.T, l *fakeapi.Landscape, options kube.AccessOptions, observer repair.Observer) (*repair.Result, error) {
	t.Helper()
	return repair.Run(t.Context(), l.Env(t, options), repair.Options{
		Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer,
	})
}

func wasPatched(servers ...*fakeapi.Server) bool {
	return slices.ContainsFunc(servers, func(server *fakeapi.Server) bool {
		return slices.ContainsFunc(server.Requests(), func(r fakeapi.Request) bool { return r.Method == http.MethodPatch })
	})
}

func TestRepairBacksUpWritesAndReadsAgain(t *testing.T) {
	observer := &recorder{}
	result, err := applyRepair(t, fakeapi.New(t, doomed().SetWorkerEntry(older)), kube.AccessOptions{}, observer)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(observer.events, " "); got != "plan backup write write" {
		t.Errorf("events: %s", got)
	}
	if !result.Applied || result.Found || len(result.Shoot.Copy(inspect.SourceWorker).State.Machines) != 12 || result.Shoot.ShootState.Repair != "" || len(observer.backups) != 2 {
		t.Errorf("got %+v and backups %v", result, observer.backups)
	}
	for _, path := range observer.backups {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func TestRepairWritesNothingIfTheUndoCommandIsNotShown(t *testing.T) {
	l := fakeapi.New(t, doomed())
	if _, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{backUpErr: os.ErrClosed}); !errors.Is(err, os.ErrClosed) || wasPatched(l.Garden, l.Destination) {
		t.Errorf("got %v", err)
	}
}

func TestRepairStopsIfEachRoundIsUndone(t *testing.T) {
	l := fakeapi.New(t, doomed())
	observer := &recorder{afterWrite: func() { l.Set(doomed()) }}
	if _, err := applyRepair(t, l, kube.AccessOptions{}, observer); !errors.Is(err, repair.ErrStateKeepsChanging) {
		t.Errorf("got %v after %v", err, observer.events)
	}
}

func TestRepairOutlastsAWriterThatUndoesItForAWhile(t *testing.T) {
	l := fakeapi.New(t, doomed())
	env := l.Env(t, kube.AccessOptions{})
	observer := &recorder{afterWrite: func() {
		if env.Clock.Since(fixture.Now) < 10*time.Second {
			l.Set(doomed())
		}
	}}
	result, err := repair.Run(t.Context(), env, repair.Options{Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer})
	if err != nil || result.Found {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestDiscardMissingConfirmsTheFirstPlanOnly(t *testing.T) {
	conflict := func() *fixture.World { return restoring().SetSaved(older).SetWorkerEntry(compressed) }
	l := fakeapi.New(t, conflict())
	other := fixture.NewShoot("dev", "other", fixture.Small, fixture.Now).State().Compressed()
	observer := &recorder{afterWrite: func() { l.Set(conflict().SetWorkerEntry(other)) }}
	_, err := repair.Run(t.Context(), l.Env(t, kube.AccessOptions{}), repair.Options{
		Selection: source.Selection{Name: "shop"}, Plan: planner.Options{DiscardMissing: true}, Apply: true, BackupDir: t.TempDir(), Observer: observer,
	})
	var refusal *planner.RefusalError
	if !errors.As(err, &refusal) || !strings.Contains(err.Error(), "last record of 12 machines") {
		t.Errorf("got %v after %v", err, observer.events)
	}
}

// In the emptied source seed, the Worker's duplicate would go unseen.
func TestRepairRefusesAStaleSeedContext(t *testing.T) {
	l := fakeapi.New(t, doomed().SetWorkerEntry(older))
	_, err := applyRepair(t, l, kube.AccessOptions{SeedContexts: []string{fixture.Source}}, &recorder{})
	var refusal *planner.RefusalError
	var wrongSeed *kube.WrongSeedError
	if !errors.As(err, &refusal) || !errors.As(err, &wrongSeed) || wasPatched(l.Garden, l.Source) {
		t.Errorf("got %v", err)
	}
}

// The Shoot is read while it is idle, and the seed after Migrate has emptied it.
func TestRepairKeepsAStateThatWasSavedBetweenItsReads(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Save().DropObjects())
	l.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "machines" {
			l.Garden.Put(fixture.JSON(fixture.New().HandOver().Shoot))
		}
		return nil
	})
	result, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{})
	if err != nil || result.Applied || wasPatched(l.Garden) {
		t.Errorf("got %+v, %v", result, err)
	}
}

type afterBackup struct {
	recorder
	do func()
}

func (a *afterBackup) BackedUp([]string, string) error {
	a.do()
	return nil
}

func TestRepairDoesNotWriteAfterTheStageHasChanged(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Save().DropObjects())
	result, err := applyRepair(t, l, kube.AccessOptions{}, &afterBackup{do: func() { l.Garden.Put(fixture.JSON(fixture.New().HandOver().Shoot)) }})
	if err != nil || result.Applied || wasPatched(l.Garden) {
		t.Errorf("got %+v, %v", result, err)
	}
}

// A failing extension writes the Worker's status again and again.
func TestRepairReplacesTheStateOfAWorkerThatKeepsChanging(t *testing.T) {
	w := doomed()
	w.Worker.Annotations["gardener.cloud/operation"] = "reconcile"
	l := fakeapi.New(t, w)
	result, err := applyRepair(t, l, kube.AccessOptions{}, &afterBackup{do: func() {
		w.Worker.ResourceVersion += "1"
		l.Destination.Put(fixture.JSON(w.Worker))
	}})
	if err != nil || result.Found || len(result.Shoot.Copy(inspect.SourceWorker).State.Machines) != 12 || result.Shoot.Worker.Override != "" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func halfEmptied() *fixture.World {
	w := fixture.New().Migrate().Save()
	w.Worker, w.Machines = nil, w.Machines[7:]
	return w
}

func TestRepairLeavesADeletionThatAdvancesToGardenlet(t *testing.T) {
	l := fakeapi.New(t, halfEmptied())
	result, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{onWait: func() { l.Set(halfEmptied().DropObjects()) }})
	if err != nil || result.Found || wasPatched(l.Garden, l.Source) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRepairPutsBackWhatGardenletOverwritesWhileItWatches(t *testing.T) {
	l := fakeapi.New(t, halfEmptied())
	result, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{onWait: func() { l.Garden.Put(fixture.JSON(halfEmptied().Save().ShootState)) }})
	if err != nil || len(result.Shoot.Copy(inspect.SourceShootState).State.Machines) != 12 || len(result.Shoot.Objects.Machines) != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRepairPutsBackWhatGardenletOverwritesDuringTheDeletion(t *testing.T) {
	l := fakeapi.New(t, halfEmptied())
	env := l.Env(t, kube.AccessOptions{})
	ctx, kill := context.WithCancel(t.Context())
	options := repair.Options{Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: &recorder{afterWrite: kill}}
	if _, err := repair.Run(ctx, env, options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	overwritten := halfEmptied().Save().ShootState
	marked := readShop(t, env).ShootState
	overwritten.Annotations[inspect.KeyRepair], overwritten.Annotations[inspect.AnnotationComplete] = marked.Repair, marked.Complete
	l.Garden.Put(fixture.JSON(overwritten))

	elsewhere := options
	elsewhere.BackupDir = t.TempDir()
	if _, err := repair.Run(t.Context(), env, elsewhere); !strings.Contains(fmt.Sprint(err), "backup was not found") {
		t.Fatalf("without the backup: got %v", err)
	}
	result, err := repair.Run(t.Context(), env, options)
	if err != nil || result.Found {
		t.Fatalf("got %+v, %v", result, err)
	}
	if s := result.Shoot; len(s.Copy(inspect.SourceShootState).State.Machines) != 12 || len(s.Objects.Machines) != 0 || s.ShootState.Repair != "" {
		t.Errorf("got %+v", s)
	}
}

func readShop(t *testing.T, env *source.Env) *inspect.Snapshot {
	t.Helper()
	inputs := []inspect.Input{inspect.InputShootState, inspect.InputWorker, inspect.InputObjects, inspect.InputController}
	shoots, err := env.Loader.Snapshots(t.Context(), source.Query{Namespace: "garden-dev", Name: "shop", Inputs: inputs})
	if err != nil {
		t.Fatal(err)
	}
	return shoots[0]
}

// startedWithout returns a restore in which machine-controller-manager runs on an older copy, which lacks 4 machines.
func startedWithout() *fixture.World {
	w := fixture.New().Arrive().SetWorkerEntry(older).SetWorkerState(older)
	restored := inspect.Decode(inspect.SourceWorker, older).State
	w.Machines = slices.DeleteFunc(w.Machines, func(m *machinev1alpha1.Machine) bool { return restored.Machine(m.Name) == nil })
	for i := range w.Deployments {
		w.SetReplicas(i, 2)
	}
	w.Worker.Annotations["gardener.cloud/operation"] = "restore"
	return w
}

// The extension has read the Worker just before the repair wrote to it.
func TestRepairRescuesAtOnceIfItsWriteWasTooLate(t *testing.T) {
	for _, undone := range []int{0, 5} {
		l := fakeapi.New(t, doomed())
		env := l.Env(t, kube.AccessOptions{})
		var writes []time.Duration
		observer := &recorder{afterWrite: func() {
			if len(writes) < undone {
				l.Set(doomed())
			} else if len(writes) == undone {
				l.Set(startedWithout())
			}
			writes = append(writes, env.Clock.Since(fixture.Now))
		}}
		result, err := repair.Run(t.Context(), env, repair.Options{Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer})
		if err != nil || len(result.Plan.Recreated) != 4 {
			t.Fatalf("after %d undone writes: got %+v, %v", undone, result, err)
		}
		// The next write is the hold.
		if delay := writes[undone+1] - writes[undone]; delay > time.Second {
			t.Errorf("after %d undone writes, the controller was stopped after %s", undone, delay)
		}
	}
}

// A request that fails stands for a kill, after which nothing is cleaned up.
func TestRescueCanBeKilledAtAnyWriteAndRunAgain(t *testing.T) {
	for writes := int32(0); ; writes++ {
		l := fakeapi.New(t, startedWithout())
		var left atomic.Int32
		left.Store(writes)
		intercept := func(r fakeapi.Request) *apierrors.StatusError {
			// The number of requests that keep the controller stopped varies.
			if r.Method != http.MethodGet && r.Resource != "deployments" && left.Add(-1) < 0 {
				return apierrors.NewBadRequest("killed")
			}
			return nil
		}
		l.Garden.Intercept(intercept)
		l.Destination.Intercept(intercept)
		_, firstErr := applyRepair(t, l, kube.AccessOptions{}, &recorder{})
		env := l.Env(t, kube.AccessOptions{})
		if report := validate.Check(readShop(t, env), validate.Options{Now: fixture.Now}); firstErr != nil && report.Verdict != validate.Stop && report.Verdict != validate.Unknown {
			t.Fatalf("after %d writes, check says %s", writes, report.Verdict)
		}

		left.Store(1000)
		result, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{})
		if err != nil || result.Found {
			t.Fatalf("after %d writes: got %+v, %v", writes, result, err)
		}
		s := result.Shoot
		for i, d := range s.Objects.Deployments {
			if d.Spec.Replicas != 3 || s.Objects.Sets[i].Spec.Replicas != 3 {
				t.Fatalf("after %d writes: %s is not raised", writes, d.Name)
			}
		}
		if len(s.Objects.Machines) != 12 || *s.Controller != (inspect.Controller{Replicas: 1}) || s.Worker.Override+s.ShootState.Override+s.ShootState.Repair != "" {
			t.Fatalf("after %d writes: %d Machines, %+v, %+v, %+v", writes, len(s.Objects.Machines), s.Controller, s.Worker.Meta, s.ShootState.Meta)
		}
		if firstErr == nil {
			return
		}
	}
}
