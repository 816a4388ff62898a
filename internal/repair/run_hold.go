package repair

import (
	"context"
	"errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/hold"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ReleaseSummary describes the end of a hold.
const ReleaseSummary = "Release machine-controller-manager"

// StopSummary describes the beginning of a hold.
func StopSummary(s *inspect.Snapshot) string {
	return "Stop machine-controller-manager in " + s.SeedName()
}

func (r *repairRun) ownHold() planner.OwnHold {
	return planner.OwnHold{Active: r.hold != nil, Precaution: r.isPrecaution}
}

// takeHold sets r.hold only if machine-controller-manager is stopped. It returns hold.ErrEnded if it has had to wait
// for another repair, even if it holds now, because what was read before is outdated.
func (r *repairRun) takeHold(ctx context.Context, s *inspect.Snapshot) error {
	connect := func(ctx context.Context) (*kube.Seed, error) { return r.env.Access.HostSeed(ctx, s.SeedName()) }
	h := hold.New(connect, s.ControlPlaneNamespace)
	hasWaited := false
	err := h.Take(ctx, r.env.Clock, func() error {
		hasWaited = true
		step := advice.Step{Text: "Wait for another repair, which holds machine-controller-manager, or has done so until now"}
		return r.wait(ctx, step, repairPollInterval)
	})
	if err != nil {
		return r.abandonTake(ctx, h, s, err)
	}
	r.hold, r.heldShoot = h, s
	if markErr := h.MarkErr(); markErr == nil {
		r.onApplied(StopSummary(s))
	} else {
		r.onApplied(StopSummary(s) + ". It is held without its mark, so the gate and dependency-watchdog do not know of the hold: " +
			source.DescribeError(markErr))
		// If this run is killed, the next must know that the controller was running.
		if s.Controller.Running() {
			r.markWorker(ctx, h, s)
		}
	}
	hasExited, err := h.AwaitExit(ctx, r.env.Clock)
	if err != nil {
		return err
	}
	if !hasExited {
		r.outcome.Warn("the pod of machine-controller-manager had not ended %s after it was scaled to 0, so it may have deleted more VMs",
			hold.ExitTimeout)
	}
	if hasWaited {
		return hold.ErrEnded
	}
	return nil
}

// abandonTake leaves a hold that could not be taken, and returns the error for the user.
func (r *repairRun) abandonTake(ctx context.Context, h *hold.Hold, s *inspect.Snapshot, cause error) error {
	isUnrecorded := h.Leave(ctx)
	if isUnrecorded {
		r.markWorker(ctx, h, s)
		r.onApplied(StopSummary(s))
	}
	_, isTimeout := errors.AsType[*planner.RefusalError](cause)
	if isTimeout || errors.Is(cause, hold.ErrEnded) || ctx.Err() != nil {
		return cause
	}
	return r.notHeld(s, cause)
}

func (r *repairRun) notHeld(s *inspect.Snapshot, cause error) error {
	return planner.Refuse("machine-controller-manager is not held, so it may delete VMs: "+source.DescribeError(cause),
		advice.Step{Text: "Stop it", Command: r.advisor(s).StopController(s.SeedName())}, thenRunAgain)
}

// checkHold gives up a hold that another run has, and fails unless this run's is intact. An outage may pass.
func (r *repairRun) checkHold(ctx context.Context) error {
	for r.hold != nil {
		err := r.hold.Err()
		switch {
		case err == nil:
			return nil
		case errors.Is(err, hold.ErrEnded):
			r.leaveHold(ctx)
			return err
		case kube.IsPermanent(err) || kube.IsRefusal(err):
			r.leaveHold(ctx)
			return r.notHeld(r.heldShoot, err)
		default:
			step := advice.Step{
				Text: "Wait until machine-controller-manager can be held again. Now it is not held: " + source.DescribeError(err),
			}
			if err := r.wait(ctx, step, repairPollInterval); err != nil {
				return err
			}
		}
	}
	return nil
}

// leaveHold leaves machine-controller-manager stopped for the next run.
func (r *repairRun) leaveHold(ctx context.Context) {
	if r.hold == nil {
		return
	}
	isUnrecorded := r.hold.Leave(ctx)
	if isUnrecorded {
		r.markWorker(ctx, r.hold, r.heldShoot)
	}
	r.hold = nil
}

// markWorker sets the mark that stands in for the Deployment's.
func (r *repairRun) markWorker(ctx context.Context, h *hold.Hold, s *inspect.Snapshot) {
	if s.Worker == nil {
		return
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	patch := planner.WorkerAnnotationPatch(s.Worker, inspect.KeyRepair, new("held"))
	if _, err := h.Seed().MergePatch(ctx, workerRef(s), patch); err != nil {
		r.outcome.Warn("the Worker was not marked either: %s", source.DescribeError(err))
	}
}

func (r *repairRun) unmarkWorker(ctx context.Context, s *inspect.Snapshot) error {
	if !s.WorkerHasHoldMark() {
		return nil
	}
	_, err := r.hold.Seed().MergePatch(ctx, workerRef(s), planner.WorkerAnnotationPatch(s.Worker, inspect.KeyRepair, nil))
	return err
}

func (r *repairRun) releaseHold(ctx context.Context, s *inspect.Snapshot, start bool) error {
	err := r.hold.Release(ctx, start)
	switch {
	case err == nil:
		r.onApplied(ReleaseSummary)
		err = r.unmarkWorker(ctx, s)
	case errors.Is(err, hold.ErrStartDenied):
		err = errors.Join(err, r.unmarkWorker(ctx, s))
	case !errors.Is(err, hold.ErrEnded):
		return planner.Refuse("machine-controller-manager cannot be released: "+source.DescribeError(err),
			advice.Step{Text: "Run this command again."})
	}
	r.hold = nil
	return err
}
