package repair_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	testingclock "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

// guardedWorld is a garden and a seed that hold a World, and ask the webhook's verdicts about each write.
type guardedWorld struct {
	*fixture.World
	// current is the World as a Snapshot.
	current *inspect.Snapshot
	// writesLeft interrupts the repair when it reaches 0.
	writesLeft int
}

var errInterrupted = errors.New("interrupted")

func patched[T any](object *T, patch []byte) (*T, []byte, error) {
	data, err := fakeapi.ApplyPatch(fixture.JSON(object), patch)
	if err != nil {
		return nil, nil, err
	}
	changed, err := apijson.Parse[T](data)
	return changed, data, err
}

func (g *guardedWorld) Patch(_ context.Context, ref kube.Ref, patch []byte) (data []byte, err error) {
	if g.writesLeft == 0 {
		return nil, errInterrupted
	}
	g.writesLeft--
	before := g.current
	after := *before
	options := admission.Options{Now: g.Now, Strict: true}
	var verdict admission.Verdict
	if ref.Resource == kube.ShootStates {
		if g.ShootState, _, err = patched(g.ShootState, patch); err != nil {
			return nil, err
		}
		g.ShootState.ResourceVersion += "0"
		data = fixture.JSON(g.ShootState)
		if after.ShootState, err = inspect.ParseShootState(data); err != nil {
			return nil, err
		}
		verdict, err = admission.ShootState(admission.ShootStateRequest{
			Old: before.ShootState, New: after.ShootState,
			Shoot: func() (*gardencorev1beta1.Shoot, error) { return g.Shoot, nil },
			Seed:  func(string) (*gardencorev1beta1.Seed, error) { return before.Seed, nil },
		}, options)
	} else {
		if g.Worker, data, err = patched(g.Worker, patch); err != nil {
			return nil, err
		}
		if after.Worker, err = inspect.ParseWorker(data); err != nil {
			return nil, err
		}
		verdict, err = admission.Worker(admission.WorkerRequest{
			Old: before.Worker, New: after.Worker,
			Cluster: func() (*inspect.Cluster, error) { return inspect.ParseCluster(fixture.JSON(g.Cluster())) },
		}, options)
	}
	after.DecodeCopies()
	g.current = &after
	if verdict.Denied {
		err = errors.New(verdict.Message)
	}
	return data, err
}

func (g *guardedWorld) MergePatch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error) {
	return g.Patch(ctx, ref, patch)
}

func (g *guardedWorld) Create(context.Context, kube.Ref, []byte) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

func (g *guardedWorld) Delete(context.Context, kube.Ref, types.UID) error {
	return errors.ErrUnsupported
}

const enoughWrites = 20

// repair returns the planner's error. It fails the test if a write fails.
func (g *guardedWorld) repair(t *rapid.T, options planner.Options, writes int) (*planner.Plan, error) {
	plan, err := planner.New(g.current, options)
	if err != nil {
		return nil, err
	}
	g.writesLeft = writes
	applier := repair.Applier{
		Garden: g, Seed: g, Clock: testingclock.NewFakeClock(g.Now), Now: func() time.Time { return g.Now },
		CheckStage: func(context.Context) error { return nil }, OnApplied: func(string) {},
	}
	if err := applier.Apply(t.Context(), g.current, plan); err != nil && !errors.Is(err, errInterrupted) {
		t.Fatal(err)
	}
	return plan, nil
}

func machineNames(copies ...*inspect.Copy) sets.Set[string] {
	names := sets.New[string]()
	for _, c := range copies {
		if c != nil {
			names.Insert(words.Map(c.State.Machines, func(m *inspect.Machine) string { return m.Name })...)
		}
	}
	return names
}

var (
	compressed = fixture.New().State().Compressed()
	older      = fixture.New().State().Older().Compressed()
	export     = fixture.New().Export()

	storedValues = map[string][]byte{
		"none": nil, "compressed": compressed, "older": older, "plain": fixture.New().State().Plain(), "empty": []byte("{}"),
		"truncated": append(bytes.Clone(compressed[:410]), `"}`...), "foreign": fixture.Foreign, "repeated": fixture.New().State().Repeated().Compressed(),
	}
)

func drawDamagedWorld(t *rapid.T) *guardedWorld {
	w := rapid.SampledFrom([]func() *fixture.World{
		fixture.New, func() *fixture.World { return fixture.New().Migrate().Save() }, func() *fixture.World { return fixture.New().HandOver() }, restoring,
	}).Draw(t, "stage")()
	draw := func(source string) []byte {
		return storedValues[rapid.SampledFrom(slices.Sorted(maps.Keys(storedValues))).Draw(t, source)]
	}
	w.SetSaved(draw("shootstate"))
	if rapid.IntRange(0, 4).Draw(t, "entry") == 0 {
		w.DropSaved()
	}
	if raw := draw("shootstate-worker"); raw != nil {
		w.SetWorkerEntry(raw)
	}
	if raw := draw("worker"); raw != nil && w.Worker != nil {
		w.SetWorkerState(raw)
	}
	return &guardedWorld{World: w, current: w.Snapshot()}
}

// hasConflict reports the damage that the user has to decide: the seed will not save again, and a duplicate has
// more machines than the saved state, or stands beside an unreadable one.
func hasConflict(s *inspect.Snapshot) bool {
	saved := machineNames(s.Copy(inspect.SourceShootState))
	isUnreadable := s.Copy(inspect.SourceShootState) != nil && s.Copy(inspect.SourceShootState).Format == inspect.FormatUnreadable
	return s.Saved() && (saved.Len() > 0 || isUnreadable) && !saved.IsSuperset(machineNames(s.Copy(inspect.SourceWorker), s.Copy(inspect.SourceShootStateWorker)))
}

func hasDuplicate(s *inspect.Snapshot) bool {
	return slices.Contains(validate.Check(s, validate.Options{}).Failed, validate.DuplicateState)
}

// The planner refuses conflicts only, the webhook allows every write, no interruption loses a machine, and
// a second run finishes the repair.
func TestRepairIsSafeAtEveryStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawDamagedWorld(t)
		options := planner.Options{Now: g.Now}
		if rapid.Bool().Draw(t, "export") {
			options.Export = export
		}
		if hasConflict(g.current) && options.Export == nil {
			if _, err := planner.New(g.current, options); err == nil {
				t.Fatal("a conflict is not refused")
			}
			return
		}
		before := machineNames(g.current.Copies...)
		secret := fixture.JSON(g.ShootState.Spec.Gardener[0])
		for _, writes := range []int{rapid.IntRange(0, 3).Draw(t, "writes"), enoughWrites} {
			if _, err := g.repair(t, options, writes); err != nil {
				t.Fatalf("refused without a conflict: %v", err)
			}
			if lost := before.Difference(machineNames(g.current.Copies...)); lost.Len() > 0 {
				t.Fatalf("lost %v", lost)
			}
		}
		if plan, err := planner.New(g.current, options); err != nil || plan.HasWrites() || hasDuplicate(g.current) {
			t.Fatalf("there is still something to do: %v", err)
		}
		if !bytes.Equal(secret, fixture.JSON(g.ShootState.Spec.Gardener[0])) {
			t.Fatal("another entry has changed")
		}
	})
}

func TestBackupsUndoEveryRepair(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		g := drawDamagedWorld(t)
		before := g.current
		options := planner.Options{Now: g.Now, DiscardMissing: true}
		plan, err := g.repair(t, options, enoughWrites)
		if err != nil || hasDuplicate(g.current) {
			t.Fatalf("not repaired, although missing machines may be discarded: %v", err)
		}
		for _, c := range plan.Backups {
			path, err := store.BackUp(t.Context(), dir, before, c, g.Now)
			if err != nil {
				t.Fatal(err)
			}
			backup, err := store.ReadExport(path, nil)
			if err := errors.Join(err, os.Remove(path)); err != nil {
				t.Fatal(err)
			}
			options.Undo = append(options.Undo, backup)
		}
		if _, err := g.repair(t, options, enoughWrites); err != nil {
			t.Fatal(err)
		}
		after := g.current
		for _, was := range before.Copies {
			if is := after.Copy(was.Source); is == nil || is.Format != was.Format || !bytes.Equal(is.State.Plain(), was.State.Plain()) {
				t.Fatalf("%s was %s, and is now %+v", was.Source, was.Describe(), is)
			}
		}
		if after.ShootState.Override != "" || (after.Worker != nil && after.Worker.Override != "") {
			t.Fatal("an override is left behind")
		}
	})
}
