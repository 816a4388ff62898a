package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// MigrateOptions are the options of Migrate.
type MigrateOptions struct {
	Selection
	To     []string
	Folder store.Folder

	// Nodes makes it an error if the Nodes cannot be read. They are tried in any case.
	Nodes       bool
	SkipSecrets bool
	Strict      bool
	Suppress    []Suppression
	FailOn      validate.Severity
	Timing      migrate.Timing

	Apply       bool
	MaxParallel int
	Timeout     time.Duration
	Encode      func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error)
	Observer    MigrateObserver
}

// MigrateObserver is told what happens while Migrate applies its plan.
type MigrateObserver interface {
	// Started is called when the folder has been locked.
	Started(dir string)
	// Changed gets all shoots, after each poll and each binding.
	Changed(items []migrate.Item)
	Warning(text string)
	// Alarm is called once for each new problem of a shoot that is bound.
	Alarm(item migrate.Item)
}

// MigrateResult is the plan, or what has come of it.
type MigrateResult struct {
	Outcome
	Report *migrate.Report
}

// move is one shoot of a run.
type move struct {
	migrate.Item
	// record is nil until the shoot is exported.
	record *migrate.Record
	// followed is set while the shoot is polled.
	followed *followed
	// hostedSeed is the seed that the shoot is, if any.
	hostedSeed string
	// due says that a waiting shoot may have become ready.
	due bool
	// wantedElsewhere says that an earlier run has bound it to a seed that the user does not ask for now.
	wantedElsewhere bool
	// outages counts the attempts to start it that have met a cluster that did not answer, conflicts its bindings
	// that were too late, and rejections its polls in a row that a cluster has rejected.
	outages, conflicts, rejections int
}

func (m *move) key() source.Key { return source.Key{Namespace: m.Namespace, Name: m.Name} }

func (m *move) isQueued() bool { return m.State == migrate.Ready || m.State == migrate.Waiting }

func (m *move) set(state migrate.State, detail, command string) {
	m.State, m.Detail, m.Command = state, detail, command
}

// migrateRun is one call of Migrate.
type migrateRun struct {
	MigrateOptions
	env     *Env
	moves   []*move
	report  migrate.Report
	outcome Outcome

	// wasHealthy has the seeds that this run has seen healthy.
	wasHealthy map[string]bool
	// blind is true while a shoot under way, or a seed's health, cannot be read. Nothing is bound then.
	blind      bool
	nextSurvey time.Time
	// rejections counts the reads in a row that the garden has rejected.
	rejections int
	// unreadNodes is true once the user has been told of Nodes that were not read.
	unreadNodes bool
}

// Migrate plans the migration of the selected shoots. With Apply, it checks, exports, binds, follows and verifies
// each. It takes up the shoots that an earlier run on the same folder has bound.
func Migrate(ctx context.Context, env *Env, o MigrateOptions) (*MigrateResult, error) {
	if env.Access != nil && env.Access.Garden == nil {
		return nil, errors.New("migrate needs the garden, but the current context is a seed: choose the garden with --context")
	}
	quiet := *env
	r := &migrateRun{MigrateOptions: o, env: &quiet, wasHealthy: map[string]bool{}, report: migrate.Report{
		APIVersion: inspect.ExportAPIVersion, Kind: migrate.ReportKind, Applied: o.Apply, Dir: o.Folder.Path, Warnings: []string{},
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
	quiet.Progress = nil
	if o.Apply {
		r.outcome.fail(r.apply(ctx))
		r.warnOfNewShoots(ctx)
	}
	return r.result(), nil
}

// apply runs until no shoot is left to bind or to follow.
func (r *migrateRun) apply(ctx context.Context) error {
	// The clock paces the polls. This deadline ends a request that hangs.
	pollCtx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	clock := r.env.Clock
	deadline := clock.Now().Add(r.Timeout)
	for clock.Now().Before(deadline) && pollCtx.Err() == nil {
		pollStart := clock.Now()
		r.poll(pollCtx)
		r.watchSeeds(pollCtx)
		nextPoll := clock.Now().Add(min(pollInterval(clock.Since(pollStart)), deadline.Sub(clock.Now())))
		r.survey(pollCtx)
		r.Observer.Changed(r.items())
		for r.startNext(pollCtx) && clock.Now().Before(nextPoll) {
			r.watchSeeds(pollCtx)
		}
		if !slices.ContainsFunc(r.moves, (*move).isOpen) {
			return nil
		}
		_ = sleep(pollCtx, clock, nextPoll.Sub(clock.Now()))
	}
	open := r.filter((*move).isOpen)
	timeout := &TimeoutError{After: r.Timeout, Open: len(open), AllFailed: !slices.ContainsFunc(open, func(m *move) bool { return m.State != migrate.Failed })}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case timeout.AllFailed:
		r.warn("%v", timeout)
		return nil
	default:
		return timeout
	}
}

func (m *move) isOpen() bool { return m.isQueued() || m.followed != nil }

func (r *migrateRun) filter(include func(*move) bool) []*move {
	return slices.DeleteFunc(slices.Clone(r.moves), func(m *move) bool { return !include(m) })
}

func (r *migrateRun) items() []migrate.Item {
	items := make([]migrate.Item, len(r.moves))
	for i, m := range r.moves {
		items[i] = m.Item
	}
	return items
}

func (r *migrateRun) timestamp() time.Time { return r.env.now().UTC().Truncate(time.Second) }

// warn tells the user at once, because a run takes hours.
func (r *migrateRun) warn(format string, args ...any) {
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

// stop blocks every shoot that is not bound yet. The first reason stays.
func (r *migrateRun) stop(reason string) {
	for _, m := range r.filter((*move).isQueued) {
		if r.report.Stopped == "" {
			r.report.Stopped = reason
			r.warn("no more shoots are bound, because %s", reason)
		}
		m.set(migrate.Blocked, "It is not bound, because "+r.report.Stopped+".", "")
	}
}

// stopAfterFailure lasts as long as the folder has a failed shoot, so that a retry loop cannot lose one after another.
func (r *migrateRun) stopAfterFailure() {
	if failed := r.filter(func(m *move) bool { return m.State == migrate.Failed && !m.HibernatedSince }); len(failed) > 0 {
		r.stop("the migration of " + words.List(words.Map(failed, func(m *move) string { return m.ID() }), 2) + " has failed")
	}
}

func (r *migrateRun) result() *MigrateResult {
	r.report.Items = r.items()
	r.report.EndedAt = r.timestamp()
	r.report.Errors = r.outcome.DescribeErrors()
	r.outcome.Found = migrate.Count(r.report.Items, migrate.Blocked, migrate.Failed) > 0
	return &MigrateResult{Outcome: r.outcome, Report: &r.report}
}
