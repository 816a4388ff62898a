package repair

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/hold"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Writer writes to a garden or a seed.
type Writer interface {
	Create(ctx context.Context, ref kube.Ref, body []byte) ([]byte, error)
	Patch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error)
	MergePatch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error)
	Delete(ctx context.Context, ref kube.Ref, uid types.UID) error
}

// Applier writes the plan of a repair.
type Applier struct {
	// Garden or Seed may be nil if the plan does not change it.
	Garden, Seed Writer
	Clock        clock.Clock
	// Now is the clusters' time, from which an override expires.
	Now func() time.Time
	// CheckStage is called before each step, and its error fails that step.
	CheckStage func(context.Context) error
	// OnApplied is called for each step that has been written.
	OnApplied func(step string)
}

// cleanUpTimeout bounds the removal of an override after an interruption.
const cleanUpTimeout = 10 * time.Second

// OverrideSummary describes the write for a Plan's Overrides.
const OverrideSummary = "Remove the override of an interrupted repair"

var (
	errNoNamespace       = errors.New("the control plane namespace does not exist in the destination yet")
	errShootStateChanged = errors.New("the ShootState has changed during the repair")
	errWorkerChanged     = errors.New("the Worker has changed during the repair")
)

// isOutdated reports whether a write has failed, and done nothing, because its plan is outdated. The server
// reports a failed test operation as an invalid request.
func isOutdated(err error) bool {
	for _, changed := range []error{errStageChanged, hold.ErrEnded, errShootStateChanged, errWorkerChanged} {
		if errors.Is(err, changed) {
			return true
		}
	}
	return apierrors.IsInvalid(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// Apply makes the writes of a plan for the snapshot, and stops at the first that fails.
func (a *Applier) Apply(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	// The ShootState is needed first by a restore that has not even created the namespace.
	changesErr := a.applyChanges(ctx, s, plan.Changes)
	if changesErr != nil && !errors.Is(changesErr, errNoNamespace) {
		return changesErr
	}
	if err := a.applyEdits(ctx, s, plan); err != nil {
		return err
	}
	if err := a.applyChanges(ctx, s, plan.Deletions); err != nil {
		return err
	}
	if err := a.clearGate(ctx, s, plan.Clearance); err != nil {
		return err
	}
	if err := a.removeOverrides(ctx, s, plan.Overrides); err != nil {
		return err
	}
	return changesErr
}

func (a *Applier) removeOverrides(ctx context.Context, s *inspect.Snapshot, sources []inspect.Source) error {
	for _, source := range sources {
		var err error
		if source == inspect.SourceWorker {
			_, err = removeOverride(ctx, a.Seed, workerRef(s), &s.Worker.Meta, &s.Worker.Meta, inspect.ParseWorker)
		} else {
			_, err = removeOverride(ctx, a.Garden, shootStateRef(s), &s.ShootState.Meta, &s.ShootState.Meta, inspect.ParseShootState)
		}
		if err != nil {
			return err
		}
		a.OnApplied(OverrideSummary)
	}
	return nil
}

func (a *Applier) clearGate(ctx context.Context, s *inspect.Snapshot, clearance string) error {
	if clearance == "" {
		return nil
	}
	patch := planner.WorkerAnnotationPatch(s.Worker, inspect.AnnotationComplete, &clearance)
	if _, err := a.Seed.MergePatch(ctx, workerRef(s), patch); err != nil {
		return err
	}
	a.OnApplied(planner.ClearSummary)
	return nil
}

// Unmark removes the repair's mark from the ShootState, unless that has changed since it was read.
func (a *Applier) Unmark(ctx context.Context, s *inspect.Snapshot) error {
	if err := a.CheckStage(ctx); err != nil {
		return err
	}
	_, err := sendPatch(ctx, a.Garden, shootStateRef(s), planner.MarkPatch(s.ShootState, "", ""), inspect.ParseShootState)
	return err
}

func shootStateRef(s *inspect.Snapshot) kube.Ref { return kube.ShootStates.Named(s.Namespace, s.Name) }
func workerRef(s *inspect.Snapshot) kube.Ref {
	return kube.Workers.Named(s.ControlPlaneNamespace, s.Name)
}

// sendPatch applies a patch, and parses the changed object.
func sendPatch[T any](ctx context.Context, cluster Writer, ref kube.Ref, patch apijson.Patch, parse func([]byte) (*T, error)) (*T, error) {
	body, err := patch.JSON()
	if err != nil {
		return nil, err
	}
	object, err := cluster.Patch(ctx, ref, body)
	if err != nil {
		return nil, err
	}
	return parse(object)
}

// uninterrupted is for the writes that set and remove an override, so that Ctrl-C does not leave one behind.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
}

func removeOverride[T any](
	ctx context.Context, cluster Writer, ref kube.Ref, before, current *inspect.Meta, parse func([]byte) (*T, error),
) (*T, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return sendPatch(ctx, cluster, ref, planner.RemoveOverridePatch(before, current), parse)
}
