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

// mcmReplicas returns the replicas that gardenlet sets when dependency-watchdog does not run. In the first attempt
// of a Restore, the extension starts machine-controller-manager. In a retry, gardenlet starts it if a deployment
// reports machines.
func (a *attempt) mcmReplicas(ctx context.Context) (int32, error) {
	deployments := &machinev1alpha1.MachineDeploymentList{}
	if err := a.seed.Client.List(ctx, deployments, client.InNamespace(a.namespace)); err != nil {
		return 0, err
	}
	hasMachines := slices.ContainsFunc(deployments.Items, func(d machinev1alpha1.MachineDeployment) bool { return d.Status.Replicas > 0 })
	hibernationEnabled := v1beta1helper.HibernationIsEnabled(a.shoot)
	hibernated := a.shoot.Status.IsHibernated
	restoring := a.operation == gardencorev1beta1.LastOperationTypeRestore
	creating := a.operation == gardencorev1beta1.LastOperationTypeCreate
	staysHibernated := hibernationEnabled && (hibernated || restoring || creating)

	switch {
	case staysHibernated && hasMachines:
		return kubernetesutils.CurrentReplicaCountForDeployment(ctx, a.seed.Client, a.namespace, v1beta1constants.DeploymentNameMachineControllerManager)
	case hasMachines:
		return 1, nil
	case hibernationEnabled && (hibernated || creating), restoring && hibernationEnabled == hibernated:
		return 0, nil
	default:
		return 1, nil
	}
}
