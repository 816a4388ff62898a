package planner

import (
	"cmp"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// extendTarget adds what the seed and the Nodes know to a target that may be older than they are.
func (p *planner) extendTarget() error {
	s := p.current
	if !s.Saved() || s.Hibernated() || !p.canSave() {
		return nil
	}
	isReplaced := p.isRecordChosen() || (p.record != nil && p.record != p.saved()) || p.journal.isOverwritten(p.saved())
	mayBeOlderThanSeed := isReplaced || p.journal.Digest != ""
	seedIsRecord := s.Objects != nil && (p.options.From == inspect.SourceLive || s.Stage().EmptiesSource())
	if mayBeOlderThanSeed && seedIsRecord {
		if err := p.extendTargetFrom("the seed", p.addMachinesOfSeed); err != nil {
			return err
		}
	}
	// An earlier plan may have saved a target before the Nodes could be read.
	p.targetNeedsNodes = isReplaced || (p.journal.isOpen && s.SavedEvidence().Record != inspect.SourceShootState)
	if p.targetNeedsNodes {
		if err := p.extendTargetFrom("the Nodes", p.addNodes); err != nil {
			return err
		}
	}
	return p.removeSavedAnnotations()
}

func (p *planner) extendTargetFrom(from string, add func(*stateDraft)) error {
	d := newStateDraft(p.target)
	add(d)
	extended, err := d.state()
	if err != nil {
		return err
	}
	if added := p.target.Lacks(extended); len(added) > 0 {
		p.addNote("%s added from %s: %s.", words.Count(len(added), "machine"), from, p.shortNames(namesOf(added)))
		p.saveSummary = cmp.Or(p.saveSummary, "Complete the saved state from "+from)
	}
	p.target = extended
	return nil
}

// addMachinesOfSeed includes the Machines whose set or deployment is already deleted.
func (p *planner) addMachinesOfSeed(d *stateDraft) {
	live := stateOf(p.current.Copy(inspect.SourceLive))
	for _, stored := range live.Deployments {
		if d.base.Deployment(stored.Name) == nil {
			d.entries[stored.Name] = &entry{Replicas: stored.Replicas, Sets: decodeSets(&stored)}
		}
	}
	for _, m := range p.current.Objects.Machines {
		id := m.Identity()
		if d.base.Machine(m.Name) != nil || !id.HasVM() {
			continue
		}
		switch saved := live.Machine(m.Name); {
		case saved != nil:
			p.addMachine(d, saved.Deployment, decodeMachine(saved))
		case id.Deployment != "":
			p.addMachine(d, id.Deployment, savedMachine(&m.Machine))
		}
	}
	for _, e := range d.entries {
		e.grow()
	}
}

// addMissingSets rebuilds the sets of an entry that has only Machines, which the restore would skip.
func (p *planner) addMissingSets(d *stateDraft) {
	for _, stored := range d.base.Deployments {
		if len(stored.Sets) == 0 && len(stored.Counted()) > 0 {
			p.addSetsOfMachines(d, stored.Name)
			d.entry(stored.Name).grow()
		}
	}
}

// addSetsOfMachines gives each Machine of a deployment's entry its set.
func (p *planner) addSetsOfMachines(d *stateDraft, deployment string) {
	e := d.entry(deployment)
	machines := e.Machines
	e.Machines = nil
	for _, m := range machines {
		p.addMachine(d, deployment, m)
	}
}

// addMachine adds a Machine to a deployment's entry, with its set if the entry lacks that.
func (p *planner) addMachine(d *stateDraft, deployment string, m *machineObject) {
	e := d.entry(deployment)
	e.Machines = append(e.Machines, m)
	isOwner := func(set *machinev1alpha1.MachineSet) bool { return selects(set, &m.Value) }
	if findSet(e.Sets, isOwner) != nil {
		return
	}
	set := findSet(p.knownSets(deployment), isOwner)
	if set == nil {
		template := &machinev1alpha1.MachineTemplateSpec{Spec: *m.Value.Spec.DeepCopy()}
		template.Spec.ProviderID = ""
		template.Labels = maps.Clone(m.Value.Labels)
		delete(template.Labels, machinev1alpha1.NodeLabelKey)
		set = newSet(m.Value.Namespace, parentName(m.Value.Name), template)
		join(&m.Value, &set.Value)
	}
	e.Sets = append(e.Sets, set)
}

// knownSets returns the sets of a deployment that the seed or any copy has.
func (p *planner) knownSets(deployment string) (sets []*setObject) {
	if p.current.Objects != nil {
		for _, set := range p.current.Objects.Sets {
			if set.Labels[labelName] == deployment {
				sets = append(sets, savedSet(&set.MachineSet))
			}
		}
	}
	for _, c := range slices.Concat(p.current.Copies, p.current.Witnesses) {
		if stored := c.State.Deployment(deployment); stored != nil {
			sets = append(sets, decodeSets(stored)...)
		}
	}
	return sets
}
