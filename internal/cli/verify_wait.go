package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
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
	shoot, err := exactlyOne(loader.Snapshots(ctx, load.Query{Namespace: exported.Namespace, Name: exported.Name, Inputs: inputs}))
	if err == nil && !s.Export.Of(shoot) {
		err = fmt.Errorf("the export is of another shoot named %s, which is %w", shoot.ID(), load.ErrNotFound)
	}
	return shoot, err
}

func (s *subject) look(ctx context.Context, loader load.Loader) error {
	shoot, err := s.read(ctx, loader, append([]inspect.Input{inspect.InputController}, load.CopyInputs...)...)
	if err != nil {
		return err
	}
	s.Shoot, s.SourceController, s.SourceUnknown = shoot, nil, "files do not show it"
	if clusters, live := loader.(*load.Clusters); live && s.Export.Shoot.Seed != "" && s.Export.Shoot.Seed != shoot.SeedName() {
		s.SourceUnknown = ""
		if s.SourceController, err = clusters.ControllerIn(ctx, s.Export.Shoot.Seed, shoot); err != nil {
			s.SourceUnknown = err.Error()
		}
	}
	s.report = verify.Compare(s.Input)
	// The ShootState only refines the answer, and project members may not read it.
	for _, gap := range shoot.Gaps {
		if gap.Failed && gap.Input != inspect.InputShootState {
			return errors.New(gap.Reason)
		}
	}
	return nil
}

// follow polls, which needs no care for dropped watches and moves to the next seed by itself. Until the
// restore has begun it reads only the Shoot.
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
			status, done := s.poll(waiting, loader)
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
			return fmt.Errorf("timed out after %s, with %s not done", timeout, words.Count(len(open), "migration"))
		}
	}
}

// poll looks once, and says where the migration is and whether there is anything left to wait for.
func (s *subject) poll(ctx context.Context, loader load.Loader) (status string, done bool) {
	shoot, err := s.read(ctx, loader)
	if s.err = err; err != nil {
		return "retrying: " + err.Error(), errors.Is(err, load.ErrNotFound) || kube.IsUnauthorized(err)
	}
	stage, op := shoot.Stage(), shoot.LastOperation()
	from := s.Export.Shoot.Seed
	// An export from a bare ShootState names no seed. A restore as the last operation has to do then.
	s.moved = s.moved || stage.UnderWay() || s.Export.Shoot.Stage.UnderWay() || (from != "" && from != shoot.SeedName()) ||
		(from == "" && op.Type == gardencorev1beta1.LastOperationTypeRestore)
	status = fmt.Sprintf("%s on %s", stage, shoot.SeedName())
	switch {
	case stage == inspect.StageIdle && !s.moved:
		return status + ", waiting for the binding", false
	case stage.UnderWay() && op.State == gardencorev1beta1.LastOperationStateFailed:
		s.err = cmp.Or(s.look(ctx, loader), fmt.Errorf("the %s of %s has failed, and gardenlet has stopped retrying: see '%s'",
			op.Type, shoot.ID(), words.Command("check", shoot.Namespace, shoot.Name)))
		return status, true
	case stage.UnderWay():
		status += fmt.Sprintf(" (%s %s, %d%%)", op.Type, op.State, op.Progress)
	}
	if stage != inspect.StageIdle && stage != inspect.StageRestoring {
		return status, false
	}
	if s.err = s.look(ctx, loader); s.err != nil {
		return status + ", retrying: " + s.err.Error(), false
	}
	status += ": " + render.Tally(s.report)
	if len(s.report.Problems) > 0 {
		status += ": " + s.report.Problems[0]
	}
	// The Shoot is read before the seed, so this report was made wholly after the restore.
	return status, s.report.Stage == inspect.StageIdle
}
