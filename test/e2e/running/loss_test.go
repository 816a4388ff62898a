package running

import (
	"slices"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// startWithDuplicate returns a shoot of four VMs with a provider's own state in its Worker.
func startWithDuplicate(t *testing.T, project string) *landscape.RunningShoot {
	t.Helper()
	s := start(t, twoZones(project))
	must(t, s.WriteWorkerState(t.Context(), fixture.Foreign))
	return s
}

func TestDuplicateInTheWorkerLosesEveryVM(t *testing.T) {
	t.Parallel()
	s := startWithDuplicate(t, landscape.OpenProject)
	before := s.Cloud.Machines()
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Stop, validate.DuplicateState)
	f := expect.Follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	f.AwaitMessage(t, "4 machines")
	pause.Resume()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expect.Lost(t, logged(), before...)
	expect.Count(t, logged().Created(), len(before))
}

func TestWebhookBlocksAMigrationWithADuplicate(t *testing.T) {
	t.Parallel()
	s := startWithDuplicate(t, landscape.GuardedProject)
	logged := s.Cloud.Record()

	do(t, s.Bind)
	must(t, s.AwaitError(t.Context(), "denied the request: [duplicate-state]"))
	must(t, s.WriteWorkerState(t.Context(), nil))
	do(t, s.AwaitSettled)

	expect.Count(t, logged(), 0)
}

func TestMigrateRetriedHalfWayLosesTheDeletedMachines(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	deleted := s.Cloud.Machines()[1:3]
	s.Gardenlet.InterruptDeletion(deleted...)
	logged := s.Cloud.Record()
	f := expect.Follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	expect.Verdict(t, s, validate.Stop, validate.IncompleteState)
	item := expect.Verdict(t, s, validate.Stop, validate.IncompleteState, "--against", f.Export)
	f.AwaitMessage(t, "The restore will lose 2 machines")
	pause.Resume()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expect.Lost(t, logged(), deleted...)
	expect.Count(t, logged().Created(), len(deleted))
}

func TestLossOfAMachineAddedAfterTheExportIsNotOK(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.ManagedDestination = true
	s := start(t, options)
	exported := s.Cloud.Machines()
	f := expect.Follow(t, s)
	must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 1), 1))
	do(t, s.AwaitSettled)
	added := slices.DeleteFunc(s.Cloud.Machines(), func(name string) bool { return slices.Contains(exported, name) })
	s.Gardenlet.InterruptDeletion(added...)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	f.AwaitMessage(t, "restoring on")
	pause.Resume()

	f.Result(t, verify.Failed)
	expect.Lost(t, f.Logged(), added...)
}

// startWithMissingMachine returns a shoot of three VMs, and the name of the Machine that was removed from one of them.
// Its machine-controller-manager is scaled to zero. Otherwise it would have deleted that VM already.
func startWithMissingMachine(t *testing.T) (s *landscape.RunningShoot, missing string) {
	t.Helper()
	s = start(t, oneZone(3))
	ctx := t.Context()
	missing = s.Cloud.Machines()[0]
	must(t, s.ScaleMCM(ctx, 0))
	must(t, s.EditMachine(ctx, missing, func(m *machinev1alpha1.Machine) { m.Finalizers = nil }))
	must(t, s.DeleteMachine(ctx, missing))
	return s, missing
}

func TestVMWithoutAMachineIsDeletedWhenMCMStarts(t *testing.T) {
	t.Parallel()
	s, missing := startWithMissingMachine(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Stop, validate.MissingMachines)
	f := expect.Follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	expect.Count(t, logged(), 0)
	pause.Resume()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expect.Lost(t, logged(), missing)
	expect.Count(t, logged().Created(), 1)
}
