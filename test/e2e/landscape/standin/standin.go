// Package standin reports what the real gardenlet waits for, where that needs a kubelet or a cloud. It runs no workload.
package standin

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// AddToSeed adds the stand-ins for a seed's kubelets, gardener-resource-manager, etcd-druid, and all extensions but the Worker's.
func AddToSeed(mgr manager.Manager) error {
	return errors.Join(
		watch(mgr, runPod), watch(mgr, applyManagedResource), watch(mgr, renewToken),
		watch(mgr, runEtcd), watch(mgr, copyBackups), addExtensions(mgr),
	)
}

// watch calls act for each change of an object that is not being deleted.
func watch[T any, Object interface {
	*T
	client.Object
}](mgr manager.Manager, act func(context.Context, client.Client, Object) error) error {
	c := mgr.GetClient()
	return builder.ControllerManagedBy(mgr).For(Object(new(T))).WithOptions(controller.Options{MaxConcurrentReconciles: 5}).
		Complete(reconcile.AsReconciler(c, reconcile.ObjectReconciler[Object](action[Object](func(ctx context.Context, object Object) error {
			if object.GetDeletionTimestamp() != nil {
				return nil
			}
			return client.IgnoreNotFound(act(ctx, c, object))
		}))))
}

type action[Object client.Object] func(context.Context, Object) error

func (a action[Object]) Reconcile(ctx context.Context, object Object) (reconcile.Result, error) {
	return reconcile.Result{}, a(ctx, object)
}
