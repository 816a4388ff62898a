package running

import (
	"context"
	"os"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// In these tests, gardenlet's running attempt has read the damaged ShootState before the repair begins.

func expectNoWorker(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	if _, err := s.Worker(t.Context()); !apierrors.IsNotFound(err) {
		t.Fatalf("want no Worker, got error %v", err)
	}
}

// startWithDuplicateHandedOver returns a shoot with webhooks whose extension has begun its restore on a duplicate,
// under an override that is gone. machine-controller-manager was not allowed to start. gardenlet's next
// attempt is paused before it reaches the Worker.
func startWithDuplicateHandedOver(t *testing.T) (*landscape.RunningShoot, *gardenlet.Pause, func(context.Context) error) {
	t.Helper()
	ctx := t.Context()
	options := oneZone(2)
	options.Project = landscape.GuardedProject
	options.Edit = func(shoot *gardencorev1beta1.Shoot) {
		metav1.SetMetaDataAnnotation(&shoot.ObjectMeta, inspect.AnnotationOverride, override(validate.DuplicateState))
	}
	s := start(t, options)
	must(t, s.WriteWorkerState(ctx, fixture.Foreign))
	pause := bindUntil(t, s, gardenlet.DeployWorker)
	allowMCMStart, err := s.DenyMCMStart(ctx)
	must(t, err)
	// The first attempt only copies the duplicate into the Worker, and fails.
	pause = resumeUntil(t, s, pause, gardenlet.DeployWorker)
	next := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	pause.Resume()
	must(t, s.AwaitError(ctx, landscape.MCMStartDenied))
	must(t, s.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) { delete(shoot.Annotations, inspect.AnnotationOverride) }))
	do(t, next.Reached)

	worker, err := s.Worker(ctx)
	must(t, err)
	if worker.Status.State == nil || !apijson.Same(worker.Status.State.Raw, fixture.Foreign) {
		t.Fatal("the Worker does not hold the duplicate")
	}
	return s, next, allowMCMStart
}

// The webhook lets repair replace the Worker's state only under an override.
func TestRepairReplacesTheDuplicateInTheWorkerAfterCtrlCAndAKill(t *testing.T) {
	t.Parallel()
	s, pause, allowMCMStart := startWithDuplicateHandedOver(t)
	o := newOperator(t, s)
	overridden := func() bool {
		worker, err := s.Worker(t.Context())
		return err == nil && metav1.HasAnnotation(worker.ObjectMeta, inspect.AnnotationOverride)
	}
	underOverride := func(r landscape.Request) bool { return r.IsWrite() && overridden() }

	run := o.start(t, underOverride)
	run.awaitPause(t)
	run.stop(t, os.Interrupt)
	if overridden() {
		t.Fatal("Ctrl-C has left the override behind")
	}

	run = o.start(t, underOverride)
	run.awaitPause(t)
	run.stop(t, os.Kill)

	do(t, allowMCMStart)
	o.repair(t, 0)
	pause.Resume()
	o.expectRepaired(t)
}

func TestRepairOfADuplicateBeforeTheWorkerExists(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	must(t, s.WriteWorkerState(t.Context(), fixture.Foreign))
	pause := bindUntil(t, s, gardenlet.DeployWorker)
	expectNoWorker(t, s)
	o := newOperator(t, s)

	o.repair(t, 0)

	pause.Resume()
	o.expectRepaired(t)
}

// Only its Node knows one of the two machines that the saved state lacks.
func TestRepairOfAnIncompleteStateFromAnExportOlderThanAScaleUp(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	old := s.Cloud.Machines()
	before := expect.Export(t, s)
	added := scaleUp(t, s)
	s.Gardenlet.InterruptDeletion(old[0], added)
	pause := bindUntil(t, s, gardenlet.DeployWorker)
	expectSaved(t, s, old[1])
	expectNoWorker(t, s)
	o := newOperator(t, s)

	expect.Text(t, o.repair(t, 1), "--from nodes")
	o.repair(t, 0, "--from-export", before)

	expectSaved(t, s, old[0], old[1], added)
	pause.Resume()
	o.expectRepaired(t)
}

// A retry of the restore does not change the sets and deployments that exist.
func TestRepairRaisesTheReplicasThatAnEarlierAttemptHasLeft(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(1))
	ctx := t.Context()
	do(t, s.Backup)
	older := savedState(t, s)
	scaleUp(t, s)
	must(t, s.WriteWorkerState(ctx, older.Compressed()))
	pause := bindUntil(t, s, gardenlet.DeployWorker)
	allowMCMStart, err := s.DenyMCMStart(ctx)
	must(t, err)
	pause.Resume()
	must(t, s.AwaitError(ctx, landscape.MCMStartDenied))
	expectReplicas(t, s, 1)
	o := newOperator(t, s)

	o.repair(t, 0)

	expectReplicas(t, s, 2)
	do(t, allowMCMStart)
	o.expectRepaired(t)
}

// expectReplicas expects these replicas in the one deployment and in its one set.
func expectReplicas(t *testing.T, s *landscape.RunningShoot, want int32) {
	t.Helper()
	deployment, err := s.Deployment(t.Context(), s.DeploymentName(pool, 1))
	must(t, err)
	sets, err := s.Sets(t.Context())
	must(t, err)
	if len(sets) != 1 {
		t.Fatalf("want one set, got %d", len(sets))
	}
	if deployment.Spec.Replicas != want || sets[0].Spec.Replicas != want {
		t.Fatalf("want %d replicas, got %d in the deployment and %d in the set", want, deployment.Spec.Replicas, sets[0].Spec.Replicas)
	}
}
