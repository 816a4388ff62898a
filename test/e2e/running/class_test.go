package running

import (
	"errors"
	"slices"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// awaitStuckRestore waits until the extension has timed out on an attempt of the restore, and the Shoot reports it.
// A healthy attempt takes about half as long.
func awaitStuckRestore(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	s.Extension.SetTimeout(15 * time.Second)
	must(t, s.AwaitOperation(t.Context(), gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateProcessing))
	must(t, s.AwaitError(t.Context(), "Error restoring Worker"))
	s.Extension.SetTimeout(0)
}

// startMidRollout returns a shoot that rolls to a new image, and its two old Machines. One new Machine is
// Pending until release is called. The Reconcile keeps timing out, so gardenlet can start a migration.
func startMidRollout(t *testing.T) (s *landscape.RunningShoot, old []string, release func()) {
	t.Helper()
	s = start(t, oneZone(2))
	old = s.Cloud.Machines()
	release = s.Cloud.HoldJoining()
	must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0].Machine.Image.Version = new(landscape.NextImageTag)
	}))
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachinePending, 1))
	s.Extension.SetTimeout(2 * time.Second)
	return s, old, release
}

func TestMidRolloutRestoreIsStuckUntilTheClassIsSet(t *testing.T) {
	t.Parallel()
	s, old, release := startMidRollout(t)
	logged := s.Cloud.Record()
	// The verdict is wait, or stop at a moment when the reconcile has just timed out.
	item, err := expect.RunCheck(t.Context(), s)
	must(t, err)
	if (item.Verdict != validate.Wait && item.Verdict != validate.Stop) || item.Machines.Stuck != len(old) || !slices.Contains(item.Failed, validate.RolloutInProgress) {
		t.Fatalf("got %s with %+v", item.Verdict, item.Findings)
	}
	f := expect.Follow(t, s)

	bindAndRelease(t, s, release)
	awaitStuckRestore(t, s)
	// The rollout deletes one old Machine or both, and then is stuck.
	must(t, landscape.Await(t.Context(), func() error {
		machines, err := s.Machines(t.Context())
		if err == nil && !slices.ContainsFunc(machines, func(m machinev1alpha1.Machine) bool { return m.DeletionTimestamp != nil }) {
			return errors.New("no Machine is being deleted")
		}
		return err
	}))
	expect.Count(t, logged().Deleted(), 0)

	stuck := expect.Verdict(t, s, validate.Stop, validate.StuckMachine)
	f.AwaitMessage(t, "a class that the destination does not create: 2 machines")

	// The exit code is 1, because the rollout then replaces the old machines.
	runRemedy(t, stuck, validate.StuckMachine, 1)

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expect.Events(t, logged().Deleted(), old...)
	expect.Count(t, logged().Undrained(), 0)
	expectNothingLeftBehind(t, s)
}

// startWithStaleClass returns a shoot of three VMs, one of whose Machines has a different class than its deployment.
// That class exists in the source, and no restore will create it.
func startWithStaleClass(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	s := start(t, oneZone(3))
	ctx := t.Context()
	deployment, err := s.Deployment(ctx, s.DeploymentName(pool, 1))
	must(t, err)
	class := &machinev1alpha1.MachineClass{}
	must(t, s.Source.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: deployment.Spec.Template.Spec.Class.Name}, class))
	class.ObjectMeta = metav1.ObjectMeta{Namespace: s.Namespace, Name: deployment.Name + "-stale"}
	must(t, s.Source.Client.Create(ctx, class))
	stale := s.Cloud.Machines()[0]
	must(t, s.EditMachine(ctx, stale, func(m *machinev1alpha1.Machine) { m.Spec.Class.Name = class.Name }))
	return s
}

func TestStaleClassRestoreIsStuckUntilTheClassIsSet(t *testing.T) {
	t.Parallel()
	s := startWithStaleClass(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Stop, validate.StaleMachineClass)
	f := expect.Follow(t, s)

	do(t, s.Bind)
	awaitStuckRestore(t, s)
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineRunning, 2))
	must(t, s.AwaitPhase(t.Context(), "", 1))

	stuck := expect.Verdict(t, s, validate.Stop, validate.StuckMachine)
	f.AwaitMessage(t, "a class that the destination does not create: 1 machine")

	runRemedy(t, stuck, validate.StuckMachine, 0)

	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, logged())
	expect.Count(t, logged(), 0)
	expectNothingLeftBehind(t, s)
}
