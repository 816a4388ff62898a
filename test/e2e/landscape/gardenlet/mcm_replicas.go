package gardenlet

import (
	"context"
	"slices"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (a *attempt) deployMCM(ctx context.Context) error {
	replicas, err := a.mcmReplicas(ctx)
	if err != nil {
		return err
	}
	a.mcm.SetReplicas(replicas)
	return a.mcm.Deploy(ctx)
}

// mcmReplicas chooses as gardenlet does, where no dependency-watchdog runs. A first Restore leaves the start
// to the extension. A retry starts machine-controller-manager itself once a deployment reports machines.
func (a *attempt) mcmReplicas(ctx context.Context) (int32, error) {
	deployments := &machinev1alpha1.MachineDeploymentList{}
	if err := a.seed.Client.List(ctx, deployments, client.InNamespace(a.namespace)); err != nil {
		return 0, err
	}
	hasMachines := slices.ContainsFunc(deployments.Items, func(d machinev1alpha1.MachineDeployment) bool { return d.Status.Replicas > 0 })
	wantsSleep := v1beta1helper.HibernationIsEnabled(a.shoot)
	asleep := a.shoot.Status.IsHibernated
	restoring := a.operation == gardencorev1beta1.LastOperationTypeRestore
	creating := a.operation == gardencorev1beta1.LastOperationTypeCreate
	staysAsleep := wantsSleep && (asleep || restoring || creating)

	switch {
	case staysAsleep && hasMachines:
		return kubernetesutils.CurrentReplicaCountForDeployment(ctx, a.seed.Client, a.namespace, v1beta1constants.DeploymentNameMachineControllerManager)
	case hasMachines:
		return 1, nil
	case wantsSleep && (asleep || creating), restoring && wantsSleep == asleep:
		return 0, nil
	default:
		return 1, nil
	}
}
