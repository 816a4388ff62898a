package planner

import (
	"encoding/json"
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// planMark writes the journal to the ShootState before the plan changes what a migration has saved.
func (p *planner) planMark() {
	s := p.current
	if s.ShootState == nil {
		return
	}
	if p.outdatesBackup() {
		p.journal.Machines, p.journal.Digest = 0, ""
	}
	if !s.Saved() || (!p.editsShootState() && len(p.plan.Deletions) == 0) {
		return
	}
	if mark, _ := json.Marshal(p.journal); string(mark) != s.ShootState.Repair {
		p.plan.Mark = string(mark)
	}
}

// outdatesBackup reports whether the user or a rescue has decided what is saved, so that no later run may put the backup back.
func (p *planner) outdatesBackup() bool {
	return len(p.plan.Deletions) == 0 && (p.followsSeed || len(p.target.Machines) < p.journal.Machines)
}

// planUnmark removes the ShootState's mark once no later run needs it.
func (p *planner) planUnmark() {
	s := p.current
	if !s.ShootStateHasRepairMark() {
		return
	}
	// When the source is back, its gardenlet may overwrite the saved state, and only the journal names the backup.
	needsBackup := p.isSourceDown() && p.journal.Digest != ""
	p.plan.Unmark = p.plan.Wait == nil && !p.savedStateLacksProof() && !needsBackup
}

// planOverrideRemoval finds the overrides of an interrupted repair. An edit removes the override that it replaces.
func (p *planner) planOverrideRemoval() {
	s := p.current
	isReplaced := func(sources ...inspect.Source) bool {
		return slices.ContainsFunc(p.plan.Edits, func(e Edit) bool { return e.Override != "" && slices.Contains(sources, e.Source) })
	}
	if s.ShootState != nil && IsOwnOverride(s.ShootState.Override) &&
		!isReplaced(inspect.SourceShootState, inspect.SourceShootStateWorker) {
		p.plan.Overrides = append(p.plan.Overrides, inspect.SourceShootState)
	}
	if s.Worker != nil && IsOwnOverride(s.Worker.Override) && !isReplaced(inspect.SourceWorker) {
		p.plan.Overrides = append(p.plan.Overrides, inspect.SourceWorker)
	}
}
