package planner

import (
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// rescue gives every VM a Machine in the seed, where changing the stored copies would come too late.
func (p *planner) rescue() error {
	s := p.current
	p.Hold = s.Controller != nil && (s.Controller.Held || p.Holds) && !p.weighsPrecaution()
	if wanted, actual := s.Hibernation(); p.seed == nil || wanted || actual || s.Shoot.DeletionTimestamp != nil {
		return nil
	}
	state, err := p.wantedInSeed()
	if err != nil {
		return err
	}
	p.findUnwantedNodes()
	missing := p.missingFromSeed(state)
	// The operator needs time to drain these Nodes.
	if (p.forecast.ControllerRuns || p.weighsPrecaution()) && s.Nodes != nil && p.isOfMigration() && p.leavesVMs(p.unprotected) {
		p.Hold = true
	}
	if !p.Hold && !p.isTooLateForCopies(missing) {
		p.findSurplusOverMaximum()
		return nil
	}

	p.followsSeed = true
	if p.controllerActs() {
		p.Recreated = append(p.Recreated, namesOf(missing)...)
	}
	p.createObjects(state, missing)
	p.findSurplusOverMaximum()
	// An unread Deployment may exist.
	p.Hold = p.Hold || (len(p.Changes) > 0 && (s.Controller != nil || s.Gap(inspect.InputController) != nil))
	return p.seed.err
}

// weighsPrecaution reports whether the Nodes decide if this run's hold is needed, as they would have done before it.
func (p *planner) weighsPrecaution() bool { return p.Precaution && p.Holds && p.current.Nodes != nil }

// looksReplaced reports whether the restore has read the record, each of its sets is full, and only one machine is
// missing. That has most likely been replaced, as happens in any shoot.
func (p *planner) looksReplaced() bool {
	s := p.current
	if len(p.Recreated) > 1 || s.Controller.Held || slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return s.Harm(c) == inspect.HarmLoss }) || !p.isSaved(p.record) {
		return false
	}
	live := stateOf(s.Copy(inspect.SourceLive))
	return p.evidence.Copy == s.Copy(inspect.SourceShootState) && !slices.ContainsFunc(p.record.Deployments, func(saved inspect.Deployment) bool {
		lacksSet := func(set inspect.MachineSet) bool {
			return !slices.ContainsFunc(s.Objects.Sets, func(other *inspect.LiveSet) bool { return other.Name == set.Name })
		}
		count := 0
		for _, m := range s.Objects.Machines {
			if m.Labels[labelName] == saved.Name {
				count++
			}
		}
		return live.Deployment(saved.Name) == nil || slices.ContainsFunc(saved.Sets, lacksSet) || count < len(saved.Counted())
	})
}

// findUnwantedNodes notes the Nodes of a pool or zone that was removed before the migration could apply that.
func (p *planner) findUnwantedNodes() {
	for _, m := range p.forecast.With(inspect.FateLost) {
		if p.current.Saved() && p.mayHaveNode(m) && !m.InSeed && m.Cause == inspect.CauseNotWanted {
			p.unprotected = append(p.unprotected, m.Node)
		}
	}
}

// controllerActs reports whether a VM without a Machine is deleted whatever the stored copies hold.
func (p *planner) controllerActs() bool { return p.forecast.ControllerHasRun || !p.current.Saved() }

func (p *planner) isTooLateForCopies(missing []*inspect.Machine) bool {
	s := p.current
	if p.controllerActs() && len(missing) > 0 {
		return true
	}
	if !s.Stage().InDestination() {
		return p.current.RestoreEnded() && p.hasSurplus()
	}
	worker := s.Copy(inspect.SourceWorker)
	readsWrongState := (p.saveAs != "" && !p.isSaved(p.record)) || (worker != nil && s.Harm(worker) == inspect.HarmLoss)
	hasBegun := len(p.seed.Deployments)+len(p.seed.Sets)+len(p.seed.Machines) > 0 || p.forecast.ControllerHasRun ||
		(s.Worker != nil && s.Worker.Operation == v1beta1constants.GardenerOperationRestore)
	// The restore would create the deployment unpaused, and it would roll these Machines.
	lacksClass := slices.ContainsFunc(p.record.Machines, func(m *inspect.Machine) bool { return m.Class == inspect.UnknownClass })
	return (readsWrongState && hasBegun) || lacksClass || p.hasTooFewReplicas() || len(p.strandedMachines(p.record)) > 0
}

// wantedInSeed returns the record with every other machine that may have a VM. An old backup is no record.
func (p *planner) wantedInSeed() (*inspect.State, error) {
	s := p.current
	base := &inspect.State{}
	if s.Saved() || (p.isChosen() && p.origin != nil) {
		base = p.record.Tidied()
	}
	d := newDraft(base)
	if p.forecast.ControllerHasRun && !p.forecast.NodesComplete {
		// There is no time to ask which copy is right, and a Machine without a VM does little harm.
		added := map[string]bool{}
		for _, c := range append([]*inspect.Copy{s.SafetyCopy()}, s.Copies...) {
			for _, m := range base.Lacks(&inspect.State{Machines: p.mayExist(c)}) {
				if base.Machine(m.Name) == nil && !added[m.Name] && !p.seedKeeps(m) && !p.mayDiscard(m.Name) {
					added[m.Name] = true
					p.addMachine(d, m.Deployment, decodeMachine(m))
				}
			}
		}
	}
	state, err := d.state()
	if err != nil {
		return nil, err
	}
	d = newDraft(state)
	p.addMissingOwners(d)
	p.addNodes(d)
	return d.state()
}

// missingFromSeed returns the Machines to create, and notes those whose VM is gone.
func (p *planner) missingFromSeed(wanted *inspect.State) []*inspect.Machine {
	inSeed := p.seed.MachinesByName()
	if p.controllerHasRun() {
		p.findGone()
	}
	return slices.DeleteFunc(slices.Clone(wanted.Machines), func(m *inspect.Machine) bool {
		known := p.forecast.Machine(m.Identity)
		switch {
		case inSeed[m.Name] != nil || !p.current.WantsDeployment(m.Deployment, m.Pool) || (known != nil && slices.Contains(p.unprotected, known.Node)):
			return true
		case !p.controllerActs() || known == nil || known.HasNode:
			return false
		default:
			// The replacements that fill a deployment after a restore do not show that the machine was deleted normally.
			return p.forecast.NodesComplete || wasRemoved(known) || (known.Fate == inspect.FateGone && !p.current.RestoreEnded())
		}
	})
}

// wasRemoved reports whether the machine's absence is not a loss.
func wasRemoved(m *inspect.MachineForecast) bool {
	return m.ScaledDown || m.Cause == inspect.CauseSurplus || !m.HasVM()
}

// findGone lists the machines of the saved state and the record that have neither a Machine nor a Node, and the
// rescued ones whose Node has gone since.
func (p *planner) findGone() {
	if !p.forecast.NodesComplete {
		return
	}
	records := []*inspect.State{stateOf(p.current.Copy(inspect.SourceShootState)), stateOf(p.current.SafetyCopy()), stateOf(p.origin), p.record}
	for i := range p.forecast.Machines {
		m := &p.forecast.Machines[i]
		isRecorded := slices.ContainsFunc(records, func(state *inspect.State) bool { return state.Machine(m.Name) != nil })
		if !m.HasNode && ((isRecorded && !m.InSeed && !wasRemoved(m)) || slices.Contains(p.earlier.Recreated, m.Name)) {
			p.Gone = append(p.Gone, m.Name)
		}
	}
}

// stateOfSeed returns the seed's objects as a saved state. It leaves out the Machines that are about to go,
// because a retry of the restore would create them again, and a healthy one could be deleted in their place.
func (p *planner) stateOfSeed() (*inspect.State, error) {
	staying := *p.seed.Objects
	staying.Machines = slices.DeleteFunc(slices.Clone(staying.Machines), func(m *inspect.LiveMachine) bool {
		return m.DeletionTimestamp != nil || slices.Contains(p.Drained, m.Name)
	})
	d := newDraft(staying.Copy().State)
	for _, stored := range d.base.Deployments {
		if count := replicas(len(stored.Counted())); stored.Replicas != count || len(stored.Sets) > 1 || stored.Sets[0].Replicas != count {
			d.entry(stored.Name).fit()
		}
	}
	// These cannot be rescued, but their record stays.
	for _, stored := range p.record.Deployments {
		if d.base.Deployment(stored.Name) == nil && len(stored.Machines) > 0 && p.current.Saved() {
			d.entries[stored.Name] = decodeEntry(&stored)
		}
	}
	return d.state()
}
