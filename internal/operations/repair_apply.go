package operations

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonpatch"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Writer writes to a garden or a seed.
type Writer interface {
	Patch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error)
	Delete(ctx context.Context, ref kube.Ref, uid types.UID) error
}

// Applier writes the plan of a repair.
type Applier struct {
	// Garden or Seed may be nil if the plan does not change it.
	Garden, Seed Writer
	Clock        clock.PassiveClock
	// OnApplied is called for each step that has been written.
	OnApplied func(step string)
}

// Apply writes the plan that was made for the snapshot, and stops at the first write that fails.
func (a *Applier) Apply(ctx context.Context, s *inspect.Snapshot, plan *repair.Plan) error {
	err := a.apply(ctx, s, plan)
	// The server reports a failed test operation as an invalid request.
	if apierrors.IsInvalid(err) || apierrors.IsConflict(err) {
		return fmt.Errorf("%w. Most likely the object has changed since it was read. This write did nothing, and it is safe to run repair again", err)
	}
	return err
}

func (a *Applier) apply(ctx context.Context, s *inspect.Snapshot, plan *repair.Plan) (err error) {
	shootState := s.ShootState
	for _, edit := range plan.Edits {
		if edit.Source == inspect.SourceWorker {
			err = a.editWorker(ctx, &edit, s.Worker)
		} else {
			shootState, err = a.editShootState(ctx, &edit, shootState)
		}
		if err != nil {
			return err
		}
		a.OnApplied(edit.Summary)
	}
	for _, kind := range []string{inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine} {
		if err := a.deleteLeftovers(ctx, plan.Leftovers, kind); err != nil {
			return err
		}
	}
	return nil
}

// sendPatch applies a patch, and parses the changed object.
func sendPatch[T any](ctx context.Context, cluster Writer, ref kube.Ref, patch jsonpatch.Patch, parse func([]byte) (*T, error)) (*T, error) {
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

func (a *Applier) editShootState(ctx context.Context, edit *repair.Edit, before *inspect.ShootState) (*inspect.ShootState, error) {
	ref := kube.ShootStates.Named(before.Namespace, before.Name)
	after, err := sendPatch(ctx, a.Garden, ref, edit.ShootStatePatch(before, a.Clock.Now()), inspect.ParseShootState)
	if err != nil || edit.Override == "" {
		return after, err
	}
	cleaned, err := sendPatch(ctx, a.Garden, ref, repair.RemoveOverridePatch(&before.Meta, &after.Meta), inspect.ParseShootState)
	if err != nil {
		return nil, err
	}
	// The next write tests this resourceVersion, so this version must hold what the plan expects.
	if !reflect.DeepEqual(cleaned.MachineState, after.MachineState) || !reflect.DeepEqual(cleaned.WorkerEntry, after.WorkerEntry) {
		return nil, errors.New("the ShootState has changed during the repair: run it again")
	}
	return cleaned, nil
}

func (a *Applier) editWorker(ctx context.Context, edit *repair.Edit, before *inspect.Worker) error {
	ref := kube.Workers.Named(before.Namespace, before.Name)
	if edit.Override == "" {
		_, err := sendPatch(ctx, a.Seed, ref.Sub("status"), edit.WorkerPatch(before), inspect.ParseWorker)
		return err
	}
	annotated, err := sendPatch(ctx, a.Seed, ref, edit.WorkerOverridePatch(before, a.Clock.Now()), inspect.ParseWorker)
	if err != nil {
		return err
	}
	worker := *before
	worker.ResourceVersion = annotated.ResourceVersion
	_, editErr := sendPatch(ctx, a.Seed, ref.Sub("status"), edit.WorkerPatch(&worker), inspect.ParseWorker)
	_, removeErr := sendPatch(ctx, a.Seed, ref, repair.RemoveOverridePatch(&before.Meta, &annotated.Meta), inspect.ParseWorker)
	if editErr != nil {
		return editErr
	}
	return removeErr
}

func (a *Applier) deleteLeftovers(ctx context.Context, leftovers []repair.Leftover, kind string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel.Requests)
	count := 0
	for _, leftover := range leftovers {
		if leftover.Kind == kind {
			count++
			group.Go(func() error { return a.deleteLeftover(ctx, &leftover) })
		}
	}
	if err := group.Wait(); err != nil || count == 0 {
		return err
	}
	a.OnApplied("Delete " + words.Count(count, kind) + " from the source seed")
	return nil
}

func (a *Applier) deleteLeftover(ctx context.Context, leftover *repair.Leftover) error {
	ref := kube.MachineResource(leftover.Kind).Named(leftover.Meta.Namespace, leftover.Meta.Name)
	if patch := leftover.FinalizerPatch(); patch != nil {
		if _, err := sendPatch(ctx, a.Seed, ref, patch, apijson.Parse[struct{}]); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return a.Seed.Delete(ctx, ref, leftover.Meta.UID)
}
