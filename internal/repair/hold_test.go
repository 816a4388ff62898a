package repair_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

const annotationMeltdown = "dependency-watchdog.gardener.cloud/meltdown-protection-active"

func readController(t *testing.T, l *fakeapi.Landscape) *appsv1.Deployment {
	t.Helper()
	seed, err := l.Connect(t, kube.AccessOptions{}).HostSeed(t.Context(), fixture.Destination)
	if err != nil {
		t.Fatal(err)
	}
	deployment, err := kube.Read(t.Context(), seed.Client, kube.Deployments.Named(fixture.New().Namespace(), "machine-controller-manager"), apijson.Parse[appsv1.Deployment])
	if err != nil {
		t.Fatal(err)
	}
	return deployment
}

func expectReleased(t *testing.T, l *fakeapi.Landscape, replicas int32) {
	t.Helper()
	if d := readController(t, l); *d.Spec.Replicas != replicas || d.Annotations[inspect.KeyRepair] != "" {
		t.Errorf("want %d replicas and no mark, got %d and %v", replicas, *d.Spec.Replicas, d.Annotations)
	}
}

func writesController(r fakeapi.Request) bool {
	return r.Method == http.MethodPatch && r.Resource == "deployments"
}

func createdMachines(l *fakeapi.Landscape) bool {
	return slices.ContainsFunc(l.Destination.Requests(), func(r fakeapi.Request) bool { return r.Method == http.MethodPost && r.Resource == "machines" })
}

func repairPatiently(t *testing.T, l *fakeapi.Landscape, options kube.AccessOptions, observer *recorder) (*repair.Result, error) {
	t.Helper()
	return repair.Run(t.Context(), l.Env(t, options), repair.Options{
		Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer, Timeout: time.Minute,
	})
}

func TestFailedStopIsNoHold(t *testing.T) {
	deployments := schema.GroupResource{Group: "apps", Resource: "deployments"}
	for _, refusal := range []*apierrors.StatusError{
		apierrors.NewInvalid(schema.GroupKind{Kind: "Deployment"}, "machine-controller-manager", nil),
		apierrors.NewConflict(deployments, "machine-controller-manager", errors.New("changed")),
		apierrors.NewNotFound(deployments, "machine-controller-manager"),
	} {
		l := fakeapi.New(t, startedWithout())
		l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
			if writesController(r) {
				return refusal
			}
			return nil
		})
		observer := &recorder{}
		if _, err := applyRepair(t, l, kube.AccessOptions{}, observer); err == nil || !strings.Contains(err.Error(), "is not held") || createdMachines(l) || slices.Contains(observer.events, "write") {
			t.Errorf("%v: got %v after %v", refusal, err, observer.events)
		}
	}
}

func TestHoldNeedsOnlyOneOfTheDeploymentAndItsScale(t *testing.T) {
	for subresource, refusal := range map[string]*apierrors.StatusError{
		"":      apierrors.NewInternalError(errors.New("failed calling webhook")),
		"scale": apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "op" cannot patch resource "deployments/scale"`)),
	} {
		l := fakeapi.New(t, startedWithout())
		l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
			if writesController(r) && r.Subresource == subresource {
				return refusal
			}
			return nil
		})
		var replicas []int32
		observer := &recorder{afterWrite: func() { replicas = append(replicas, *readController(t, l).Spec.Replicas) }}
		result, err := applyRepair(t, l, kube.AccessOptions{}, observer)
		if err != nil || result.Found || len(result.Shoot.Objects.Machines) != 12 || slices.Index(replicas, 1) != len(replicas)-1 {
			t.Fatalf("without %q: got %+v, %v, with the replicas %v", subresource, result, err, replicas)
		}
		if isUnmarked := strings.Contains(observer.steps[0], "without its mark"); isUnmarked != (subresource == "") || result.Shoot.Worker.Repair != "" {
			t.Errorf("without %q: got %v, and the Worker's mark %q", subresource, observer.steps, result.Shoot.Worker.Repair)
		}
		expectReleased(t, l, 1)
	}
}

func TestHoldThatIsLostIsReported(t *testing.T) {
	l := fakeapi.New(t, startedWithout())
	var isHeld atomic.Bool
	refused := make(chan struct{}, 100)
	l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource != "deployments" || r.Name == "" || !isHeld.Load() {
			return nil
		}
		refused <- struct{}{}
		return apierrors.NewUnauthorized("expired")
	})
	observer := &afterBackup{do: func() {
		isHeld.Store(true)
		for range 20 {
			<-refused
		}
	}}
	if _, err := applyRepair(t, l, kube.AccessOptions{}, observer); err == nil || !strings.Contains(err.Error(), "is not held") || createdMachines(l) {
		t.Errorf("got %v", err)
	}
}

func TestReleaseKeepsTheMarkOfDependencyWatchdog(t *testing.T) {
	w := startedWithout()
	w.Controller.Spec.Replicas, w.Controller.Status.Replicas, w.Controller.Annotations = new(int32(0)), 0, map[string]string{annotationMeltdown: ""}
	l := fakeapi.New(t, w)
	removeMark := func() {
		d := readController(t, l)
		delete(d.Annotations, annotationMeltdown)
		l.Destination.Put(fixture.JSON(d))
	}
	if _, err := applyRepair(t, l, kube.AccessOptions{}, &afterBackup{do: removeMark}); err != nil {
		t.Fatal(err)
	}
	expectReleased(t, l, 0)
	if d := readController(t, l); !metav1.HasAnnotation(d.ObjectMeta, annotationMeltdown) || len(d.Annotations) != 1 {
		t.Errorf("got %v", d.Annotations)
	}
}

func TestReleaseThatIsDeniedRemovesTheHoldAndSaysWhy(t *testing.T) {
	for _, code := range []int32{http.StatusForbidden, http.StatusUnprocessableEntity} {
		w := fixture.New().Arrive().EndRestore()
		w.Controller.Annotations = map[string]string{inspect.KeyRepair: `{"replicas":1}`}
		l := fakeapi.New(t, w)
		var isArmed atomic.Bool
		l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
			if !writesController(r) || !isArmed.Swap(false) {
				return nil
			}
			return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Message: "denied the request: [controller-running]"}}
		})
		if _, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{afterWrite: func() { isArmed.Store(true) }}); err == nil || !strings.Contains(err.Error(), "[controller-running]") {
			t.Errorf("%d: got %v", code, err)
		}
		expectReleased(t, l, 0)
	}
}

func TestRepairWaitsWhileAnotherHolds(t *testing.T) {
	heldByOther := func() *fixture.World {
		w := startedWithout()
		w.Controller.Spec.Replicas, w.Controller.Status.Replicas = new(int32(0)), 0
		w.Controller.Annotations = map[string]string{inspect.KeyRepair: `{"replicas":1,"holder":"other","beat":1}`}
		return w
	}
	t.Run("and takes over from one that is dead", func(t *testing.T) {
		l, observer := fakeapi.New(t, heldByOther()), &recorder{}
		if result, err := repairPatiently(t, l, kube.AccessOptions{}, observer); err != nil || result.Found || !slices.Contains(observer.events, "wait") {
			t.Fatalf("got %+v, %v after %v", result, err, observer.events)
		}
		expectReleased(t, l, 1)
	})
	t.Run("and writes nothing if that one finishes", func(t *testing.T) {
		l := fakeapi.New(t, heldByOther())
		result, err := repairPatiently(t, l, kube.AccessOptions{}, &recorder{onWait: func() { l.Set(fixture.New().Arrive()) }})
		if err != nil || result.Found || wasPatched(l.Garden, l.Destination) {
			t.Fatalf("got %+v, %v", result, err)
		}
		expectReleased(t, l, 1)
	})
}

// slowNodes answers only once machine-controller-manager is stopped.
func slowNodes(t *testing.T, l *fakeapi.Landscape, w *fixture.World) kube.AccessOptions {
	t.Helper()
	stopped := make(chan struct{})
	var isStopped atomic.Bool
	l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if writesController(r) && !isStopped.Swap(true) {
			close(stopped)
		}
		return nil
	})
	shoot, options := serveNodes(t, l, w)
	shoot.Intercept(func(fakeapi.Request) *apierrors.StatusError {
		select {
		case <-stopped:
		case <-t.Context().Done():
		}
		return nil
	})
	return options
}

func serveNodes(t *testing.T, l *fakeapi.Landscape, w *fixture.World) (*fakeapi.Server, kube.AccessOptions) {
	t.Helper()
	shoot := fakeapi.New(t).Source
	shoot.SetIdentity(*w.Shoot.Status.ClusterIdentity)
	for _, node := range w.Nodes {
		shoot.Put(fixture.JSON(node))
	}
	l.SetContext("shoot", shoot)
	return shoot, kube.AccessOptions{ShootContext: "shoot"}
}

func TestHoldComesBeforeThePlanIfTheNodesAreSlow(t *testing.T) {
	l, observer := fakeapi.New(t, startedWithout()), &recorder{}
	result, err := applyRepair(t, l, slowNodes(t, l, fixture.New().JoinNodes()), observer)
	if err != nil || result.Found || len(result.Plan.Recreated) != 4 || !slices.Equal(observer.events[:2], []string{"write", "plan"}) {
		t.Fatalf("got %+v, %v after %v", result, err, observer.events)
	}
	expectReleased(t, l, 1)
}

func TestHoldThatTheNodesShowToBeNeedlessRescuesNothing(t *testing.T) {
	edited := fixture.New().ReplaceMachine().Arrive()
	edited.RecordStateWrite("kubectl-edit", edited.Now)
	stale := fixture.New().JoinNodes().Nodes[0]
	stale.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	edited.ReplaceMachine().JoinNodes()
	edited.Nodes = append(edited.Nodes, stale)

	for name, w := range map[string]*fixture.World{
		"two machines were replaced":    fixture.New().Arrive().ReplaceMachine().ReplaceMachine().JoinNodes(),
		"an edited state, a stale Node": edited,
	} {
		l, observer := fakeapi.New(t, w), &recorder{}
		result, err := applyRepair(t, l, slowNodes(t, l, w), observer)
		if err != nil || wasPatched(l.Garden) || createdMachines(l) || result.VerifyCommand != "" || observer.steps[len(observer.steps)-1] != "Release machine-controller-manager" {
			t.Fatalf("%s: got %+v, %v after %q", name, result, err, observer.steps)
		}
		expectReleased(t, l, 1)
	}
}

func withProviderDown(l *fakeapi.Landscape) {
	l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if writesController(r) && r.Subresource == "" {
			return apierrors.NewInternalError(errors.New("failed calling webhook"))
		}
		return nil
	})
}

func TestNextRunReleasesAHoldThatHadNoMark(t *testing.T) {
	l := fakeapi.New(t, startedWithout())
	withProviderDown(l)
	ctx, interrupt := context.WithCancel(t.Context())
	observer := &recorder{}
	observer.afterWrite = func() {
		if strings.HasPrefix(observer.steps[len(observer.steps)-1], "Replace the state") {
			interrupt()
		}
	}
	options := repair.Options{Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: observer}
	if _, err := repair.Run(ctx, l.Env(t, kube.AccessOptions{}), options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v after %v", err, observer.steps)
	}
	expectReleased(t, l, 0)

	options.Observer = &recorder{}
	if result, err := repair.Run(t.Context(), l.Env(t, kube.AccessOptions{}), options); err != nil || result.Found || result.Shoot.Worker.Repair != "" || result.VerifyCommand == "" {
		t.Fatalf("got %+v, %v", result, err)
	}
	expectReleased(t, l, 1)
}

// idleInDestination has no restore behind it that would be a reason to start machine-controller-manager.
func idleInDestination() *fixture.World {
	w := fixture.New().Arrive().EndRestore()
	w.Shoot.Status.LastOperation.Type = gardencorev1beta1.LastOperationTypeReconcile
	return w
}

func TestWorkersMarkGivesTheReplicaBackAlthoughSomethingIsUnknown(t *testing.T) {
	w := idleInDestination().SetReplicas(0, 5)
	w.Controller.Spec.Replicas, w.Controller.Status.Replicas = new(int32(0)), 0
	metav1.SetMetaDataAnnotation(&w.Worker.ObjectMeta, inspect.KeyRepair, "held")
	l := fakeapi.New(t, w)
	if result, err := applyRepair(t, l, kube.AccessOptions{}, &recorder{}); err != nil || result.Shoot.Worker.Repair != "" {
		t.Fatalf("got %+v, %v", result, err)
	}
	expectReleased(t, l, 1)
}

func TestInterruptionWhileTheMarkHangsIsRecorded(t *testing.T) {
	w := idleInDestination().JoinNodes()
	w.Machines = w.Machines[1:]
	l := fakeapi.New(t, w)
	_, access := serveNodes(t, l, w)
	ctx, interrupt := context.WithCancel(t.Context())
	l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if !writesController(r) {
			return nil
		}
		if r.Subresource == "scale" {
			interrupt()
			return nil
		}
		<-ctx.Done()
		return apierrors.NewInternalError(errors.New("failed calling webhook"))
	})
	options := repair.Options{Selection: source.Selection{Name: "shop"}, Apply: true, BackupDir: t.TempDir(), Observer: &recorder{}}
	_, err := repair.Run(ctx, l.Env(t, access), options)
	if refusal, ok := errors.AsType[*planner.RefusalError](err); !ok || !strings.Contains(refusal.Steps[0].Text, "not finished") {
		t.Fatalf("got %v", err)
	}
	expectReleased(t, l, 0)

	if result, err := applyRepair(t, l, access, &recorder{}); err != nil || result.Found {
		t.Fatalf("got %+v, %v", result, err)
	}
	expectReleased(t, l, 1)
}

func TestMarkThatCannotBeRemovedIsNamedAsTheCause(t *testing.T) {
	w := fixture.New().Arrive().EndRestore()
	w.Controller.Spec.Replicas, w.Controller.Annotations = new(int32(0)), map[string]string{inspect.KeyRepair: `{"replicas":1,"holder":"dead","beat":1}`}
	l := fakeapi.New(t, w)
	withProviderDown(l)
	if _, err := repairPatiently(t, l, kube.AccessOptions{}, &recorder{}); err == nil || !strings.Contains(err.Error(), "cannot be released") || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Errorf("got %v", err)
	}
}
