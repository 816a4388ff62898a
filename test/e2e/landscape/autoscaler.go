package landscape

import (
	"context"
	"strings"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ScaleUp adds replicas to a MachineDeployment, as cluster-autoscaler does.
func (s *RunningShoot) ScaleUp(ctx context.Context, deployment string, by int32) error {
	return s.EditDeployment(ctx, deployment, func(d *machinev1alpha1.MachineDeployment) { d.Spec.Replicas += by })
}

// ScaleDown removes these Machines from a MachineDeployment as cluster-autoscaler does: one write marks them,
// records the time and lowers the replicas. Unlike the autoscaler it does not drain first, and ignores the minimum.
func (s *RunningShoot) ScaleDown(ctx context.Context, deployment string, machines ...string) error {
	now := time.Now().UTC().Format(time.RFC3339)
	return s.EditDeployment(ctx, deployment, func(d *machinev1alpha1.MachineDeployment) {
		var marked []string
		if before := d.Annotations[machineutils.TriggerDeletionByMCM]; before != "" {
			marked = append(marked, before)
		}
		for _, machine := range machines {
			marked = append(marked, machine+"~"+now)
			d.Spec.Replicas--
		}
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, machineutils.TriggerDeletionByMCM, strings.Join(marked, ","))
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, machineutils.LastDeploymentReplicaChangeByScalerTime, now)
	})
}
