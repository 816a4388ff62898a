package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// finalReadTimeout bounds the read after the timeout.
const finalReadTimeout = 4 * time.Second

// WaitOptions say how to follow migrations.
type WaitOptions struct {
	Timeout time.Duration
	// OnProgress is called after each poll that leaves a migration open.
	OnProgress func(Progress)
	// OnAlarm is called once for each new problem. Following continues, because a repair can still save the migration.
	OnAlarm func(shoot *inspect.Snapshot, problem string)
}

// Progress lists the migrations that have not ended.
type Progress struct {
	Total int
	Open  []Status
}

// Status is what one poll has shown of a migration.
type Status struct {
	Name string
	// Shoot is nil if it could not be read.
	Shoot         *inspect.Snapshot
	AwaitsBinding bool
	// Report is nil unless the machines were read.
	Report *verify.Report
	Err    error
}

// TimeoutError means that migrations were still open at the timeout.
type TimeoutError struct {
	After time.Duration
	Open  int
	// AllFailed says that each of them already has a failed result.
	AllFailed bool
}

func (e *TimeoutError) Error() string {
	noun := "migration"
	if e.AllFailed {
		noun = "failed migration"
	}
	return fmt.Sprintf("timed out after %s, with %s not done", e.After, words.Count(e.Open, noun))
}

// followed is a verification that is polled.
type followed struct {
	*verification
	hasMoved  bool
	lastAlarm string
}

// follow polls until every migration has ended. Unlike a watch, polling needs no reconnects and moves to
// the destination seed with the shoot.
func follow(ctx context.Context, env *Env, verifications []*verification, o *WaitOptions) error {
	// The clock paces the polls. This deadline ends a request that hangs.
	pollCtx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	start := env.Clock.Now()
	asOf := env.now()
	var open []*followed
	for _, v := range verifications {
		open = append(open, &followed{verification: v})
	}

	for env.Clock.Since(start) < o.Timeout {
		pollStart := env.Clock.Now()
		progress := Progress{Total: len(verifications)}
		open = slices.DeleteFunc(open, func(f *followed) bool {
			f.Now = asOf.Add(env.Clock.Since(start))
			status, done := f.poll(pollCtx)
			// The report of the only shoot follows at once, so its last alarm would be a repeat.
			if alarm := f.newAlarm(); alarm != "" && (!done || len(verifications) > 1) {
				o.OnAlarm(f.Shoot, alarm)
			}
			if !done {
				progress.Open = append(progress.Open, status)
			}
			return done
		})
		if len(open) == 0 {
			return nil
		}
		if pollCtx.Err() == nil {
			o.OnProgress(progress)
		}
		interval := pollInterval(env.Clock.Since(pollStart))
		if err := sleep(ctx, env.Clock, min(interval, o.Timeout-env.Clock.Since(start))); err != nil {
			return err
		}
	}
	return timeOut(ctx, open, o.Timeout)
}

// timeOut reads the open migrations once more, so that each has a current report.
func timeOut(ctx context.Context, open []*followed, after time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, finalReadTimeout)
	defer cancel()
	var verifications []*verification
	for _, f := range open {
		verifications = append(verifications, f.verification)
	}
	updateAll(ctx, verifications)
	verifications = slices.DeleteFunc(verifications, func(v *verification) bool { return v.err == nil && v.report.Result == verify.OK && v.report.Moved })
	if len(verifications) == 0 {
		return nil
	}
	allFailed := !slices.ContainsFunc(verifications, func(v *verification) bool { return !v.hasFailed() })
	return &TimeoutError{After: after, Open: len(verifications), AllFailed: allFailed}
}

// poll reads the shoot once, and reports whether there is nothing left to wait for. Until the shoot is
// bound, it reads only the garden, unless the Nodes take the place of an export.
func (f *followed) poll(ctx context.Context) (status Status, done bool) {
	s, err := f.read(ctx, source.Query{})
	f.err = err
	status = Status{Name: f.Export.Shoot.Name, Shoot: s, Err: err}
	if err != nil {
		return status, kube.IsPermanent(err)
	}
	stage := s.Stage()
	// A pending shoot can still be bound back to its seed.
	if stage != inspect.StagePending && f.HasMoved(s) {
		f.hasMoved = true
	}
	status.AwaitsBinding = stage == inspect.StageIdle && !f.hasMoved
	if status.AwaitsBinding && f.Nodes == nil {
		return status, false
	}

	f.err = f.update(ctx)
	status.Err = f.err
	if f.err == nil {
		status.Report = f.report
	}
	if f.err == nil && hasGivenUp(s) {
		f.err = f.gaveUpError(s)
	}
	return status, f.hasEnded(ctx, s)
}

// hasEnded reports whether there is nothing left to wait for after an update.
func (f *followed) hasEnded(ctx context.Context, s *inspect.Snapshot) bool {
	switch {
	case hasGivenUp(s):
		return true
	case f.err != nil:
		return kube.IsPermanent(f.err) && !f.canFollowDespite(ctx, f.err)
	default:
		// The Shoot is read before the seed, so a report on an idle shoot was made after the restore.
		return f.hasMoved && f.report.Stage == inspect.StageIdle && len(f.report.Unsettled) == 0
	}
}

// canFollowDespite reports whether the restore can still be watched. The operator needs its alarm, and may
// have access to the destination only.
func (f *followed) canFollowDespite(ctx context.Context, err error) bool {
	var gap *source.GapError
	switch {
	case f.env.Access == nil || !errors.As(err, &gap):
		return false
	case f.Shoot.Stage().InDestination():
		return gap.Input == inspect.InputOtherSeeds || gap.Input == inspect.InputNodes
	case f.Shoot.BoundTo() == "":
		return false
	}
	_, err = f.env.Access.HostSeed(ctx, f.Shoot.BoundTo())
	return err == nil
}

// newAlarm returns what has gone wrong, unless the last call has returned the same.
func (f *followed) newAlarm() string {
	alarm := ""
	switch {
	case !f.hasFailed():
	case len(f.report.Problems) > 0:
		alarm = strings.Join(f.report.Problems, " ")
	default:
		alarm = "Not every machine is kept."
	}
	if alarm == f.lastAlarm {
		return ""
	}
	f.lastAlarm = alarm
	return alarm
}
