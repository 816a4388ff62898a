// Package repair plans how to mend a shoot's machine state, and applies a plan.
//
// Planning is pure. A plan changes the stored copies one write at a time, in an order in which every
// prefix is safe, so that an interrupted repair can simply be run again.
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
	// Unknown says why nothing tells whether the restore will then bring every machine back.
	Unknown string
	// GaveUp says that gardenlet no longer retries the migration.
	GaveUp bool
}

// Edit replaces, adds or removes one stored copy.
type Edit struct {
	Source inspect.Source
	// Why says what the edit does, as an imperative.
	Why string
	// Before and After are nil where there is no copy.
	Before, After *inspect.Copy
	// Override names the webhook's rule that the write has to lift, if any.
	Override string
}

// Empty reports whether there is nothing to write.
func (p *Plan) Empty() bool { return len(p.Edits)+len(p.Leftovers) == 0 }

// RefusalError says why there is no safe plan, and what the user can do.
type RefusalError struct {
	Reason string
	Steps  []Step
}

// Step is a sentence, which may lead up to a command.
type Step struct{ Text, Command string }

func (e *RefusalError) Error() string { return e.Reason }

type planner struct {
	Options
	Plan
	// now is the shoot as it is, and after as the edits so far leave it.
	now, after *inspect.Snapshot
	// forecast is that of now.
	forecast *inspect.Forecast
}

// New plans the repair of a shoot. The error is a *RefusalError if no plan is safe.
func New(s *inspect.Snapshot, options Options) (*Plan, error) {
	after := *s
	after.Copies = slices.Clone(s.Copies)
	p := &planner{Options: options, now: s, after: &after, forecast: s.Forecast()}

	steps := []func() error{p.checkInputs, p.mendSaved, p.removeDuplicates, p.finishDeletion, p.checkInTime, p.checkNothingLost}
	if len(options.Undo) > 0 {
		steps = []func() error{p.checkInputs, p.undo, p.checkNothingLost}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	p.order()
	p.judgeResult()
	return &p.Plan, nil
}

// judgeResult asks check about the shoot as the plan leaves it. What holds an idle shoot back from starting
// a migration is not repair's matter.
func (p *planner) judgeResult() {
	if p.Export != nil {
		// It knows which of its deployments were short of a Machine without a VM.
		p.after.Witnesses = append(slices.Clip(p.after.Witnesses), p.Export.Copy())
	}
	report := validate.Check(p.after, validate.Options{Now: p.Now})
	bound := p.now.Stage() != inspect.StageIdle && p.now.Stage() != inspect.StageUnknown
	for _, finding := range report.Findings {
		rule, _ := validate.Lookup(finding.Rule)
		costsMachines := rule.Scope == validate.ScopeState || rule.Name == validate.ControllerRunning || (bound && rule.Scope == validate.ScopeStart)
		if finding.Severity == validate.Error && costsMachines && (bound || !finding.Transient) {
			p.Remaining = append(p.Remaining, finding)
		}
	}
	p.GaveUp = p.forecast.GaveUp
	switch after := p.after.Forecast(); {
	case len(p.Remaining) > 0:
	case after.Unseen != "":
		p.Unknown = after.Unseen
	case bound && !after.Clean():
		p.Unknown = "nothing tells whether the missing machines have VMs; the shoot's Nodes would (--nodes), or an export (--from-export)"
	}
}

func (p *planner) checkInputs() error {
	for _, gap := range p.now.Gaps {
		if gap.Failed {
			return &RefusalError{Reason: "a repair has to see every copy: " + gap.Reason}
		}
	}
	for _, c := range p.now.Copies {
		if c.PastLimit() {
			return &RefusalError{Reason: fmt.Sprintf("%s is %v, so nothing is known about its machines", c.Source, c.Err)}
		}
	}
	for _, export := range append([]*inspect.Export{p.Export}, p.Undo...) {
		if export != nil && !export.Of(p.now) {
			return &RefusalError{Reason: fmt.Sprintf("the export is of another shoot: %s/%s (uid %s), not %s",
				export.Shoot.Namespace, export.Shoot.Name, cmp.Or(export.Shoot.UID, "unknown"), p.now.ID())}
		}
	}
	if gap := p.now.Gap(inspect.InputShootState); gap != nil {
		if p.now.Stage().InDestination() {
			return &RefusalError{Reason: "a restore can only be repaired together with its ShootState, but " + gap.Reason}
		}
		p.note("The ShootState was not looked at: %s.", gap.Reason)
	}
	return nil
}

// set plans to store a value, or to remove the copy if raw is nil.
func (p *planner) set(source inspect.Source, raw []byte, why string) {
	edit := Edit{Source: source, Why: why, Before: p.now.Copy(source)}
	p.after.Copies = slices.DeleteFunc(p.after.Copies, func(c *inspect.Copy) bool { return c.Source == source })
	if raw != nil {
		edit.After = inspect.Decode(source, raw)
		p.after.Copies = append(p.after.Copies, edit.After)
	}
	if p.now.Stage().UnderWay() {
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
	p.backUp(edit.Before)
}

func (p *planner) backUp(c *inspect.Copy) {
	if c != nil && !slices.Contains(p.Backups, c) {
		p.Backups = append(p.Backups, c)
	}
}

// order removes a duplicate first from where gardenlet's retries copy it from: from the Worker in the
// source seed, and from the ShootState in the destination. The saved state comes before both, since
// they may hold the only other record.
func (p *planner) order() {
	order := []inspect.Source{inspect.SourceShootState, inspect.SourceWorker, inspect.SourceShootStateWorker}
	if p.now.Stage().InDestination() {
		order[1], order[2] = order[2], order[1]
	}
	slices.SortStableFunc(p.Edits, func(a, b Edit) int { return cmp.Compare(slices.Index(order, a.Source), slices.Index(order, b.Source)) })
}

func (p *planner) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) command(verb string, args ...string) string {
	return words.Command(verb, p.now.Namespace, p.now.Name, args...)
}

func (p *planner) names(machines []*inspect.Machine) string {
	return words.List(words.Map(machines, func(m *inspect.Machine) string { return words.Short(m.Name, p.now.ControlPlaneNamespace) }), 4)
}

func stateOf(c *inspect.Copy) *inspect.State {
	if c == nil {
		return &inspect.State{}
	}
	return c.State
}
