package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Memory is what a run has learnt in its earlier rounds, and the clusters no longer show. A run begins with the zero value.
type Memory struct {
	// HasTriedPlan ends the effect of Options.DiscardMissing. From then on, only Discarded is given up.
	HasTriedPlan bool
	// Discarded is what the first plan has given up.
	Discarded Discarded
	// Casualties are those of the last plan that has changed machines.
	Casualties Casualties
	// RolledOut are the Machines that the last plan has left to a rollout. Even a plan that fails can set that going.
	RolledOut []string
	// Watched is the complete state that the run has seen while gardenlet emptied the source seed.
	Watched *WatchedState
	// Orphans are the Nodes whose VM had no Machine, and would have been lost, when they were last read.
	Orphans []inspect.Node
}

// WatchedState stands in for the journal while a repair has written nothing.
type WatchedState struct {
	Machines int
	Backup   *inspect.Export
}

// RememberNodes is called after each read. A migration takes the shoot's API server down, and a later plan would take
// an orphan for repaired.
func (m *Memory) RememberNodes(s *inspect.Snapshot) {
	if s.Nodes == nil {
		return
	}
	names := orphanNames(s.Forecast().Machines)
	m.Orphans = filter(s.Nodes, func(node inspect.Node) bool { return slices.Contains(names, node.Name) })
}

// RememberWatched is called for a plan that MayBeRoutine, and is left to gardenlet. If a retry overwrites the saved
// state meanwhile, the next plan puts it back.
func (m *Memory) RememberWatched(plan *Plan) { m.Watched = plan.watched }

// RememberTried is called for each plan that the run has tried to carry out.
func (m *Memory) RememberTried(plan *Plan, isApplied bool) {
	if !m.HasTriedPlan {
		m.HasTriedPlan, m.Discarded = true, plan.discarded
	}
	m.RolledOut = plan.rolledOut
	if isApplied && plan.ChangesMachines() {
		m.Casualties, m.Watched = plan.Casualties, nil
	}
}
