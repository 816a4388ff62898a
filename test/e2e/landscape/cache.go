package landscape

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// polledKinds are the kinds that running shoots read again and again.
var polledKinds = []runtime.Object{
	&gardencorev1beta1.Shoot{}, &gardencorev1beta1.CloudProfile{}, &gardencorev1beta1.Project{},
	&extensionsv1alpha1.Cluster{}, &extensionsv1alpha1.Worker{},
	&machinev1alpha1.MachineDeployment{}, &machinev1alpha1.MachineDeploymentList{}, &machinev1alpha1.MachineSet{}, &machinev1alpha1.MachineSetList{},
	&machinev1alpha1.Machine{}, &machinev1alpha1.MachineList{}, &machinev1alpha1.MachineClass{}, &machinev1alpha1.MachineClassList{},
	&corev1.Node{}, &corev1.NodeList{}, &corev1.Secret{}, &corev1.SecretList{},
}

// StartCache makes running shoots read the cluster through informers, as Gardener's controllers do. Without them,
// three of four requests of a migration are polls.
func (l *Landscape) StartCache(ctx context.Context, c *Cluster) (err error) {
	if c.cache, err = cache.New(c.Config, cache.Options{Scheme: Scheme, Mapper: c.Client.RESTMapper()}); err != nil {
		return err
	}
	l.onStop(runInBackground(context.WithoutCancel(ctx), c.cache.Start))
	if !c.cache.WaitForCacheSync(ctx) {
		return errors.New("the cache of " + c.Name + " has not started")
	}
	return nil
}

// polled returns a client that reads from the cluster's cache, if it has one.
func (c *Cluster) polled() client.Client { return c.withCache(c.Client) }

// withCache returns a client that reads polledKinds from the cache, and sees its own writes. The library's
// client for that makes all reads wait while one write is stopped.
func (c *Cluster) withCache(direct client.WithWatch, except ...runtime.Object) client.WithWatch {
	if c.cache == nil {
		return direct
	}
	isCached := func(object runtime.Object) bool {
		isKind := func(kind runtime.Object) bool { return reflect.TypeOf(kind) == reflect.TypeOf(object) }
		return slices.ContainsFunc(polledKinds, isKind) && !slices.ContainsFunc(except, isKind)
	}
	reader := func(object runtime.Object) client.Reader {
		if isCached(object) {
			return c.cache
		}
		return direct
	}
	await := func(ctx context.Context, object client.Object, isDeletion bool, err error) error {
		if err == nil && isCached(object) {
			c.awaitCache(ctx, object, isDeletion)
		}
		return err
	}
	return interceptor.NewClient(direct, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
			return reader(object).Get(ctx, key, object, options...)
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			return reader(list).List(ctx, list, options...)
		},
		Create: func(ctx context.Context, _ client.WithWatch, object client.Object, options ...client.CreateOption) error {
			return await(ctx, object, false, direct.Create(ctx, object, options...))
		},
		Update: func(ctx context.Context, _ client.WithWatch, object client.Object, options ...client.UpdateOption) error {
			return await(ctx, object, false, direct.Update(ctx, object, options...))
		},
		Patch: func(ctx context.Context, _ client.WithWatch, object client.Object, patch client.Patch, options ...client.PatchOption) error {
			return await(ctx, object, false, direct.Patch(ctx, object, patch, options...))
		},
		Delete: func(ctx context.Context, _ client.WithWatch, object client.Object, options ...client.DeleteOption) error {
			return await(ctx, object, true, direct.Delete(ctx, object, options...))
		},
		SubResourceUpdate: func(ctx context.Context, _ client.Client, name string, object client.Object, options ...client.SubResourceUpdateOption) error {
			return await(ctx, object, false, direct.SubResource(name).Update(ctx, object, options...))
		},
		SubResourcePatch: func(ctx context.Context, _ client.Client, name string, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
			return await(ctx, object, false, direct.SubResource(name).Patch(ctx, object, patch, options...))
		},
	})
}

// awaitCache waits until the cache shows a write. It gives up on an object that someone else has deleted meanwhile.
func (c *Cluster) awaitCache(ctx context.Context, written client.Object, isDeletion bool) {
	cached, _ := written.DeepCopyObject().(client.Object)
	_ = wait.PollUntilContextTimeout(ctx, 3*time.Millisecond, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		if err := c.cache.Get(ctx, client.ObjectKeyFromObject(written), cached); err != nil {
			return isDeletion || written.GetDeletionTimestamp() != nil, client.IgnoreNotFound(err)
		}
		if isDeletion {
			return cached.GetDeletionTimestamp() != nil, nil
		}
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written.GetResourceVersion())
		return order >= 0, err
	})
}
