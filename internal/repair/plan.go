// Package repair plans how to fix a shoot's machine state. It reads and writes no cluster.
//
// A plan changes the stored copies one write at a time, and is safe to stop after any write. An
// interrupted repair can be run again.
package repair

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are what the user has asked for.
type Options struct {
	Now time.Time
	// Export, if set, becomes the saved state.
	Export *inspect.Export
	// Undo are backups to put back where they came from. Nothing else is repaired then.
	Undo []*inspect.Export
	// DiscardMissing confirms that machines which no remaining copy would hold are gone.
	DiscardMissing bool
}

// Plan is what a repair would do.
type Plan struct {
	// Edits are in the order of their writes.
	Edits []Edit
	// Leftovers are deleted from the source seed, without their VMs, after the edits.
	Leftovers []Leftover
	// Backups are the copies to export before the first write.
	Backups []*inspect.Copy
	Notes   []string
	// Remaining are the errors about state that will still be there afterwards.
	Remaining []validate.Finding
	// Unknown is the reason if it is not known whether the restore will then bring every machine back.
	Unknown string
	// GaveUp says that gardenlet no longer retries the migration.
	GaveUp bool
}

// Edit replaces, adds or removes one stored copy.
type Edit struct {
	Source inspect.Source
	// Summary says what the edit does, as an imperative.
	Summary string
	// Before and After are nil where there is no copy.
	Before, After *inspect.Copy
	// Override names the webhook's rule that the write has to override, if any.
	Override string
}

// Empty reports whether there is nothing to write.
func (p *Plan) Empty() bool { return len(p.Edits)+len(p.Leftovers) == 0 }

// Complete reports whether the user has nothing left to do after the plan.
func (p *Plan) Complete() bool { return len(p.Remaining) == 0 && p.Unknown == "" && !p.GaveUp }

// RefusalError says why there is no safe plan, and what the user can do.
type RefusalError struct {
	Reason string
	Steps  []Step
	// Err is set if the reason is a failed read.
	Err error
}

// Step is a sentence, with an optional command.
type Step struct{ Text, Command string }

func (e *RefusalError) Error() string { return e.Reason }
func (e *RefusalError) Unwrap() error { return e.Err }

type planner struct {
	Options
	Plan
	// current is the shoot as it was read, and after is the shoot with the edits so far.
	current, after *inspect.Snapshot
	// forecast is that of current.
	forecast *inspect.Forecast
}

// New plans the repair of a shoot. The error is a *RefusalError if no plan is safe.
func New(s *inspect.Snapshot, options Options) (*Plan, error) {
	after := *s
	after.Copies = slices.Clone(s.Copies)
	p := &planner{Options: options, current: s, after: &after, forecast: s.Forecast()}

	steps := []func() error{p.checkInputs, p.fixSavedState, p.removeDuplicates, p.finishDeletion, p.checkNotTooLate, p.checkNothingLost}
	if len(options.Undo) > 0 {
		steps = []func() error{p.checkInputs, p.undo, p.checkNothingLost}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	p.sortEdits()
	p.checkResult()
	return &p.Plan, nil
}

// checkResult runs check on the shoot as the plan leaves it. It ignores errors that only keep an idle shoot
// from starting a migration.
func (p *planner) checkResult() {
	if p.Export != nil {
		// The export shows which deployments lacked only a Machine that had no VM.
		p.after.Witnesses = append(slices.Clip(p.after.Witnesses), p.Export.Copy())
	}
	report := validate.Check(p.after, validate.Options{Now: p.Now})
	bound := p.current.Stage() != inspect.StageIdle && p.current.Stage() != inspect.StageUnknown
	for _, finding := range report.Findings {
		rule, _ := validate.Lookup(finding.Rule)
		losesMachines := rule.Scope == validate.ScopeState || rule.Name == validate.ControllerRunning || (bound && rule.Scope == validate.ScopeStart)
		if finding.Severity == validate.Error && losesMachines && (bound || !finding.Transient) {
			p.Remaining = append(p.Remaining, finding)
		}
	}
	p.GaveUp = p.forecast.GaveUp
	switch after := p.after.Forecast(); {
	case len(p.Remaining) > 0:
	case after.Unseen != "":
		p.Unknown = after.Unseen
	case bound && !after.Clean():
		p.Unknown = "the missing machines may have VMs; pass --nodes to read the shoot's Nodes, or --from-export"
	}
}

func (p *planner) checkInputs() error {
	for _, gap := range p.current.Gaps {
		if gap.Failed {
			return &RefusalError{Reason: "repair must read every copy: " + gap.Reason, Err: gap.Err}
		}
	}
	for _, c := range p.current.Copies {
		if c.PastLimit() {
			return &RefusalError{Reason: fmt.Sprintf("%s is %v, so nothing is known about its machines", c.Source, c.Err)}
		}
	}
	for _, export := range append([]*inspect.Export{p.Export}, p.Undo...) {
		if export != nil && !export.Of(p.current) {
			return &RefusalError{Reason: fmt.Sprintf("the export is of another shoot: %s/%s (uid %s), not %s",
				export.Shoot.Namespace, export.Shoot.Name, cmp.Or(export.Shoot.UID, "unknown"), p.current.ID())}
		}
	}
	if gap := p.current.Gap(inspect.InputShootState); gap != nil {
		if p.current.Stage().InDestination() {
			return &RefusalError{Reason: "a restore can only be repaired together with its ShootState, but " + gap.Reason}
		}
		p.addNote("The ShootState was not read: %s.", gap.Reason)
	}
	return nil
}

// addEdit plans to store a value, or to remove the copy if raw is nil.
func (p *planner) addEdit(source inspect.Source, raw []byte, summary string) {
	edit := Edit{Source: source, Summary: summary, Before: p.current.Copy(source)}
	p.after.Copies = slices.DeleteFunc(p.after.Copies, func(c *inspect.Copy) bool { return c.Source == source })
	if raw != nil {
		edit.After = inspect.Decode(source, raw)
		p.after.Copies = append(p.after.Copies, edit.After)
	}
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

func (p *planner) addNote(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) command(verb string, args ...string) string {
	return words.Command(verb, p.current.Namespace, p.current.Name, args...)
}

func (p *planner) shortNames(machines []*inspect.Machine) string {
	return words.List(words.Map(machines, func(m *inspect.Machine) string { return words.Short(m.Name, p.current.ControlPlaneNamespace) }), 4)
}

func stateOf(c *inspect.Copy) *inspect.State {
	if c == nil {
		return &inspect.State{}
	}
	return c.State
}
