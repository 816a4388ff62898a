package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Cluster is what applying needs of a garden or a seed.
type Cluster interface {
	Patch(ctx context.Context, ref kube.Ref, patch []byte) ([]byte, error)
	Delete(ctx context.Context, ref kube.Ref, uid types.UID) error
}

// Applier writes a plan.
type Applier struct {
	// Garden or Seed may be nil if the plan does not touch it.
	Garden, Seed Cluster
	Now          time.Time
	// Done is told of each step that has been written.
	Done func(step string)
}

const parallelDeletions = 8

// Apply writes the plan that was made for the snapshot, and stops at the first write that fails.
func (a *Applier) Apply(ctx context.Context, s *inspect.Snapshot, plan *Plan) error {
	shootState := s.ShootState
	for _, edit := range plan.Edits {
		var err error
		if edit.Source == inspect.SourceWorker {
			err = a.editWorker(ctx, &edit, s.Worker)
		} else {
			shootState, err = a.editShootState(ctx, &edit, shootState)
		}
		if err != nil {
			return explain(err)
		}
		a.Done(edit.Why)
	}
	for _, kind := range []string{inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine} {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelDeletions)
		count := 0
		for _, leftover := range plan.Leftovers {
			if leftover.Kind == kind {
				count++
				group.Go(func() error { return a.deleteLeftover(ctx, &leftover) })
			}
		}
		if err := group.Wait(); err != nil {
			return explain(err)
		}
		if count > 0 {
			a.Done("Delete " + words.Count(count, kind) + " from the source seed")
		}
	}
	return nil
}

// explain words a failed test operation, which the server reports as an invalid request.
func explain(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsConflict(err) {
		return fmt.Errorf("%w. Most likely the object has changed since it was read. This write did nothing, and it is safe to run repair again", err)
	}
	return err
}

// send applies a patch that may have failed to build, and parses the answer.
func send[T any](ctx context.Context, cluster Cluster, ref kube.Ref, parse func([]byte) (*T, error)) func(jsonpatch.Patch, error) (*T, error) {
	return func(patch jsonpatch.Patch, err error) (*T, error) {
		var data []byte
		if err == nil {
			data, err = json.Marshal(patch)
		}
		if err == nil {
			data, err = cluster.Patch(ctx, ref, data)
		}
		if err != nil {
			return nil, err
		}
		return parse(data)
	}
}

func (a *Applier) editShootState(ctx context.Context, edit *Edit, before *inspect.ShootState) (*inspect.ShootState, error) {
	patch := send(ctx, a.Garden, kube.ShootStates.Named(before.Namespace, before.Name), inspect.ParseShootState)
	after, err := patch(edit.shootStatePatch(before, a.Now))
	if err != nil || edit.Override == "" {
		return after, err
	}
	cleaned, err := patch(dropOverride(&before.Meta, &after.Meta))
	// The next write tests this version, so it must hold what was planned on.
	if err == nil && (!reflect.DeepEqual(cleaned.MachineState, after.MachineState) || !reflect.DeepEqual(cleaned.WorkerEntry, after.WorkerEntry)) {
		return nil, errors.New("the ShootState has changed during the repair: run it again")
	}
	return cleaned, err
}

func (a *Applier) editWorker(ctx context.Context, edit *Edit, before *inspect.Worker) (err error) {
	ref := kube.Workers.Named(before.Namespace, before.Name)
	worker := *before
	if edit.Override != "" {
		patch := send(ctx, a.Seed, ref, inspect.ParseWorker)
		annotated, patchErr := patch(edit.workerOverridePatch(before, a.Now))
		if patchErr != nil {
			return patchErr
		}
		worker.ResourceVersion = annotated.ResourceVersion
		defer func() {
			_, dropErr := patch(dropOverride(&before.Meta, &annotated.Meta))
			err = cmp.Or(err, dropErr)
		}()
	}
	_, err = send(ctx, a.Seed, ref.Sub("status"), inspect.ParseWorker)(edit.workerPatch(&worker))
	return err
}

func (a *Applier) deleteLeftover(ctx context.Context, leftover *Leftover) error {
	ref := kube.ForKind(kube.Machines.GroupVersion, leftover.Kind).Named(leftover.Meta.Namespace, leftover.Meta.Name)
	if patch, err := leftover.finalizerPatch(); patch != nil || err != nil {
		if _, err := send(ctx, a.Seed, ref, apijson.Parse[struct{}])(patch, err); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return a.Seed.Delete(ctx, ref, leftover.Meta.UID)
}
