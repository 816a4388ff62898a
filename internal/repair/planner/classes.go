package planner

import (
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// fixClasses gives Machines their deployment's class, if theirs does not exist in the destination or was not known.
func (p *planner) fixClasses() error {
	if p.objects == nil {
		return nil
	}
	for _, d := range p.objects.Deployments {
		if classOf(&d.Spec.Template) != inspect.UnknownClass {
			p.fixClassOfSet(d)
			p.fixClassesOfMachines(d)
		}
	}
	p.addChange(Change{Summary: "Replace the classes that " + p.current.SeedName() + " does not have"})
	if p.current.Stage().InDestination() {
		p.findRollouts()
	}
	return p.objects.err
}

// fixClassOfSet makes a set that was rebuilt from Nodes the deployment's current one.
func (p *planner) fixClassOfSet(d *machinev1alpha1.MachineDeployment) {
	for _, set := range p.objects.SetsOf(d.Name) {
		if classOf(&set.Spec.Template) != inspect.UnknownClass || p.objects.currentSet(d) != nil {
			continue
		}
		detail := "class " + p.shortName(classOf(&d.Spec.Template))
		p.objects.patchSet(set, detail, func() { set.Spec.Template = *templateFor(d, &set.MachineSet) })
		p.followsSeed = true
		if !d.Spec.Paused && p.current.Controller != nil {
			p.plan.Hold = true
		}
	}
}

func (p *planner) fixClassesOfMachines(d *machinev1alpha1.MachineDeployment) {
	class, inDestination := classOf(&d.Spec.Template), p.current.Stage().InDestination()
	for _, m := range p.objects.Machines {
		if m.Labels[labelName] != d.Name || m.Spec.Class.Name == class {
			continue
		}
		if inDestination || m.Spec.Class.Name == inspect.UnknownClass {
			p.objects.patchMachine(m, "class "+p.shortName(class), func() { takeClass(&m.Machine, &d.Spec.Template.Spec) })
		}
	}
}

// findRollouts lists the Machines that are replaced once they are no longer stuck. They must leave the stored
// copies, or a retry of the restore would create them again, with the class that does not exist.
func (p *planner) findRollouts() {
	for _, d := range p.objects.Deployments {
		for _, set := range p.objects.SetsOf(d.Name) {
			machines := p.replacedByRollout(d, set)
			if len(machines) == 0 {
				continue
			}
			p.addNote("%s is in a rollout, which replaces the machines of %s.", p.shortName(d.Name), p.shortName(set.Name))
			for _, m := range machines {
				p.plan.Drained = append(p.plan.Drained, m.Name)
				p.plan.rolledOut = append(p.plan.rolledOut, m.Name)
				p.followsSeed = p.followsSeed || p.target.Machine(m.Name) != nil
			}
		}
	}
}

// replacedByRollout includes a Machine that is being deleted, since its VM stays until it has a class.
func (p *planner) replacedByRollout(d *machinev1alpha1.MachineDeployment, set *inspect.LiveSet) []*inspect.LiveMachine {
	if classOf(&set.Spec.Template) == classOf(&d.Spec.Template) {
		return nil
	}
	machines := filter(p.objects.Machines, func(m *inspect.LiveMachine) bool { return selects(&set.MachineSet, &m.Machine) })
	deleted := filter(machines, func(m *inspect.LiveMachine) bool { return m.DeletionTimestamp != nil })
	if inspect.RolloutKeepsVMs(d, p.objects.SetsOf(d.Name)) && len(machines)-len(deleted) <= int(set.Spec.Replicas) {
		return deleted
	}
	return machines
}
