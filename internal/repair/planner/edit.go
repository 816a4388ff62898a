package planner

import (
	"cmp"
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Edit replaces, adds or removes one stored copy.
type Edit struct {
	Source inspect.Source
	// Summary says what the edit does, as an imperative.
	Summary string
	// Before and After are nil where there is no copy.
	Before, After *inspect.Copy
	// Override names the webhook's rule that the write has to override, if any.
	Override string
	// Confirmation, if set, is written with After, and says that it is complete.
	Confirmation string
	// FollowsSeed says that the edit only records what the seed has after a rescue.
	FollowsSeed bool
}

// addEdit plans to store a value, or to remove the copy if raw is nil.
func (p *planner) addEdit(source inspect.Source, raw []byte, summary string) *Edit {
	edit := Edit{Source: source, Summary: summary, Before: p.current.Copy(source), FollowsSeed: p.followsSeed}
	if raw != nil {
		edit.After = inspect.Decode(source, raw)
	}
	edit.Override = p.ruleThatDenies(&edit)
	p.simulateCopy(source, edit.After)
	p.plan.Edits = append(p.plan.Edits, edit)
	p.addBackup(edit.Before)
	return &p.plan.Edits[len(p.plan.Edits)-1]
}

// ruleThatDenies returns the rule for which the webhook would deny the edit, or "".
func (p *planner) ruleThatDenies(edit *Edit) string {
	isUnderWay := p.current.Stage().UnderWay()
	switch {
	// A seed's webhook can deny this at any stage, because it also goes by the Worker's own annotation.
	case edit.Source == inspect.SourceWorker && edit.After != nil:
		return validate.DuplicateState
	case isUnderWay && edit.Source == inspect.SourceShootStateWorker && edit.After != nil:
		return validate.DuplicateState
	case isUnderWay && edit.Source == inspect.SourceShootState && len(edit.After.Restorable().Lacks(edit.Before.Restorable())) > 0:
		return validate.IncompleteState
	default:
		return ""
	}
}

// editsShootState reports whether the plan edits either copy in the ShootState.
func (p *planner) editsShootState() bool {
	return p.hasEdit(inspect.SourceShootState) || p.hasEdit(inspect.SourceShootStateWorker)
}

func (p *planner) hasEdit(source inspect.Source) bool {
	return slices.ContainsFunc(p.plan.Edits, func(e Edit) bool { return e.Source == source })
}

func (p *planner) addBackup(c *inspect.Copy) {
	if c != nil && !slices.Contains(p.plan.Backups, c) {
		p.plan.Backups = append(p.plan.Backups, c)
	}
}

// sortEdits removes a duplicate first from the place that gardenlet's retries copy it from: the Worker in
// the source seed, and the ShootState in the destination. The saved state is written before both, because
// they may hold the only other record.
func (p *planner) sortEdits() {
	order := []inspect.Source{inspect.SourceShootState, inspect.SourceWorker, inspect.SourceShootStateWorker}
	if p.current.Stage().InDestination() {
		order[1], order[2] = order[2], order[1]
	}
	slices.SortStableFunc(p.plan.Edits, func(a, b Edit) int {
		return cmp.Compare(slices.Index(order, a.Source), slices.Index(order, b.Source))
	})
}
