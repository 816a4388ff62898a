package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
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

const (
	// cacheTime is how long machine-controller-manager is given to see a write.
	cacheTime = time.Second
	// cleanUpTimeout bounds the removal of an override after an interruption.
	cleanUpTimeout = 10 * time.Second
)

var (
	errNoNamespace       = errors.New("the control plane namespace does not exist in the destination yet")
	errShootStateChanged = errors.New("the ShootState has changed during the repair")
	errWorkerChanged     = errors.New("the Worker has changed during the repair")
)

// isOutdated reports whether a write has failed, and done nothing, because its plan is outdated. The server
// reports a failed test operation as an invalid request.
func isOutdated(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) ||
		errors.Is(err, errStageChanged) || errors.Is(err, errHoldEnded) || errors.Is(err, errShootStateChanged) || errors.Is(err, errWorkerChanged)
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
	for _, source := range plan.Overrides {
		var err error
		if source == inspect.SourceWorker {
			_, err = removeOverride(ctx, a.Seed, workerRef(s), &s.Worker.Meta, &s.Worker.Meta, inspect.ParseWorker)
		} else {
			_, err = removeOverride(ctx, a.Garden, shootStateRef(s), &s.ShootState.Meta, &s.ShootState.Meta, inspect.ParseShootState)
		}
		if err != nil {
			return err
		}
		a.OnApplied("Remove the override of an interrupted repair")
	}
	return changesErr
}

func (a *Applier) clearGate(ctx context.Context, s *inspect.Snapshot, clearance string) error {
	if clearance == "" {
		return nil
	}
	if _, err := a.Seed.MergePatch(ctx, workerRef(s), planner.WorkerAnnotationPatch(s.Worker, inspect.AnnotationComplete, &clearance)); err != nil {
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

func (a *Applier) applyEdits(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) (err error) {
	shootState := s.ShootState
	if plan.Mark != "" || plan.Confirmation != "" {
		if err := a.CheckStage(ctx); err != nil {
			return err
		}
		patch := planner.MarkPatch(shootState, cmp.Or(plan.Mark, shootState.Repair), plan.Confirmation)
		if shootState, err = sendPatch(ctx, a.Garden, shootStateRef(s), patch, inspect.ParseShootState); err != nil {
			return err
		}
		if plan.Mark == "" {
			a.OnApplied(planner.ConfirmSummary)
		}
	}
	for _, edit := range plan.Edits {
		if err := a.CheckStage(ctx); err != nil {
			return err
		}
		if edit.Source == inspect.SourceWorker {
			err = a.editWorker(ctx, &edit, s)
		} else {
			shootState, err = a.editShootState(ctx, &edit, shootStateRef(s), shootState)
		}
		if err != nil {
			return err
		}
		a.OnApplied(edit.Summary)
	}
	return nil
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

func removeOverride[T any](ctx context.Context, cluster Writer, ref kube.Ref, before, current *inspect.Meta, parse func([]byte) (*T, error)) (*T, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return sendPatch(ctx, cluster, ref, planner.RemoveOverridePatch(before, current), parse)
}

func (a *Applier) editShootState(ctx context.Context, edit *planner.Edit, ref kube.Ref, before *inspect.ShootState) (*inspect.ShootState, error) {
	patch := edit.ShootStatePatch(before, a.Now())
	if edit.Override == "" {
		return sendPatch(ctx, a.Garden, ref, patch, inspect.ParseShootState)
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	after, err := sendPatch(ctx, a.Garden, ref, patch, inspect.ParseShootState)
	if err != nil {
		return nil, err
	}
	cleaned, err := removeOverride(ctx, a.Garden, ref, &before.Meta, &after.Meta, inspect.ParseShootState)
	if err != nil {
		return nil, err
	}
	// The next write tests this resourceVersion, so this version must hold what the plan expects.
	if !reflect.DeepEqual(cleaned.MachineState, after.MachineState) || !reflect.DeepEqual(cleaned.WorkerEntry, after.WorkerEntry) {
		return nil, errShootStateChanged
	}
	return cleaned, nil
}

func (a *Applier) editWorker(ctx context.Context, edit *planner.Edit, s *inspect.Snapshot) (err error) {
	ref := workerRef(s)
	worker := s.Worker
	switch {
	case worker == nil:
		worker, err = a.createWorker(ctx, s)
	case edit.Override != "":
		return a.overrideWorkerState(ctx, edit, ref, worker)
	case worker.State != nil:
		// The webhook takes a write as the hand-over only if the Worker had no state.
		worker, err = sendPatch(ctx, a.Seed, ref.Sub("status"), planner.WorkerPatch(worker, nil), inspect.ParseWorker)
	}
	if err != nil || edit.After == nil {
		return err
	}
	return a.setWorkerState(ctx, ref, worker, edit.After)
}

func (a *Applier) createWorker(ctx context.Context, s *inspect.Snapshot) (*inspect.Worker, error) {
	body, err := planner.NewWorker(s)
	if err != nil {
		return nil, err
	}
	created, err := a.Seed.Create(ctx, kube.Workers.Named(s.ControlPlaneNamespace, ""), body)
	if apierrors.IsNotFound(err) {
		return nil, errNoNamespace
	}
	if err != nil {
		return nil, err
	}
	return inspect.ParseWorker(created)
}

func (a *Applier) setWorkerState(ctx context.Context, ref kube.Ref, worker *inspect.Worker, state *inspect.Copy) error {
	// A merge patch would drop the nulls in any other format.
	if worker.State != nil || state.Format != inspect.FormatCompressed {
		_, err := sendPatch(ctx, a.Seed, ref.Sub("status"), planner.WorkerPatch(worker, state), inspect.ParseWorker)
		return err
	}
	patch, err := planner.HandOverPatch(worker, state)
	if err == nil {
		_, err = a.Seed.MergePatch(ctx, ref.Sub("status"), patch)
	}
	return err
}

func (a *Applier) overrideWorkerState(ctx context.Context, edit *planner.Edit, ref kube.Ref, before *inspect.Worker) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	annotated, err := sendPatch(ctx, a.Seed, ref, edit.WorkerOverridePatch(before, a.Now()), inspect.ParseWorker)
	if err != nil {
		return err
	}
	editErr := errWorkerChanged
	if bytes.Equal(annotated.State, before.State) && annotated.Operation == before.Operation && annotated.Restored() == before.Restored() {
		editErr = a.setWorkerState(ctx, ref, annotated, edit.After)
	}
	if _, err := removeOverride(ctx, a.Seed, ref, &before.Meta, &annotated.Meta, inspect.ParseWorker); err != nil && editErr == nil {
		return err
	}
	return editErr
}

func (a *Applier) applyChanges(ctx context.Context, s *inspect.Snapshot, changes []planner.Change) error {
	for _, change := range changes {
		if change.Delayed {
			if err := source.Sleep(ctx, a.Clock, cacheTime); err != nil {
				return err
			}
		}
		if err := a.CheckStage(ctx); err != nil {
			return err
		}
		// One failed write does not stop the others, since each can save a VM.
		var group errgroup.Group
		group.SetLimit(source.ParallelRequests)
		for _, write := range change.Writes {
			group.Go(func() error { return a.applyWrite(ctx, s.ControlPlaneNamespace, &write) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		a.OnApplied(change.Summary)
	}
	return nil
}

// applyWrite ignores an object that someone else has created or deleted meanwhile. The next plan sees it.
func (a *Applier) applyWrite(ctx context.Context, namespace string, write *planner.Write) error {
	resource := kube.MachineResource(write.Kind)
	if write.Create != nil {
		_, err := a.Seed.Create(ctx, resource.Named(namespace, ""), write.Create)
		switch {
		case apierrors.IsNotFound(err):
			return errNoNamespace
		case apierrors.IsAlreadyExists(err):
			return nil
		default:
			return err
		}
	}
	ref := resource.Named(namespace, write.Name)
	if _, err := a.Seed.MergePatch(ctx, ref, write.Patch); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if write.Delete == "" {
		return nil
	}
	return a.Seed.Delete(ctx, ref, write.Delete)
}
