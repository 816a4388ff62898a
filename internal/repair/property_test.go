package repair_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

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
	return guard(w)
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

// No write is denied or harmful, no interruption loses a machine, and a later run finishes the repair.
func TestRepairIsSafeAtEveryStep(t *testing.T) {
	t.Run("of the copies", testRepairOfCopies)
	t.Run("of a rescue", testRescue)
	t.Run("of the deletion in the source", testDeletion)
}

func testRescue(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := fixture.New().JoinNodes().Arrive()
		vms := machineNames(w.Snapshot().Copy(inspect.SourceLive))
		// The restore has left out some Machines of the first deployment, or all of them with their owners.
		missing := rapid.IntRange(1, 3).Draw(t, "missing")
		w.Machines = w.Machines[missing:]
		w.SetReplicas(0, 3-int32(missing))
		if missing == 3 && rapid.Bool().Draw(t, "without owners") {
			w.Sets, w.Deployments = w.Sets[1:], w.Deployments[1:]
		}
		w.SetSaved(storedValues[rapid.SampledFrom([]string{"compressed", "older", "plain"}).Draw(t, "shootstate")])
		if rapid.Bool().Draw(t, "duplicate") {
			w.SetWorkerEntry(older).SetWorkerState(older)
		}
		g := guard(w)
		g.repairWithInterruptions(t, 12, func() {
			if lost := vms.Difference(g.keptByController()); g.controllerRuns() && lost.Len() > 0 {
				t.Fatalf("the controller runs, and deletes %v", lost)
			}
		})
		if saved := machineNames(g.current.Copy(inspect.SourceShootState)); !g.controllerRuns() || !saved.Equal(vms) {
			t.Fatalf("the controller is still held, or only %v are saved", saved)
		}
	})
}

func testDeletion(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := fixture.New().Migrate().Save()
		vms := machineNames(w.Snapshot().Copy(inspect.SourceLive))
		w.Worker, w.Machines = nil, w.Machines[rapid.IntRange(1, len(w.Machines)).Draw(t, "deleted"):]
		w.SetSaved(storedValues[rapid.SampledFrom([]string{"compressed", "plain", "repeated"}).Draw(t, "shootstate")])
		if rapid.Bool().Draw(t, "duplicate") {
			w.SetWorkerEntry(older)
		}
		g := guard(w)
		g.repairWithInterruptions(t, 40, func() {
			if lost := vms.Difference(machineNames(g.current.Copy(inspect.SourceShootState))); lost.Len() > 0 {
				t.Fatalf("lost %v", lost)
			}
		})
		if left := planner.CountObjects(g.current.Objects); left > 0 {
			t.Fatalf("%d objects are left", left)
		}
	})
}

// repairWithInterruptions interrupts two runs after at most that many writes. The next must write the rest, and the
// last one release. check is called after each.
func (g *guardedWorld) repairWithInterruptions(t *rapid.T, most int, check func()) {
	options := planner.Options{Now: g.Now, ProviderID: planner.ProviderIDOfNode}
	interruption := rapid.IntRange(0, most)
	for _, writes := range []int{interruption.Draw(t, "first"), interruption.Draw(t, "second"), enoughWrites, 0} {
		if _, err := g.repair(t, options, writes); err != nil {
			t.Fatalf("refused: %v", err)
		}
		check()
	}
	if plan, err := planner.New(g.current, options); err != nil || plan.HasWrites() || !plan.Complete() || hasDuplicate(g.current) {
		t.Fatalf("there is still something to do: %+v, %v", plan, err)
	}
}

// The planner refuses conflicts only.
func testRepairOfCopies(t *testing.T) {
	t.Parallel()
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
