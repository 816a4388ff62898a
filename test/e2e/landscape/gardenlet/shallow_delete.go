package gardenlet

import (
	"context"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/controllerutils"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InterruptDeletion makes the next DeleteMachines step delete only these Machines, and then fail.
func (g *Gardenlet) InterruptDeletion(machines ...string) { g.interruptAfter.Store(&machines) }

// deleteMachines deletes the machine objects and leaves the VMs alone.
func (a *attempt) deleteMachines(ctx context.Context) error {
	if machines := a.gardenlet.interruptAfter.Swap(nil); machines != nil {
		return a.deleteSomeMachines(ctx, *machines)
	}
	for _, list := range []client.ObjectList{
		&machinev1alpha1.MachineList{}, &machinev1alpha1.MachineSetList{}, &machinev1alpha1.MachineDeploymentList{}, &machinev1alpha1.MachineClassList{},
	} {
		if err := a.forEach(ctx, list, nil, a.shallowDelete); err != nil {
			return err
		}
	}
	classSecrets := client.MatchingLabels{v1beta1constants.GardenerPurpose: v1beta1constants.GardenPurposeMachineClass}
	if err := a.forEach(ctx, &corev1.SecretList{}, classSecrets, a.shallowDelete); err != nil {
		return err
	}
	credentials := client.MatchingLabels{v1beta1constants.GardenerPurpose: v1beta1constants.SecretNameCloudProvider}
	if err := a.forEach(ctx, &corev1.SecretList{}, credentials, a.removeFinalizers); err != nil {
		return err
	}
	return gardenerutils.WaitUntilMachineResourcesDeleted(ctx, logr.Discard(), a.seed.Client, a.namespace)
}

func (a *attempt) deleteSomeMachines(ctx context.Context, names []string) error {
	for _, name := range names {
		machine := &machinev1alpha1.Machine{}
		if err := a.seed.Client.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, machine); err != nil {
			return err
		}
		if err := a.shallowDelete(ctx, machine); err != nil {
			return err
		}
	}
	return ErrInjected
}

func (a *attempt) forEach(ctx context.Context, list client.ObjectList, labels client.MatchingLabels, do func(context.Context, client.Object) error) error {
	if err := a.seed.Client.List(ctx, list, client.InNamespace(a.namespace), labels); err != nil {
		return err
	}
	return apimeta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(client.Object)
		return do(ctx, object)
	})
}

func (a *attempt) removeFinalizers(ctx context.Context, object client.Object) error {
	return controllerutils.RemoveFinalizers(ctx, a.seed.Client, object, "machine.sapcloud.io/machine-controller-manager", "machine.sapcloud.io/machine-controller")
}

func (a *attempt) shallowDelete(ctx context.Context, object client.Object) error {
	if err := a.removeFinalizers(ctx, object); err != nil {
		return err
	}
	return client.IgnoreNotFound(a.seed.Client.Delete(ctx, object))
}
