package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// fixClasses gives Machines their deployment's class, if theirs does not exist in the destination or was not known.
func (p *planner) fixClasses() error {
	if p.seed == nil {
		return nil
	}
	s := p.seed
	inDestination := p.current.Stage().InDestination()
	for _, d := range s.Deployments {
		class := classOf(&d.Spec.Template)
		if class == inspect.UnknownClass {
			continue
		}
		for _, set := range s.SetsOf(d.Name) {
			if classOf(&set.Spec.Template) == inspect.UnknownClass && s.currentSet(d) == nil {
				s.patchSet(set, "class "+p.shortName(class), func() { set.Spec.Template = *templateFor(d, &set.MachineSet) })
				p.Hold = p.Hold || (!d.Spec.Paused && p.current.Controller != nil)
				p.followsSeed = true
			}
		}
		for _, m := range s.Machines {
			if own := m.Spec.Class.Name; m.Labels[labelName] == d.Name && own != class && (inDestination || own == inspect.UnknownClass) {
				s.patchMachine(m, "class "+p.shortName(class), func() { takeClass(&m.Machine, &d.Spec.Template.Spec) })
			}
		}
	}
	p.addChange("Replace the classes that "+p.current.SeedName()+" does not have", false)
	if inDestination {
		p.findRollouts()
	}
	return s.err
}

// findRollouts lists the Machines that are replaced once they are no longer stuck. They must leave the stored
// copies, or a retry of the restore would create them again, with the class that does not exist.
func (p *planner) findRollouts() {
	for _, d := range p.seed.Deployments {
		for _, set := range p.seed.SetsOf(d.Name) {
			if classOf(&set.Spec.Template) == classOf(&d.Spec.Template) {
				continue
			}
			// One that is being deleted counts too, since its VM stays until it has a class.
			machines := slices.DeleteFunc(slices.Clone(p.seed.Machines), func(m *inspect.LiveMachine) bool { return !selects(&set.MachineSet, &m.Machine) })
			deleted := slices.DeleteFunc(slices.Clone(machines), func(m *inspect.LiveMachine) bool { return m.DeletionTimestamp == nil })
			if inspect.RolloutKeepsVMs(d, p.seed.SetsOf(d.Name)) && len(machines)-len(deleted) <= int(set.Spec.Replicas) {
				machines = deleted
			}
			if len(machines) == 0 {
				continue
			}
			p.addNote("%s is in a rollout, which replaces the machines of %s.", p.shortName(d.Name), p.shortName(set.Name))
			for _, m := range machines {
				p.Drained, p.rolling = append(p.Drained, m.Name), append(p.rolling, m.Name)
				p.followsSeed = p.followsSeed || p.record.Machine(m.Name) != nil
			}
		}
	}
}

// recallRollouts lists the Machines that a rollout has already deleted since the last plan.
func (p *planner) recallRollouts() {
	if len(p.wereRolling) == 0 {
		return
	}
	inSeed := p.current.Objects.MachinesByName()
	p.rolling = slices.DeleteFunc(slices.Clone(p.wereRolling), func(name string) bool { return inSeed[name] != nil })
	p.Drained = append(p.Drained, p.rolling...)
}

// waitForClasses returns what to wait for while a Machine's class is not known, and else nil.
func (p *planner) waitForClasses() *Step {
	s := p.current
	isUnknown := func(m *inspect.Machine) bool { return m.Class == inspect.UnknownClass }
	if !slices.ContainsFunc(stateOf(p.after.Copy(inspect.SourceLive)).Machines, isUnknown) && (!s.Saved() || !slices.ContainsFunc(p.record.Machines, isUnknown)) {
		return nil
	}
	if s.Stage().UnderWay() {
		return &Step{Text: "Wait for the restore to reach the Worker, which shows the classes of the machines"}
	}
	return &Step{"Wait for a reconcile of the shoot, which shows the classes of the machines. To start one", p.advisor.Operation("reconcile")}
}
