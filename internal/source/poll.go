package source

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
)

const (
	// MinPollInterval is the pause after a quick poll.
	MinPollInterval = 2 * time.Second
	maxPollInterval = 30 * time.Second
	// NoTimeout lets Poll go on until it is done or cancelled.
	NoTimeout = time.Duration(math.MaxInt64)
)

// ErrTimeout is returned by Poll.
var ErrTimeout = errors.New("timed out")

// PollInterval grows with the time that the last poll took. Listing is real work for a seed that is busy restoring.
func PollInterval(took time.Duration) time.Duration {
	return min(max(MinPollInterval, 3*took), maxPollInterval)
}

// Poll calls step at once, and again after each pause that step asks for, until step is done. Otherwise it returns the
// context's error or ErrTimeout. The context of step ends at the timeout, which ends a request that hangs.
//
// The verbs poll and do not watch, because a shoot's objects are in several clusters, and move between them.
func Poll(ctx context.Context, c clock.Clock, timeout time.Duration, step func(context.Context) (pause time.Duration, isDone bool)) error {
	stepCtx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	start := c.Now()
	next := &nextPause{clock: c}
	isDone := false
	wait.BackoffUntilWithContext(stepCtx, func(ctx context.Context) {
		var pause time.Duration
		if c.Since(start) < timeout {
			pause, isDone = step(ctx)
		}
		next.duration = min(pause, timeout-c.Since(start))
		if isDone || c.Since(start) >= timeout {
			next.duration = 0
			stop()
		}
	}, next, true)
	switch {
	case isDone:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return ErrTimeout
	}
}

// nextPause is the wait.BackoffManager of Poll.
type nextPause struct {
	clock    clock.Clock
	duration time.Duration
}

func (p *nextPause) Backoff() clock.Timer { return p.clock.NewTimer(p.duration) }

// Sleep returns early if the context ends, with its error.
func Sleep(ctx context.Context, c clock.Clock, duration time.Duration) error {
	timer := c.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C():
	}
	return ctx.Err()
}
