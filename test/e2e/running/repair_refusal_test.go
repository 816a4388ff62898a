package running

import (
	"regexp"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

func (o *operator) expectRefusal(t *testing.T, args ...string) {
	t.Helper()
	expect.Text(t, o.repairWithoutWriting(t, 2, args...), "--discard-missing")
}

// undoArguments returns the --undo flags of the command that a repair has printed.
func undoArguments(t *testing.T, output string) []string {
	t.Helper()
	var args []string
	for _, match := range regexp.MustCompile(`--undo (\S+)`).FindAllStringSubmatch(output, -1) {
		args = append(args, "--undo", match[1])
	}
	if args == nil {
		t.Fatalf("repair has printed no --undo:\n%s", output)
	}
	return args
}

// The shoot's API server is down, so no Node tells which VMs exist.
func TestRepairDoesNotGiveUpOnMachines(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	machines := s.Cloud.Machines()
	before := expect.Export(t, s)
	pause := bindUntil(t, s, gardenlet.BeginRestore)

	t.Log("A null entry")
	o := newOperator(t, s)
	state := savedState(t, s)
	state.MachineDeployments[s.DeploymentName(pool, 1)] = nil
	setSavedState(t, s, state.Compressed())
	o.expectRefusal(t)
	// Without the flag, repair would wait for the Nodes to confirm the export.
	o.repair(t, 0, "--from-export", before, "--discard-missing")
	expectSaved(t, s, machines...)

	t.Log("An older copy beside an unreadable one")
	o = newOperator(t, s)
	setWorkerEntry(t, s, savedState(t, s).Older().Compressed())
	setSavedState(t, s, fixture.Compress([]byte(`{"machineDeployments":`)))
	o.expectRefusal(t)
	output := o.repair(t, 0, "--from-export", before, "--discard-missing")

	t.Log("An undo that puts both back")
	o.expectRefusal(t, undoArguments(t, output)...)

	pause.Resume()
	o.expectRepaired(t)
}

// The Shoot says that it is hibernated, but its VM runs. The restore creates the Machine again, so that
// machine-controller-manager knows the VM when the shoot wakes up.
func TestRepairKeepsTheEntryOfAHibernatedShootWhoseVMRuns(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(1))
	ctx := t.Context()
	vm := s.Cloud.VMs()[0]
	stopFailing := s.Gardenlet.FailAt(gardenlet.BeginReconcile)
	must(t, s.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: new(true)}
	}))
	shoot := readShoot(t, s)
	shoot.Status.IsHibernated = true
	must(t, land().Garden.Client.Status().Update(ctx, shoot))
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	stopFailing()
	expectSaved(t, s, vm.Machine)

	newOperator(t, s).expectRefusal(t)

	pause.Resume()
	do(t, s.AwaitSucceeded)
	machines, err := s.Machines(ctx)
	must(t, err)
	if len(machines) != 1 || machines[0].Spec.ProviderID != vm.ProviderID {
		t.Fatalf("want the Machine of %s, got %+v", vm.ProviderID, machines)
	}
	expect.Count(t, s.Cloud.Log().Deleted(), 0)
	expectNothingLeftBehind(t, s)
}
