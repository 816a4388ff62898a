package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// MustHold reports whether machine-controller-manager runs in a destination, and VMs are dying. It is faster than New,
// and does not insist on the Nodes.
func MustHold(s *inspect.Snapshot, options Options) bool {
	if !s.Stage().InDestination() || !s.Controller.Running() || len(options.Undo) > 0 {
		return false
	}
	if options.From == inspect.SourceNodes && s.Nodes == nil {
		options.From = ""
	}
	p := newPlanner(s, options)
	if runSteps(p.checkInputs, p.chooseRecord, p.extendTarget, p.rescue) != nil {
		return false
	}
	return p.plan.Hold && (s.Nodes != nil || !p.looksReplaced())
}

// looksReplaced reports whether the restore has read the right state, each of its sets is full, and only one machine is
// missing. That has most likely been replaced, as happens in any shoot.
func (p *planner) looksReplaced() bool {
	s := p.current
	if len(p.plan.Recreated) > 1 || p.isHeld() {
		return false
	}
	hasHarmfulDuplicate := slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return s.Harm(c) == inspect.HarmLoss })
	if hasHarmfulDuplicate || !p.isSaved(p.target) || p.evidence.Copy != p.saved() {
		return false
	}
	return !slices.ContainsFunc(p.target.Deployments, p.seedLacksPartOf)
}

// seedLacksPartOf reports whether the seed lacks an entry's deployment or one of its sets, or has fewer Machines.
func (p *planner) seedLacksPartOf(entry inspect.Deployment) bool {
	s := p.current
	if stateOf(s.Copy(inspect.SourceLive)).Deployment(entry.Name) == nil {
		return true
	}
	for _, set := range entry.Sets {
		if !slices.ContainsFunc(s.Objects.Sets, func(live *inspect.LiveSet) bool { return live.Name == set.Name }) {
			return true
		}
	}
	machines := filter(s.Objects.Machines, func(m *inspect.LiveMachine) bool { return m.Labels[labelName] == entry.Name })
	return len(machines) < len(entry.Counted())
}

// isHeld reports whether a repair holds the controller, with or without a mark.
func (p *planner) isHeld() bool {
	return p.current.ControllerIsHeld() || (p.options.OwnHold.Active && p.current.Controller != nil)
}

// nodesJudgePrecaution reports whether the Nodes decide if this run's hold is needed, as they would have done before it.
func (p *planner) nodesJudgePrecaution() bool {
	hold := p.options.OwnHold
	return hold.Precaution && hold.Active && p.current.Nodes != nil
}

// continueHold keeps the hold that this run or another has begun.
func (p *planner) continueHold() {
	p.plan.Hold = p.isHeld() && !p.nodesJudgePrecaution()
}

// holdForUnprotectedNodes gives the operator time to drain them.
func (p *planner) holdForUnprotectedNodes() {
	wouldRun := p.forecast.ControllerRuns || p.nodesJudgePrecaution()
	if !wouldRun || p.current.Nodes == nil || !p.dependsOnSavedState() {
		return
	}
	endangered := p.nodesWithVM(p.unprotectedNodes)
	if p.mustKeep(endangered) {
		p.plan.Hold = true
		return
	}
	p.discard(lossOfVMs, endangered...)
}

// planRelease decides whether the hold ends with this plan.
func (p *planner) planRelease() {
	plan := p.plan
	switch {
	case plan.Hold:
		endangered := p.endangeredNodes()
		plan.Release = plan.Wait == nil && !p.savedStateLacksProof() && !p.mustKeep(endangered)
		if plan.Release {
			p.discard(lossOfVMs, endangered...)
		}
	case p.nodesJudgePrecaution():
		plan.Hold, plan.isHoldNeedless = true, true
		plan.Release = plan.Wait == nil
		p.addNote("machine-controller-manager was stopped before the Nodes had answered. They show no reason for that.")
	default:
		return
	}
	plan.mustStop = p.controllerIsLoose()
	if plan.Wait == nil && !plan.Release {
		p.addNote("machine-controller-manager stays stopped, but only until a retry or a reconcile starts it.")
	}
}

// controllerIsLoose reports whether it is not held, or a retry has started it since an earlier run left its mark.
func (p *planner) controllerIsLoose() bool {
	controller := p.current.Controller
	if controller == nil {
		return false
	}
	return !p.isHeld() || (controller.Running() && !p.options.OwnHold.Active)
}

// shouldStart reports whether the release also starts a controller that is recorded as stopped before the hold.
func (p *planner) shouldStart() bool {
	s := p.current
	if !p.plan.Release || p.hibernatesOrWakesUp() {
		return false
	}
	// The Worker's mark stands for the replica that the hold has taken away.
	if s.WorkerHasHoldMark() {
		return true
	}
	// A restore that has not reached the Worker starts it itself. In an idle shoot, someone else has stopped it.
	isDue := p.controllerHasRun() || p.workerIsAskedToRestore()
	return isDue && p.plan.Unknown == nil && !slices.ContainsFunc(p.plan.Remaining, p.forbidsStart)
}

// forbidsStart is false for the Nodes without a Machine, which the release has judged, and for a surplus, which goes at any start.
func (p *planner) forbidsStart(finding validate.Finding) bool {
	return finding.Rule != validate.SurplusMachines && !p.isAboutNodes(finding, p.nodesLeftOut())
}
