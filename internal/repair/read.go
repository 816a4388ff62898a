package repair

import (
	"context"
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// errStageChanged means that the migration has moved on since the shoot was read.
var errStageChanged = errors.New("the stage of the migration has changed since the shoot was read")

// plan reads the shoot and plans its repair.
func (r *repairRun) plan(ctx context.Context, isFirst bool) (*inspect.Snapshot, *planner.Plan, error) {
	s, err := r.readGuarded(ctx, isFirst)
	if err != nil {
		return nil, nil, err
	}
	// The shoot may leave the seed of the selection during the repair.
	if r.env.Access != nil && (r.Seed != "" || r.Labels != nil) {
		r.Selection = source.Selection{Namespace: s.Namespace, Name: s.Name}
	}
	if r.Exports != nil && r.exportPath == "" {
		file, err := r.Exports.For(s)
		if err != nil {
			return nil, nil, err
		}
		r.Plan.Export = file.Export
		r.exportPath = file.Path
	}
	r.Plan = r.Plan.Remembering(s)
	plan, err := r.planFor(s)
	return s, plan, err
}

func (r *repairRun) planFor(s *inspect.Snapshot) (*planner.Plan, error) {
	tolerateUnread(s, &r.outcome)
	// An interrupted rescue still holds the controller.
	if r.Plan.EarlierRescue == nil && s.ControllerIsHeld() && !r.Plan.Precaution {
		r.Plan.EarlierRescue, r.rescuePath = store.FindRescue(r.BackupDir, s)
	}
	options := r.Plan
	options.Now, options.Invocation = r.env.Now(), r.invocation(s)
	options.Unreachable, options.Holds = unreachableInputs(s), r.hold != nil
	if digest := planner.WantedBackup(s); digest != "" {
		options.Backup = store.FindBackup(r.BackupDir, s, digest)
	}
	return planner.New(s, options)
}

// tolerateUnread lets a repair go on if the garden's Seed is forbidden and the Cluster has a copy, and without the
// Deployment, which the planner asks for where it needs it. The failed read is still an error at the end.
func tolerateUnread(s *inspect.Snapshot, outcome *source.Outcome) {
	var gaps []inspect.Gap
	for _, gap := range s.Gaps {
		var failed *kube.Error
		switch {
		case gap.Input == inspect.InputSeed && errors.As(gap.Err, &failed) && failed.Ref.Resource == kube.Seeds && kube.IsPermissionDenied(failed) && s.Seed != nil:
			outcome.Fail(gap.Err)
			continue
		case gap.Input == inspect.InputController && gap.Failed && errors.As(gap.Err, &failed):
			outcome.Fail(gap.Err)
			gap.Failed = false
		}
		gaps = append(gaps, gap)
	}
	s.Gaps = gaps
}

func (r *repairRun) query() source.Query {
	isRequired := r.Nodes || r.Plan.From == inspect.SourceNodes
	query := r.env.Query(r.Selection, source.ForecastInputs(isRequired)...)
	query.Nodes, query.SafetyCopy = source.Always, source.UnderWay
	if r.Exports != nil {
		query.Exports = r.Exports.Copies
	}
	if r.Plan.From == inspect.SourceSafetyCopy {
		query.Inputs = append(query.Inputs, inspect.InputSafetyCopy)
	}
	return query
}

// read makes sure that all that it has read belongs to one stage. A Shoot that was idle, together with a seed
// that Migrate has emptied since, would make the saved state look stale.
func (r *repairRun) read(ctx context.Context) (*inspect.Snapshot, error) {
	query := r.query()
	for rereads := 0; ; rereads++ {
		shoots, err := r.env.Load(ctx, r.Selection, query)
		if err != nil {
			return nil, err
		}
		s, err := source.OnlyShoot(shoots)
		if err != nil || r.env.Access == nil {
			return s, err
		}
		// A cluster that the user has named may be down for the move, but it must not be the wrong one.
		if gap := s.Gap(inspect.InputNodes); gap != nil && r.env.Access.NamesShoot() && kube.IsPermanent(gap.Err) {
			gap.Failed = true
		}
		if err := r.checkStage(ctx, s); !errors.Is(err, errStageChanged) || rereads == maxRepairRounds {
			return s, err
		}
	}
}

// checkStage reads the Shoot again, and returns errStageChanged if it is no longer where s has it.
func (r *repairRun) checkStage(ctx context.Context, s *inspect.Snapshot) error {
	now, err := r.env.LoadOne(ctx, r.Selection)
	if err != nil {
		return fmt.Errorf("reading the Shoot again: %w", err)
	}
	if now.Stage() != s.Stage() || now.SeedName() != s.SeedName() || now.BoundTo() != s.BoundTo() || !now.BoundAt().Equal(s.BoundAt()) {
		return errStageChanged
	}
	return nil
}

// unreachableInputs returns the inputs whose own cluster is down. The garden has answered, since it has the Shoot.
func unreachableInputs(s *inspect.Snapshot) (inputs []inspect.Input) {
	for _, gap := range s.Gaps {
		var failed *kube.Error
		if errors.As(gap.Err, &failed) && failed.Cluster != kube.GardenName && !kube.IsPermanent(failed) {
			inputs = append(inputs, gap.Input)
		}
	}
	return inputs
}

// invocation adds the flags that one repair passes on to the next.
func (r *repairRun) invocation(s *inspect.Snapshot) advice.Invocation {
	in := r.env.InvocationFor(s)
	if advice.Rereadable(r.exportPath) {
		in.NamedExport = r.exportPath
	}
	if r.BackupDir != "." {
		in.RepairFlags = words.Flag("--backup-dir", r.BackupDir)
	}
	return in
}

func (r *repairRun) advisor(s *inspect.Snapshot) advice.Advisor { return r.invocation(s).For(s) }
