package planner

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// weighEvidence finds out whether the machines that the plan works with are all that have a VM.
func (p *planner) weighEvidence() {
	s := p.current
	p.evidence = p.forecast.Evidence
	if p.current.RestoreEnded() {
		// The seed's counts agree as soon as the lost machines are replaced, which can be before their VMs are deleted.
		switch saved := s.SavedEvidence(); {
		case saved.Record != "":
			p.evidence = saved
		case saved.Doubt.ShowsShort() && !p.forecast.NodesComplete:
			p.evidence = saved
		}
	}
	if p.controllerHasRun() && p.forecast.NodesComplete && s.SavedEvidence().Doubt.ShowsShort() {
		p.addNote("machine-controller-manager has run, so the Nodes may not show the VMs that it has deleted. Run verify to look for those.")
	}
	p.hasCompleteCopy = p.evidence.Copy != nil && (s.Saved() || !p.isOfMigration())
	p.goesWithoutProof = p.mayDiscard("the machines that no record lists")
}

// doubtsSavedState reports whether the migration's saved state may lack VMs, and the user has not accepted that.
// A start of machine-controller-manager would then delete them.
func (p *planner) doubtsSavedState() bool {
	return p.isOfMigration() && p.evidence.Doubt != "" && !p.goesWithoutProof
}

// controllerHasRun reports whether machine-controller-manager has had the chance to delete VMs after a restore.
func (p *planner) controllerHasRun() bool {
	return p.forecast.ControllerHasRun || p.current.RestoreEnded()
}

// ConfirmSummary describes the write of a Plan's Confirmation.
const ConfirmSummary = "Mark the saved state as complete"

// confirm marks the saved state as complete, if the plan leaves it with every VM of a complete record.
func (p *planner) confirm() {
	s := p.current
	saved := p.after.Copy(inspect.SourceShootState)
	if s.ShootState == nil || saved == nil || !saved.Format.IsMachineState() || (!s.Saved() && !p.current.RestoreEnded()) || !p.listsEveryVM(saved.State) {
		return
	}
	before, history := s.SavedEvidence(), ptr.Deref(s.Confirmation(), inspect.Confirmation{})
	if i := slices.IndexFunc(p.Edits, func(e Edit) bool { return e.Source == inspect.SourceShootState }); i >= 0 {
		history.AfterLoss = history.AfterLoss || (p.controllerHasRun() && (before.Copy == nil || len(saved.State.Lacks(before.Copy.State)) > 0))
		if len(p.Recreated) > 0 {
			history.RescuedAt = p.Now.UTC().Truncate(time.Second)
		}
		p.Edits[i].Confirmation = s.Confirm(saved.State, history)
		return
	}
	isWanted := p.Mark != "" || s.ShootState.Repair != "" || before.Doubt == inspect.DoubtEdited || (before.Doubt != "" && p.isChosen())
	if confirmation := s.Confirm(saved.State, history); isWanted && !p.controllerHasRun() && confirmation != s.ShootState.Complete {
		p.Confirmation = confirmation
	}
}

// listsEveryVM reports whether a record is complete, and each of its machines is in the state or needs no saving.
func (p *planner) listsEveryVM(state *inspect.State) bool {
	if (p.evidence.Copy == nil && !p.forecast.NodesComplete) || len(p.unseenOrphans()) > 0 {
		return false
	}
	nodes := map[string]bool{}
	for _, m := range state.Machines {
		nodes[m.Node] = m.Node != ""
	}
	return !slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		isRecorded := (m.HasNode && !p.isRuledOut(&m)) || (p.evidence.Copy != nil && p.evidence.Copy.State.Machine(m.Name) != nil)
		isKept := state.Machine(m.Name) != nil || (m.HasNode && nodes[m.Node]) || (m.InSeed && p.seed != nil)
		return isRecorded && !isKept && !wasRemoved(&m) && !p.isCasualty(m.Name)
	})
}

// mayHaveNode goes by the machine's record if the Nodes are not known.
func (p *planner) mayHaveNode(m *inspect.MachineForecast) bool {
	return m.HasNode || (!p.forecast.NodesComplete && m.Fate != inspect.FateGone)
}

// isRuledOut reports whether a copy is complete, and a Node without a Machine is therefore on no VM of the shoot:
// it is not ready, or has never had a Machine.
func (p *planner) isRuledOut(m *inspect.MachineForecast) bool {
	return p.hasCompleteCopy && m.IsNodeWithoutMachine() && (m.Name == "" || (m.NodeNotReady && !p.mayRecreate(m)))
}

// keepsControllerStopped reports whether a start of machine-controller-manager may cost the VM of a Node.
func (p *planner) keepsControllerStopped() bool {
	orphans := p.unseenOrphans()
	return p.leavesVMs(p.unprotected, p.notReady) || (len(orphans) > 0 && !p.mayDiscard(orphans...))
}

// leavesVMs reports whether one of these Nodes, which get no Machine, may have a VM that the user has not given up.
func (p *planner) leavesVMs(nodes ...[]string) bool {
	names := slices.Concat(nodes...)
	var open []string
	for i := range p.forecast.Machines {
		if m := &p.forecast.Machines[i]; p.mayHaveNode(m) && slices.Contains(names, m.Node) && !p.isRuledOut(m) {
			open = append(open, m.Node)
		}
	}
	return len(open) > 0 && !p.mayDiscard(open...)
}
