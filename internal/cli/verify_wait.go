package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	parallelLooks   = 8
	pollInterval    = 2 * time.Second
	maxPollInterval = 30 * time.Second
)

// look reads each shoot where it is now, and compares it with its export.
func look(ctx context.Context, loader load.Loader, subjects []*subject) {
	var group errgroup.Group
	// Files are joined anew on each call, which is not safe to do side by side.
	limit := 1
	if _, live := loader.(*load.Clusters); live {
		limit = parallelLooks
	}
	group.SetLimit(limit)
	for _, s := range subjects {
		group.Go(func() error {
			s.err = s.look(ctx, loader)
			return nil
		})
	}
	_ = group.Wait()
}

func (s *subject) read(ctx context.Context, loader load.Loader, inputs ...inspect.Input) (*inspect.Snapshot, error) {
	exported := s.Export.Shoot
	shoot, err := exactlyOne(loader.Snapshots(ctx, snapshot.Query{
		Namespace: exported.Namespace, Name: exported.Name, Inputs: inputs,
		SourceSeed: func(*inspect.Snapshot) string { return exported.Seed },
	}))
	if err == nil && !s.Export.Of(shoot) {
		err = fmt.Errorf("the export is of another shoot named %s, which is %w", shoot.ID(), snapshot.ErrNotFound)
	}
	return shoot, err
}

func (s *subject) look(ctx context.Context, loader load.Loader) error {
	shoot, err := s.read(ctx, loader, s.inputs...)
	if err != nil {
		return err
	}
	gap := verify.Unread(shoot)
	// A look that fails does not take back a failure that was seen.
	if gap == nil || shoot.Gap(inspect.InputObjects) == nil || s.report == nil || s.report.Result != verify.Failed {
		s.Shoot = shoot
		s.Seen.Add(shoot)
		s.report = verify.Compare(s.Input)
	}
	if gap != nil {
		return &unreadError{*gap}
	}
	return nil
}

// unreadError is an input that the verification needs, and that could not be read.
type unreadError struct{ inspect.Gap }

func (e *unreadError) Error() string { return e.Reason }

func isPermanent(err error) bool {
	var unread *unreadError
	if errors.As(err, &unread) {
		return unread.Permanent
	}
	return kube.IsPermanent(err)
}

// canFollowWithout reports whether the restore can still be watched despite err. The operator needs its
// alarm, and may have a way into the destination only.
func canFollowWithout(ctx context.Context, loader load.Loader, s *inspect.Snapshot, err error) bool {
	var unread *unreadError
	clusters, live := loader.(*load.Clusters)
	switch {
	case !live || !errors.As(err, &unread):
		return false
	case s.Stage().InDestination():
		return unread.Input == inspect.InputOtherSeeds || unread.Input == inspect.InputNodes
	default:
		return s.BoundTo() != "" && clusters.HasWayInto(ctx, s.BoundTo())
	}
}

// follow polls, which needs no care for dropped watches and moves to the next seed by itself. Until the
// shoot is bound it reads only the Shoot.
func (a *app) follow(ctx context.Context, loader load.Loader, subjects []*subject, timeout time.Duration) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	line := a.statusLine()
	defer line.finish()

	open := slices.Clone(subjects)
	for {
		var statuses []string
		start := time.Now()
		open = slices.DeleteFunc(open, func(s *subject) bool {
			s.Now = a.now.Add(time.Since(line.started))
			status, done := s.poll(waiting, loader)
			if alarm := s.newAlarm(); alarm != "" && (!done || len(subjects) > 1) {
				line.finish()
				a.tell(func(p *render.Printer) { p.Problem("error", s.Shoot.ID()+": "+alarm) })
			}
			if !done {
				statuses = append(statuses, s.Export.Shoot.Name+": "+status)
			}
			return done
		})
		if len(open) == 0 {
			return nil
		}
		if waiting.Err() == nil {
			prefix := ""
			if len(subjects) > 1 {
				prefix = fmt.Sprintf("%d of %d done; ", len(subjects)-len(open), len(subjects))
			}
			line.set(prefix + words.Join(statuses, "; ", 2))
		}
		select {
		// Listing a large shoot is real work for a seed that is busy restoring it.
		case <-time.After(min(max(pollInterval, 3*time.Since(start)), maxPollInterval)):
		case <-waiting.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// One last look says how things stand, but must not hang in turn.
			last, cancel := context.WithTimeout(ctx, 2*pollInterval)
			defer cancel()
			look(last, loader, open)
			if !slices.ContainsFunc(open, func(s *subject) bool { return s.report == nil || s.report.Result != verify.Failed }) {
				line.finish()
				a.warn("timed out after %s, with %s not done", timeout, words.Count(len(open), "failed migration"))
				return nil
			}
			return fmt.Errorf("timed out after %s, with %s not done", timeout, words.Count(len(open), "migration"))
		}
	}
}

func hasGivenUp(s *inspect.Snapshot) bool {
	return s.Stage().UnderWay() && s.LastOperation().State == gardencorev1beta1.LastOperationStateFailed
}

func gaveUp(s *inspect.Snapshot) error {
	return fmt.Errorf("the %s of %s has failed, and gardenlet has stopped retrying: see '%s'", s.LastOperation().Type, s.ID(), words.Command("check", s.Namespace, s.Name))
}

// newAlarm returns what has gone wrong, once. Waiting goes on, since a repair can still save the migration.
func (s *subject) newAlarm() string {
	alarm := ""
	switch {
	case s.report == nil || s.report.Result != verify.Failed:
	case len(s.report.Problems) > 0:
		alarm = strings.Join(s.report.Problems, " ")
	default:
		alarm = "Not every machine is kept."
	}
	if alarm == s.alarm {
		return ""
	}
	s.alarm = alarm
	return alarm
}

// poll looks once, and says where the migration is and whether there is anything left to wait for.
func (s *subject) poll(ctx context.Context, loader load.Loader) (status string, done bool) {
	shoot, err := s.read(ctx, loader)
	if s.err = err; err != nil {
		return "retrying: " + err.Error(), isPermanent(err)
	}
	stage, op := shoot.Stage(), shoot.LastOperation()
	status = fmt.Sprintf("%s on %s", stage, shoot.SeedName())
	// A shoot that is bound back while it is pending has not moved.
	s.moved = s.moved || (stage != inspect.StagePending && verify.Moved(s.Export, shoot))
	switch {
	case stage == inspect.StageIdle && !s.moved:
		return status + ", waiting for the binding", false
	case hasGivenUp(shoot):
		s.err = cmp.Or(s.look(ctx, loader), gaveUp(shoot))
		return status, true
	case stage.UnderWay():
		status += fmt.Sprintf(" (%s %s, %d%%)", op.Type, op.State, op.Progress)
	case stage == inspect.StageLiveMigrating:
		return status, false
	}
	if s.err = s.look(ctx, loader); s.err != nil {
		return status + ", retrying: " + s.err.Error(), isPermanent(s.err) && !canFollowWithout(ctx, loader, s.Shoot, s.err)
	}
	if stage != inspect.StageMigrating && stage != inspect.StagePending {
		status += ": " + render.Tally(s.report)
	}
	// The Shoot is read before the seed, so this report was made wholly after the restore.
	return status, s.moved && s.report.Stage == inspect.StageIdle && len(s.report.Unsettled) == 0
}
