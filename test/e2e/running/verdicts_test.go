package running

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// check runs in a loop while gardenlet retries, so that gardenlet's steps happen between its reads. It says
// wait only while gardenlet deletes the Machines.
func TestCheckSaysGoThroughoutAHealthyMigration(t *testing.T) {
	t.Parallel()
	options := twoZones(landscape.GuardedProject)
	options.ManagedDestination = true
	s := start(t, options)
	do(t, s.Backup)
	s.Gardenlet.FailOnceAt(gardenlet.DeleteAPIServer)
	s.Gardenlet.FailOnceAt(gardenlet.WaitForWorker)
	f := expect.Follow(t, s)

	do(t, s.Bind)
	seen := map[inspect.Stage]bool{}
	for checks := 0; ; checks++ {
		item, err := expect.RunCheck(t.Context(), s, "--against", f.Export)
		must(t, err)
		isDeleting := item.Verdict == validate.Wait && item.Stage == inspect.StageMigrating && slices.Contains(item.Failed, validate.IncompleteState)
		if (item.Verdict != validate.Go && !isDeleting) || item.Machines.ComeBack != 4 {
			t.Fatalf("check %d, while %s: %s, %+v %+v", checks, item.Stage, item.Verdict, item.Machines, item.Findings)
		}
		expect.Text(t, expect.Plugin(t, s, 0, "get", "-o", "json"), `"risk": "none"`)
		seen[item.Stage] = true
		select {
		case <-f.Exited:
			if !seen[inspect.StageMigrating] || !seen[inspect.StageRestoring] {
				t.Fatalf("check saw only the stages %v", seen)
			}
			f.Result(t, verify.OK)
			return
		default:
		}
	}
}

func TestScaleDownBetweenExportAndBindingIsNotALoss(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.ManagedDestination = true
	s := start(t, options)
	deployment := s.DeploymentName(pool, 1)
	must(t, s.ScaleUp(t.Context(), deployment, 1))
	do(t, s.AwaitSettled)
	f := expect.Follow(t, s)
	must(t, s.ScaleDownWithoutReplacement(t.Context(), deployment, s.Cloud.Machines()[0]))
	do(t, s.AwaitSettled)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	expect.Verdict(t, s, validate.Go, "", "--against", f.Export)
	pause.Resume()

	if report := f.Result(t, verify.OK); report.Counts[verify.ScaledDown] != 1 {
		t.Fatalf("got %+v", report.Counts)
	}
}

func TestTheNodesShowThatAPoolBelowItsMinimumIsHarmless(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	release := s.Cloud.HoldCreation()
	s.Extension.SetTimeout(2 * time.Second)
	must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) { shoot.Spec.Provider.Workers[0].Minimum = 3 }))
	must(t, s.AwaitPhase(t.Context(), "", 1))
	f := expect.Follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	release()
	s.Extension.SetTimeout(0)
	expect.Verdict(t, s, validate.Go, "")
	expect.Verdict(t, s, validate.Go, "", "--shoot-kubeconfig", s.Kubeconfig)
	// A seed is a cluster too, but it has none of this shoot's Nodes.
	if output := expect.Plugin(t, s, 2, "check", "--shoot-context", s.Source.Name); !strings.Contains(output, "not shown to be this shoot's") {
		t.Fatal(output)
	}
	pause.Resume()

	f.Result(t, verify.OK)
	expect.Count(t, f.Logged().Created(), 1)
}

func TestPendingRemovalOfAPoolLosesItsVMs(t *testing.T) {
	t.Parallel()
	options := oneZone(1)
	options.Pools = append(options.Pools, landscape.Pool("batch", 1, 2, 2))
	options.Edit = func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
	}
	s := start(t, options)
	expect.Verdict(t, s, validate.Go, "")
	must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) { shoot.Spec.Provider.Workers = shoot.Spec.Provider.Workers[:1] }))
	item := expect.Verdict(t, s, validate.Stop, validate.PendingPoolChange)
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.Failed)
	expect.Count(t, f.Logged().Undrained(), 2)
	expect.ForecastCorrect(t, item, f.Logged())
}

// From Kubernetes 1.34, node-local DNS is part of a pool's hash only with IPVS.
func TestPendingSwitchOfNodeLocalDNSStopsWhereItChangesTheClass(t *testing.T) {
	t.Parallel()
	for mode, verdict := range map[gardencorev1beta1.ProxyMode]validate.Verdict{gardencorev1beta1.ProxyModeIPVS: validate.Stop, gardencorev1beta1.ProxyModeIPTables: validate.Go} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			options := oneZone(1)
			options.Edit = func(shoot *gardencorev1beta1.Shoot) {
				shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
				shoot.Spec.Kubernetes.KubeProxy = &gardencorev1beta1.KubeProxyConfig{Mode: &mode}
			}
			s := start(t, options)
			must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
				shoot.Spec.SystemComponents.NodeLocalDNS = &gardencorev1beta1.NodeLocalDNS{Enabled: true}
			}))
			expect.Verdict(t, s, verdict, "")
			f := expect.Follow(t, s)

			do(t, s.Bind)

			if verdict == validate.Go {
				f.Result(t, verify.OK)
				return
			}
			awaitStuckRestore(t, s)
			expect.Verdict(t, s, validate.Stop, validate.StuckMachine)
		})
	}
}

func TestPendingChangeToIPVSUnderNodeLocalDNSStops(t *testing.T) {
	t.Parallel()
	options := oneZone(1)
	options.Edit = func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
		shoot.Spec.SystemComponents = &gardencorev1beta1.SystemComponents{NodeLocalDNS: &gardencorev1beta1.NodeLocalDNS{Enabled: true}}
	}
	s := start(t, options)
	expect.Verdict(t, s, validate.Go, "")
	must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Kubernetes.KubeProxy.Mode = new(gardencorev1beta1.ProxyModeIPVS)
	}))
	expect.Verdict(t, s, validate.Stop, validate.PendingPoolChange)

	do(t, s.Bind)

	awaitStuckRestore(t, s)
}

func TestSavedStateStaysGuardedWhenTheConstraintFlaps(t *testing.T) {
	t.Parallel()
	options := twoZones(landscape.GuardedProject)
	options.OwnSeeds = true
	s := start(t, options)
	f := expect.Follow(t, s)

	s.Gardenlet.InterruptDeletion(s.Cloud.Machines()[:2]...)
	deletion := s.Gardenlet.PauseBefore(gardenlet.DeleteMachines)
	do(t, s.Bind, deletion.Reached)
	flapReadyForMigration(t, s)
	deletion.Resume()
	must(t, s.AwaitError(t.Context(), "denied the request: [incomplete-state]"))

	if item := expect.Verdict(t, s, validate.Stop, validate.IncompleteState); item.Source != "shootstate" || len(item.LastErrors) == 0 {
		t.Fatalf("want the saved state checked, and the denial shown: %+v", item)
	}
	f.AwaitMessage(t, "the webhook denies gardenlet's next save")
	if s.APIServerIsReachable() {
		t.Fatal("the failed attempt should have deleted the shoot's API server")
	}
	expect.Plugin(t, s, 0, "repair", "--apply", "--backup-dir", t.TempDir())
	f.Result(t, verify.OK)
	expect.Count(t, f.Logged(), 0)
}

func TestCheckSaysStopForAnUnhealthySourceSeed(t *testing.T) {
	t.Parallel()
	options := oneZone(1)
	options.OwnSeeds = true
	s := start(t, options)
	must(t, land().SetSeedCondition(t.Context(), s.Source.Name, gardencorev1beta1.SeedSystemComponentsHealthy, gardencorev1beta1.ConditionFalse))
	expect.Verdict(t, s, validate.Stop, validate.SeedNotReady)

	do(t, s.Bind)
	must(t, s.AwaitOperation(t.Context(), gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateError))

	if item := expect.Verdict(t, s, validate.Stop, validate.SeedNotReady); len(item.LastErrors) == 0 || !s.MCMRunning(s.Source) {
		t.Fatalf("want gardenlet's error, and machine-controller-manager still running: %+v", item)
	}
}

func TestVerifyEndsWhenGardenletGivesUp(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(1))
	f := expect.Follow(t, s)
	stopFailing := s.Gardenlet.FailAt(gardenlet.DeployMCM)
	do(t, s.Bind)
	must(t, s.AwaitError(t.Context(), gardenlet.ErrInjected.Error()))
	s.Gardenlet.GiveUp()

	<-f.Exited
	if f.Code != 2 || !strings.Contains(f.Stderr.String(), "gardenlet has stopped retrying") {
		t.Fatalf("exit code %d: %s", f.Code, &f.Stderr)
	}
	stopFailing()
	runRemedy(t, expect.Verdict(t, s, validate.Stop, validate.MigrationFailed), validate.MigrationFailed, 0)
	do(t, s.AwaitSettled)
	expect.Plugin(t, s, 0, "verify", "--against", f.Export, "--nodes")
	expect.Count(t, f.Logged(), 0)
}

// The repair command that verify prints while it waits saves the VMs.
func TestVerifyNamesTheRepairInTime(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	f := expect.Follow(t, s)
	s.Gardenlet.InterruptDeletion(s.Cloud.Machines()[0])
	pause := s.Gardenlet.PauseBefore(gardenlet.BeginRestore)
	do(t, s.Bind, pause.Reached)

	repair := fmt.Sprintf("repair %s -n %s --from-export %s --apply", s.Key.Name, s.Key.Namespace, f.Export)
	f.AwaitMessage(t, "The restore will lose 1 machine")
	f.AwaitMessage(t, "in the export: kubectl machinestate "+repair)
	run := newOperator(t, s).start(t, nil, "--from-export", f.Export)
	// It then waits for the restore to start the shoot's API server.
	run.awaitOutput(t, "Done: Restore the saved state")
	// A real restore needs far longer from the API server to the Worker than this one, and than a poll of repair.
	beforeWorker := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	pause.Resume()
	run.awaitOutput(t, "Done: Mark the saved state as complete")
	beforeWorker.Resume()
	run.expectExit(t, 0)

	f.Result(t, verify.OK)
	expect.Count(t, f.Logged(), 0)
}
