// Package extension is a provider extension for the landscape's cloud: Gardener's Worker controller and
// generic actuator, with a delegate.
package extension

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	extensionscontroller "github.com/gardener/gardener/extensions/pkg/controller"
	"github.com/gardener/gardener/extensions/pkg/controller/worker"
	"github.com/gardener/gardener/extensions/pkg/controller/worker/genericactuator"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// defaultTimeout is shorter than Gardener's five minutes. If the old set is deleted before a pass that creates a
// class has seen it, that pass waits until the timeout, and only the next one succeeds.
const defaultTimeout = 2 * time.Minute

// stoppedTimeout ends a restore's pass that finds machine-controller-manager stopped after this time. Until a deployment
// reports machines, a retry of gardenlet stops the controller, and only the next pass starts it again.
const stoppedTimeout = 10 * time.Second

// Extension reconciles the Workers of one shoot, in any number of seeds.
type Extension struct {
	timeout atomic.Int64
	// StaysAtRestore leaves the Worker's last operation at Restore. In three of four real restores, the extension
	// reconciles again at once, because its cache still has the operation annotation.
	StaysAtRestore atomic.Bool
}

// AddToManager adds the Worker controller to a seed's manager.
func (e *Extension) AddToManager(ctx context.Context, mgr manager.Manager, garden cluster.Cluster) error {
	actuator := genericactuator.NewActuator(mgr, garden, delegateFactory{seed: mgr.GetClient()}, nil)
	return worker.Add(ctx, mgr, worker.AddArgs{
		Actuator:   timeoutActuator{Actuator: actuator, extension: e, seed: mgr.GetClient()},
		Predicates: []predicate.Predicate{predicate.Or(predicate.And(worker.DefaultPredicates(ctx, mgr, false)...), e.afterRestore())},
		Type:       fixture.Provider,
	})
}

// afterRestore admits the removal of the annotation that has asked for the restore.
func (e *Extension) afterRestore() predicate.Predicate {
	never := predicate.NewPredicateFuncs(func(client.Object) bool { return false })
	never.UpdateFunc = func(update event.UpdateEvent) bool {
		before, after := update.ObjectOld.GetAnnotations(), update.ObjectNew.GetAnnotations()
		return !e.StaysAtRestore.Load() && before[v1beta1constants.GardenerOperation] == v1beta1constants.GardenerOperationRestore &&
			after[v1beta1constants.GardenerOperation] == ""
	}
	return never
}

// SetTimeout sets how long a pass waits for machines, including a pass that is already waiting. The Worker then
// reports the error, and the next pass begins. Zero means the default.
func (e *Extension) SetTimeout(timeout time.Duration) { e.timeout.Store(int64(timeout)) }

func (e *Extension) runWithTimeout(ctx context.Context, pass func(context.Context) error) error {
	start := time.Now()
	passCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	go wait.UntilWithContext(passCtx, func(context.Context) {
		if time.Since(start) > cmp.Or(time.Duration(e.timeout.Load()), defaultTimeout) {
			cancel()
		}
	}, 100*time.Millisecond)
	err := pass(passCtx)
	if err != nil {
		// The status write of a failed restore triggers the next pass at once. Wait, to avoid a busy loop.
		time.Sleep(time.Until(start.Add(time.Second)))
	}
	return err
}

type timeoutActuator struct {
	worker.Actuator
	extension *Extension
	seed      client.Reader
}

func (a timeoutActuator) Reconcile(ctx context.Context, log logr.Logger, w *extensionsv1alpha1.Worker, c *extensionscontroller.Cluster) error {
	return a.extension.runWithTimeout(ctx, func(ctx context.Context) error { return a.Actuator.Reconcile(ctx, log, w, c) })
}

func (a timeoutActuator) Restore(ctx context.Context, log logr.Logger, w *extensionsv1alpha1.Worker, c *extensionscontroller.Cluster) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go a.cancelIfMCMIsStopped(ctx, w.Namespace, cancel)
	return a.extension.runWithTimeout(ctx, func(ctx context.Context) error { return a.Actuator.Restore(ctx, log, w, c) })
}

// cancelIfMCMIsStopped leaves a pass waiting while a repair holds machine-controller-manager, since the release starts it.
func (a timeoutActuator) cancelIfMCMIsStopped(ctx context.Context, namespace string, cancel func()) {
	_ = wait.PollUntilContextCancel(ctx, stoppedTimeout, false, func(ctx context.Context) (bool, error) {
		mcm := &appsv1.Deployment{}
		err := a.seed.Get(ctx, client.ObjectKey{Namespace: namespace, Name: v1beta1constants.DeploymentNameMachineControllerManager}, mcm)
		if err == nil && ptr.Deref(mcm.Spec.Replicas, 1) == 0 && !metav1.HasAnnotation(mcm.ObjectMeta, inspect.KeyRepair) {
			cancel()
		}
		return false, nil
	})
}
