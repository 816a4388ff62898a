package landscape

import (
	"context"
	"errors"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// addCollector stands in for the garbage collector of kube-controller-manager, for machine objects. The real one
// watches every kind, and its namespace controller takes five seconds, which the sweep cannot afford.
func addCollector(mgr manager.Manager, seed client.Client) error {
	collect := func(dependents client.ObjectList) handler.Funcs {
		return handler.Funcs{DeleteFunc: func(ctx context.Context, deleted event.DeleteEvent, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) {
			// The API server fails only when the shoot is being stopped.
			_ = deleteDependents(ctx, seed, deleted.Object, dependents)
		}}
	}
	return builder.ControllerManagedBy(mgr).Named("collector").
		Watches(&machinev1alpha1.MachineDeployment{}, collect(&machinev1alpha1.MachineSetList{})).
		Watches(&machinev1alpha1.MachineSet{}, collect(&machinev1alpha1.MachineList{})).
		Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil }))
}

func deleteDependents(ctx context.Context, seed client.Client, owner client.Object, dependents client.ObjectList) error {
	if err := seed.List(ctx, dependents, client.InNamespace(owner.GetNamespace())); err != nil {
		return err
	}
	return apimeta.EachListItem(dependents, func(item runtime.Object) error {
		if dependent, _ := item.(client.Object); metav1.IsControlledBy(dependent, owner) {
			return client.IgnoreNotFound(seed.Delete(ctx, dependent))
		}
		return nil
	})
}

// finalizeNamespace stands in for the namespace controller. Migrate has left only these kinds.
func (c *Cluster) finalizeNamespace(ctx context.Context, name string) error {
	in := client.InNamespace(name)
	if err := errors.Join(c.Client.DeleteAllOf(ctx, &corev1.Secret{}, in), c.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, in)); err != nil {
		return err
	}
	return client.IgnoreNotFound(retryOnConflict(func() error {
		namespace := &corev1.Namespace{}
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
			return err
		}
		namespace.Spec.Finalizers = nil
		return c.Client.SubResource("finalize").Update(ctx, namespace)
	}))
}
