package repair_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	testingclock "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// guardedWorld is a garden and a seed that hold a World. It fails each write that the webhook denies, or that can cost a VM.
type guardedWorld struct {
	*fixture.World
	// current is the World as a Snapshot. During a repair, only its stored copies are up to date.
	current *inspect.Snapshot
	// writesLeft interrupts the repair when it reaches 0.
	writesLeft int
	// mutex is for the writes of one step, which run at the same time.
	mutex sync.Mutex
	// harm is kept, because a step returns only one of its errors, which may be the interruption.
	harm error
}

func guard(w *fixture.World) *guardedWorld { return &guardedWorld{World: w, current: w.Snapshot()} }

var errInterrupted = errors.New("interrupted")

func (g *guardedWorld) write(do func() ([]byte, error)) ([]byte, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.writesLeft == 0 {
		return nil, errInterrupted
	}
	g.writesLeft--
	data, err := do()
	g.harm = errors.Join(g.harm, err)
	return data, err
}

func (g *guardedWorld) Patch(_ context.Context, ref kube.Ref, patch []byte) ([]byte, error) {
	return g.write(func() ([]byte, error) {
		switch ref.Plural {
		case kube.MachineDeployments.Plural:
			return patchIn(g.Deployments, ref.Name, patch)
		case kube.MachineSets.Plural:
			return patchIn(g.Sets, ref.Name, patch)
		case kube.Machines.Plural:
			return patchIn(g.Machines, ref.Name, patch)
		default:
			return g.patchCopy(ref, patch)
		}
	})
}

func (g *guardedWorld) MergePatch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error) {
	return g.Patch(ctx, ref, patch)
}

func (g *guardedWorld) Create(_ context.Context, ref kube.Ref, body []byte) ([]byte, error) {
	return g.write(func() ([]byte, error) {
		if g.controllerRuns() {
			return nil, errors.New("a running controller would delete the new objects as surplus")
		}
		switch ref.Plural {
		case kube.MachineDeployments.Plural:
			return body, addTo(&g.Deployments, body)
		case kube.MachineSets.Plural:
			return body, addTo(&g.Sets, body)
		case kube.Machines.Plural:
			return body, addTo(&g.Machines, body)
		default:
			return nil, fmt.Errorf("creating %s: %w", ref.Plural, errors.ErrUnsupported)
		}
	})
}

func (g *guardedWorld) Delete(_ context.Context, ref kube.Ref, uid types.UID) error {
	_, err := g.write(func() ([]byte, error) {
		switch {
		case g.Controller != nil:
			return nil, errors.New("the controller would delete the VMs with their objects")
		case ref.Plural == kube.MachineDeployments.Plural:
			return nil, deleteFrom(&g.Deployments, uid)
		case len(g.Deployments) > 0:
			return nil, errors.New("a retry of gardenlet would save the deployments without this object")
		case ref.Plural == kube.MachineSets.Plural:
			return nil, deleteFrom(&g.Sets, uid)
		case !machineNames(g.current.Copy(inspect.SourceShootState)).Has(ref.Name):
			return nil, fmt.Errorf("%s is deleted, and not saved", ref.Name)
		default:
			return nil, deleteFrom(&g.Machines, uid)
		}
	})
	return err
}

func (g *guardedWorld) controllerRuns() bool {
	return g.Controller != nil && *g.Controller.Spec.Replicas > 0
}

// object is a pointer to a machine object.
type object[T any] interface {
	*T
	metav1.Object
}

func patched[T any](object *T, patch []byte) (*T, []byte, error) {
	data, err := fakeapi.ApplyPatch(fixture.JSON(object), patch)
	if err != nil {
		return nil, nil, err
	}
	changed, err := apijson.Parse[T](data)
	return changed, data, err
}

func patchIn[T any, P object[T]](objects []P, name string, patch []byte) (data []byte, err error) {
	i := slices.IndexFunc(objects, func(o P) bool { return o.GetName() == name })
	if i < 0 {
		return nil, fmt.Errorf("%s does not exist", name)
	}
	objects[i], data, err = patched[T](objects[i], patch)
	return data, err
}

func addTo[T any, P object[T]](objects *[]P, body []byte) error {
	parsed, err := apijson.Parse[T](body)
	if err != nil {
		return err
	}
	created := P(parsed)
	if slices.ContainsFunc(*objects, func(o P) bool { return o.GetName() == created.GetName() }) {
		return fmt.Errorf("%s exists", created.GetName())
	}
	created.SetUID(types.UID(created.GetName()))
	*objects = append(*objects, created)
	return nil
}

func deleteFrom[P metav1.Object](objects *[]P, uid types.UID) error {
	i := slices.IndexFunc(*objects, func(o P) bool { return o.GetUID() == uid })
	if i < 0 || len((*objects)[i].GetFinalizers()) > 0 {
		return fmt.Errorf("%s does not exist, or has a finalizer that nothing would remove", uid)
	}
	*objects = slices.Delete(*objects, i, i+1)
	return nil
}

// patchCopy asks the webhook about a write of the ShootState or the Worker.
func (g *guardedWorld) patchCopy(ref kube.Ref, patch []byte) (data []byte, err error) {
	before := g.current
	after := *before
	options := admission.Options{Now: g.Now, Strict: true}
	var verdict admission.Verdict
	if ref.Resource == kube.ShootStates {
		if g.ShootState, _, err = patched(g.ShootState, patch); err != nil {
			return nil, err
		}
		g.ShootState.ResourceVersion += "0"
		data = fixture.JSON(g.ShootState)
		if after.ShootState, err = inspect.ParseShootState(data); err != nil {
			return nil, err
		}
		verdict, err = admission.ShootState(admission.ShootStateRequest{
			Old: before.ShootState, New: after.ShootState,
			Shoot: func() (*gardencorev1beta1.Shoot, error) { return g.Shoot, nil },
			Seed:  func(string) (*gardencorev1beta1.Seed, error) { return before.Seed, nil },
		}, options)
	} else {
		if g.Worker, data, err = patched(g.Worker, patch); err != nil {
			return nil, err
		}
		if after.Worker, err = inspect.ParseWorker(data); err != nil {
			return nil, err
		}
		verdict, err = admission.Worker(admission.WorkerRequest{
			Old: before.Worker, New: after.Worker,
			Cluster: func() (*inspect.Cluster, error) { return inspect.ParseCluster(fixture.JSON(g.Cluster())) },
		}, options)
	}
	after.DecodeCopies()
	g.current = &after
	if verdict.Denied {
		err = errors.New(verdict.Message)
	}
	return data, err
}

const enoughWrites = 100

// repair carries out one plan as a round does, and returns the planner's error. It fails the test if a write fails.
func (g *guardedWorld) repair(t *rapid.T, options planner.Options, writes int) (*planner.Plan, error) {
	plan, err := planner.New(g.current, options)
	if err != nil {
		return nil, err
	}
	if plan.Hold {
		g.scaleController(0, map[string]string{inspect.KeyRepair: "{}"})
	}
	g.writesLeft = writes
	applier := repair.Applier{
		Garden: g, Seed: g, Clock: testingclock.NewFakeClock(g.Now), Now: func() time.Time { return g.Now },
		CheckStage: func(context.Context) error { return nil }, OnApplied: func(string) {},
	}
	err = applier.Apply(t.Context(), g.current, plan)
	if g.harm != nil || (err != nil && !errors.Is(err, errInterrupted)) {
		t.Fatal(errors.Join(g.harm, err))
	}
	if plan.Release && !plan.HasWrites() {
		g.scaleController(1, nil)
	}
	if plan.Hold || len(plan.Changes)+len(plan.Deletions) > 0 {
		g.current = g.Snapshot()
	}
	return plan, nil
}

func (g *guardedWorld) scaleController(replicas int32, annotations map[string]string) {
	g.Controller.Spec.Replicas, g.Controller.Status.Replicas, g.Controller.Annotations = &replicas, replicas, annotations
}

// keptByController names the Machines that a running controller keeps: their set and deployment have replicas for all.
func (g *guardedWorld) keptByController() sets.Set[string] {
	kept := sets.New[string]()
	for _, d := range g.current.Objects.ByDeployment() {
		if d.Surplus() == 0 {
			for m := range d.SetOf {
				kept.Insert(m.Name)
			}
		}
	}
	return kept
}
