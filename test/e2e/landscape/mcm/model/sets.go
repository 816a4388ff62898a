package model

import (
	"cmp"
	"context"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const defaultPriority = "3"

// machinesOf returns the Machines that the set selects, those being deleted included.
func (p *pass) machinesOf(set *machinev1alpha1.MachineSet) (machines []*machinev1alpha1.Machine) {
	selector := labels.SelectorFromSet(set.Spec.Selector.MatchLabels)
	for i := range p.machines.Items {
		if m := &p.machines.Items[i]; selector.Matches(labels.Set(m.Labels)) {
			machines = append(machines, m)
		}
	}
	return machines
}

func isDeleted(m *machinev1alpha1.Machine) bool { return m.DeletionTimestamp != nil }

func isRunning(m *machinev1alpha1.Machine) bool {
	return !isDeleted(m) && m.Status.CurrentStatus.Phase == machinev1alpha1.MachineRunning
}

func (p *pass) reconcileSet(ctx context.Context, set *machinev1alpha1.MachineSet) error {
	active := slices.DeleteFunc(p.machinesOf(set), isDeleted)
	for _, m := range active {
		if err := p.update(ctx, m, func() { m.OwnerReferences = ownedBy("MachineSet", set) }); err != nil {
			return err
		}
	}
	for range int(set.Spec.Replicas) - len(active) {
		if err := p.create(ctx, newMachine(set)); err != nil {
			return err
		}
	}
	slices.SortFunc(active, deletionOrder)
	for _, m := range active[:max(len(active)-int(set.Spec.Replicas), 0)] {
		if err := p.delete(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func newMachine(set *machinev1alpha1.MachineSet) *machinev1alpha1.Machine {
	return &machinev1alpha1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, GenerateName: set.Name + "-", Labels: maps.Clone(set.Spec.Template.Labels),
			Annotations:     map[string]string{machineutils.MachinePriority: defaultPriority},
			OwnerReferences: ownedBy("MachineSet", set), Finalizers: []string{finalizerManager},
		},
		Spec: *set.Spec.Template.Spec.DeepCopy(),
	}
}

// deletionOrder puts a low priority first, then the Machines that are not running, then the oldest.
func deletionOrder(a, b *machinev1alpha1.Machine) int {
	priority := func(m *machinev1alpha1.Machine) string {
		return cmp.Or(m.Annotations[machineutils.MachinePriority], defaultPriority)
	}
	return cmp.Or(cmp.Compare(priority(a), priority(b)), cmp.Compare(count(isRunning, a), count(isRunning, b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
}

func count(matches func(*machinev1alpha1.Machine) bool, machines ...*machinev1alpha1.Machine) (n int32) {
	for _, m := range machines {
		if matches(m) {
			n++
		}
	}
	return n
}
