package running

import (
	"errors"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// expectOneSurplusDrained does not check which VM is deleted. After a restore, a set can choose any of its Machines.
func expectOneSurplusDrained(t *testing.T, events cloud.Log) {
	t.Helper()
	expect.Count(t, events, 1)
	expect.Count(t, events.Drained(), 1)
}

// startTerminating returns a shoot with two replicas and three VMs: one Machine is Terminating until release,
// and its replacement runs.
func startTerminating(t *testing.T) (s *landscape.RunningShoot, release func()) {
	t.Helper()
	s = start(t, oneZone(2))
	ctx := t.Context()
	release = s.Cloud.HoldDeletion()
	must(t, s.DeleteMachine(ctx, s.Cloud.Machines()[0]))
	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachineTerminating, 1))
	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachineRunning, 2))
	return s, release
}

func TestTerminatingMachineIsRestoredAsSurplus(t *testing.T) {
	t.Parallel()
	s, release := startTerminating(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Wait, validate.TerminatingMachine)
	f := expect.Follow(t, s)

	bindAndRelease(t, s, release)

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expectOneSurplusDrained(t, logged())
}

// startWithLowReplicas returns a shoot with two replicas and three Running Machines. Its
// machine-controller-manager is scaled to zero.
func startWithLowReplicas(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	s := start(t, oneZone(2))
	ctx := t.Context()
	deployment := s.DeploymentName(pool, 1)
	must(t, s.ScaleUp(ctx, deployment, 1))
	do(t, s.AwaitSettled)
	must(t, s.ScaleMCM(ctx, 0))
	must(t, s.EditDeployment(ctx, deployment, func(d *machinev1alpha1.MachineDeployment) { d.Spec.Replicas = 2 }))
	return s
}

func TestMachinesAboveTheReplicasAreDeleted(t *testing.T) {
	t.Parallel()
	s := startWithLowReplicas(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Stop, validate.SurplusMachines)
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expectOneSurplusDrained(t, logged())
}

// startFrozen returns a shoot that the autoscaler has scaled from five VMs to one, and the Machines that it removes.
// They are Terminating, and the deployment is frozen, until release.
func startFrozen(t *testing.T) (s *landscape.RunningShoot, removed []string, release func()) {
	t.Helper()
	s = start(t, oneZone(1))
	ctx := t.Context()
	deployment := s.DeploymentName(pool, 1)
	must(t, s.ScaleUp(ctx, deployment, 4))
	do(t, s.AwaitSettled)
	removed = s.Cloud.Machines()[1:]
	release = s.Cloud.HoldDeletion()
	must(t, s.ScaleDownWithoutReplacement(ctx, deployment, removed...))
	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachineTerminating, len(removed)))
	must(t, landscape.Await(ctx, func() error {
		d, err := s.Deployment(ctx, deployment)
		if err == nil && d.Labels["freeze"] != "True" {
			return errors.New("the deployment is not frozen")
		}
		return err
	}))
	return s, removed, release
}

func TestLargeScaleDownFreezesAndUnfreezes(t *testing.T) {
	t.Parallel()
	s, removed, release := startFrozen(t)
	logged := s.Cloud.Record()
	expect.Verdict(t, s, validate.Wait, validate.FrozenDeployment)
	f := expect.Follow(t, s)

	release()
	do(t, s.AwaitSettled)
	expect.Events(t, logged().Drained(), removed...)

	expect.Verdict(t, s, validate.Go, "", "--fail-on", "warning")

	do(t, s.Bind)

	f.Result(t, verify.OK)
	expect.Events(t, logged(), removed...)
}

// The autoscaler's marks are saved, so the same four Machines are deleted in the destination.
func TestMigrationDuringALargeScaleDown(t *testing.T) {
	t.Parallel()
	s, removed, release := startFrozen(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Wait, validate.FrozenDeployment)
	f := expect.Follow(t, s)

	bindAndRelease(t, s, release)

	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, logged())
	expect.Events(t, logged(), removed...)
}

func TestReplicasAboveTheMaximumAreLoweredByTheRestore(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 2, 2, 3)}})
	must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 1), 1))
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineRunning, 3))
	expect.Verdict(t, s, validate.Go, "")
	must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 2), 1))
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineRunning, 4))
	item := expect.Verdict(t, s, validate.Stop, validate.ReplicasAboveMaximum)
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, f.Logged())
	expectOneSurplusDrained(t, f.Logged())
}
