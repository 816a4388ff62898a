package gardenlet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/controllerutils"
	"github.com/gardener/gardener/pkg/utils/flow"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InterruptDeletion makes the next DeleteMachines step delete the Worker and these Machines. Its other writes fail.
func (g *Gardenlet) InterruptDeletion(machines ...string) { g.interruptAfter.Store(&machines) }

// deleteMachines deletes the Worker and the machine objects, and leaves the VMs alone. Gardener sends all patches at
// once, and each deletion after its patch. Here they go one at a time, so that a seed number repeats their order.
func (a *attempt) deleteMachines(ctx context.Context) error {
	objects, err := a.listMachineObjects(ctx)
	if err != nil {
		return err
	}
	var machinesErr, workerErr error
	if machines := a.gardenlet.interruptAfter.Swap(nil); machines != nil {
		objects = slices.DeleteFunc(objects, func(object client.Object) bool { return !slices.Contains(*machines, object.GetName()) })
		machinesErr = ErrInjected
	}
	var patches, deletions []flow.TaskFn
	for _, object := range objects {
		isDeletable := false
		patches = append(patches, func(ctx context.Context) error {
			err := controllerutils.RemoveFinalizers(ctx, a.seed.Client, object, "machine.sapcloud.io/machine-controller-manager", "machine.sapcloud.io/machine-controller")
			isDeletable = err == nil && object.GetName() != v1beta1constants.SecretNameCloudProvider
			return err
		})
		deletions = append(deletions, func(ctx context.Context) error {
			if !isDeletable {
				return nil
			}
			return client.IgnoreNotFound(a.seed.Client.Delete(ctx, object))
		})
	}
	if !v1beta1helper.IsWorkerless(a.shoot) {
		deletions = append(deletions, func(ctx context.Context) error {
			workerErr = flow.Sequential(a.worker.Destroy, a.worker.WaitCleanup)(ctx)
			return nil
		})
	}
	machinesErr = errors.Join(machinesErr, a.runShuffled(ctx, patches), a.runShuffled(ctx, deletions))

	switch {
	case workerErr != nil || ctx.Err() != nil:
		return errors.Join(workerErr, machinesErr, ctx.Err())
	case machinesErr != nil:
		// The deletion of the API server depends only on that of the Worker.
		return errors.Join(machinesErr, a.runTask(ctx, task{step: DeleteAPIServer, run: a.stopAPIServer}))
	default:
		return gardenerutils.WaitUntilMachineResourcesDeleted(ctx, logr.Discard(), a.seed.Client, a.namespace)
	}
}

// runShuffled runs each task, whether or not another has failed.
func (a *attempt) runShuffled(ctx context.Context, tasks []flow.TaskFn) (err error) {
	for _, i := range a.gardenlet.random.Perm(len(tasks)) {
		err = errors.Join(err, tasks[i](ctx))
	}
	return err
}

// listMachineObjects also returns the Secrets that machine-controller-manager has put a finalizer on.
func (a *attempt) listMachineObjects(ctx context.Context) (objects []client.Object, err error) {
	add := func(list client.ObjectList, labels client.MatchingLabels) {
		first := len(objects)
		err = errors.Join(err, a.seed.Client.List(ctx, list, client.InNamespace(a.namespace), labels), apimeta.EachListItem(list, func(item runtime.Object) error {
			object, _ := item.(client.Object)
			objects = append(objects, object)
			return nil
		}))
		// A cache lists in any order.
		slices.SortFunc(objects[first:], func(a, b client.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	}
	add(&machinev1alpha1.MachineList{}, nil)
	add(&machinev1alpha1.MachineSetList{}, nil)
	add(&machinev1alpha1.MachineDeploymentList{}, nil)
	add(&machinev1alpha1.MachineClassList{}, nil)
	add(&corev1.SecretList{}, client.MatchingLabels{v1beta1constants.GardenerPurpose: v1beta1constants.GardenPurposeMachineClass})
	add(&corev1.SecretList{}, client.MatchingLabels{v1beta1constants.GardenerPurpose: v1beta1constants.SecretNameCloudProvider})
	return objects, err
}
