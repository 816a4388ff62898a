package source_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/source"
)

func TestPoll(t *testing.T) {
	for name, c := range map[string]struct {
		doneAt, cancelAt int
		steps            int
		took             time.Duration
		err              error
	}{
		"done at once":                       {doneAt: 1, steps: 1},
		"done later":                         {doneAt: 3, steps: 3, took: 8 * time.Second},
		"the last pause ends at the timeout": {steps: 3, took: 10 * time.Second, err: source.ErrTimeout},
		"cancelled":                          {cancelAt: 2, steps: 2, took: 4 * time.Second, err: context.Canceled},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			start, steps := time.Now(), 0
			err := source.Poll(ctx, clock.RealClock{}, 10*time.Second, func(context.Context) (time.Duration, bool) {
				steps++
				if steps == c.cancelAt {
					cancel()
				}
				return 4 * time.Second, steps == c.doneAt
			})
			if !errors.Is(err, c.err) || steps != c.steps || time.Since(start) != c.took {
				t.Errorf("%s: got %v after %d steps and %s", name, err, steps, time.Since(start))
			}
		})
	}
}

func TestPollEndsAStepThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := source.Poll(t.Context(), clock.RealClock{}, time.Minute, func(ctx context.Context) (time.Duration, bool) {
			<-ctx.Done()
			return time.Second, false
		})
		if !errors.Is(err, source.ErrTimeout) {
			t.Errorf("got %v", err)
		}
	})
}
