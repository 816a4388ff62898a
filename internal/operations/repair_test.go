package operations_test

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/clusters"
	"github.com/machinestate/machinestate/internal/fakeapi"
	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// recorder notes the events of a repair, and can act on them.
type recorder struct {
	events     []string
	backups    []string
	backUpErr  error
	afterWrite func()
}

func (r *recorder) Planned(*inspect.Snapshot, *repair.Plan, bool) {
	r.events = append(r.events, "plan")
}

func (r *recorder) BackedUp(paths []string, _ string) error {
	r.events = append(r.events, "backup")
	r.backups = append(r.backups, paths...)
	return r.backUpErr
}

func (r *recorder) Applied(string) {
	r.events = append(r.events, "write")
	if r.afterWrite != nil {
		r.afterWrite()
	}
}

func applyRepair(t *testing.T, l *fakeapi.Landscape, options clusters.Options, observer *recorder) (*operations.RepairResult, error) {
	t.Helper()
	return operations.Repair(t.Context(), newEnv(t, l, options), operations.RepairOptions{
		Selection: operations.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer,
	})
}

func wasPatched(servers ...*fakeapi.Server) bool {
	return slices.ContainsFunc(servers, func(server *fakeapi.Server) bool {
		return slices.ContainsFunc(server.Requests(), func(r fakeapi.Request) bool { return r.Method == http.MethodPatch })
	})
}

func TestRepairBacksUpWritesAndReadsAgain(t *testing.T) {
	observer := &recorder{}
	result, err := applyRepair(t, fakeapi.New(t, doomed().SetWorkerEntry(older)), clusters.Options{}, observer)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(observer.events, " "); got != "plan backup write write" {
		t.Errorf("events: %s", got)
	}
	if !result.Applied || result.Found || result.Shoot.Worker.State != nil || len(observer.backups) != 2 {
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
	if _, err := applyRepair(t, l, clusters.Options{}, &recorder{backUpErr: os.ErrClosed}); !errors.Is(err, os.ErrClosed) || wasPatched(l.Garden, l.Destination) {
		t.Errorf("got %v", err)
	}
}

func TestRepairStopsIfEachRoundIsUndone(t *testing.T) {
	l := fakeapi.New(t, doomed())
	observer := &recorder{afterWrite: func() { l.Set(doomed()) }}
	if _, err := applyRepair(t, l, clusters.Options{}, observer); !errors.Is(err, operations.ErrStateKeepsChanging) || len(observer.backups) != 3 {
		t.Errorf("got %v after %v", err, observer.events)
	}
}

func TestDiscardMissingConfirmsTheFirstPlanOnly(t *testing.T) {
	conflict := func() *fixture.World { return restoring().SetSaved(older).SetWorkerEntry(compressed) }
	l := fakeapi.New(t, conflict())
	observer := &recorder{afterWrite: func() { l.Set(conflict()) }}
	_, err := operations.Repair(t.Context(), newEnv(t, l, clusters.Options{}), operations.RepairOptions{
		Selection: operations.Selection{Name: "shop"}, Plan: repair.Options{DiscardMissing: true}, Apply: true, BackupDir: t.TempDir(), Observer: observer,
	})
	var refusal *repair.RefusalError
	if !errors.As(err, &refusal) || len(observer.backups) != 1 {
		t.Errorf("got %v after %v", err, observer.events)
	}
}

// In the emptied source seed, the Worker's duplicate would go unseen.
func TestRepairRefusesAStaleSeedContext(t *testing.T) {
	l := fakeapi.New(t, doomed().SetWorkerEntry(older))
	_, err := applyRepair(t, l, clusters.Options{SeedContexts: []string{fixture.Source}}, &recorder{})
	var refusal *repair.RefusalError
	var wrongSeed *clusters.WrongSeedError
	if !errors.As(err, &refusal) || !errors.As(err, &wrongSeed) || wasPatched(l.Garden, l.Source) {
		t.Errorf("got %v", err)
	}
}
