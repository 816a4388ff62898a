package repair

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// cacheTime is how long machine-controller-manager is given to see a write.
const cacheTime = time.Second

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
