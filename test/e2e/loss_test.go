package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// damage is a way to lose machines. Its steps run the migration up to the restore.
type damage struct {
	name  string
	steps func(s *landscape.Shoot) []step
	// rule is the error that check reports.
	rule string
	// restored is how many machines Gardener restores. If restoreError is set, every attempt fails with that text.
	restored     int
	restoreError string
	// needsExport says that the repair needs an export.
	needsExport bool
}

func duplicateInSource(raw func(*landscape.Shoot) []byte) func(*landscape.Shoot) []step {
	return func(s *landscape.Shoot) []step {
		// The first attempt of the restore fails, after it has copied the duplicate into the Worker.
		return []step{writeState(s, raw(s)), overriding(s, validate.DuplicateState, s.MigrateAndSave, s.HandOver, s.BeginRestore,
			fails(s.RestoreWorker, "already contains state of Worker"))}
	}
}

func savedAs(raw func(*landscape.Shoot) []byte) func(*landscape.Shoot) []step {
	return func(s *landscape.Shoot) []step {
		return []step{s.MigrateAndSave, s.HandOver, overriding(s, validate.IncompleteState, setSaved(s, raw(s)))}
	}
}

func edited(edit func(*fixture.State)) func(*landscape.Shoot) []byte {
	return func(s *landscape.Shoot) []byte {
		state := s.State()
		edit(state)
		return state.Compressed()
	}
}

var damages = []damage{
	{name: "plain duplicate", rule: validate.DuplicateState, steps: duplicateInSource(func(s *landscape.Shoot) []byte { return s.State().Plain() })},
	{name: "empty duplicate", rule: validate.DuplicateState, steps: duplicateInSource(func(*landscape.Shoot) []byte { return []byte("{}") })},
	{name: "older duplicate", rule: validate.DuplicateState, restored: 8, steps: duplicateInSource(func(s *landscape.Shoot) []byte { return s.State().Older().Compressed() })},
	{name: "duplicate removed from the ShootState only", rule: validate.DuplicateState, steps: func(s *landscape.Shoot) []step {
		return append(duplicateInSource(func(s *landscape.Shoot) []byte { return s.State().Plain() })(s), setWorkerEntry(s, nil))
	}},
	{name: "null entry", rule: validate.EmptyState, needsExport: true, steps: savedAs(func(*landscape.Shoot) []byte { return []byte("null") })},
	{name: "only a plain Worker entry", rule: validate.LegacyStateOnly, steps: func(s *landscape.Shoot) []step {
		return append(savedAs(func(*landscape.Shoot) []byte { return nil })(s), overriding(s, validate.DuplicateState, setWorkerEntry(s, s.State().Plain())))
	}},
	{name: "null deployment", rule: validate.UnrestorableDeployment, restoreError: "panic", needsExport: true,
		steps: savedAs(edited(func(state *fixture.State) { state.MachineDeployments[state.Names()[0]] = nil }))},
	{name: "deployment without a set", rule: validate.UnrestorableDeployment, restored: 9, needsExport: true,
		steps: savedAs(edited(func(state *fixture.State) { state.Entry(0).MachineSets = nil }))},
	{name: "truncated", rule: validate.UnreadableState, restoreError: "failed decompressing", needsExport: true,
		steps: savedAs(func(s *landscape.Shoot) []byte { return append(s.State().Compressed()[:410], `"}`...) })},
}

// Each saved state that check reports as an error really makes Gardener's restore lose machines or fail.
func TestRefusedStateLosesMachines(t *testing.T) {
	t.Parallel()
	for _, d := range damages {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			s := newShoot(t, landscape.OpenProject)
			before := export(t, s)
			do(t, d.steps(s)...)
			expectErrors(t, s, d.rule)
			if d.restoreError != "" {
				do(t, fails(s.RestoreAll, d.restoreError), fails(s.RestoreAll, d.restoreError))
			} else {
				do(t, s.RestoreAll)
				contains(t, plugin(t, 1, "verify", "--against", before).stdout, fmt.Sprintf("FAILED: %d lost", 12-d.restored))
			}
			expectMachines(t, s, d.restored)
		})
	}
}

func TestUnwantedDeploymentLosesItsMachines(t *testing.T) {
	t.Parallel()
	w := newWorld(landscape.OpenProject)
	w.Worker.Status.MachineDeployments = w.Worker.Status.MachineDeployments[1:]
	s := create(t, w)
	expectErrors(t, s, validate.UnrestorableDeployment)
	s.Deployments = s.Deployments[1:]
	do(t, s.MigrateAndRestore)
	expectMachines(t, s, 9)
}

func TestMachinesWithoutASetAreLost(t *testing.T) {
	t.Parallel()
	w := newWorld(landscape.OpenProject)
	w.Sets = w.Sets[1:]
	s := create(t, w)
	expectErrors(t, s, validate.MachineNotSaved)
	before := export(t, s)
	do(t, s.MigrateAndRestore)
	expectMachines(t, s, 9)
	contains(t, plugin(t, 1, "verify", "--against", before).stdout, "3 machines lost", "gardenlet did not save it")
}

// No machine-controller-manager runs here. The test shows that the restore leaves a VM without a Machine,
// which the orphan collector would delete.
func TestSharedProviderIDLeavesAVMWithoutAMachine(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, savedAs(edited(func(state *fixture.State) {
		state.Entry(0).Machines[0].Spec.ProviderID = state.Entry(0).Machines[1].Spec.ProviderID
	}))(s)...)
	expectErrors(t, s, validate.ConflictingIdentity)
	do(t, s.RestoreAll)
	machines, err := s.CurrentMachines(t.Context())
	must(t, err)
	vms := sets.New[string]()
	for _, m := range machines {
		vms.Insert(m.Spec.ProviderID)
	}
	if len(machines) != 12 || vms.Len() != 11 {
		t.Fatalf("%d machines on %d VMs, want 12 on 11", len(machines), vms.Len())
	}
	contains(t, plugin(t, 1, "verify", "--against", before).stdout, "1 machine replaced")
}

func TestStaleEntryRestoresDeletedMachines(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, s.Backup, s.DeleteObjects)
	before := filepath.Join(t.TempDir(), "before.yaml")
	on(t, s, 0, "export", "--from", "live", "--output-file", before)
	contains(t, on(t, s, 1, "check").stdout, "error stale-state", "12 without a VM")
	do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker, s.RestoreMachines, s.FinishRestore)
	expectMachines(t, s, 12)
	contains(t, plugin(t, 1, "verify", "--against", before).stdout, "12 machines brought back")
}
