package server

import (
	"context"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// softMemoryLimit keeps the garbage collector from doubling the heap while a large state is decoded.
const softMemoryLimit = 400 << 20

const (
	// State of normal size has up to about 14,000 machines.
	normalInflatedBytes = 16 << 20
	normalObjects       = 50_000
	normalDecodes       = 4
	// largeQueueLength counts the large state that is being decoded, and those that wait.
	largeQueueLength = 3
)

// decodeLimiter bounds the memory of decoding. Large states are decoded one at a time, in a queue of
// their own, so that they do not delay states of normal size.
type decodeLimiter struct {
	normal, large, largeQueue *semaphore.Weighted
}

func newDecodeLimiter() *decodeLimiter {
	return &decodeLimiter{
		normal:     semaphore.NewWeighted(normalDecodes),
		large:      semaphore.NewWeighted(1),
		largeQueue: semaphore.NewWeighted(largeQueueLength),
	}
}

func (l *decodeLimiter) decode(ctx context.Context, source inspect.Source, raw []byte) *inspect.Copy {
	c, ok := l.decodeNormal(ctx, source, raw)
	if ok && c.PastLimit() {
		c, ok = l.decodeLarge(ctx, source, raw)
	}
	if !ok {
		return &inspect.Copy{
			Source: source, Format: inspect.FormatUnreadable, State: &inspect.State{},
			Err: &inspect.LimitError{Limit: "concurrent decodes in the webhook"},
		}
	}
	return c
}

// decodeNormal returns false if ctx ends while it waits.
func (l *decodeLimiter) decodeNormal(ctx context.Context, source inspect.Source, raw []byte) (*inspect.Copy, bool) {
	if l.normal.Acquire(ctx, 1) != nil {
		return nil, false
	}
	defer l.normal.Release(1)
	return inspect.Decoder{IdentitiesOnly: true, MaxInflatedBytes: normalInflatedBytes, MaxObjects: normalObjects}.Decode(source, raw), true
}

// decodeLarge returns false if the queue is full, or if ctx ends while it waits.
func (l *decodeLimiter) decodeLarge(ctx context.Context, source inspect.Source, raw []byte) (*inspect.Copy, bool) {
	if !l.largeQueue.TryAcquire(1) {
		return nil, false
	}
	defer l.largeQueue.Release(1)
	if l.large.Acquire(ctx, 1) != nil {
		return nil, false
	}
	defer l.large.Release(1)
	// Otherwise the next decode would allocate its buffer while this one is still resident.
	defer debug.FreeOSMemory()
	return inspect.Decoder{IdentitiesOnly: true}.Decode(source, raw), true
}

const (
	// maxBody is the most that controller-runtime reads: two objects of 3 MiB, and the rest of the review.
	maxBody = 7 << 20
	// Bodies of up to smallBody have a budget of their own, so that they never queue behind large ones.
	smallBody       = 128 << 10
	smallBodyBudget = 16 << 20
	largeBodyBudget = 32 << 20
	bodyTimeout     = 10 * time.Second
)

// bodyLimiter bounds the request bodies in memory. A request waits before its body is read.
type bodyLimiter struct{ small, large *semaphore.Weighted }

func newBodyLimiter() bodyLimiter {
	return bodyLimiter{small: semaphore.NewWeighted(smallBodyBudget), large: semaphore.NewWeighted(largeBodyBudget)}
}

func (l bodyLimiter) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		budget := l.large
		size := min(r.ContentLength, maxBody)
		if size < 0 {
			size = maxBody
		} else if size <= smallBody {
			budget = l.small
			size = max(size, smallBody/8)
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
		// A client that stops sending must not keep its part of the budget.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
		next.ServeHTTP(w, r)
	})
}
