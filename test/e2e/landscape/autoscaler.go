package landscape

import (
	"context"
	"fmt"
	"strings"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// ScaleDownWithoutReplacement is ScaleDown of Machines of one set, for a test that counts every VM.
// machine-controller-manager hands the time and the replicas to the set in two writes, and in between the set can delete
// a marked Machine and replace it. So the set may create no Machine until its replicas are lower.
func (s *RunningShoot) ScaleDownWithoutReplacement(ctx context.Context, deployment string, machines ...string) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	machine := &machinev1alpha1.Machine{}
	if err := s.get(ctx, machines[0], machine); err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: s.Namespace, Name: metav1.GetControllerOf(machine).Name}
	var replicas int32
	if err := edit(ctx, seed.polled(), key, func(set *machinev1alpha1.MachineSet) {
		replicas = set.Spec.Replicas
		metav1.SetMetaDataLabel(&set.ObjectMeta, machineutils.LabelKeyMachineSetScaleUpDisabled, "true")
	}); err != nil {
		return err
	}
	if err := s.ScaleDown(ctx, deployment, machines...); err != nil {
		return err
	}
	if err := Await(ctx, func() error {
		set := &machinev1alpha1.MachineSet{}
		err := s.get(ctx, key.Name, set)
		if err == nil && set.Spec.Replicas >= replicas {
			return fmt.Errorf("%s still has %d replicas", set.Name, set.Spec.Replicas)
		}
		return err
	}); err != nil {
		return err
	}
	return edit(ctx, seed.polled(), key, func(set *machinev1alpha1.MachineSet) {
		delete(set.Labels, machineutils.LabelKeyMachineSetScaleUpDisabled)
	})
}
