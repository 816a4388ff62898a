package hold

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// keepStopped is one pass against a start.
func (h *Hold) keepStopped(ctx context.Context) error {
	err := h.update(ctx, func(ctx context.Context, d deployment) error {
		replicas := replicasOf(d.Deployment)
		if replicas == 0 || d.isReleased {
			return nil
		}
		err := h.scale(ctx, d, 0)
		// A request that has timed out may have taken effect.
		if !apierrors.IsConflict(err) {
			h.locked(func() { h.owed = max(h.owed, replicas) })
		}
		return err
	})
	h.locked(func() {
		h.failure = err
		if err == nil {
			h.seenStopped = time.Now()
		}
	})
	return err
}

func (h *Hold) mayHold(m mark) bool {
	return m.Holder == "" || m.Holder == h.id || m.beat() == h.abandoned
}

// claim makes this run the holder, or renews that. It returns the mark of another run that holds it, unless that is abandoned.
func (h *Hold) claim(ctx context.Context) (other string, err error) {
	err = h.update(ctx, func(ctx context.Context, d deployment) error {
		other = ""
		switch {
		case d.isReleased:
			return ErrEnded
		case h.mayHold(d.mark):
			d.mark.Holder = h.id
			d.mark.Beat++
		default:
			other = d.mark.beat()
			// The holder must still learn of the replicas that this run has taken away.
			if d.owed == 0 {
				return nil
			}
		}
		return h.writeMark(ctx, d)
	})
	return other, err
}

// renewClaim is one beat of the holder.
func (h *Hold) renewClaim(ctx context.Context) {
	other, err := h.claim(ctx)
	if other != "" || errors.Is(err, ErrEnded) {
		h.locked(func() { h.hasEnded = true })
	}
}

// reconnect ignores an error, because the old credentials last a while longer. Err reports when they no longer do.
func (h *Hold) reconnect(ctx context.Context) {
	if seed, err := h.connect(ctx); err == nil {
		h.seed.Store(seed)
	}
}

// every repeats a pass until the hold is left. A request is not cancelled then, so that it cannot arrive after the release.
func (h *Hold) every(interval time.Duration, pass func()) {
	h.loops.Go(func() {
		for {
			select {
			case <-h.done:
				return
			case <-time.After(interval):
				pass()
			}
		}
	})
}

func (h *Hold) stopLoops() {
	select {
	case <-h.done:
	default:
		close(h.done)
	}
	h.loops.Wait()
}
