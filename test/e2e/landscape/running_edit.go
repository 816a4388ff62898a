package landscape

import (
	"context"
	"errors"
	"fmt"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// retryOnConflict tries more often than client-go's default, since controllers write the same objects.
func retryOnConflict(try func() error) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, try)
}

// edit reads an object, changes it and writes it back.
func edit[T any, Object interface {
	*T
	client.Object
}](ctx context.Context, c client.Client, key client.ObjectKey, change func(Object)) error {
	return retryOnConflict(func() error {
		object := Object(new(T))
		if err := c.Get(ctx, key, object); err != nil {
			return err
		}
		change(object)
		return c.Update(ctx, object)
	})
}

// EditShoot changes the Shoot, and does not wait for gardenlet.
func (s *RunningShoot) EditShoot(ctx context.Context, change func(*gardencorev1beta1.Shoot)) error {
	return edit(ctx, s.l.Garden.polled(), s.Key, change)
}

// RequestOperation sets the Shoot's annotation gardener.cloud/operation: reconcile, retry or rollout-workers=POOL.
func (s *RunningShoot) RequestOperation(ctx context.Context, operation string) error {
	return s.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) {
		metav1.SetMetaDataAnnotation(&shoot.ObjectMeta, v1beta1constants.GardenerOperation, operation)
	})
}

// EditShootState changes the ShootState, to simulate a manual edit or a bug.
func (s *RunningShoot) EditShootState(ctx context.Context, change func(*gardencorev1beta1.ShootState)) error {
	return edit(ctx, client.WithFieldOwner(s.l.Garden.polled(), "kubectl-edit"), s.Key, change)
}

// EditDeployment changes a MachineDeployment.
func (s *RunningShoot) EditDeployment(ctx context.Context, name string, change func(*machinev1alpha1.MachineDeployment)) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return edit(ctx, seed.polled(), client.ObjectKey{Namespace: s.Namespace, Name: name}, change)
}

// EditMachine changes a Machine.
func (s *RunningShoot) EditMachine(ctx context.Context, name string, change func(*machinev1alpha1.Machine)) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return edit(ctx, seed.polled(), client.ObjectKey{Namespace: s.Namespace, Name: name}, change)
}

// WriteWorkerState writes .status.state, as a provider extension that keeps state there does. nil clears it.
func (s *RunningShoot) WriteWorkerState(ctx context.Context, raw []byte) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return writeWorkerState(ctx, seed, client.ObjectKey{Namespace: s.Namespace, Name: s.Key.Name}, raw)
}

// Backup runs gardenlet's periodic backup. It is dated an hour ago, so that it is always older than a binding.
func (s *RunningShoot) Backup(ctx context.Context) error {
	shoot, err := s.Shoot(ctx)
	if err != nil {
		return err
	}
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return shootstate.Deploy(ctx, hourAgoClock{}, gardenlet.AsAuthor(s.l.Garden.Client), seed.Client, shoot, s.Namespace, true)
}

// BindTo changes the shoot's seed, and does not wait for gardenlet.
func (s *RunningShoot) BindTo(ctx context.Context, seed *Cluster) error {
	return retryOnConflict(func() error {
		shoot, err := s.Shoot(ctx)
		if err != nil {
			return err
		}
		shoot.Spec.SeedName = &seed.Name
		return s.l.Garden.polled().SubResource("binding").Update(ctx, shoot)
	})
}

// Bind binds the shoot to the destination.
func (s *RunningShoot) Bind(ctx context.Context) error { return s.BindTo(ctx, s.Destination) }

// SetSeedCondition sets a condition of a Seed. Unless the test is serial, that must be one of ShootOptions.OwnSeeds.
func (l *Landscape) SetSeedCondition(ctx context.Context, name string, conditionType gardencorev1beta1.ConditionType, status gardencorev1beta1.ConditionStatus) error {
	return retryOnConflict(func() error {
		seed := &gardencorev1beta1.Seed{}
		if err := l.Garden.Client.Get(ctx, client.ObjectKey{Name: name}, seed); err != nil {
			return err
		}
		condition := v1beta1helper.GetOrInitConditionWithClock(clock.RealClock{}, seed.Status.Conditions, conditionType)
		condition = v1beta1helper.UpdatedConditionWithClock(clock.RealClock{}, condition, status, "Set", "The condition was set by hand.")
		seed.Status.Conditions = v1beta1helper.MergeConditions(seed.Status.Conditions, condition)
		return l.Garden.Client.Status().Update(ctx, seed)
	})
}

// ReportHealth gives the Shoot's conditions that status, as gardenlet's care controller would, which does not run here.
func (s *RunningShoot) ReportHealth(ctx context.Context, status gardencorev1beta1.ConditionStatus) error {
	shoot, err := s.Shoot(ctx)
	if err != nil {
		return err
	}
	patch := client.StrategicMergeFrom(shoot.DeepCopy())
	for _, conditionType := range gardenerutils.GetShootConditionTypes(v1beta1helper.IsWorkerless(shoot)) {
		condition := v1beta1helper.GetOrInitConditionWithClock(clock.RealClock{}, shoot.Status.Conditions, conditionType)
		condition = v1beta1helper.UpdatedConditionWithClock(clock.RealClock{}, condition, status, "Set", "The condition was set by hand.")
		shoot.Status.Conditions = v1beta1helper.MergeConditions(shoot.Status.Conditions, condition)
	}
	return s.l.Garden.Client.Status().Patch(ctx, shoot, patch)
}

// ScaleMCM scales machine-controller-manager, and waits until its process has started or ended.
func (s *RunningShoot) ScaleMCM(ctx context.Context, replicas int32) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: s.Namespace, Name: v1beta1constants.DeploymentNameMachineControllerManager}
	if err := kubernetesutils.ScaleDeployment(ctx, seed.Client, key, replicas); err != nil {
		return err
	}
	return Eventually(ctx, func() error {
		if s.MCMRunning(seed) != (replicas > 0) {
			return fmt.Errorf("machine-controller-manager is not yet at %d replicas", replicas)
		}
		return nil
	})
}

// DeleteMachine deletes a Machine as kubectl does. It stays until machine-controller-manager has deleted its VM.
func (s *RunningShoot) DeleteMachine(ctx context.Context, name string) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return seed.Client.Delete(ctx, &machinev1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}})
}

// ForgetMachine stops machine-controller-manager, and removes a Machine and its replica. So only its Node shows the VM.
func (s *RunningShoot) ForgetMachine(ctx context.Context, name string) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	machine := &machinev1alpha1.Machine{}
	if err := errors.Join(s.ScaleMCM(ctx, 0), s.get(ctx, name, machine)); err != nil {
		return err
	}
	set := client.ObjectKey{Namespace: s.Namespace, Name: metav1.GetControllerOf(machine).Name}
	return errors.Join(
		s.EditMachine(ctx, name, func(m *machinev1alpha1.Machine) { m.Finalizers = nil }), s.DeleteMachine(ctx, name),
		edit(ctx, seed.polled(), set, func(set *machinev1alpha1.MachineSet) { set.Spec.Replicas-- }),
		s.ScaleUp(ctx, machine.Labels["name"], -1),
	)
}

// ChangeUnapplied edits the Shoot, and keeps gardenlet from applying that until it begins a migration.
func (s *RunningShoot) ChangeUnapplied(ctx context.Context, change func(*gardencorev1beta1.Shoot)) error {
	allow := s.Gardenlet.FailAt(gardenlet.BeginReconcile)
	s.Gardenlet.Before(gardenlet.BeginMigrate, func(context.Context) error {
		allow()
		return nil
	})
	return s.EditShoot(ctx, change)
}
