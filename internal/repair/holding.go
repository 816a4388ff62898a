package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// glanceNodesTime is how long after its start a glance gives up on the Nodes, which can show a hold to be needless.
	glanceNodesTime = 400 * time.Millisecond
	// glanceInterval is the pause between two glances while a read is slow.
	glanceInterval = 500 * time.Millisecond
)

// glance returns the selected shoots whose machine-controller-manager must be stopped at once. It reads only what
// that takes, and leaves each error to the full read.
func (r *repairRun) glance(ctx context.Context) []*inspect.Snapshot {
	query := r.env.Query(r.Selection, append(source.CopyInputs(""), inspect.InputController)...)
	query.Nodes, query.NodesDeadline, query.SafetyCopy, query.Progress = source.Always, time.Now().Add(glanceNodesTime), source.UnderWay, nil
	query.Only = func(s *inspect.Snapshot) bool { return s.Stage().InDestination() }
	shoots, _ := r.env.LoadEach(ctx, r.Selection, query, &source.Outcome{})
	return slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool {
		tolerateUnread(s, &source.Outcome{})
		options := r.Plan
		options.Now = r.env.Now()
		if r.Exports != nil && r.exportPath == "" {
			if file, err := r.Exports.For(s); err == nil {
				options.Export = file.Export
			}
		}
		return !planner.MustHold(s, options)
	})
}

// readGuarded is read, but no slow cluster delays a hold: it glances first, and again for as long as the read takes.
func (r *repairRun) readGuarded(ctx context.Context, isFirst bool) (*inspect.Snapshot, error) {
	// After a needless hold, a glance would only repeat it.
	if !r.Apply || r.hold != nil || r.Plan.Precaution {
		return r.read(ctx)
	}
	var urgent []*inspect.Snapshot
	if isFirst {
		urgent = r.glance(ctx)
	}
	if len(urgent) != 1 {
		readCtx, cancel := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			defer cancel()
			for len(urgent) != 1 && source.Sleep(readCtx, clock.RealClock{}, glanceInterval) == nil {
				urgent = r.glance(readCtx)
			}
		})
		s, err := r.read(readCtx)
		cancel()
		if watcher.Wait(); len(urgent) != 1 {
			return s, err
		}
	}
	switch err := r.takeHold(ctx, urgent[0]); {
	case err == nil:
		r.Plan.BeforeHold, r.Plan.Precaution = urgent[0].Controller, !urgent[0].ControllerIsHeld()
	case !errors.Is(err, errHoldEnded):
		return nil, err
	}
	return r.read(ctx)
}

// takeHold sets r.hold only if machine-controller-manager is stopped. It returns errHoldEnded if it has had to wait
// for another repair, even if it holds now, because what was read before is outdated.
func (r *repairRun) takeHold(ctx context.Context, s *inspect.Snapshot) error {
	hold := newControllerHold(func(ctx context.Context) (*kube.Seed, error) { return r.env.Access.HostSeed(ctx, s.SeedName()) }, s.ControlPlaneNamespace)
	hasWaited := false
	markErr, err := hold.take(ctx, r.env.Clock, func() error {
		hasWaited = true
		return r.wait(ctx, planner.Step{Text: "Wait for another repair, which holds machine-controller-manager, or has done so until now"}, repairPollInterval)
	})
	if err != nil {
		if r.leave(ctx, hold, s) {
			r.onApplied("Stop machine-controller-manager in " + s.SeedName())
		}
		if _, isTimeout := errors.AsType[*planner.RefusalError](err); isTimeout || errors.Is(err, errHoldEnded) || ctx.Err() != nil {
			return err
		}
		return r.notHeld(s, err)
	}
	r.hold, r.held = hold, s
	if markErr == nil {
		r.onApplied("Stop machine-controller-manager in " + s.SeedName())
	} else {
		r.onApplied(fmt.Sprintf("Stop machine-controller-manager in %s. It is held without its mark, so the gate and dependency-watchdog "+
			"do not know of the hold: %s", s.SeedName(), source.DescribeError(markErr)))
		// If this run is killed, the next must know that the controller was running.
		if s.Controller.Running() {
			r.markWorker(ctx, hold, s)
		}
	}
	hasExited, err := hold.awaitExit(ctx, r.env.Clock)
	if err != nil {
		return err
	}
	if !hasExited {
		r.outcome.Warn("the pod of machine-controller-manager had not ended %s after it was scaled to 0, so it may have deleted more VMs", stopTimeout)
	}
	if hasWaited {
		return errHoldEnded
	}
	return nil
}

func (r *repairRun) notHeld(s *inspect.Snapshot, cause error) error {
	return &planner.RefusalError{Reason: "machine-controller-manager is not held, so it may delete VMs: " + source.DescribeError(cause), Steps: []planner.Step{
		{Text: "Stop it", Command: r.advisor(s).StopController(s.SeedName())}, {Text: "Then run this command again at once."},
	}}
}

// checkHold gives up a hold that another run has, and fails unless this run's is intact. An outage may pass.
func (r *repairRun) checkHold(ctx context.Context) error {
	for r.hold != nil {
		switch err := r.hold.problem(); {
		case err == nil:
			return nil
		case errors.Is(err, errHoldEnded):
			r.leaveHold(ctx)
			return err
		case kube.IsPermanent(err) || kube.IsRefusal(err):
			r.leaveHold(ctx)
			return r.notHeld(r.held, err)
		default:
			step := planner.Step{Text: "Wait until machine-controller-manager can be held again. Now it is not held: " + source.DescribeError(err)}
			if err := r.wait(ctx, step, repairPollInterval); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *repairRun) leaveHold(ctx context.Context) {
	if r.hold != nil {
		r.leave(ctx, r.hold, r.held)
		r.hold = nil
	}
}

// leave reports whether it leaves machine-controller-manager stopped without its mark. It then marks the Worker.
func (r *repairRun) leave(ctx context.Context, hold *controllerHold, s *inspect.Snapshot) bool {
	isUnrecorded := hold.leave(ctx)
	if isUnrecorded {
		r.markWorker(ctx, hold, s)
	}
	return isUnrecorded
}

// markWorker sets the mark that stands in for the Deployment's.
func (r *repairRun) markWorker(ctx context.Context, hold *controllerHold, s *inspect.Snapshot) {
	if s.Worker == nil {
		return
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if _, err := hold.seed.Load().MergePatch(ctx, workerRef(s), planner.WorkerAnnotationPatch(s.Worker, inspect.KeyRepair, new("held"))); err != nil {
		r.outcome.Warn("the Worker was not marked either: %s", source.DescribeError(err))
	}
}

func (r *repairRun) unmarkWorker(ctx context.Context, s *inspect.Snapshot) error {
	if !s.WorkerHasHoldMark() {
		return nil
	}
	_, err := r.hold.seed.Load().MergePatch(ctx, workerRef(s), planner.WorkerAnnotationPatch(s.Worker, inspect.KeyRepair, nil))
	return err
}

func (r *repairRun) releaseHold(ctx context.Context, s *inspect.Snapshot, start bool) error {
	err := r.hold.release(ctx, start)
	switch {
	case err == nil:
		r.onApplied("Release machine-controller-manager")
		err = r.unmarkWorker(ctx, s)
	case errors.Is(err, errStartDenied):
		err = errors.Join(err, r.unmarkWorker(ctx, s))
	case !errors.Is(err, errHoldEnded):
		return &planner.RefusalError{Reason: "machine-controller-manager cannot be released: " + source.DescribeError(err), Steps: []planner.Step{{Text: "Run this command again."}}}
	}
	r.hold = nil
	return err
}
