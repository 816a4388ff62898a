// Package hold keeps a shoot's machine-controller-manager stopped during a repair, although every retry of gardenlet
// and of the extension starts it.
//
// A run calls Take, asks Err before each of its writes, and ends with Release or Leave. A mark on the Deployment makes
// one run the holder, and tells a later one how many replicas to give back.
package hold

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
)

const (
	// stopInterval is far shorter than the 1.2 seconds from the controller's start to its first deletion.
	stopInterval = 200 * time.Millisecond
	// A holder renews its mark at each beatInterval. Another run takes over after abandonedAfter without a beat.
	beatInterval   = time.Second
	abandonedAfter = 4 * time.Second
	// requestTimeout is shorter than a webhook that does not answer can delay a write.
	requestTimeout = 3 * time.Second
	// lostAfter is how long the controller counts as held since it was last seen stopped.
	lostAfter = 2500 * time.Millisecond
	// ExitTimeout bounds the wait for the pod, because the VMs have no Machines meanwhile.
	ExitTimeout = 10 * time.Second
	// signalTime is for a pod that is no longer counted, but has yet to get its signal. It would delete the new
	// Machines as surplus.
	signalTime = time.Second
)

var (
	// ErrStartDenied means that the mark is gone, and that the API server has refused the replicas.
	ErrStartDenied = errors.New("machine-controller-manager is released, but may not start")
	// ErrEnded means that the Deployment is gone, or that another run has taken it over or released it.
	ErrEnded = errors.New("this run no longer holds machine-controller-manager")
)

// Hold is one run's hold. It can be taken once. Each write names the resourceVersion that it was decided on.
type Hold struct {
	// connect is called again and again, because the credentials for a ManagedSeed expire.
	connect func(context.Context) (*kube.Seed, error)
	seed    atomic.Pointer[kube.Seed]
	ref     kube.Ref
	id      string
	// abandoned is the last beat of a holder that is dead. Take sets it.
	abandoned string
	markErr   error

	done  chan struct{}
	loops sync.WaitGroup

	mutex sync.Mutex
	// sawMark tells a Deployment that has been released from one that could never be marked.
	sawMark bool
	// owed are replicas that this run has taken away, and that no mark records.
	owed int32
	// seenStopped is when a pass last succeeded, and failure the error of the latest.
	seenStopped time.Time
	failure     error
	hasEnded    bool
}

// New returns a Hold that is not taken yet. namespace is the control plane's, in the seed that connect returns.
func New(connect func(context.Context) (*kube.Seed, error), namespace string) *Hold {
	return &Hold{
		connect: connect, ref: kube.Deployments.Named(namespace, v1beta1constants.DeploymentNameMachineControllerManager),
		id: rand.Text(), done: make(chan struct{}),
	}
}

func (h *Hold) locked(access func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	access()
}

// Take stops the controller. While another run holds it, Take calls pause, and keeps the controller stopped in case
// that run is dead. If Take fails, the caller must still Leave.
func (h *Hold) Take(ctx context.Context, c clock.Clock, pause func() error) error {
	seed, err := h.connect(ctx)
	if err != nil {
		return err
	}
	h.seed.Store(seed)
	h.every(stopInterval, func() { _ = h.keepStopped(ctx) })
	h.every(beatInterval, func() { h.reconnect(ctx) })
	if err := h.awaitTurn(ctx, c, pause); err != nil {
		return err
	}
	if h.markErr != nil {
		if err := h.keepStopped(ctx); err != nil {
			return err
		}
	}
	h.locked(func() { h.seenStopped = time.Now() })
	h.every(beatInterval, func() { h.renewClaim(ctx) })
	return nil
}

// awaitTurn claims the hold until no other run has it, and sets h.markErr.
func (h *Hold) awaitTurn(ctx context.Context, c clock.Clock, pause func() error) error {
	lastBeat, since := "", c.Now()
	for {
		beat, err := h.claim(ctx)
		if errors.Is(err, ErrEnded) {
			return err
		}
		switch {
		case beat == "":
			h.markErr = err
			return nil
		case beat != lastBeat:
			lastBeat, since = beat, c.Now()
		case c.Since(since) >= abandonedAfter:
			h.abandoned = beat
		}
		if err := pause(); err != nil {
			return err
		}
	}
}

// MarkErr returns why Take has stopped the controller without its mark, or nil.
func (h *Hold) MarkErr() error { return h.markErr }

// Seed returns the seed with the latest credentials, once Take has connected.
func (h *Hold) Seed() *kube.Seed { return h.seed.Load() }

// AwaitExit waits for the pod to end, for at most ExitTimeout.
func (h *Hold) AwaitExit(ctx context.Context, c clock.Clock) (hasExited bool, err error) {
	var readErr error
	// The timeout must not end a read, because a slow exit is no error.
	err = source.Poll(ctx, c, ExitTimeout, func(context.Context) (time.Duration, bool) {
		var d deployment
		d, readErr = h.read(ctx)
		return stopInterval / 2, readErr != nil || d.Status.Replicas+ptr.Deref(d.Status.TerminatingReplicas, 0) == 0
	})
	switch {
	case errors.Is(err, source.ErrTimeout):
		return false, nil
	case err != nil || readErr != nil:
		return false, cmp.Or(err, readErr)
	default:
		return true, source.Sleep(ctx, c, signalTime)
	}
}

// Err returns ErrEnded, or why the controller cannot be kept stopped, or nil.
func (h *Hold) Err() (err error) {
	h.locked(func() {
		if h.hasEnded || errors.Is(h.failure, ErrEnded) {
			err = ErrEnded
		} else if time.Since(h.seenStopped) > lostAfter {
			err = cmp.Or(h.failure, context.DeadlineExceeded)
		}
	})
	return err
}

// Leave ends this run's part without a release. The next run can then take over at once. It reports whether this run
// has stopped the controller, and no mark records that.
func (h *Hold) Leave(ctx context.Context) (isUnrecorded bool) {
	h.stopLoops()
	if h.seed.Load() == nil {
		return false
	}
	// If this fails, the next run only waits a little.
	_ = h.update(context.WithoutCancel(ctx), func(ctx context.Context, d deployment) error {
		isUnrecorded = !d.isMarked && d.owed > 0 && replicasOf(d.Deployment) == 0
		if d.mark.Holder == h.id {
			d.mark.Holder, d.mark.Beat = "", 0
		} else if !d.isMarked || d.owed == 0 {
			return nil
		}
		return h.writeMark(ctx, d)
	})
	return isUnrecorded
}

// Release gives the Deployment the replicas that were asked for, and its annotations from before the hold. With
// start, it also starts a controller that was stopped, unless dependency-watchdog has kept it down.
func (h *Hold) Release(ctx context.Context, start bool) error {
	h.stopLoops()
	return h.update(ctx, func(ctx context.Context, d deployment) error {
		if d.isReleased || !h.mayHold(d.mark) {
			return ErrEnded
		}
		if start && d.mark.Meltdown == nil {
			d.mark.Replicas = max(d.mark.Replicas, 1)
		}
		var err error
		if d.isMarked {
			err = h.patch(ctx, d, d.mark.Replicas, d.mark.released())
		} else if d.mark.Replicas > 0 {
			err = h.scale(ctx, d, d.mark.Replicas)
		}
		if kube.IsRefusal(err) {
			return h.releaseWithoutStart(ctx, d, err)
		}
		return err
	})
}

// releaseWithoutStart removes the mark, which would hide the reason for which the gate denies the start.
func (h *Hold) releaseWithoutStart(ctx context.Context, d deployment, refusal error) error {
	if d.isMarked {
		if err := h.patch(ctx, d, 0, d.mark.released()); err != nil {
			return refusal
		}
	}
	return fmt.Errorf("%w: %v", ErrStartDenied, refusal) //nolint:errorlint // It must not pass for an outdated write.
}
