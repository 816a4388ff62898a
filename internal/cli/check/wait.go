package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// minCheckInterval is longer than that of a poll, because a check reads more.
const minCheckInterval = 5 * time.Second

// waitOptions says how to wait out the verdict wait.
type waitOptions struct {
	Timeout time.Duration
	// OnWaiting is called after each check that is followed by another.
	OnWaiting func(waiting []*checkedShoot)
}

// run judges whether a migration keeps every machine of the selected shoots. It changes nothing. With Wait, it
// checks again until no verdict is wait.
func run(ctx context.Context, env *source.Env, o options) (*checkResult, error) {
	if o.Wait == nil {
		return checkOnce(ctx, env, &o)
	}
	w := &waiter{env: env, options: &o}
	// A check is not cut off at the timeout, and one more follows it, so that the result is complete and current.
	err := source.Poll(ctx, env.Clock, o.Wait.Timeout, func(context.Context) (time.Duration, bool) {
		start := env.Clock.Now()
		isDone := w.check(ctx)
		if !isDone {
			o.Wait.OnWaiting(w.waiting)
		}
		return max(minCheckInterval, 3*env.Clock.Since(start)), isDone
	})
	timedOut := errors.Is(err, source.ErrTimeout)
	if timedOut {
		timedOut = !w.check(ctx)
	}
	switch {
	case w.result == nil || w.fatal != nil:
		return nil, cmp.Or(w.fatal, err)
	case ctx.Err() != nil && len(w.waiting) > 0:
		w.result.Fail(ctx.Err())
	case timedOut:
		w.result.Fail(w.outage)
		w.result.Fail(fmt.Errorf("timed out after %s, with %s still waiting", o.Wait.Timeout, words.Count(len(w.waiting), "shoot")))
	}
	return w.result, nil
}

// waiter keeps the latest result of check --wait. Once it waits, it also waits for a cluster that does not answer.
type waiter struct {
	env     *source.Env
	options *options
	result  *checkResult
	waiting []*checkedShoot
	// outage is why the latest check has failed, and fatal an error that waiting does not end.
	outage, fatal error
}

// check reports whether there is nothing left to wait for.
func (w *waiter) check(ctx context.Context) (isDone bool) {
	isFirst := w.result == nil
	result, err := checkOnce(ctx, w.env, w.options)
	if err == nil {
		err = result.requireAll(w.waiting)
	}
	switch {
	case !isFirst && ctx.Err() != nil:
		return true
	case err != nil && (isFirst || kube.IsPermanent(err)):
		w.fatal = err
		return true
	case err == nil:
		w.result, w.waiting = result, result.waiting(w.waiting)
	}
	if isFirst {
		w.env = w.env.ForPolls()
	}
	w.outage = err
	return len(w.waiting) == 0
}

func hasShoot(shoots []*checkedShoot, c *checkedShoot) bool {
	return slices.ContainsFunc(shoots, func(other *checkedShoot) bool { return other.Shoot.ID() == c.Shoot.ID() })
}

// requireAll fails if a shoot that was waited for has dropped out, so that the others' verdict does not stand for it.
func (r *checkResult) requireAll(waiting []*checkedShoot) error {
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
func (r *checkResult) waiting(before []*checkedShoot) []*checkedShoot {
	return slices.DeleteFunc(slices.Clone(r.Shoots), func(c *checkedShoot) bool {
		// A failed read of the destination has no error to tell by, but the read has worked before.
		outage := slices.ContainsFunc(c.Unread, func(gap inspect.Gap) bool { return gap.Err == nil || !kube.IsPermanent(gap.Err) })
		return c.Report.Verdict != validate.Wait && (c.Report.Verdict != validate.Unknown || !outage || !hasShoot(before, c))
	})
}
