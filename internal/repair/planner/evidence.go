package planner

import (
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
)

// weighEvidence finds out whether the machines that the plan works with are all that have a VM.
func (p *planner) weighEvidence() {
	s := p.current
	saved := s.SavedEvidence()
	p.evidence = p.forecast.Evidence
	// The seed's counts agree as soon as the lost machines are replaced, which can be before their VMs are deleted.
	savedStateDecides := saved.Record != "" || (saved.Doubt.ShowsShort() && !p.forecast.NodesComplete)
	if s.RestoreEnded() && savedStateDecides {
		p.evidence = saved
	}
	if p.controllerHasRun() && p.forecast.NodesComplete && saved.Doubt.ShowsShort() {
		p.addNote("machine-controller-manager has run, so the Nodes may not show the VMs that it has deleted. " +
			"Run verify to look for those.")
	}
	p.hasCompleteCopy = p.evidence.Copy != nil && (s.Saved() || !p.dependsOnSavedState())
	// The flag always covers this, because a later plan may lose the Nodes that are this one's proof.
	p.discard(lossOfProof)
}

// hasCompleteRecord reports whether a copy or the Nodes list every VM.
func (p *planner) hasCompleteRecord() bool { return p.evidence.Copy != nil || p.forecast.NodesComplete }

// dependsOnSavedState reports whether a start of machine-controller-manager can delete VMs that a migration has left out.
func (p *planner) dependsOnSavedState() bool {
	s := p.current
	return s.Saved() || (s.RestoreEnded() && s.SavedEvidence().Doubt.ShowsShort())
}

// savedStateLacksProof reports whether the migration's saved state may lack VMs, and the user has not accepted that.
// A start of machine-controller-manager would then delete them.
func (p *planner) savedStateLacksProof() bool {
	return p.dependsOnSavedState() && p.evidence.Doubt != "" && !p.mayDiscard(lossOfProof)
}

// controllerHasRun reports whether machine-controller-manager has had the chance to delete VMs during or after a restore.
// Forecast.ControllerHasRun is false again once the restore has ended.
func (p *planner) controllerHasRun() bool {
	return p.forecast.ControllerHasRun || p.current.RestoreEnded()
}

// onlySeedCounts reports whether a VM without a Machine in the seed is deleted, whatever the stored copies hold.
func (p *planner) onlySeedCounts() bool { return p.forecast.ControllerHasRun || !p.current.Saved() }

// workerIsAskedToRestore reports whether the extension may be reading the state by now.
func (p *planner) workerIsAskedToRestore() bool {
	worker := p.current.Worker
	return worker != nil && worker.Operation == v1beta1constants.GardenerOperationRestore
}

// hibernatesOrWakesUp is also true while the shoot is hibernated.
func (p *planner) hibernatesOrWakesUp() bool {
	wanted, actual := p.current.Hibernation()
	return wanted || actual
}
