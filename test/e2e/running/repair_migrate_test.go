package running

import (
	"os"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// In these tests, gardenlet goes on with the migration while a repair runs.

func TestRepairLeavesAHealthyMigrationAlone(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	machines := s.Cloud.Machines()
	o := newOperator(t, s)

	t.Log("Migrate runs after repair has read the Shoot. The saved state then looks like the backup of an emptied seed")
	run := o.start(t, func(r landscape.Request) bool { return r.Resource == "shootstates" || r.Cluster == s.Source.Name })
	run.awaitPause(t)
	pause := bindUntil(t, s, gardenlet.DeleteAPIServer)
	run.resume()
	run.wait(t)
	if writes := run.proxy.Writes(); len(writes) > 0 {
		t.Fatalf("repair has written %+v", writes)
	}
	expectSaved(t, s, machines...)

	t.Log("machine-controller-manager runs, and the Worker still has the hand-over")
	pause = resumeUntil(t, s, pause, gardenlet.WaitForWorker)
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineRunning, len(machines)))
	o.repairWithoutWriting(t, 0)

	t.Log("gardenlet has cleared the hand-over")
	pause = resumeUntil(t, s, pause, gardenlet.Finish)
	o.repairWithoutWriting(t, 0)

	t.Log("The autoscaler has removed a machine of the saved state")
	must(t, s.ScaleDownWithoutReplacement(t.Context(), s.DeploymentName(pool, 1), machines[0]))
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineRunning, 1))
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineTerminating, 0))
	o.repairWithoutWriting(t, 0)

	pause.Resume()
	o.expectRepaired(t, machines[0])
}

func TestRepairWhoseReadsAreOutdatedWhenItWrites(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(1))
	o := newOperator(t, s)

	t.Log("The plan is to compress a backup of one machine. Before it is written, Migrate saves two")
	do(t, s.Backup)
	setSavedState(t, s, savedState(t, s).Plain())
	run := o.start(t, nthWrite(1))
	run.awaitPause(t)
	scaleUp(t, s)
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	run.resume()
	run.wait(t)
	expectSaved(t, s, s.Cloud.Machines()...)
	o.repair(t, 0)

	t.Log("The plan is to remove a duplicate before the restore. Before it is written, the restore reads the duplicate")
	setWorkerEntry(t, s, fixture.Foreign)
	run = o.start(t, nthWrite(1))
	run.awaitPause(t)
	pause = resumeUntil(t, s, pause, gardenlet.DeployWorker)
	run.resume()
	// It may give up, but may not report success while the running attempt would lose the VMs.
	if run.wait(t) != 0 {
		o.repair(t, 0)
	}

	pause.Resume()
	o.expectRepaired(t)
}

// saveWhileRepairDeletes interrupts the deletion in the source. It returns when a repair is about to finish that
// deletion, and gardenlet has just saved what is left over the whole state. Both are paused.
func saveWhileRepairDeletes(t *testing.T, o *operator) (*repairRun, *gardenlet.Pause) {
	t.Helper()
	s := o.shoot
	machines := s.Cloud.Machines()
	s.Gardenlet.InterruptDeletion(machines[0])
	pause := resumeUntil(t, s, bindUntil(t, s, gardenlet.DeleteMachines), gardenlet.SaveState)
	expectSaved(t, s, machines...)

	run := o.start(t, func(r landscape.Request) bool { return r.IsWrite() && r.Cluster == s.Source.Name })
	run.awaitPause(t)
	pause = resumeUntil(t, s, pause, gardenlet.DeleteMachines)
	expectSaved(t, s, machines[1:]...)
	return run, pause
}

func TestRepairPutsTheStateBackThatGardenletOverwritesDuringTheDeletion(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	o := newOperator(t, s)
	run, pause := saveWhileRepairDeletes(t, o)

	run.resume()
	run.expectExit(t, 0)

	expectSaved(t, s, s.Cloud.Machines()...)
	pause.Resume()
	o.expectRepaired(t)
}

// At the rerun the source is empty and the shoot's API server is down, so only the backup has every machine.
func TestRepairPutsTheStateBackAfterItWasKilledDuringTheDeletion(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	o := newOperator(t, s)
	run, pause := saveWhileRepairDeletes(t, o)
	run.stop(t, os.Kill)
	pause = resumeUntil(t, s, pause, gardenlet.HandOver)

	o.repair(t, 0)

	expectSaved(t, s, s.Cloud.Machines()...)
	pause.Resume()
	o.expectRepaired(t)
}

func TestRepairWithTheSourceUnreachableAndThenFromItsMachines(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	must(t, s.WriteWorkerState(t.Context(), fixture.Foreign))
	pause := bindUntil(t, s, gardenlet.DeleteMachines)
	if !hasWorkerEntry(t, s) {
		t.Fatal("Migrate has not saved the duplicate")
	}

	t.Log("The source is unreachable")
	o := newOperator(t, s)
	o.unreachable = s.Source.Name
	expect.Text(t, o.repair(t, 2), s.Source.Name, "kubectl machinestate repair")
	if hasWorkerEntry(t, s) {
		t.Fatal("the ShootState still has the duplicate")
	}
	o.unreachable = ""
	o.repair(t, 0)

	t.Log("The saved state is emptied, and there is neither an export nor a backup")
	o = newOperator(t, s)
	setSavedState(t, s, emptyState)
	expect.Plugin(t, s, 0, "diff", "nodes", "live")
	expect.Text(t, expect.Plugin(t, s, 1, "check"), "--from live")
	expect.Text(t, o.repair(t, 1), "--from live")
	o.repair(t, 0, "--from", "live")
	expectSaved(t, s, s.Cloud.Machines()...)

	pause.Resume()
	o.expectRepaired(t)
	expectNodesAgree(t, s)
}
