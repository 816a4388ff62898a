package planner

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// ConfirmSummary describes the write of a Plan's Confirmation.
const ConfirmSummary = "Mark the saved state as complete"

// planConfirmation confirms the saved state, if the plan leaves it with every VM of a complete record.
func (p *planner) planConfirmation() {
	s, saved := p.current, p.savedAfter()
	if s.ShootState == nil || saved == nil || !saved.Format.IsMachineState() {
		return
	}
	isOfMigration := s.Saved() || s.RestoreEnded()
	if !isOfMigration || !p.listsEveryVM(saved.State) {
		return
	}
	if i := slices.IndexFunc(p.plan.Edits, func(e Edit) bool { return e.Source == inspect.SourceShootState }); i >= 0 {
		p.plan.Edits[i].Confirmation = s.Confirm(saved.State, p.historyAfterEdit(saved.State))
		return
	}
	if !p.needsConfirmation() || p.controllerHasRun() {
		return
	}
	if confirmation := s.Confirm(saved.State, p.history()); confirmation != s.ShootState.Complete {
		p.plan.Confirmation = confirmation
	}
}

// needsConfirmation reports whether a state that the plan does not edit is worth a write. A healthy shoot gets none.
func (p *planner) needsConfirmation() bool {
	isUnderRepair := p.plan.Mark != "" || p.current.ShootStateHasRepairMark()
	doubt := p.current.SavedEvidence().Doubt
	return isUnderRepair || doubt == inspect.DoubtEdited || (doubt != "" && p.isRecordChosen())
}

// history returns what earlier repairs have told verify in their confirmation.
func (p *planner) history() inspect.Confirmation {
	return ptr.Deref(p.current.Confirmation(), inspect.Confirmation{})
}

func (p *planner) historyAfterEdit(saved *inspect.State) inspect.Confirmation {
	history := p.history()
	complete := p.current.SavedEvidence().Copy
	if p.controllerHasRun() && (complete == nil || len(saved.Lacks(complete.State)) > 0) {
		history.AfterLoss = true
	}
	if len(p.plan.Recreated) > 0 {
		history.RescuedAt = p.options.Now.UTC().Truncate(time.Second)
	}
	return history
}

// listsEveryVM reports whether a record is complete, and each of its machines is in the state or needs no saving.
func (p *planner) listsEveryVM(state *inspect.State) bool {
	if !p.hasCompleteRecord() || len(p.unreadOrphans()) > 0 {
		return false
	}
	listsNode := map[string]bool{}
	for _, m := range state.Machines {
		listsNode[m.Node] = m.Node != ""
	}
	complete := stateOf(p.evidence.Copy)
	return !slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		isRecorded := complete.Machine(m.Name) != nil || (m.HasNode && !p.isRuledOut(&m))
		isListed := state.Machine(m.Name) != nil || (m.HasNode && listsNode[m.Node])
		needsNoSaving := (m.InSeed && p.objects != nil) || wasRemovedNormally(&m) || p.isCasualty(m.Name)
		return isRecorded && !isListed && !needsNoSaving
	})
}
