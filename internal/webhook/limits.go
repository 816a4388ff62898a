package webhook

import (
	"context"
	"runtime/debug"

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

// wholeDecoderLimits are above the largest real state that fits into a ShootState.
var wholeDecoderLimits = inspect.Decoder{MaxInflatedBytes: 64 << 20, MaxObjects: normalObjects}

// wholeDecoder decodes one state at a time with its objects, which take most of the memory.
type wholeDecoder struct{ turn *semaphore.Weighted }

func newWholeDecoder() wholeDecoder { return wholeDecoder{semaphore.NewWeighted(1)} }

func (d wholeDecoder) decodeSaved(ctx context.Context, raw []byte, use func(*inspect.Copy) error) error {
	if err := d.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.turn.Release(1)
	return use(wholeDecoderLimits.Decode(inspect.SourceShootState, raw))
}
