package landscape

import (
	"context"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// AdoptMachines gives each restored Machine its set as owner and the phase Running. It replaces
// machine-controller-manager, which does not run for a Shoot.
func (s *Shoot) AdoptMachines(ctx context.Context) error {
	c := s.Seed().Client
	sets := &machinev1alpha1.MachineSetList{}
	if err := c.List(ctx, sets, client.InNamespace(s.Namespace())); err != nil {
		return err
	}
	machines, err := s.CurrentMachines(ctx)
	if err != nil {
		return err
	}
	for _, m := range machines {
		for _, set := range sets.Items {
			if labels.SelectorFromSet(set.Spec.Selector.MatchLabels).Matches(labels.Set(m.Labels)) {
				m.OwnerReferences = fixture.OwnedBy("MachineSet", &set)
			}
		}
		if err := c.Update(ctx, &m); err != nil {
			return err
		}
		m.Status.CurrentStatus = machinev1alpha1.CurrentStatus{Phase: machinev1alpha1.MachineRunning, LastUpdateTime: metav1.Now()}
		m.Status.LastOperation.LastUpdateTime = metav1.Now()
		if err := c.Status().Update(ctx, &m); err != nil {
			return err
		}
	}
	return nil
}
