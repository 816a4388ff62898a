package server

import (
	"context"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// softMemoryLimit keeps the collector from letting the heap double while one large state is decoded.
const softMemoryLimit = 400 << 20

const (
	// Usual state has up to about 14,000 machines.
	usualInflatedBytes = 16 << 20
	usualObjects       = 50_000
	usualDecodes       = 4
	// largeQueue is how many requests may be in the lane for large state, the one at work included.
	largeQueue = 3
)

// lanes bounds the memory of decoding. Large state takes turns in a lane of its own, so that it cannot
// hold up the usual kind.
type lanes struct {
	usual, large, queue *semaphore.Weighted
}

func newLanes() *lanes {
	return &lanes{usual: semaphore.NewWeighted(usualDecodes), large: semaphore.NewWeighted(1), queue: semaphore.NewWeighted(largeQueue)}
}

func (l *lanes) decode(ctx context.Context, source inspect.Source, raw []byte) *inspect.Copy {
	busy := &inspect.Copy{
		Source: source, Format: inspect.FormatUnreadable, State: &inspect.State{},
		Err: &inspect.LimitError{Limit: "what the webhook decodes at once"},
	}
	in := func(lane *semaphore.Weighted, decode func() *inspect.Copy) *inspect.Copy {
		if lane.Acquire(ctx, 1) != nil {
			return busy
		}
		defer lane.Release(1)
		return decode()
	}

	c := in(l.usual, func() *inspect.Copy {
		return inspect.Decoder{IdentitiesOnly: true, MaxInflatedBytes: usualInflatedBytes, MaxObjects: usualObjects}.Decode(source, raw)
	})
	if c == busy || !c.PastLimit() {
		return c
	}
	if !l.queue.TryAcquire(1) {
		return busy
	}
	defer l.queue.Release(1)
	return in(l.large, func() *inspect.Copy {
		// Otherwise the next decode would add its buffer to this one's.
		defer debug.FreeOSMemory()
		return inspect.Decoder{IdentitiesOnly: true}.Decode(source, raw)
	})
}

const (
	// maxBody is what controller-runtime reads at most: two objects of 3 MiB and the rest.
	maxBody = 7 << 20
	// A request of up to smallBody is counted apart, so that it never queues behind large ones.
	smallBody      = 128 << 10
	bodyBudgetSize = 32 << 20
	bodyTimeout    = 10 * time.Second
)

// bodyBudget bounds the request bodies in memory. A request that waits has not been read yet.
type bodyBudget struct{ small, large *semaphore.Weighted }

func newBodyBudget() bodyBudget {
	return bodyBudget{small: semaphore.NewWeighted(bodyBudgetSize / 2), large: semaphore.NewWeighted(bodyBudgetSize)}
}

func (b bodyBudget) limit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		budget, size := b.large, min(r.ContentLength, maxBody)
		if size < 0 {
			size = maxBody
		} else if size <= smallBody {
			budget, size = b.small, max(size, smallBody/8)
		}
		if !budget.TryAcquire(size) {
			// After this long, the API server has given up and applied its failure policy.
			ctx, cancel := context.WithTimeout(r.Context(), bodyTimeout)
			defer cancel()
			if budget.Acquire(ctx, size) != nil {
				http.Error(w, "overloaded", http.StatusServiceUnavailable)
				return
			}
		}
		defer budget.Release(size)
		// A client that stops sending must not keep its share.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
		next.ServeHTTP(w, r)
	})
}
