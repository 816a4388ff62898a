package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// save plans to store the target, or what the seed has after a rescue.
func (p *planner) save() error {
	if p.followsSeed {
		state, err := p.stateOfSeed()
		if err != nil {
			return err
		}
		p.target, p.saveSummary = state, "Save the machines as they are in "+p.current.SeedName()
	} else if !p.current.Saved() && slices.ContainsFunc(p.target.Lacks(stateOf(p.saved())), p.seedKeeps) {
		p.addNote("The saved state stays, because this record lacks machines that the seed has.")
		return nil
	}
	if !p.canSave() || p.awaitsSave() || p.hasEdit(inspect.SourceShootState) {
		return nil
	}
	if p.targetReplacesSavedState() {
		p.addEdit(inspect.SourceShootState, p.target.Compressed(), p.saveSummary)
	}
	return nil
}

func (p *planner) targetReplacesSavedState() bool { return p.saveSummary != "" && !p.isSaved(p.target) }

// canSave reports whether there is a machine-state entry to write that the restore reads.
func (p *planner) canSave() bool {
	return !p.lacksShootState() && p.current.Gardenlet().Behaviour().ReadsShootState
}

// awaitsSave reports whether gardenlet is about to save the state, and so to replace any that a repair writes.
func (p *planner) awaitsSave() bool { return p.current.BoundTo() != "" && !p.current.Saved() }

// lacksShootState is also true for the empty backup that the destination writes at the binding. With machines
// added, it would pass for the migration's save.
func (p *planner) lacksShootState() bool {
	return p.current.ShootState == nil || p.current.HasBackupOfDestination()
}

// isSaved reports whether the machine-state entry already holds the state.
func (p *planner) isSaved(state *inspect.State) bool {
	saved := p.saved()
	if saved == nil || saved.Format != inspect.FormatCompressed {
		return false
	}
	return len(saved.State.Repeats()) == 0 && isSame(saved.State, state)
}

func isSame(a, b *inspect.State) bool {
	return a.Agrees(b) && len(inspect.Diff(a, b, inspect.DiffOptions{})) == 0
}

// stateOfSeed returns the seed's objects as a saved state. It leaves out the Machines that are about to go,
// because a retry of the restore would create them again, and a healthy one could be deleted in their place.
func (p *planner) stateOfSeed() (*inspect.State, error) {
	staying := *p.objects.Objects
	staying.Machines = filter(staying.Machines, func(m *inspect.LiveMachine) bool {
		return m.DeletionTimestamp == nil && !slices.Contains(p.plan.Drained, m.Name)
	})
	d := newStateDraft(staying.Copy().State)
	for _, stored := range d.base.Deployments {
		count := replicas(len(stored.Counted()))
		if stored.Replicas != count || len(stored.Sets) > 1 || stored.Sets[0].Replicas != count {
			d.entry(stored.Name).fit()
		}
	}
	// The machines of a deployment that the seed does not get cannot be rescued, but this may be their last record.
	for _, stored := range p.target.Deployments {
		if d.base.Deployment(stored.Name) == nil && len(stored.Machines) > 0 && p.current.Saved() {
			d.entries[stored.Name] = decodeEntry(&stored)
		}
	}
	return d.state()
}
