package sweep

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gardener/gardener/pkg/utils/retry"
	"github.com/gardener/gardener/pkg/utils/secrets"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// Sweep runs schedules on one landscape, several at a time.
type Sweep struct {
	*landscape.Landscape
	lanes chan *lane
}

// StartSweep starts a landscape with the webhooks, and that many lanes.
func StartSweep(ctx context.Context, lanes int) (_ *Sweep, err error) {
	s := &Sweep{lanes: make(chan *lane, lanes)}
	if s.Landscape, err = landscape.Start(ctx); err != nil {
		return nil, err
	}
	for _, cluster := range s.Clusters() {
		if err := s.StartCache(ctx, cluster); err != nil {
			return nil, errors.Join(err, s.Stop())
		}
	}
	twin, err := s.StartShootCluster(ctx, "twin")
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	var group errgroup.Group
	group.SetLimit(3)
	group.Go(func() error {
		_, err := s.Guard(ctx, landscape.GuardedProject)
		return err
	})
	for i := range lanes {
		group.Go(func() error {
			l, err := newLane(ctx, s.Landscape, twin, i+1)
			s.lanes <- l
			return err
		})
	}
	if err := errors.Join(group.Wait(), shortenWaits()); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// shortenWaits takes two costs out of Gardener's code in this process: the extension's five seconds between two
// looks at the machines, and a new RSA key for each viewerkubeconfig.
func shortenWaits() error {
	untilTimeout := retry.UntilTimeout
	retry.UntilTimeout = func(ctx context.Context, interval, timeout time.Duration, f retry.Func) error {
		return untilTimeout(ctx, min(interval, 500*time.Millisecond), timeout, f)
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	secrets.GenerateKey = func(io.Reader, int) (*rsa.PrivateKey, error) { return key, nil }
	return err
}

// Result is a history with its judgement.
type Result struct {
	*History
	Violations []Violation
	// WasCompared says that the same faults have happened in a run without any repair.
	WasCompared bool
	// Err says that the schedule could not be carried out.
	Err error
}

// Run waits for a lane, and runs and judges a schedule.
func (s *Sweep) Run(ctx context.Context, schedule *Schedule) Result {
	l := <-s.lanes
	defer func() { s.lanes <- l }()
	history, err := l.run(ctx, schedule)
	if err != nil {
		return Result{History: history, Err: err}
	}
	result := Result{History: history, Violations: history.Judge()}
	// No other run can be better than one that keeps every VM, and ends with the controller running.
	if !history.RepairWrote || (len(history.Losses()) == 0 && !history.EndsStopped) {
		return result
	}
	alone := *schedule
	alone.Events, alone.NoRepairs = slices.DeleteFunc(slices.Clone(schedule.Events), isRepair), true
	without, err := l.run(ctx, &alone)
	if result.WasCompared, result.Err = err == nil && history.hasFaultsOf(without), err; result.WasCompared {
		if harm := history.findHarm(without); harm != "" {
			result.Violations = append(result.Violations, Violation{NoHarm, harm + ", in these steps:\n" + without.Steps()})
		}
	}
	return result
}

func isRepair(e Event) bool { return e.Kind == Repair }
