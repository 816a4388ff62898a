package landscape

import (
	"context"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// Steps runs steps until one fails.
func Steps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// hourAgoClock dates a backup an hour in the past.
type hourAgoClock struct{ clock.RealClock }

func (hourAgoClock) Now() time.Time { return time.Now().Add(-time.Hour) }

// Backup runs gardenlet's periodic backup.
func (s *Shoot) Backup(ctx context.Context) error {
	return shootstate.Deploy(ctx, hourAgoClock{}, gardenlet.AsAuthor(s.l.Garden.Client), s.Seed().Client, s.Shoot, s.Namespace(), true)
}

// BindTo changes the shoot's seed.
func (s *Shoot) BindTo(ctx context.Context, seed string) error {
	if err := s.l.Garden.Client.Get(ctx, s.Key(), s.Shoot); err != nil {
		return err
	}
	bound := s.Shoot.DeepCopy()
	bound.Spec.SeedName = &seed
	if err := s.l.Garden.Client.SubResource("binding").Update(ctx, bound); err != nil {
		return err
	}
	s.Shoot = bound
	return nil
}

// Bind binds the shoot to the destination.
func (s *Shoot) Bind(ctx context.Context) error { return s.BindTo(ctx, fixture.Destination) }

func (s *Shoot) beginOperation(ctx context.Context, operation gardencorev1beta1.LastOperationType, constraints ...gardencorev1beta1.Condition) error {
	return s.UpdateStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		status.LastOperation = fixture.Operation(operation, gardencorev1beta1.LastOperationStateProcessing, time.Now())
		status.ObservedGeneration = s.Shoot.Generation
		status.RetryCycleStartTime = new(metav1.Now())
		status.Constraints = constraints
	})
}

// BeginMigrate starts Migrate and deletes machine-controller-manager.
func (s *Shoot) BeginMigrate(ctx context.Context) error {
	if err := s.beginOperation(ctx, gardencorev1beta1.LastOperationTypeMigrate, fixture.ReadyForMigration(time.Now())); err != nil {
		return err
	}
	if err := s.SyncCluster(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Seed().Client.Delete(ctx, s.Controller.DeepCopy()))
}

// MigrateWorker requests the Worker's migration with Gardener's code, and reports success as the extension would.
func (s *Shoot) MigrateWorker(ctx context.Context) error {
	worker, err := s.CurrentWorker(ctx)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := gardenerextensions.MigrateExtensionObject(ctx, s.Seed().Client, worker); err != nil {
		return err
	}
	return s.finishWorkerOperation(ctx, gardencorev1beta1.LastOperationTypeMigrate)
}

// finishWorkerOperation reports success as the extension does: it updates the status, then removes the annotation.
func (s *Shoot) finishWorkerOperation(ctx context.Context, operation gardencorev1beta1.LastOperationType) error {
	if err := s.PatchWorkerStatus(ctx, func(status *extensionsv1alpha1.WorkerStatus) {
		status.LastOperation = fixture.Operation(operation, gardencorev1beta1.LastOperationStateSucceeded, time.Now())
	}); err != nil {
		return err
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"gardener.cloud/operation":null}}}`))
	return s.Seed().Client.Patch(ctx, s.Worker.DeepCopy(), patch)
}

// SaveState saves the ShootState with Gardener's code, as every attempt of Migrate does.
func (s *Shoot) SaveState(ctx context.Context) error {
	return shootstate.Deploy(ctx, clock.RealClock{}, gardenlet.AsAuthor(s.l.Garden.Client), s.Seed().Client, s.Shoot, s.Namespace(), false)
}

// ShallowDelete deletes objects from the seed without waiting for machine-controller-manager.
func (s *Shoot) ShallowDelete(ctx context.Context, objects ...client.Object) error {
	c := s.Seed().Client
	for _, object := range objects {
		object, _ = object.DeepCopyObject().(client.Object)
		err := c.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := c.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// DeleteObjects shallow-deletes every machine object.
func (s *Shoot) DeleteObjects(ctx context.Context) error {
	for _, list := range []client.ObjectList{&machinev1alpha1.MachineList{}, &machinev1alpha1.MachineSetList{}, &machinev1alpha1.MachineDeploymentList{}} {
		if err := s.Seed().Client.List(ctx, list, client.InNamespace(s.Namespace())); err != nil {
			return err
		}
		if err := apimeta.EachListItem(list, func(item k8sruntime.Object) error {
			object, _ := item.(client.Object)
			return s.ShallowDelete(ctx, object)
		}); err != nil {
			return err
		}
	}
	return nil
}

// HandOver finishes Migrate: it deletes the objects in the source seed, and sets status.seedName to the destination.
func (s *Shoot) HandOver(ctx context.Context) error {
	cluster := &extensionsv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace()}}
	if err := s.DeleteObjects(ctx); err != nil {
		return err
	}
	if err := s.ShallowDelete(ctx, s.Worker, cluster); err != nil {
		return err
	}
	return s.UpdateStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		status.SeedName = s.Shoot.Spec.SeedName
		status.RetryCycleStartTime = nil
		status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateSucceeded, time.Now())
	})
}

// MigrateAndSave migrates an idle shoot until its state is saved.
func (s *Shoot) MigrateAndSave(ctx context.Context) error {
	return Steps(ctx, s.Bind, s.BeginMigrate, s.MigrateWorker, s.SaveState)
}

// MigrateAndRestore runs a whole migration to the destination.
func (s *Shoot) MigrateAndRestore(ctx context.Context) error {
	return Steps(ctx, s.MigrateAndSave, s.HandOver, s.RestoreAll)
}
