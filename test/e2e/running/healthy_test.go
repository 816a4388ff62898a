package running

import (
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

func TestHealthyMigrationTouchesNoVM(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]string{"webhooks off": landscape.OpenProject, "webhooks on": landscape.GuardedProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := twoZones(project)
			options.UnmanagedSource = true
			s := start(t, options)
			must(t, landscape.Eventually(t.Context(), func() error {
				_, err := s.SavedState(t.Context())
				return err
			}))
			logged := s.Cloud.Record()
			item := expect.Verdict(t, s, validate.Go, "", "--to", s.Destination.Name, "--nodes", "--fail-on", "warning")
			f := expect.Follow(t, s)

			do(t, s.Bind)

			f.Result(t, verify.OK)
			expect.ForecastCorrect(t, item, logged())
			expect.Count(t, logged(), 0)
			expect.Count(t, s.Cloud.Log(), 4)
			if s.MCMRunning(s.Source) || !s.MCMRunning(s.Destination) {
				t.Fatal("machine-controller-manager should run only in the destination")
			}
		})
	}
}

func TestEmptyBackupOfTheDestinationIsNotTakenForTheSave(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.GuardedProject))
	logged := s.Cloud.Record()
	f := expect.Follow(t, s)

	pause := bindUntil(t, s, gardenlet.DeleteMCM)
	if backup, err := s.ShootState(t.Context()); err != nil || len(backup.Spec.Gardener) > 0 {
		t.Fatalf("the destination has written no empty backup: %v", err)
	}
	expect.Verdict(t, s, validate.Go, "", "--against", f.Export)
	expect.Text(t, expect.Plugin(t, s, 2, "repair", "--from-export", f.Export, "--apply"), "has not saved its state yet")
	pause.Resume()

	f.Result(t, verify.OK)
	expect.Count(t, logged(), 0)
}

// startPaused returns a shoot of three VMs whose deployment is paused.
func startPaused(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	s := start(t, oneZone(3))
	must(t, s.EditDeployment(t.Context(), s.DeploymentName(pool, 1), func(d *machinev1alpha1.MachineDeployment) { d.Spec.Paused = true }))
	return s
}

func TestPausedDeploymentKeepsItsVMs(t *testing.T) {
	t.Parallel()
	s := startPaused(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Go, validate.FrozenDeployment)
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, logged())
	expect.Count(t, logged(), 0)
}

// startScalingUp returns a shoot with two Running Machines, one whose VM has not joined, and one without a VM.
// They stay in these states until release is called.
func startScalingUp(t *testing.T) (s *landscape.RunningShoot, release func()) {
	t.Helper()
	s = start(t, oneZone(2))
	ctx := t.Context()
	deployment := s.DeploymentName(pool, 1)
	releaseJoining := s.Cloud.HoldJoining()
	must(t, s.ScaleUp(ctx, deployment, 1))
	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachinePending, 1))
	releaseCreation := s.Cloud.HoldCreation()
	must(t, s.ScaleUp(ctx, deployment, 1))
	must(t, s.AwaitPhase(ctx, "", 1))
	return s, func() {
		releaseJoining()
		releaseCreation()
	}
}

func TestScaleUpContinuesInTheDestination(t *testing.T) {
	t.Parallel()
	s, release := startScalingUp(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Go, validate.MachineNotSaved)
	f := expect.Follow(t, s)

	bindAndRelease(t, s, release)

	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, logged())
	expect.Count(t, logged().Deleted(), 0)
	expect.Count(t, logged().Created(), 1)
}
