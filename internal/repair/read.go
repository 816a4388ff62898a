package repair

import (
	"context"
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// errStageChanged means that the migration has moved on since the shoot was read.
var errStageChanged = errors.New("the stage of the migration has changed since the shoot was read")

func (r *repairRun) query() source.Query {
	isRequired := r.Nodes || r.Plan.From == inspect.SourceNodes
	query := r.env.Query(r.Selection, source.ForecastInputs(isRequired)...)
	query.Nodes, query.SafetyCopy = source.Always, source.UnderWay
	query.Exports = r.exportsOf
	if r.Plan.From == inspect.SourceSafetyCopy {
		query.Inputs = append(query.Inputs, inspect.InputSafetyCopy)
	}
	return query
}

func (r *repairRun) exportsOf(s *inspect.Snapshot) (copies []*inspect.Copy) {
	if r.Exports != nil {
		copies = r.Exports.Copies(s)
	}
	if r.Before != nil {
		copies = append(copies, r.Before)
	}
	return copies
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
		err = r.checkStage(ctx, s)
		if !errors.Is(err, errStageChanged) || rereads == maxRepairRounds {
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
	isSameBinding := now.BoundTo() == s.BoundTo() && now.BoundAt().Equal(s.BoundAt())
	if now.Stage() != s.Stage() || now.SeedName() != s.SeedName() || !isSameBinding {
		return errStageChanged
	}
	return nil
}
