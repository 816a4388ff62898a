package gardenlet

import (
	"context"
	"slices"
	"strings"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// poolsToRoll returns the pools of gardener.cloud/operation=rollout-workers=POOL,... or =*.
func poolsToRoll(shoot *gardencorev1beta1.Shoot) []string {
	list, found := strings.CutPrefix(shoot.Annotations[v1beta1constants.GardenerOperation], v1beta1constants.OperationRolloutWorkers+"=")
	if !found {
		return nil
	}
	var pools []string
	for _, pool := range shoot.Spec.Provider.Workers {
		if list == "*" || slices.Contains(strings.Split(list, ","), pool.Name) {
			pools = append(pools, pool.Name)
		}
	}
	return pools
}

// requestRollouts annotates the templates of the pools' deployments, and records that in the Shoot's status.
// Nothing ever removes that annotation.
func (a *attempt) requestRollouts(ctx context.Context, shoot *gardencorev1beta1.Shoot) error {
	now := metav1.Now()
	for _, pool := range poolsToRoll(shoot) {
		deployments := &machinev1alpha1.MachineDeploymentList{}
		if err := a.seed.Client.List(ctx, deployments, client.InNamespace(a.namespace), client.MatchingLabels{v1beta1constants.LabelWorkerPool: pool}); err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			patch := client.MergeFrom(deployment.DeepCopy())
			metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, v1beta1constants.OperationRolloutWorkers, now.UTC().String())
			if err := a.seed.Client.Patch(ctx, &deployment, patch); err != nil {
				return err
			}
		}
		v1beta1helper.MutateShootWorkerPoolRollout(shoot, func(rollout *gardencorev1beta1.ManualWorkerPoolRollout) {
			rollout.PendingWorkersRollouts = append(rollout.PendingWorkersRollouts, gardencorev1beta1.PendingWorkersRollout{Name: pool, LastInitiationTime: &now})
		})
	}
	return nil
}

func (a *attempt) removeRolloutAnnotation(ctx context.Context) error {
	if len(poolsToRoll(a.shoot)) == 0 {
		return nil
	}
	return a.removeAnnotation(ctx, v1beta1constants.GardenerOperation)
}
