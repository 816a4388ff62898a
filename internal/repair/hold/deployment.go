package hold

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
)

// conflictRetries outlast the writes of the Deployment's status that follow each scaling.
var conflictRetries = wait.Backoff{Duration: 5 * time.Millisecond, Jitter: 1, Steps: 20}

// deployment is the Deployment with its mark, which includes the replicas that this run owes.
type deployment struct {
	*appsv1.Deployment
	mark     mark
	isMarked bool
	// isReleased is true if the mark is gone, and this run has not stopped the controller since.
	isReleased bool
	owed       int32
}

func (h *Hold) read(ctx context.Context) (d deployment, err error) {
	// A mark that is first seen during this read may be newer than its result.
	var sawMark bool
	h.locked(func() { sawMark = h.sawMark })
	if d.Deployment, err = kube.Read(ctx, h.seed.Load().Client, h.ref, apijson.Parse[appsv1.Deployment]); err != nil {
		return d, err
	}
	if d.Deployment == nil {
		return d, ErrEnded
	}
	d.mark, d.isMarked, err = markOf(d.Deployment)
	h.locked(func() {
		h.sawMark = h.sawMark || d.isMarked
		d.owed = h.owed
	})
	d.mark.Replicas = max(d.mark.Replicas, d.owed)
	isStoppedByThisRun := d.owed > 0 && replicasOf(d.Deployment) == 0
	d.isReleased = sawMark && !d.isMarked && !isStoppedByThisRun
	return d, err
}

// update reads the Deployment and passes it to write, until that does not meet a conflict.
func (h *Hold) update(ctx context.Context, write func(context.Context, deployment) error) error {
	return retry.OnError(conflictRetries, apierrors.IsConflict, func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		d, err := h.read(ctx)
		if err != nil {
			return err
		}
		return write(ctx, d)
	})
}

func (h *Hold) patch(ctx context.Context, d deployment, replicas int32, annotations map[string]*string) error {
	_, err := h.seed.Load().MergePatch(ctx, h.ref, patchFor(d.Deployment, replicas, annotations))
	return err
}

// scale passes by the provider's webhook, which sees each write of the Deployment itself, and fails closed.
func (h *Hold) scale(ctx context.Context, d deployment, replicas int32) error {
	_, err := h.seed.Load().MergePatch(ctx, h.ref.Sub("scale"), patchFor(d.Deployment, replicas, nil))
	if kube.IsPermissionDenied(err) {
		return h.patch(ctx, d, replicas, nil)
	}
	return err
}

// writeMark also stops the controller, so that a kill cannot come between the two.
func (h *Hold) writeMark(ctx context.Context, d deployment) error {
	err := h.patch(ctx, d, 0, d.mark.held())
	if err == nil {
		h.locked(func() {
			h.sawMark = true
			h.owed -= min(h.owed, d.owed)
		})
	}
	return err
}
