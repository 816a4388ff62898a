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
	p.replaceCopy(source, edit.After)
	if p.current.Stage().UnderWay() {
		switch {
		case source != inspect.SourceShootState && raw != nil:
			edit.Override = validate.DuplicateState
		case source == inspect.SourceShootState && len(edit.After.Restorable().Lacks(edit.Before.Restorable())) > 0:
			edit.Override = validate.IncompleteState
		}
	} else if source == inspect.SourceWorker && raw != nil {
		edit.Override = validate.DuplicateState // The Worker's own annotation can make a seed webhook deny.
	}
	p.Edits = append(p.Edits, edit)
	p.addBackup(edit.Before)
	return &p.Edits[len(p.Edits)-1]
}

// replaceCopy changes a copy of the shoot after the plan. c may be nil.
func (p *planner) replaceCopy(source inspect.Source, c *inspect.Copy) {
	p.after.Copies = slices.DeleteFunc(p.after.Copies, func(c *inspect.Copy) bool { return c.Source == source })
	if c != nil {
		p.after.Copies = append(p.after.Copies, c)
	}
}

func (p *planner) edits(source inspect.Source) bool {
	return slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Source == source })
}

func (p *planner) addBackup(c *inspect.Copy) {
	if c != nil && !slices.Contains(p.Backups, c) {
		p.Backups = append(p.Backups, c)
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
	slices.SortStableFunc(p.Edits, func(a, b Edit) int { return cmp.Compare(slices.Index(order, a.Source), slices.Index(order, b.Source)) })
}
