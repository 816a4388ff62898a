package repair

import (
	"bytes"
	"cmp"
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
)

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

func (a *Applier) editShootState(
	ctx context.Context, edit *planner.Edit, ref kube.Ref, before *inspect.ShootState,
) (*inspect.ShootState, error) {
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
	_, err = removeOverride(ctx, a.Seed, ref, &before.Meta, &annotated.Meta, inspect.ParseWorker)
	return cmp.Or(editErr, err)
}
