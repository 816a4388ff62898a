package running

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// annotationIgnoreScaling keeps dependency-watchdog from scaling a Deployment.
const annotationIgnoreScaling = "dependency-watchdog.gardener.cloud/ignore-scaling"

// operator runs repair --apply on one shoot, always with the same --backup-dir.
type operator struct {
	shoot     *landscape.RunningShoot
	user      landscape.User
	backupDir string
	// unreachable names a cluster that the operator cannot reach.
	unreachable string
	// refuse, if set, can answer a request in place of its API server.
	refuse func(landscape.Request) error
}

func newOperator(t *testing.T, s *landscape.RunningShoot) *operator {
	t.Helper()
	return &operator{shoot: s, user: land().Admin(), backupDir: t.TempDir()}
}

// repair runs a repair to its end, and returns its output.
func (o *operator) repair(t *testing.T, code int, args ...string) string {
	t.Helper()
	return o.start(t, nil, args...).expectExit(t, code)
}

// repairWithoutWriting is like repair, and expects that no write is sent.
func (o *operator) repairWithoutWriting(t *testing.T, code int, args ...string) string {
	t.Helper()
	run := o.start(t, nil, args...)
	output := run.expectExit(t, code)
	if writes := run.proxy.Writes(); len(writes) > 0 {
		t.Fatalf("repair %v has written %+v:\n%s", args, writes, output)
	}
	return output
}

// repairRun is a repair in the background, behind a proxy.
type repairRun struct {
	cmd    *exec.Cmd
	proxy  *landscape.Proxy
	output landscape.Buffer

	paused, resumed, exited chan struct{}
	interrupted             atomic.Bool
}

// start starts a repair. The requests that pauseAt selects wait until resume. pauseAt may be nil.
func (o *operator) start(t *testing.T, pauseAt func(landscape.Request) bool, args ...string) *repairRun {
	t.Helper()
	r := &repairRun{paused: make(chan struct{}), resumed: make(chan struct{}), exited: make(chan struct{})}
	markPaused := sync.OnceFunc(func() { close(r.paused) })
	unreachable, refuse := o.unreachable, o.refuse
	var err error
	r.proxy, err = land().StartProxy(o.user, func(ctx context.Context, request landscape.Request) error {
		if request.Cluster == unreachable {
			return errors.New("unreachable")
		}
		if refuse != nil {
			if err := refuse(request); err != nil {
				return err
			}
		}
		if pauseAt == nil || r.interrupted.Load() || !pauseAt(request) {
			return nil
		}
		markPaused()
		select {
		case <-r.resumed:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	must(t, err)
	t.Cleanup(func() {
		must(t, r.proxy.Stop())
		if t.Failed() {
			t.Logf("repair %v:\n%s\nIts writes: %+v", args, &r.output, r.proxy.Writes())
		}
	})

	r.cmd = o.shoot.Plugin(t.Context(), "repair", slices.Concat(args, []string{"--apply", "--backup-dir", o.backupDir})...)
	r.cmd.Env = append(r.cmd.Env, "KUBECONFIG="+r.proxy.Kubeconfig)
	r.cmd.Stdout, r.cmd.Stderr = &r.output, &r.output
	must(t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait()
		close(r.exited)
	}()
	return r
}

// nthWrite selects the n-th write, counted from 1, and all later ones.
func nthWrite(n int32) func(landscape.Request) bool {
	var writes atomic.Int32
	return func(r landscape.Request) bool { return r.IsWrite() && writes.Add(1) >= n }
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// pauses waits until the repair is paused or has exited, and reports whether it is paused.
func (r *repairRun) pauses(t *testing.T) bool {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		if !isClosed(r.paused) && !isClosed(r.exited) {
			return errors.New("repair has neither reached the request nor exited")
		}
		return nil
	}))
	return isClosed(r.paused)
}

func (r *repairRun) awaitPause(t *testing.T) {
	t.Helper()
	if !r.pauses(t) {
		t.Fatalf("repair has exited before the request at which it should pause:\n%s", &r.output)
	}
}

func (r *repairRun) awaitOutput(t *testing.T, text string) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		if !strings.Contains(r.output.String(), text) {
			return errors.New("repair has not printed: " + text)
		}
		return nil
	}))
}

func (r *repairRun) resume() { close(r.resumed) }

// stop sends a paused repair the signal, and waits for its exit. The API servers never see the paused requests.
func (r *repairRun) stop(t *testing.T, signal os.Signal) {
	t.Helper()
	r.interrupted.Store(signal == os.Interrupt)
	must(t, r.cmd.Process.Signal(signal))
	r.expectFailure(t)
}

// wait returns the exit code, and expects no secret in the output.
func (r *repairRun) wait(t *testing.T) int {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		if !isClosed(r.exited) {
			return errors.New("repair has not exited")
		}
		return nil
	}))
	if fixture.Leaks(r.output.String()) {
		t.Fatal("repair shows a secret")
	}
	return r.cmd.ProcessState.ExitCode()
}

func (r *repairRun) expectExit(t *testing.T, code int) string {
	t.Helper()
	if got := r.wait(t); got != code {
		t.Fatalf("want exit code %d from repair, got %d", code, got)
	}
	return r.output.String()
}

func (r *repairRun) expectFailure(t *testing.T) string {
	t.Helper()
	if r.wait(t) == 0 {
		t.Fatal("repair has exited with 0")
	}
	return r.output.String()
}

// expectRepaired waits for the shoot to settle. It expects that the VMs of exactly these Machines were deleted since
// the shoot was created, that repair has left nothing behind, and that it has nothing more to do.
func (o *operator) expectRepaired(t *testing.T, deleted ...string) {
	t.Helper()
	do(t, o.shoot.AwaitSettled, o.shoot.Cloud.ReportNodes)
	expect.Events(t, o.shoot.Cloud.Log().Deleted(), deleted...)
	expectNothingLeftBehind(t, o.shoot)
	expectMCMRuns(t, o.shoot)
	o.repairWithoutWriting(t, 0)
}

// expectMCMRuns expects that the Deployment of a settled shoot has a replica, and waits for its process.
func expectMCMRuns(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	shoot := readShoot(t, s)
	if shoot.Status.IsHibernated {
		return
	}
	mcm, err := s.MCM(t.Context())
	must(t, err)
	// A retry that has read the deployments just before their first status stops the controller, and the extension's
	// running pass can still succeed. Only a reconcile starts it again, with or without a repair.
	if shoot.Status.LastOperation.Type == gardencorev1beta1.LastOperationTypeRestore && stoppedByGardenlet(mcm) {
		reconcile(t, s)
		mcm, err = s.MCM(t.Context())
		must(t, err)
	}
	if *mcm.Spec.Replicas == 0 {
		t.Fatal("machine-controller-manager is stopped")
	}
	must(t, s.ScaleMCM(t.Context(), *mcm.Spec.Replicas))
}

// stoppedByGardenlet relies on the API server, which gives a field to the last writer that has changed it.
func stoppedByGardenlet(mcm *appsv1.Deployment) bool {
	return *mcm.Spec.Replicas == 0 && slices.ContainsFunc(mcm.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "gardenlet" && strings.Contains(entry.FieldsV1.String(), `"f:replicas"`)
	})
}

// expectNothingLeftBehind expects none of the marks and temporary changes of a repair in a settled shoot.
func expectNothingLeftBehind(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	ctx := t.Context()
	worker, err := s.Worker(ctx)
	must(t, err)
	if worker.Status.State != nil {
		t.Fatal("the Worker has state")
	}
	mcm, err := s.MCM(ctx)
	must(t, err)
	// A shoot that has never been backed up or migrated has no ShootState.
	shootState, err := s.ShootState(ctx)
	must(t, client.IgnoreNotFound(err))
	objects := []metav1.Object{readShoot(t, s), shootState, worker, mcm}

	deployments, err := s.Deployments(ctx)
	must(t, err)
	for _, d := range deployments {
		if d.Spec.Paused {
			t.Fatalf("%s is paused", d.Name)
		}
		objects = append(objects, &d)
	}
	for _, object := range objects {
		for _, key := range []string{inspect.KeyRepair, inspect.AnnotationOverride, annotationIgnoreScaling} {
			_, annotated := object.GetAnnotations()[key]
			_, labelled := object.GetLabels()[key]
			if annotated || labelled {
				t.Fatalf("%T %s still has %s", object, object.GetName(), key)
			}
		}
	}
}
