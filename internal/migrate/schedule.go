package migrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// apply follows and starts shoots until none is left.
func (r *run) apply(ctx context.Context) error {
	r.publish()
	err := source.Poll(ctx, r.env.Clock, r.Timeout, r.round)
	if !errors.Is(err, source.ErrTimeout) {
		return err
	}
	open := r.filter((*move).isOpen)
	allFailed := !slices.ContainsFunc(open, func(m *move) bool { return m.State != Failed })
	timeout := &verify.TimeoutError{After: r.Timeout, Open: len(open), AllFailed: allFailed}
	if allFailed {
		r.warn("%v", timeout)
		return nil
	}
	return timeout
}

// round polls the shoots under way, and then starts others until the next poll is due.
func (r *run) round(ctx context.Context) (pause time.Duration, isDone bool) {
	clock := r.env.Clock
	start := clock.Now()
	r.queueBlocked()
	r.poll(ctx)
	r.watchSeeds(ctx)
	r.watchDeadline()
	if pause := r.pause(); pause != "" {
		r.warn("no shoot is bound while %s", pause)
	}
	nextPoll := clock.Now().Add(source.PollInterval(clock.Since(start)))
	r.survey(ctx)
	r.publish()
	for r.startNext(ctx) && clock.Now().Before(nextPoll) {
		r.watchSeeds(ctx)
	}
	return nextPoll.Sub(clock.Now()), !slices.ContainsFunc(r.moves, (*move).isOpen)
}

// queueBlocked gives the blocked shoots of a saved plan their turn, once those that were ready are bound.
func (r *run) queueBlocked() {
	if r.stopped != "" || Count(r.items(), Ready, Failed) > 0 || !slices.ContainsFunc(r.moves, (*move).isFollowed) {
		return
	}
	for _, m := range r.filter(func(m *move) bool { return m.awaitsTurn }) {
		m.State, m.To, m.due, m.awaitsTurn = Waiting, m.bestSeed, true, false
	}
}

// hasFreeSlot allows one migration until one has been verified. A shoot without machines counts for that only if
// no other has any. A shoot that is a seed moves alone.
func (r *run) hasFreeSlot() bool {
	underWay := r.filter((*move).isFollowed)
	needsMachines := slices.ContainsFunc(r.moves, func(m *move) bool { return m.isOpen() && m.Machines > 0 })
	limit := 1
	if slices.ContainsFunc(r.moves, func(m *move) bool { return m.State == Done && (m.Machines > 0 || !needsMachines) }) {
		limit = r.MaxParallel
	}
	movesASeed := slices.ContainsFunc(underWay, func(m *move) bool { return m.hostedSeed != "" })
	return !r.hasFailedRead && r.pause() == "" && len(underWay) < limit && !movesASeed
}

// pause says why the shoots that are left must wait for another, or returns "". Whatever has hit that one may hit them too.
func (r *run) pause() string {
	if !slices.ContainsFunc(r.moves, func(m *move) bool { return m.isQueued() && !m.repair.isRunning() }) {
		return ""
	}
	for _, m := range r.moves {
		switch {
		case m.repair.isRunning():
			return m.ID() + " is being repaired"
		case m.Overdue:
			return "the migration of " + m.ID() + " is past --shoot-timeout"
		case m.isFollowed() && m.isInError:
			return "the migration of " + m.ID() + " is in error"
		case m.isFollowed() && m.isUnhealthy:
			return m.ID() + " is not healthy again yet"
		}
	}
	return ""
}

// next returns the shoot whose turn it is, or nil.
func (r *run) next() *move {
	othersOpen := slices.ContainsFunc(r.moves, func(m *move) bool { return m.isOpen() && m.hostedSeed == "" })
	for _, m := range r.moves {
		if m.isQueued() && !m.repair.isRunning() && (m.State == Ready || m.due) && (m.hostedSeed == "" || !othersOpen) {
			return m
		}
	}
	return nil
}

// startNext tries to start one shoot, and reports whether another can be tried before the next poll.
func (r *run) startNext(ctx context.Context) bool {
	m := r.next()
	if m == nil || !r.hasFreeSlot() || ctx.Err() != nil {
		return false
	}
	goOn := r.start(ctx, m)
	r.stopAfterFailure()
	r.publish()
	return goOn
}

// stop blocks every shoot that is not bound yet. The first reason stays.
func (r *run) stop(reason string) {
	for _, m := range r.filter((*move).isQueued) {
		if r.stopped == "" {
			r.stopped = reason
			r.warn("no more shoots are bound, because %s", reason)
		}
		m.set(Blocked, "It is not bound, because "+r.stopped+".", "")
	}
}

// stopAfterFailure lasts as long as the folder has a failed shoot, so that a retry loop cannot lose one after another.
func (r *run) stopAfterFailure() {
	if failed := r.filter(func(m *move) bool { return m.State == Failed && !m.HibernatedSince }); len(failed) > 0 {
		r.stop("the migration of " + words.List(words.Map(failed, func(m *move) string { return m.ID() }), 2) + " has failed")
	}
}
