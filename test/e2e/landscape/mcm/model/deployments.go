package model

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

const annotationRevision = "deployment.kubernetes.io/revision"

func (p *pass) reconcileDeployment(ctx context.Context, d *machinev1alpha1.MachineDeployment) error {
	if err := p.markForAutoscaler(ctx, d); err != nil {
		return err
	}
	var current *machinev1alpha1.MachineSet
	var old []*machinev1alpha1.MachineSet
	for i := range p.sets.Items {
		set := &p.sets.Items[i]
		if set.Labels[labelDeployment] != d.Name {
			continue
		}
		if err := p.update(ctx, set, func() { adopt(set, d) }); err != nil {
			return err
		}
		if current == nil && hasTemplate(set, d) {
			current = set
		} else {
			old = append(old, set)
		}
	}
	switch {
	case current == nil && d.Spec.Paused:
		return nil
	case current == nil:
		return p.create(ctx, newSet(d, len(old)+1))
	}
	if !d.Spec.Paused || len(old) == 0 {
		if err := p.roll(ctx, d, current, old); err != nil {
			return err
		}
	}
	return p.reportMachines(ctx, d, current, old)
}

// markForAutoscaler moves the autoscaler's marks from the deployment to the Machines.
func (p *pass) markForAutoscaler(ctx context.Context, d *machinev1alpha1.MachineDeployment) error {
	for mark := range strings.SplitSeq(d.Annotations[machineutils.TriggerDeletionByMCM], ",") {
		name, at, _ := strings.Cut(mark, "~")
		if i := slices.IndexFunc(p.machines.Items, func(m machinev1alpha1.Machine) bool { return m.Name == name }); i >= 0 {
			m := &p.machines.Items[i]
			if err := p.update(ctx, m, func() {
				metav1.SetMetaDataAnnotation(&m.ObjectMeta, machineutils.MachinePriority, "1")
				metav1.SetMetaDataAnnotation(&m.ObjectMeta, machineutils.MarkedForDeletionTime, at)
			}); err != nil {
				return err
			}
		}
	}
	return p.update(ctx, d, func() {
		d.Finalizers = []string{finalizerManager}
		delete(d.Annotations, machineutils.TriggerDeletionByMCM)
	})
}

func adopt(set *machinev1alpha1.MachineSet, d *machinev1alpha1.MachineDeployment) {
	set.OwnerReferences = ownedBy("MachineDeployment", d)
	if at := d.Annotations[machineutils.LastDeploymentReplicaChangeByScalerTime]; at != "" {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, machineutils.LastDeploymentReplicaChangeByScalerTime, at)
	}
}

func hasTemplate(set *machinev1alpha1.MachineSet, d *machinev1alpha1.MachineDeployment) bool {
	return set.Spec.Template.Spec.Class == d.Spec.Template.Spec.Class && maps.Equal(set.Spec.Template.Annotations, d.Spec.Template.Annotations)
}

func newSet(d *machinev1alpha1.MachineDeployment, revision int) *machinev1alpha1.MachineSet {
	hash := rand.String(5)
	template := d.Spec.Template.DeepCopy()
	template.Labels[machinev1alpha1.DefaultMachineDeploymentUniqueLabelKey] = hash
	return &machinev1alpha1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: template.Labels, OwnerReferences: ownedBy("MachineDeployment", d),
			Annotations: map[string]string{annotationRevision: strconv.Itoa(revision)},
		},
		Spec: machinev1alpha1.MachineSetSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: *template},
	}
}

// roll scales the sets, with a surge of one machine, and none unavailable.
func (p *pass) roll(ctx context.Context, d *machinev1alpha1.MachineDeployment, current *machinev1alpha1.MachineSet, old []*machinev1alpha1.MachineSet) error {
	remaining := max(d.Spec.Replicas-count(isRunning, p.machinesOf(current)...), 0)
	var oldReplicas int32
	for _, set := range old {
		if set.Spec.Replicas == 0 && len(p.machinesOf(set)) == 0 {
			return p.delete(ctx, set)
		}
		if err := p.update(ctx, set, func() { set.Spec.Replicas = min(set.Spec.Replicas, remaining-oldReplicas) }); err != nil {
			return err
		}
		oldReplicas += set.Spec.Replicas
	}
	return p.update(ctx, current, func() { current.Spec.Replicas = min(d.Spec.Replicas, d.Spec.Replicas+1-oldReplicas) })
}

func (p *pass) reportMachines(ctx context.Context, d *machinev1alpha1.MachineDeployment, current *machinev1alpha1.MachineSet, old []*machinev1alpha1.MachineSet) error {
	updated := p.machinesOf(current)
	all := slices.Clone(updated)
	for _, set := range old {
		all = append(all, p.machinesOf(set)...)
	}
	running := count(isRunning, all...)
	available := machinev1alpha1.MachineDeploymentCondition{
		Type: machinev1alpha1.MachineDeploymentAvailable, Status: machinev1alpha1.ConditionTrue,
		LastUpdateTime: d.CreationTimestamp, LastTransitionTime: d.CreationTimestamp,
	}
	if running < d.Spec.Replicas {
		available.Status = machinev1alpha1.ConditionFalse
	}
	return p.updateStatus(ctx, d, func() {
		d.Status = machinev1alpha1.MachineDeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: int32(len(all)), UpdatedReplicas: int32(len(updated)),
			ReadyReplicas: running, AvailableReplicas: running, UnavailableReplicas: max(d.Spec.Replicas-running, 0),
			Conditions: []machinev1alpha1.MachineDeploymentCondition{available},
		}
	})
}
