package repair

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
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
)

const (
	// holdInterval is far shorter than the 1.2 seconds from the controller's start to its first deletion.
	holdInterval = 200 * time.Millisecond
	// A holder renews its mark at each beatInterval. Another run takes over after abandonedAfter without a beat.
	beatInterval   = time.Second
	abandonedAfter = 4 * time.Second
	// holdRequestTimeout is shorter than a webhook that does not answer can delay a write.
	holdRequestTimeout = 3 * time.Second
	// lostAfter is how long the controller counts as held since it was last seen stopped.
	lostAfter = 2500 * time.Millisecond
	// stopTimeout bounds the wait for the pod, because the VMs have no Machines meanwhile.
	stopTimeout = 10 * time.Second
	// exitTime is for a pod that is no longer counted, but has yet to get its signal. It would delete the new
	// Machines as surplus.
	exitTime = time.Second
)

var (
	errStartDenied = errors.New("machine-controller-manager is released, but may not start")
	// errHoldEnded means that the Deployment is gone, or that another run has taken it over or released it.
	errHoldEnded = errors.New("this run no longer holds machine-controller-manager")
)

// conflictRetries outlast the writes of the Deployment's status that follow each scaling.
var conflictRetries = wait.Backoff{Duration: 5 * time.Millisecond, Jitter: 1, Steps: 20}

// controllerHold keeps machine-controller-manager stopped, although every retry of gardenlet and of the extension
// starts it. Its mark makes one run the holder. Each write names the resourceVersion that it was decided on.
type controllerHold struct {
	// connect is called again and again, because the credentials for a ManagedSeed expire.
	connect func(context.Context) (*kube.Seed, error)
	seed    atomic.Pointer[kube.Seed]
	ref     kube.Ref
	id      string
	// abandoned is the last beat of a holder that is dead. take sets it.
	abandoned string

	stopped chan struct{}
	loops   sync.WaitGroup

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

func newControllerHold(connect func(context.Context) (*kube.Seed, error), namespace string) *controllerHold {
	return &controllerHold{
		connect: connect, ref: kube.Deployments.Named(namespace, v1beta1constants.DeploymentNameMachineControllerManager),
		id: rand.Text(), stopped: make(chan struct{}),
	}
}

func (h *controllerHold) locked(access func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	access()
}

// controllerState is the Deployment with its mark, which includes the replicas that this run owes.
type controllerState struct {
	*appsv1.Deployment
	mark     holdMark
	isMarked bool
	// isReleased is true if the mark is gone, and this run has not stopped the controller since.
	isReleased bool
	owed       int32
}

func (h *controllerHold) read(ctx context.Context) (c controllerState, err error) {
	// A mark that is first seen during this read may be newer than its result.
	var sawMark bool
	h.locked(func() { sawMark = h.sawMark })
	if c.Deployment, err = kube.Read(ctx, h.seed.Load().Client, h.ref, apijson.Parse[appsv1.Deployment]); err != nil {
		return c, err
	}
	if c.Deployment == nil {
		return c, errHoldEnded
	}
	c.mark, c.isMarked, err = markOf(c.Deployment)
	h.locked(func() { h.sawMark, c.owed = h.sawMark || c.isMarked, h.owed })
	c.mark.Replicas = max(c.mark.Replicas, c.owed)
	c.isReleased = sawMark && !c.isMarked && (c.owed == 0 || replicasOf(c.Deployment) > 0)
	return c, err
}

// update reads the Deployment and passes it to write, until that does not meet a conflict.
func (h *controllerHold) update(ctx context.Context, write func(context.Context, controllerState) error) error {
	return retry.OnError(conflictRetries, apierrors.IsConflict, func() error {
		ctx, cancel := context.WithTimeout(ctx, holdRequestTimeout)
		defer cancel()
		c, err := h.read(ctx)
		if err != nil {
			return err
		}
		return write(ctx, c)
	})
}

func (h *controllerHold) patch(ctx context.Context, c controllerState, replicas int32, annotations map[string]*string) error {
	_, err := h.seed.Load().MergePatch(ctx, h.ref, patchFor(c.Deployment, replicas, annotations))
	return err
}

// scale passes by the provider's webhook, which sees each write of the Deployment itself, and fails closed.
func (h *controllerHold) scale(ctx context.Context, c controllerState, replicas int32) error {
	_, err := h.seed.Load().MergePatch(ctx, h.ref.Sub("scale"), patchFor(c.Deployment, replicas, nil))
	if kube.IsPermissionDenied(err) {
		return h.patch(ctx, c, replicas, nil)
	}
	return err
}

// writeMark also stops the controller, so that a kill cannot come between the two.
func (h *controllerHold) writeMark(ctx context.Context, c controllerState) error {
	err := h.patch(ctx, c, 0, c.mark.held())
	if err == nil {
		h.locked(func() { h.sawMark, h.owed = true, h.owed-min(h.owed, c.owed) })
	}
	return err
}

// keepStopped is one pass against a start.
func (h *controllerHold) keepStopped(ctx context.Context) error {
	err := h.update(ctx, func(ctx context.Context, c controllerState) error {
		replicas := replicasOf(c.Deployment)
		if replicas == 0 || c.isReleased {
			return nil
		}
		err := h.scale(ctx, c, 0)
		// A request that has timed out may have taken effect.
		if !apierrors.IsConflict(err) {
			h.locked(func() { h.owed = max(h.owed, replicas) })
		}
		return err
	})
	h.locked(func() {
		if h.failure = err; err == nil {
			h.seenStopped = time.Now()
		}
	})
	return err
}

func (h *controllerHold) mayHold(mark holdMark) bool {
	return mark.Holder == "" || mark.Holder == h.id || mark.beat() == h.abandoned
}

// claim makes this run the holder, or renews that. It returns the mark of another run that holds it, unless that is abandoned.
func (h *controllerHold) claim(ctx context.Context) (other string, err error) {
	err = h.update(ctx, func(ctx context.Context, c controllerState) error {
		other = ""
		switch {
		case c.isReleased:
			return errHoldEnded
		case h.mayHold(c.mark):
			c.mark.Holder = h.id
			c.mark.Beat++
		default:
			if other = c.mark.beat(); c.owed == 0 {
				return nil
			}
		}
		return h.writeMark(ctx, c)
	})
	return other, err
}

// every repeats a pass until the hold is left. A request is not cancelled then, so that it cannot arrive after the release.
func (h *controllerHold) every(interval time.Duration, pass func()) {
	h.loops.Go(func() {
		for {
			select {
			case <-h.stopped:
				return
			case <-time.After(interval):
				pass()
			}
		}
	})
}

// take stops the controller. While another run holds it, take calls pause, and keeps
// the controller stopped in case that run is dead. If only the mark cannot be written, markErr says why.
func (h *controllerHold) take(ctx context.Context, c clock.Clock, pause func() error) (markErr, err error) {
	seed, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	h.seed.Store(seed)
	h.every(holdInterval, func() { _ = h.keepStopped(ctx) })
	h.every(beatInterval, func() {
		// The old credentials last a while longer, and problem reports when they no longer do.
		if seed, err := h.connect(ctx); err == nil {
			h.seed.Store(seed)
		}
	})

	var seen string
	for since := c.Now(); ; {
		var other string
		if other, markErr = h.claim(ctx); errors.Is(markErr, errHoldEnded) {
			return nil, markErr
		}
		if other == "" {
			break
		}
		if other != seen {
			seen, since = other, c.Now()
		} else if c.Since(since) >= abandonedAfter {
			h.abandoned = other
		}
		if err := pause(); err != nil {
			return nil, err
		}
	}
	if markErr != nil {
		if err := h.keepStopped(ctx); err != nil {
			return nil, err
		}
	}
	h.locked(func() { h.seenStopped = time.Now() })
	h.every(beatInterval, func() {
		if other, err := h.claim(ctx); other != "" || errors.Is(err, errHoldEnded) {
			h.locked(func() { h.hasEnded = true })
		}
	})
	return markErr, nil
}

// awaitExit waits for the pod to end, but not for long.
func (h *controllerHold) awaitExit(ctx context.Context, c clock.Clock) (hasExited bool, err error) {
	for end := c.Now().Add(stopTimeout); c.Now().Before(end); {
		state, err := h.read(ctx)
		if err != nil {
			return false, err
		}
		if state.Status.Replicas+ptr.Deref(state.Status.TerminatingReplicas, 0) == 0 {
			return true, source.Sleep(ctx, c, exitTime)
		}
		if err := source.Sleep(ctx, c, holdInterval/2); err != nil {
			return false, err
		}
	}
	return false, nil
}

// problem returns errHoldEnded, or why the controller cannot be kept stopped, or nil.
func (h *controllerHold) problem() (err error) {
	h.locked(func() {
		if h.hasEnded || errors.Is(h.failure, errHoldEnded) {
			err = errHoldEnded
		} else if time.Since(h.seenStopped) > lostAfter {
			err = cmp.Or(h.failure, context.DeadlineExceeded)
		}
	})
	return err
}

func (h *controllerHold) stopLoops() {
	select {
	case <-h.stopped:
	default:
		close(h.stopped)
	}
	h.loops.Wait()
}

// leave ends this run's part without a release. The next run can then take over at once. It reports whether this run
// has stopped the controller, and no mark records that.
func (h *controllerHold) leave(ctx context.Context) (isUnrecorded bool) {
	h.stopLoops()
	if h.seed.Load() == nil {
		return false
	}
	// If this fails, the next run only waits a little.
	_ = h.update(context.WithoutCancel(ctx), func(ctx context.Context, c controllerState) error {
		isUnrecorded = !c.isMarked && c.owed > 0 && replicasOf(c.Deployment) == 0
		if c.mark.Holder == h.id {
			c.mark.Holder, c.mark.Beat = "", 0
		} else if !c.isMarked || c.owed == 0 {
			return nil
		}
		return h.writeMark(ctx, c)
	})
	return isUnrecorded
}

// release gives the Deployment the replicas that were asked for, and its annotations from before the hold. With
// start, it also starts a controller that was stopped, unless dependency-watchdog has kept it down.
func (h *controllerHold) release(ctx context.Context, start bool) error {
	h.stopLoops()
	return h.update(ctx, func(ctx context.Context, c controllerState) error {
		if c.isReleased || !h.mayHold(c.mark) {
			return errHoldEnded
		}
		if start && c.mark.Meltdown == nil {
			c.mark.Replicas = max(c.mark.Replicas, 1)
		}
		var err error
		if c.isMarked {
			err = h.patch(ctx, c, c.mark.Replicas, c.mark.released())
		} else if c.mark.Replicas > 0 {
			err = h.scale(ctx, c, c.mark.Replicas)
		}
		// The mark would hide the reason for which the gate denies the start.
		if kube.IsRefusal(err) && (!c.isMarked || h.patch(ctx, c, 0, c.mark.released()) == nil) {
			return fmt.Errorf("%w: %v", errStartDenied, err) //nolint:errorlint // It must not pass for an outdated write.
		}
		return err
	})
}
