package repair

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/repair/hold"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// quickNodesTime is how long after its start a quick read gives up on the Nodes, which can show a hold to be needless.
	quickNodesTime = 400 * time.Millisecond
	// quickReadInterval is the pause between two quick reads while the full read is slow.
	quickReadInterval = 500 * time.Millisecond
)

// readWithEarlyHold is read, but lets no slow cluster delay a hold.
func (r *repairRun) readWithEarlyHold(ctx context.Context, isFirst bool) (*inspect.Snapshot, error) {
	// A precaution that is released was needless, and a quick read would only repeat it.
	if !r.Apply || r.hold != nil || r.isPrecaution {
		return r.read(ctx)
	}
	var toHold *inspect.Snapshot
	if isFirst {
		toHold = r.findShootToHold(ctx)
	}
	if toHold == nil {
		readCtx, cancel := context.WithCancel(ctx)
		var quickReads sync.WaitGroup
		quickReads.Go(func() {
			defer cancel()
			for toHold == nil && source.Sleep(readCtx, clock.RealClock{}, quickReadInterval) == nil {
				toHold = r.findShootToHold(readCtx)
			}
		})
		s, err := r.read(readCtx)
		cancel()
		quickReads.Wait()
		if toHold == nil {
			return s, err
		}
	}
	if err := r.holdEarly(ctx, toHold); err != nil && !errors.Is(err, hold.ErrEnded) {
		return nil, err
	}
	return r.read(ctx)
}

func (r *repairRun) holdEarly(ctx context.Context, s *inspect.Snapshot) error {
	r.latest = s
	if err := r.takeHold(ctx, s); err != nil {
		return err
	}
	r.isHoldUnplanned, r.isPrecaution = true, !s.ControllerIsHeld()
	return nil
}

// findShootToHold returns nil if the selection is ambiguous, which the full read reports.
func (r *repairRun) findShootToHold(ctx context.Context) *inspect.Snapshot {
	if shoots := r.findShootsToHold(ctx); len(shoots) == 1 {
		return shoots[0]
	}
	return nil
}

// findShootsToHold is the quick read. It returns the selected shoots whose machine-controller-manager must be stopped
// at once. It reads only what that takes, and leaves each error to the full read.
func (r *repairRun) findShootsToHold(ctx context.Context) []*inspect.Snapshot {
	query := r.env.Query(r.Selection, append(source.CopyInputs(""), inspect.InputController)...)
	query.Nodes, query.NodesDeadline = source.Always, time.Now().Add(quickNodesTime)
	query.SafetyCopy, query.Exports = source.UnderWay, r.exportsOf
	query.Progress = nil
	query.Only = func(s *inspect.Snapshot) bool { return s.Stage().InDestination() }
	shoots, _ := r.env.LoadEach(ctx, r.Selection, query, &source.Outcome{})
	return slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool { return !r.mustHold(s) })
}

func (r *repairRun) mustHold(s *inspect.Snapshot) bool {
	options := r.Plan
	options.Now, options.Tolerated, options.OwnHold = r.env.Now(), toleratedInputs(s), r.ownHold()
	if r.Exports != nil && r.exportPath == "" {
		if file, err := r.Exports.For(s); err == nil {
			options.Export = file.Export
		}
	}
	return planner.MustHold(s, options)
}
