package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// RepairOptions are the options of Repair.
type RepairOptions struct {
	Selection
	Nodes bool
	// Plan is passed to the planner, with its Now set from the Env.
	Plan repair.Options
	// Apply needs an Env with Access.
	Apply     bool
	BackupDir string
	Observer  RepairObserver
}

// RepairObserver is told of each step of a repair as it happens.
type RepairObserver interface {
	// Planned is called for the first plan, and for each later one that is not empty.
	Planned(s *inspect.Snapshot, plan *repair.Plan, isFirst bool)
	// BackedUp is called before the first write of a plan. If it fails, nothing is written.
	// undoCommand is empty if the edits only add copies.
	BackedUp(paths []string, undoCommand string) error
	Applied(step string)
}

// RepairResult is the shoot as it was last read, with what is left to do.
type RepairResult struct {
	Outcome
	Shoot *inspect.Snapshot
	Plan  *repair.Plan
	// Applied says that an earlier plan was written.
	Applied bool
}

// maxRepairRounds bounds how often a plan is applied, since a running gardenlet can undo it.
const maxRepairRounds = 3

// ErrStateKeepsChanging is returned by Repair if something undoes each of its rounds.
var ErrStateKeepsChanging = errors.New("the state changes again after each repair: find out what writes it, most likely the provider extension")

// Repair plans how to fix one shoot's machine state. With Apply, it writes and plans again until the plan is empty.
func Repair(ctx context.Context, env *Env, o RepairOptions) (*RepairResult, error) {
	o.Plan.Now = env.now()
	for round := 0; ; round++ {
		s, err := env.loadOne(ctx, o.Selection, forecastInputs(o.Nodes)...)
		if err != nil {
			return nil, err
		}
		plan, err := repair.New(s, o.Plan)
		if err != nil {
			return nil, err
		}
		if !plan.Empty() && round == maxRepairRounds {
			return nil, ErrStateKeepsChanging
		}
		if !plan.Empty() || round == 0 {
			o.Observer.Planned(s, plan, round == 0)
		}
		if plan.Empty() || !o.Apply {
			return newRepairResult(s, plan, round > 0), nil
		}
		if err := backUpAndApply(ctx, env, s, plan, &o); err != nil {
			return nil, err
		}
		// The user's confirmation was for the machines of the first plan.
		o.Plan.DiscardMissing = false
	}
}

func newRepairResult(s *inspect.Snapshot, plan *repair.Plan, applied bool) *RepairResult {
	result := &RepairResult{Shoot: s, Plan: plan, Applied: applied}
	result.Found = !plan.Empty() || !plan.Complete()
	if plan.Empty() && plan.Unknown != "" {
		result.fail(fmt.Errorf("cannot tell whether a migration of %s keeps every machine: %s", s.ID(), plan.Unknown))
	}
	return result
}

func backUpAndApply(ctx context.Context, env *Env, s *inspect.Snapshot, plan *repair.Plan, o *RepairOptions) error {
	applier := Applier{Garden: env.Access.Garden, Clock: env.Clock, OnApplied: o.Observer.Applied}
	if s.Worker != nil || s.Objects != nil {
		seed, err := env.Access.HostSeed(ctx, s.SeedName())
		if err != nil {
			return err
		}
		applier.Seed = seed
	}

	var paths, undoArgs []string
	for _, c := range plan.Backups {
		path, err := store.BackUp(ctx, o.BackupDir, s, c, env.Clock.Now())
		if err != nil {
			return fmt.Errorf("nothing was changed, because %s could not be backed up: %w", c.Source, err)
		}
		paths = append(paths, path)
		if slices.ContainsFunc(plan.Edits, func(e repair.Edit) bool { return e.Before == c }) {
			undoArgs = append(undoArgs, "--undo", words.ShellQuote(path))
		}
	}
	undoCommand := ""
	if len(undoArgs) > 0 {
		undoCommand = words.Command("repair", s.Namespace, s.Name, append(undoArgs, "--apply")...)
	}
	if err := o.Observer.BackedUp(paths, undoCommand); err != nil {
		return err
	}
	return applier.Apply(ctx, s, plan)
}
