package landscape

import (
	"context"
	"fmt"
	"time"

	extensionsworker "github.com/gardener/gardener/extensions/pkg/controller/worker"
	"github.com/gardener/gardener/extensions/pkg/controller/worker/genericactuator"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/controllerutils"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// BeginRestore starts Restore and deploys machine-controller-manager with zero replicas.
func (s *Shoot) BeginRestore(ctx context.Context) error {
	if err := s.beginOperation(ctx, gardencorev1beta1.LastOperationTypeRestore); err != nil {
		return err
	}
	if err := s.prepareNamespace(ctx); err != nil {
		return err
	}
	controller := s.Controller.DeepCopy()
	controller.Spec.Replicas = new(int32(0))
	return client.IgnoreAlreadyExists(s.Seed().Client.Create(ctx, controller))
}

// RestoreWorker runs one attempt of gardenlet's restore step with Gardener's code. Like gardenlet, it turns a
// panic into an error.
func (s *Shoot) RestoreWorker(ctx context.Context) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	state, err := s.CurrentShootState(ctx)
	if err != nil {
		return err
	}
	c := s.Seed().Client
	return gardenerextensions.RestoreExtensionWithDeployFunction(ctx, c, state, extensionsv1alpha1.WorkerResource,
		func(ctx context.Context, operation string) (extensionsv1alpha1.Object, error) {
			worker := &extensionsv1alpha1.Worker{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: s.Shoot.Name}}
			_, err := controllerutils.GetAndCreateOrMergePatch(ctx, c, worker, func() error {
				metav1.SetMetaDataAnnotation(&worker.ObjectMeta, v1beta1constants.GardenerOperation, operation)
				metav1.SetMetaDataAnnotation(&worker.ObjectMeta, v1beta1constants.GardenerTimestamp, time.Now().UTC().Format(time.RFC3339Nano))
				worker.Spec = s.Worker.Spec
				return nil
			})
			return worker, err
		})
}

// RestoreMachines runs the extension's restore with Gardener's code, which then scales up machine-controller-manager.
func (s *Shoot) RestoreMachines(ctx context.Context) error {
	c := s.Seed().Client
	if err := s.PatchWorkerStatus(ctx, func(status *extensionsv1alpha1.WorkerStatus) {
		status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateProcessing, time.Now())
	}); err != nil {
		return err
	}
	worker, err := s.CurrentWorker(ctx)
	if err != nil {
		return err
	}
	cluster, err := gardenerextensions.GetCluster(ctx, c, s.Namespace())
	if err != nil {
		return err
	}
	return genericactuator.RestoreWithoutReconcile(ctx, logr.Discard(), s.l.Garden.Client, c, providerFactory{s}, worker, cluster)
}

// FinishRestore reports the Worker ready, clears its state, and ends the operation.
func (s *Shoot) FinishRestore(ctx context.Context) error {
	if err := s.finishWorkerOperation(ctx, gardencorev1beta1.LastOperationTypeRestore); err != nil {
		return err
	}
	if err := s.WriteWorkerState(ctx, nil); err != nil {
		return err
	}
	return s.EndRestore(ctx)
}

// EndRestore ends the operation without touching the Worker, as gardenlet does under skip-readiness.
func (s *Shoot) EndRestore(ctx context.Context) error {
	if err := s.UpdateStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		status.RetryCycleStartTime = nil
		status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateSucceeded, time.Now())
	}); err != nil {
		return err
	}
	return s.SyncCluster(ctx)
}

// RestoreAll runs a whole Restore. Like gardenlet, it retries the Worker after a failure.
func (s *Shoot) RestoreAll(ctx context.Context) error {
	return Steps(ctx, s.BeginRestore, func(ctx context.Context) error {
		if s.RestoreWorker(ctx) == nil {
			return nil
		}
		return s.RestoreWorker(ctx)
	}, s.RestoreMachines, s.AdoptMachines, s.FinishRestore)
}

// provider is the part of a provider extension that generates the wanted deployments.
type provider struct {
	// The restore calls none of the other methods.
	genericactuator.WorkerDelegate
	shoot *Shoot
}

type providerFactory struct{ shoot *Shoot }

func (f providerFactory) WorkerDelegate(context.Context, *extensionsv1alpha1.Worker, *gardenerextensions.Cluster) (genericactuator.WorkerDelegate, error) {
	return provider{shoot: f.shoot}, nil
}

func (provider) DeployMachineClasses(context.Context) error { return nil }

func (p provider) GenerateMachineDeployments(context.Context) (extensionsworker.MachineDeployments, error) {
	var wanted extensionsworker.MachineDeployments
	for _, d := range p.shoot.Deployments {
		wanted = append(wanted, extensionsworker.MachineDeployment{
			Name: d.Name, PoolName: d.Labels[v1beta1constants.LabelWorkerPool], ClassName: d.Spec.Template.Spec.Class.Name,
			Minimum: 1, Maximum: d.Spec.Replicas + 2, Strategy: d.Spec.Strategy, Labels: d.Spec.Template.Spec.NodeTemplateSpec.Labels,
		})
	}
	return wanted, nil
}
