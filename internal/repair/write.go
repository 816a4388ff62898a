package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (r *repairRun) onApplied(step string) {
	r.applied = true
	r.Observer.Applied(step)
}

// write holds, backs up and writes. Only a plan without writes or a wait releases, and removes the mark.
func (r *repairRun) write(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	applier, err := r.applier(ctx, s)
	if err != nil {
		return err
	}
	// The read has just checked the stage.
	if plan.Hold && r.hold == nil {
		if err := r.takeHold(ctx, s); err != nil {
			return err
		}
	}
	if err := r.backUp(ctx, s, plan); err != nil {
		return err
	}
	if plan.HasWrites() || plan.Wait != nil {
		return applier.Apply(ctx, s, plan)
	}

	if plan.Release {
		if err := applier.CheckStage(ctx); err != nil {
			return err
		}
		if err := r.releaseHold(ctx, s, plan.Start); err != nil {
			return err
		}
	}
	if plan.Unmark {
		r.applied = true
		return applier.Unmark(ctx, s)
	}
	return nil
}

func (r *repairRun) applier(ctx context.Context, s *inspect.Snapshot) (*Applier, error) {
	applier := &Applier{
		Garden: r.env.Access.Garden, Clock: r.env.Clock, Now: r.env.Stamp, OnApplied: r.onApplied,
		CheckStage: func(ctx context.Context) error {
			if err := r.checkStage(ctx, s); err != nil {
				return err
			}
			return r.checkHold(ctx)
		},
	}
	hasControlPlane := s.ControlPlaneNamespace != "" && (s.SeedName() != "" || s.Worker != nil)
	if hasControlPlane && s.Gap(inspect.InputWorker) == nil {
		seed, err := r.env.Access.HostSeed(ctx, s.SeedName())
		if err != nil {
			return nil, err
		}
		applier.Seed = seed
	}
	return applier, nil
}

func (r *repairRun) backUp(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	var paths, undoArgs []string
	for _, c := range plan.Backups {
		path, err := store.BackUp(ctx, r.BackupDir, s, c, r.env.Stamp())
		if err != nil {
			return fmt.Errorf("this plan was not applied, because %s could not be backed up: %w", c.Source, err)
		}
		paths = append(paths, path)
		r.outcome.WarnOfSecrets(s, c)
		if slices.ContainsFunc(plan.Edits, func(e planner.Edit) bool { return e.Before == c && !e.FollowsSeed }) {
			undoArgs = append(undoArgs, "--undo", words.ShellQuote(path))
		}
	}
	if plan.Rescue != nil {
		plan.Rescue.Time = r.env.Stamp().UTC().Truncate(time.Second)
		path, err := store.SaveRescue(ctx, r.BackupDir, plan.Rescue)
		if err != nil {
			return fmt.Errorf("this plan was not applied, because the list of its machines could not be saved: %w", err)
		}
		paths = append(paths, path)
		r.Plan.EarlierRescue, r.rescuePath = plan.Rescue, path
	}
	if len(paths) == 0 {
		return nil
	}
	undoCommand := ""
	if len(undoArgs) > 0 {
		undoCommand = r.advisor(s).Plugin("repair", append(undoArgs, "--apply")...)
	}
	return r.Observer.BackedUp(paths, undoCommand)
}
