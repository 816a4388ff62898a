package planner

import (
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// createObjects plans the missing Machines first, because they alone stop the deletion of VMs. Their sets and
// deployments follow, with replicas for every Machine.
func (p *planner) createObjects(wanted *inspect.State, missing []*inspect.Machine) {
	existingSets, existingDeployments := len(p.objects.Sets), len(p.objects.Deployments)
	p.createMachines(wanted, missing)
	p.addChange(Change{Summary: "Create " + words.Count(len(missing), "Machine") + " in " + p.current.SeedName()})
	p.writeSets(existingSets)
	p.writeDeployments(existingDeployments, wanted)
	p.addChange(Change{Summary: "Give the sets and deployments a replica for each Machine"})
}

// createMachines also appends the sets and deployments that they need to p.objects, without a write.
func (p *planner) createMachines(wanted *inspect.State, missing []*inspect.Machine) {
	o := p.objects
	isMissing := map[string]bool{}
	for _, m := range missing {
		isMissing[m.Name] = true
	}
	inSeed := o.MachinesByName()
	for i := range wanted.Deployments {
		stored := &wanted.Deployments[i]
		if len(stored.Sets) == 0 || !p.current.WantsDeployment(stored.Name, stored.Sets[0].Pool) {
			continue
		}
		d, current := p.addOwners(stored)
		for _, m := range stored.Counted() {
			if isMissing[m.Name] {
				p.createMachine(p.lowerIfNotReady(decodeMachine(m)), d, current)
			} else if live := inSeed[m.Name]; live != nil && len(live.OwnerReferences) == 0 && !o.hasSetFor(&live.Machine) {
				o.patchMachine(live, "joins "+p.shortName(current.Name), func() { join(&live.Machine, current) })
			}
		}
	}
}

// writeSets raises the replicas of the first sets, which exist, and creates the others.
func (p *planner) writeSets(existing int) {
	o := p.objects
	for i, set := range o.Sets {
		count := replicas(len(p.stayingMachines(set)))
		if i >= existing {
			set.Spec.Replicas = count
			o.create(inspect.KindMachineSet, set.Name, o.encode(&set.MachineSet))
		} else if count > set.Spec.Replicas {
			o.patchSet(set, describeReplicas(set.Spec.Replicas, count), func() { set.Spec.Replicas = count })
		}
	}
}

// writeDeployments raises the replicas of the first deployments, which exist, and creates the others.
func (p *planner) writeDeployments(existing int, wanted *inspect.State) {
	o := p.objects
	for i, d := range o.Deployments {
		count := p.neededReplicas(d.Name, wanted.Deployment(d.Name))
		if i >= existing {
			d.Spec.Replicas = count
			o.create(inspect.KindMachineDeployment, d.Name, o.encode(d))
		} else if count > d.Spec.Replicas {
			o.patch(inspect.KindMachineDeployment, d, describeReplicas(d.Spec.Replicas, count), func() { d.Spec.Replicas = count })
		}
	}
}

// addOwners returns an entry's deployment and its current set, and adds to the seed those that do not exist.
func (p *planner) addOwners(stored *inspect.Deployment) (*machinev1alpha1.MachineDeployment, *machinev1alpha1.MachineSet) {
	newest := slices.MaxFunc(decodeSets(stored), func(a, b *setObject) int { return revisionOf(&a.Value) - revisionOf(&b.Value) })
	d := p.objects.Deployment(stored.Name)
	if d == nil {
		d = p.newDeployment(stored.Name, &newest.Value)
		p.objects.Deployments = append(p.objects.Deployments, d)
	}
	if current := p.objects.currentSet(d); current != nil {
		return d, &current.MachineSet
	}
	// This set gets the deployment's class later, or is rolled.
	if i := slices.IndexFunc(p.objects.Sets, func(set *inspect.LiveSet) bool { return set.Name == newest.Value.Name }); i >= 0 {
		return d, &p.objects.Sets[i].MachineSet
	}
	set := &inspect.LiveSet{MachineSet: newSet(d.Namespace, newest.Value.Name, templateFor(d, &newest.Value)).Value}
	p.objects.Sets = append(p.objects.Sets, set)
	return d, &set.MachineSet
}

// newDeployment has what machine-controller-manager needs. The extension overwrites all of it but the replicas
// and the pause, which keeps Machines of an unknown class from being rolled.
func (p *planner) newDeployment(name string, set *machinev1alpha1.MachineSet) *machinev1alpha1.MachineDeployment {
	d := &machinev1alpha1.MachineDeployment{
		TypeMeta:   typeMeta(inspect.KindMachineDeployment),
		ObjectMeta: metav1.ObjectMeta{Namespace: p.current.ControlPlaneNamespace, Name: name},
	}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{labelName: name}}
	d.Spec.Template = *set.Spec.Template.DeepCopy()
	d.Spec.Template.Annotations = nil
	delete(d.Spec.Template.Labels, labelHash)
	d.Spec.Strategy = machinev1alpha1.MachineDeploymentStrategy{
		Type: machinev1alpha1.RollingUpdateMachineDeploymentStrategyType,
		RollingUpdate: &machinev1alpha1.RollingUpdateMachineDeployment{
			UpdateConfiguration: machinev1alpha1.UpdateConfiguration{
				MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0)),
			},
		},
	}
	pool := d.Spec.Template.Spec.NodeTemplateSpec.Labels[v1beta1constants.LabelWorkerPool]
	metav1.SetMetaDataLabel(&d.ObjectMeta, v1beta1constants.LabelWorkerPool, pool)
	if classOf(&d.Spec.Template) == inspect.UnknownClass {
		pause(d)
	}
	return d
}

// createMachine puts a Machine whose own set is not in the seed into the current one. Creating its own set
// beside that would start a rollout.
func (p *planner) createMachine(m *machineObject, d *machinev1alpha1.MachineDeployment, current *machinev1alpha1.MachineSet) {
	m.Value.TypeMeta = typeMeta(inspect.KindMachine)
	m.Value.ObjectMeta = savedMeta(&m.Value.ObjectMeta)
	m.Value.Namespace = p.current.ControlPlaneNamespace
	if !p.objects.hasSetFor(&m.Value) {
		join(&m.Value, current)
	}
	takeClass(&m.Value, &d.Spec.Template.Spec)
	data := p.objects.encode(m)
	p.objects.create(inspect.KindMachine, m.Value.Name, data)
	p.objects.Machines = append(p.objects.Machines, &inspect.LiveMachine{Machine: m.Value})
}

// strandedMachines returns the seed's Machines that are not in the state, and lack their set or their deployment.
// A rescue that is killed after its first step leaves them.
func (p *planner) strandedMachines(state *inspect.State) []*inspect.LiveMachine {
	return filter(p.objects.Machines, func(m *inspect.LiveMachine) bool {
		deployment := m.Labels[labelName]
		awaitsAdoption := deployment != "" && len(m.OwnerReferences) == 0 && m.DeletionTimestamp == nil
		if !awaitsAdoption || state.Machine(m.Name) != nil {
			return false
		}
		return p.objects.Deployment(deployment) == nil || !p.objects.hasSetFor(&m.Machine)
	})
}

// addMissingOwners gives a set to the Machines of an entry that has none, and to the stranded ones.
func (p *planner) addMissingOwners(d *stateDraft) {
	for _, stored := range d.base.Deployments {
		if len(stored.Sets) == 0 && len(stored.Machines) > 0 {
			p.addSetsOfMachines(d, stored.Name)
		}
	}
	for _, m := range p.strandedMachines(d.base) {
		p.addMachine(d, m.Labels[labelName], savedMachine(&m.Machine))
	}
}
