package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are the options of Run.
type Options struct {
	source.Selection
	To     []string
	Folder Folder

	// Nodes makes it an error if the Nodes cannot be read. They are tried in any case.
	Nodes       bool
	SkipSecrets bool
	Strict      bool
	Suppress    validate.Suppressions
	FailOn      validate.Severity
	Timing      Timing

	Apply       bool
	MaxParallel int
	Timeout     time.Duration
	Encode      func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error)
	Observer    Observer
}

// Observer is told what happens while Run applies its plan.
type Observer interface {
	// Started is called when the folder has been locked.
	Started(dir string)
	// Changed gets all shoots, after each poll and each binding.
	Changed(items []Item)
	Warning(text string)
	// Alarm is called once for each new problem of a shoot that is bound.
	Alarm(item Item)
}

// Result is the plan, or what has come of it.
type Result struct {
	source.Outcome
	Report *Report
}

// run is one call of Run.
type run struct {
	Options
	env     *source.Env
	moves   []*move
	report  Report
	outcome source.Outcome

	// wasHealthy has the seeds that this run has seen healthy.
	wasHealthy map[string]bool
	// hasFailedRead is true while a shoot under way, or a seed's health, cannot be read. Nothing is bound then.
	hasFailedRead bool
	nextSurvey    time.Time
	// rejections counts the reads in a row that the garden has rejected.
	rejections int
	// unreadNodes is true once the user has been told of Nodes that were not read.
	unreadNodes bool
}

// Run plans the migration of the selected shoots. With Apply, it checks, exports, binds, follows and verifies
// each. It takes up the shoots that an earlier run on the same folder has bound.
func Run(ctx context.Context, env *source.Env, o Options) (*Result, error) {
	if env.Access != nil && env.Access.Garden == nil {
		return nil, errors.New("migrate needs the garden, but the current context is a seed: choose the garden with --context")
	}
	r := &run{Options: o, env: env, wasHealthy: map[string]bool{}, report: Report{
		APIVersion: inspect.ExportAPIVersion, Kind: ReportKind, Applied: o.Apply, Dir: o.Folder.Path, Warnings: []string{},
	}}
	r.report.StartedAt = r.timestamp()
	selected, err := r.selectShoots(ctx)
	if err != nil {
		return nil, err
	}
	if o.Apply {
		unlock, err := o.Folder.Lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
		o.Observer.Started(o.Folder.Path)
	}
	if err := r.plan(ctx, selected); err != nil {
		return nil, err
	}
	if o.Apply {
		r.env = env.ForPolls()
		r.outcome.Fail(r.apply(ctx))
		r.warnOfNewShoots(ctx)
	}
	return r.result(), nil
}

func (r *run) filter(include func(*move) bool) []*move {
	return slices.DeleteFunc(slices.Clone(r.moves), func(m *move) bool { return !include(m) })
}

func (r *run) items() []Item {
	items := make([]Item, len(r.moves))
	for i, m := range r.moves {
		items[i] = m.Item
	}
	return items
}

func (r *run) timestamp() time.Time { return r.env.Now().UTC().Truncate(time.Second) }

// warn tells the user at once, because a run takes hours.
func (r *run) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if slices.Contains(r.report.Warnings, text) {
		return
	}
	r.report.Warnings = append(r.report.Warnings, text)
	if r.Apply {
		r.Observer.Warning(text)
	} else {
		r.outcome.Warnings = append(r.outcome.Warnings, text)
	}
}

func (r *run) result() *Result {
	r.report.Items = r.items()
	r.report.EndedAt = r.timestamp()
	r.report.Errors = r.outcome.DescribeErrors()
	r.outcome.Found = Count(r.report.Items, Blocked, Failed) > 0
	return &Result{Outcome: r.outcome, Report: &r.report}
}
