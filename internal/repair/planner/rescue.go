package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// rescue gives every VM a Machine in the seed, where changing the stored copies would come too late.
func (p *planner) rescue() error {
	s := p.current
	p.continueHold()
	if p.objects == nil || p.hibernatesOrWakesUp() || s.Shoot.DeletionTimestamp != nil {
		return nil
	}
	wanted, err := p.wantedInSeed()
	if err != nil {
		return err
	}
	p.findUnwantedNodes()
	p.findGone()
	missing := p.missingFromSeed(wanted)
	p.holdForUnprotectedNodes()
	if !p.plan.Hold && !p.isTooLateForCopies(missing) {
		p.findSurplusOverMaximum()
		return nil
	}

	p.followsSeed = true
	if p.onlySeedCounts() {
		p.plan.Recreated = append(p.plan.Recreated, namesOf(missing)...)
	}
	p.createObjects(wanted, missing)
	p.findSurplusOverMaximum()
	controllerMayExist := s.Controller != nil || s.Gap(inspect.InputController) != nil
	if len(p.plan.Changes) > 0 && controllerMayExist {
		p.plan.Hold = true
	}
	return p.objects.err
}

func (p *planner) isTooLateForCopies(missing []*inspect.Machine) bool {
	s := p.current
	switch {
	case p.onlySeedCounts() && len(missing) > 0:
		return true
	case !s.Stage().InDestination():
		return s.RestoreEnded() && slices.ContainsFunc(p.objects.Deployments, p.hasMoreMachinesThanReplicas)
	case p.restoreReadsWrongState() && p.restoreHasBegun():
		return true
	case hasUnknownClass(p.target):
		return true // The restore would create the deployment unpaused, and it would roll these Machines.
	default:
		return p.hasTooFewReplicas() || slices.ContainsFunc(p.objects.Deployments, p.isUnsavedAndTooSmall) ||
			len(p.strandedMachines(p.target)) > 0
	}
}

func (p *planner) restoreReadsWrongState() bool {
	inWorker := p.current.Copy(inspect.SourceWorker)
	return p.targetReplacesSavedState() || (inWorker != nil && p.current.Harm(inWorker) == inspect.HarmLoss)
}

// restoreHasBegun reports whether the extension may have read the state.
func (p *planner) restoreHasBegun() bool {
	return CountObjects(p.objects.Objects) > 0 || p.forecast.ControllerHasRun || p.workerIsAskedToRestore()
}

// wantedInSeed returns the target with every other machine that may have a VM. An old backup does not count.
func (p *planner) wantedInSeed() (*inspect.State, error) {
	base := &inspect.State{}
	if p.current.Saved() || (p.isRecordChosen() && p.record != nil) {
		base = p.target.Tidied()
	}
	d := newStateDraft(base)
	if p.forecast.ControllerHasRun && !p.forecast.NodesComplete {
		p.addMachinesOfEveryCopy(d)
	}
	state, err := d.state()
	if err != nil {
		return nil, err
	}
	d = newStateDraft(state)
	p.addMissingOwners(d)
	p.addNodes(d)
	return d.state()
}

// addMachinesOfEveryCopy does not ask which copy is right. There is no time, and a Machine without a VM does little harm.
func (p *planner) addMachinesOfEveryCopy(d *stateDraft) {
	added := map[string]bool{}
	for _, c := range append([]*inspect.Copy{p.current.SafetyCopy()}, p.current.Copies...) {
		for _, m := range d.base.Lacks(&inspect.State{Machines: p.mayExist(c)}) {
			if d.base.Machine(m.Name) != nil || added[m.Name] || p.seedKeeps(m) {
				continue
			}
			if p.mayDiscard(lossOfVMs, m.Name) {
				p.discard(lossOfVMs, m.Name)
				continue
			}
			added[m.Name] = true
			p.addMachine(d, m.Deployment, decodeMachine(m))
		}
	}
}

// missingFromSeed returns the Machines to create.
func (p *planner) missingFromSeed(wanted *inspect.State) []*inspect.Machine {
	inSeed := p.objects.MachinesByName()
	return filter(wanted.Machines, func(m *inspect.Machine) bool {
		if inSeed[m.Name] != nil || !p.current.WantsDeployment(m.Deployment, m.Pool) {
			return false
		}
		known := p.forecast.Machine(m.Identity)
		return known == nil || (!slices.Contains(p.unprotectedNodes, known.Node) && !p.hasNoVMToRescue(known))
	})
}

func (p *planner) hasNoVMToRescue(m *inspect.MachineForecast) bool {
	if !p.onlySeedCounts() || m.HasNode {
		return false
	}
	// The replacements that fill a deployment after a restore do not show that the machine was deleted normally.
	isGone := m.Fate == inspect.FateGone && !p.current.RestoreEnded()
	return p.forecast.NodesComplete || wasRemovedNormally(m) || isGone
}
