package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are the options of Run.
type Options struct {
	source.Selection
	To []string
	// Plan, if set, takes the place of Selection and To.
	Plan   *SavedPlan
	Folder Folder

	// Nodes makes it an error if the Nodes cannot be read. They are tried in any case.
	Nodes           bool
	SkipSecrets     bool
	Strict          bool
	Suppress        validate.Suppressions
	FailOn          validate.Severity
	Timing          Timing
	IgnoreUnguarded bool
	Repair          bool

	Apply                 bool
	MaxParallel           int
	Timeout, ShootTimeout time.Duration
	BindUntil             []Deadline
	// Invocation gets its User, Selector and Plan from Run.
	Invocation Invocation
	Encode     func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error)
	// SaveReport is called whenever the report has changed.
	SaveReport func(*Report) error
	Observer   Observer
}

// Observer is told what happens while Run applies its plan. The times are the garden's.
type Observer interface {
	// Started is called when the folder has been locked.
	Started(now time.Time, dir string)
	// Changed is called after each poll and each binding.
	Changed(Progress)
	Warning(now time.Time, text string)
	// Alarm is called once for each new problem of a shoot that is bound.
	Alarm(now time.Time, item Item)
	// Repairing alone is called from other goroutines.
	Repairing(now time.Time, step RepairStep)
}

// Progress is how far a run has come.
type Progress struct {
	Items []Item
	Now   time.Time
	// Pause is why no shoot is bound for now, or "".
	Pause string
}

// Result is the plan, or what has come of it.
type Result struct {
	source.Outcome
	Report *Report
	// Planned are the shoots for a SavedPlan.
	Planned []PlannedShoot
}

// run is one call of Run.
type run struct {
	Options
	env       *source.Env
	startedAt time.Time
	moves     []*move
	journal   *journal
	outcome   source.Outcome
	// stopped is why no more shoots are bound.
	stopped                   string
	hasEnded, hasFolderFailed bool

	// background has the repairs and the Events. repairsContext ends with the run.
	background     sync.WaitGroup
	repairsContext context.Context

	// guards are by seed, with "" for the garden. repairPermissions are by the place that was asked.
	guards            map[string]*clusterGuard
	repairPermissions map[string]error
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
	r := newRun(env, o)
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
	}
	if err := r.begin(ctx, len(selected) > 0); err != nil {
		return nil, err
	}
	var endRepairs context.CancelFunc
	r.repairsContext, endRepairs = context.WithCancel(ctx)
	planErr := r.plan(ctx, selected)
	if o.Apply && planErr == nil {
		r.env = r.env.ForPolls()
		r.outcome.Fail(r.apply(ctx))
		r.warnOfNewShoots(ctx)
	}
	endRepairs()
	return r.end(planErr)
}

func newRun(env *source.Env, o Options) *run {
	r := &run{
		Options: o, env: new(*env),
		wasHealthy: map[string]bool{}, guards: map[string]*clusterGuard{}, repairPermissions: map[string]error{},
	}
	r.startedAt = r.timestamp()
	if o.Repair {
		// A repair by hand must find the backups of one that this run has begun.
		r.env.Invocation.RepairFlags = words.Flag("--backup-dir", o.Folder.BackupsPath())
	}
	if o.Plan != nil {
		r.Invocation.Plan = o.Plan.Digest()
		for _, shoot := range o.Plan.Shoots {
			if !slices.Contains(r.To, shoot.To) {
				r.To = append(r.To, shoot.To)
			}
		}
	}
	return r
}

// begin reads the journal, and adds this run to it.
func (r *run) begin(ctx context.Context, hasMatch bool) (err error) {
	if r.journal, err = r.Folder.readJournal(); err != nil {
		return err
	}
	if r.Apply {
		r.journal.path, r.Invocation.User = r.Folder.journalPath(), r.env.Access.Garden.User(ctx)
		r.Observer.Started(r.timestamp(), r.Folder.Path)
	}
	isMistake := !hasMatch && r.isNewSelector()
	if r.Labels != nil && !isMistake {
		r.Invocation.Selector = r.Labels.String()
	}
	entries := []Entry{{Run: &r.Invocation}}
	if len(r.journal.history.runs) == 0 {
		for _, item := range r.Folder.reportedItems() {
			entries = append(entries, Entry{Shoot: &item})
		}
	}
	if !r.write(entries...) {
		return fmt.Errorf("the folder cannot be written: %w", r.outcome.Errors[0])
	}
	if isMistake {
		r.outcome.Fail(errors.New(r.noMatch()))
	} else if !hasMatch && r.IsGroup() {
		r.warn("%s", r.noMatch())
	}
	for _, line := range r.journal.damaged {
		r.warn("line %d of %s is damaged, and was skipped", line, r.Folder.journalPath())
	}
	return nil
}

// end writes the last entries. planErr, if set, is returned in place of a result.
func (r *run) end(planErr error) (*Result, error) {
	r.background.Wait()
	r.collectRepairs()
	r.hasEnded = true
	if planErr == nil {
		r.writeChanges(r.moves...)
	}
	if pause := r.pause(); r.stopped == "" && r.Apply {
		r.stopped = pause
	}
	r.outcome.Fail(planErr)
	r.write(Entry{End: &End{Stopped: r.stopped, Errors: r.outcome.DescribeErrors()}})
	if planErr != nil {
		return nil, planErr
	}
	report := r.report()
	r.outcome.Found = Count(report.Items, Blocked, Failed) > 0
	return &Result{Outcome: r.outcome, Report: report, Planned: r.plannedShoots()}, nil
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

func (r *run) timestamp() time.Time { return timestampOf(r.env) }

func timestampOf(env *source.Env) time.Time { return env.Now().UTC().Truncate(time.Second) }
