package realgardenlet

import (
	"testing"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// startWithDuplicate returns a shoot of four VMs with a provider's own state in its Worker.
func startWithDuplicate(t *testing.T, project, name string) (*seeds, *landscape.RunningShoot) {
	t.Helper()
	s := startSeeds(t, landscape.RealSeedOptions{})
	options := fourVMs()
	options.Project, options.Name = project, name
	shoot := s.start(t, options)
	// With the duplicate in the backup, the webhook would deny the binding, and gardenlet would never begin.
	awaitBackup(t, shoot)
	must(t, shoot.WriteWorkerState(t.Context(), fixture.Foreign))
	return s, shoot
}

// expectHeldUntilRepaired expects a denial by that rule, and that its command lets the migration end with every VM.
func (s *seeds) expectHeldUntilRepaired(t *testing.T, shoot *landscape.RunningShoot, rule string) {
	t.Helper()
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Stop)

	do(t, shoot.Bind)
	s.runNamedCommand(t, shoot, w, rule)

	f.AwaitMessage(t, "kubectl machinestate repair")
	f.Result(t, verify.OK)
	expect.Count(t, f.Logged(), 0)
}

func TestDuplicateIsBlockedAndRepaired(t *testing.T) {
	t.Parallel()
	s, shoot := startWithDuplicate(t, landscape.GuardedProject, "")
	s.expectHeldUntilRepaired(t, shoot, validate.DuplicateState)
}

func TestGateAloneKeepsTheVMsOfADuplicate(t *testing.T) {
	t.Parallel()
	s, shoot := startWithDuplicate(t, gatedProject, gatedShoot)
	s.expectHeldUntilRepaired(t, shoot, validate.ControllerRunning)
}

func TestDuplicateLosesEveryVMWithoutTheWebhook(t *testing.T) {
	t.Parallel()
	s, shoot := startWithDuplicate(t, landscape.OpenProject, unguardedShoot)
	before := shoot.Cloud.Machines()
	item := expect.Verdict(t, shoot, validate.Stop, validate.DuplicateState)
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Stop)
	// The deletions wait, so that the watch knows how long the VMs are still to die.
	release := shoot.Cloud.HoldDeletion()

	do(t, shoot.Bind)
	await(t, "a request to delete a VM", func() bool { return shoot.Cloud.HeldDeletions() > 0 })
	w.accept(validate.Stop)
	w.stop()
	release()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, f.Logged())
	expect.Lost(t, f.Logged(), before...)
	s.expectNoDenial(t)
}
