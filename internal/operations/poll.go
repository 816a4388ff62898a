package operations

import (
	"context"
	"time"

	"k8s.io/utils/clock"
)

const (
	minPollInterval = 2 * time.Second
	maxPollInterval = 30 * time.Second
)

// pollInterval grows with the time that the last poll took. Listing is real work for a seed that is busy restoring.
func pollInterval(took time.Duration) time.Duration {
	return min(max(minPollInterval, 3*took), maxPollInterval)
}

// sleep returns early if the context ends, with its error.
func sleep(ctx context.Context, c clock.Clock, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-c.After(duration):
	}
	return ctx.Err()
}
