package operations

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// minCheckInterval is longer than that of a poll, because a check reads more.
const minCheckInterval = 5 * time.Second

// CheckWait says how to wait out the verdict wait.
type CheckWait struct {
	Timeout time.Duration
	// OnWaiting is called after each check that is followed by another.
	OnWaiting func(waiting []*CheckedShoot)
}

// Check judges whether a migration keeps every machine of the selected shoots. It changes nothing. With Wait, it
// checks again until no verdict is wait. Once it waits, it also waits for a cluster that does not answer.
func Check(ctx context.Context, env *Env, o CheckOptions) (*CheckResult, error) {
	start := env.Clock.Now()
	result, err := checkOnce(ctx, env, &o)
	if err != nil || o.Wait == nil {
		return result, err
	}
	quiet := *env
	quiet.Progress = nil
	took := env.Clock.Since(start)
	var outage error
	for waiting := result.waiting(nil); len(waiting) > 0; waiting = result.waiting(waiting) {
		left := o.Wait.Timeout - env.Clock.Since(start)
		if left <= 0 {
			result.fail(outage)
			result.fail(fmt.Errorf("timed out after %s, with %s still waiting", o.Wait.Timeout, words.Count(len(waiting), "shoot")))
			break
		}
		o.Wait.OnWaiting(waiting)
		_ = sleep(ctx, env.Clock, min(max(minCheckInterval, 3*took), left))
		checkStart := env.Clock.Now()
		if !env.AsOf.IsZero() {
			quiet.AsOf = env.AsOf.Add(checkStart.Sub(start))
		}
		next, err := checkOnce(ctx, &quiet, &o)
		took = env.Clock.Since(checkStart)
		if err == nil {
			err = next.requireAll(waiting)
		}
		if ctx.Err() != nil {
			result.fail(ctx.Err())
			break
		}
		switch outage = err; {
		case err == nil:
			result = next
		case kube.IsPermanent(err):
			return nil, err
		}
	}
	return result, nil
}

func hasShoot(shoots []*CheckedShoot, c *CheckedShoot) bool {
	return slices.ContainsFunc(shoots, func(other *CheckedShoot) bool { return other.Shoot.ID() == c.Shoot.ID() })
}

// requireAll fails if a shoot that was waited for has dropped out, so that the others' verdict does not stand for it.
func (r *CheckResult) requireAll(waiting []*CheckedShoot) error {
	for _, c := range waiting {
		if hasShoot(r.Shoots, c) {
			continue
		}
		if i := slices.IndexFunc(r.Unlisted, func(err error) bool { return !kube.IsPermanent(err) }); i >= 0 {
			return r.Unlisted[i]
		}
		return fmt.Errorf("%s was deleted or has left the selection while it was waited for: see '%s'", c.Shoot.ID(), c.Advisor.Check())
	}
	return nil
}

// waiting returns the shoots whose verdict is wait, and those of before that could not be read for the moment.
func (r *CheckResult) waiting(before []*CheckedShoot) []*CheckedShoot {
	return slices.DeleteFunc(slices.Clone(r.Shoots), func(c *CheckedShoot) bool {
		// A failed read of the destination has no error to tell by, but the read has worked before.
		outage := slices.ContainsFunc(c.Unread, func(gap inspect.Gap) bool { return gap.Err == nil || !kube.IsPermanent(gap.Err) })
		return c.Report.Verdict != validate.Wait && (c.Report.Verdict != validate.Unknown || !outage || !hasShoot(before, c))
	})
}
