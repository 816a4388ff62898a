package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrInjected is the error of a step that a test has made fail.
var ErrInjected = errors.New("injected failure")

// Hook runs in gardenlet's goroutine. gardenlet waits for it, and its error fails the step.
type Hook func(context.Context) error

type hooks struct {
	mutex  sync.Mutex
	byStep map[Step][]*Hook
}

func (h *hooks) run(ctx context.Context, step Step) error {
	h.mutex.Lock()
	current := slices.Clone(h.byStep[step])
	h.mutex.Unlock()
	for _, hook := range current {
		if err := (*hook)(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Before runs the hook before that step in every attempt, until it is removed.
func (g *Gardenlet) Before(step Step, hook Hook) (remove func()) {
	h := &g.hooks
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.byStep[step] = append(h.byStep[step], &hook)
	return func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.byStep[step] = slices.DeleteFunc(h.byStep[step], func(other *Hook) bool { return other == &hook })
	}
}

// FailAt fails that step in every attempt, before it does anything, until it is removed.
func (g *Gardenlet) FailAt(step Step) (remove func()) {
	return g.Before(step, func(context.Context) error { return ErrInjected })
}

// FailOnceAt fails that step the next time, before it does anything.
func (g *Gardenlet) FailOnceAt(step Step) {
	failed := false
	g.Before(step, func(context.Context) error {
		if failed {
			return nil
		}
		failed = true
		return ErrInjected
	})
}

// Pause blocks gardenlet before a step, once.
type Pause struct {
	step    Step
	reached chan struct{}
	resume  func()
}

// PauseBefore pauses gardenlet the next time that it reaches the step. If it is already paused there, the new
// Pause applies to the next attempt.
func (g *Gardenlet) PauseBefore(step Step) *Pause {
	reached := make(chan struct{})
	resumed := make(chan struct{})
	markReached := sync.OnceFunc(func() { close(reached) })
	remove := g.Before(step, func(ctx context.Context) error {
		markReached()
		select {
		case <-resumed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return &Pause{step: step, reached: reached, resume: sync.OnceFunc(func() {
		remove()
		close(resumed)
	})}
}

// Reached waits until gardenlet is paused.
func (p *Pause) Reached(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	select {
	case <-p.reached:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("gardenlet did not reach %q: %w", p.step, ctx.Err())
	}
}

// Resume lets gardenlet continue.
func (p *Pause) Resume() { p.resume() }
