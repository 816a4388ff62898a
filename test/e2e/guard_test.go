package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

const retryHint = "gardenlet retries for 12 hours"

// logged waits until the webhook of a cluster has logged the text, and returns the number of occurrences.
func logged(t *testing.T, cluster, text string) (count int) {
	t.Helper()
	must(t, landscape.Eventually(t.Context(), func() error {
		count = strings.Count(guards[cluster].Log.String(), text)
		if count == 0 {
			return fmt.Errorf("no %s in:\n%s", text, &guards[cluster].Log)
		}
		return nil
	}))
	return count
}

// repairFrom runs the repair command that a denial names.
func repairFrom(t *testing.T, denial error) {
	t.Helper()
	command := regexp.MustCompile(`kubectl machinestate (repair .*--apply)`).FindStringSubmatch(denial.Error())
	if command == nil {
		t.Fatalf("no repair command in: %v", denial)
	}
	contains(t, plugin(t, 0, append(strings.Fields(command[1]), "--backup-dir", t.TempDir())...).stdout, "Repaired.")
}

func TestBindingOfALiveMigrationIsDenied(t *testing.T) {
	t.Parallel()
	for project, isDenied := range map[string]bool{landscape.OpenProject: false, landscape.GuardedProject: true} {
		w := newWorld(project)
		w.Shoot.Spec.ControlPlane = &gardencorev1beta1.ControlPlane{
			HighAvailability: &gardencorev1beta1.HighAvailability{FailureTolerance: gardencorev1beta1.FailureTolerance{Type: gardencorev1beta1.FailureToleranceTypeNode}},
		}
		s := create(t, w)
		annotate := func(annotation string) {
			execute(t, land().Kubectl(t.Context(), "annotate", "shoot", s.Shoot.Name, "-n", s.Shoot.Namespace, annotation), 0)
		}
		annotate("migration.gardener.cloud/live-migrate=true")
		expectErrors(t, s, validate.LiveMigration)
		if isDenied {
			denied(t, s.Bind(t.Context()), validate.LiveMigration, "migration.gardener.cloud/live-migrate-")
			annotate("migration.gardener.cloud/live-migrate-")
		}
		do(t, s.Bind)
	}
}

func TestDuplicateStopsTheBinding(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	do(t, writeState(s, fixture.Foreign), s.Backup)
	err := s.Bind(t.Context())
	denied(t, err, validate.DuplicateState, "12 of 12 machines")

	if got := errorRules(check(t, s, 1, "--to", fixture.Destination)); !slices.Equal(got, []string{validate.DuplicateState}) {
		t.Fatalf("the refused dry run is not folded into its cause: %v", got)
	}
	if n := logged(t, "garden", `/validate-binding","namespace":"garden-prod","name":"`+s.Shoot.Name+`"`); n != 1 {
		t.Fatalf("%d denials in the log, want one, and none for the dry run", n)
	}
	repairFrom(t, err)
	do(t, s.MigrateAndRestore)
	expectMachines(t, s, 12)
}

func TestDuplicateCannotEnterTheShootStateDuringAMigration(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	do(t, s.Bind, s.BeginMigrate, s.MigrateWorker, overriding(s, validate.DuplicateState, writeState(s, fixture.Foreign)))
	err := s.SaveState(t.Context())
	denied(t, err, validate.DuplicateState, retryHint)
	repairFrom(t, err)
	do(t, s.SaveState, s.HandOver)
	denied(t, setWorkerEntry(s, []byte("{}"))(t.Context()), validate.DuplicateState)
	do(t, s.RestoreAll)
	expectMachines(t, s, 12)
}

func TestOlderCopyIsNotAcceptedAsTheHandOver(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	do(t, s.MigrateAndSave, s.HandOver, overriding(s, validate.DuplicateState, setWorkerEntry(s, s.State().Older().Compressed())), s.BeginRestore)
	err := s.RestoreWorker(t.Context())
	denied(t, err, validate.DuplicateState, "4 of 12 machines")
	logged(t, fixture.Destination, "12 -> 8 machines; removed: "+s.Namespace())
	repairFrom(t, err)
	do(t, s.RestoreWorker)
	denied(t, s.WriteWorkerState(t.Context(), s.State().Older().Compressed()), validate.DuplicateState)
	do(t, s.RestoreMachines, s.FinishRestore)
	expectMachines(t, s, 12)
}

func TestSeedCannotChangeDuringAMigration(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	back := func(ctx context.Context) error { return s.BindTo(ctx, fixture.Source) }
	do(t, s.Bind, back, s.Bind)
	for _, steps := range [][]step{{s.BeginMigrate}, {s.MigrateWorker, s.SaveState, s.HandOver}, {s.BeginRestore}} {
		do(t, steps...)
		denied(t, back(t.Context()), validate.NotMigratable, retryHint)
	}
	do(t, s.RestoreAll, back)

	// Without the webhook, Gardener accepts it.
	open := newShoot(t, landscape.OpenProject)
	do(t, open.MigrateAndSave, open.HandOver)
	must(t, open.BindTo(t.Context(), fixture.Source))
	expectErrors(t, open, validate.ShootNotSettled)
}

func TestTheOverrideInADenialWorks(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	do(t, writeState(s, fixture.Foreign), s.Bind, s.BeginMigrate)
	err := s.MigrateWorker(t.Context())
	denied(t, err, validate.DuplicateState)
	_, command, _ := strings.Cut(err.Error(), "with your reason and run in the seed: ")
	command += " --context " + fixture.Source

	shell(t, command)
	denied(t, s.MigrateWorker(t.Context()), validate.DuplicateState, "still the placeholder")
	shell(t, strings.Replace(command, "WHY", "a test", 1))
	do(t, s.MigrateWorker)
	logged(t, fixture.Source, `"reason":"a test"`)
}

func TestStateLeftAfterTheRestoreIsADuplicate(t *testing.T) {
	t.Parallel()
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		before := export(t, s)
		do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker, s.RestoreMachines, s.AdoptMachines, s.EndRestore)
		expectErrors(t, s, validate.DuplicateState)
		contains(t, plugin(t, 1, "verify", "--against", before).stdout, "worker holds compressed state with 12 machines")
		applyRepair(t, s)
		plugin(t, 0, "verify", "--against", before)
	})
}

// An extension that cannot be updated in time writes its state under an override, and repair removes it.
func TestOverrideAndRepairForAnExtensionThatWritesState(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	write := writeState(s, s.State().Plain())
	do(t, s.Bind, s.BeginMigrate)
	denied(t, write(t.Context()), validate.DuplicateState, "provider extension")
	do(t, overriding(s, validate.DuplicateState, write, s.MigrateWorker, s.SaveState), s.HandOver, s.BeginRestore)
	repairFrom(t, s.RestoreWorker(t.Context()))
	do(t, s.RestoreAll)
	expectMachines(t, s, 12)
}
