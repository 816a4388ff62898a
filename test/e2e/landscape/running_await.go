package landscape

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// Await is like Eventually, with a timeout that is long enough for a migration by the real gardenlet, on a busy machine.
func Await(ctx context.Context, try func() error) error {
	return poll(ctx, 300*time.Millisecond, 8*time.Minute, try)
}

// AwaitOperation waits until the Shoot's last operation is of that type and state. Error lasts only until the
// next attempt begins, so pause gardenlet before that, or use AwaitError.
func (s *RunningShoot) AwaitOperation(ctx context.Context, kind gardencorev1beta1.LastOperationType, state gardencorev1beta1.LastOperationState) error {
	return Await(ctx, func() error {
		shoot, err := s.Shoot(ctx)
		if err != nil {
			return err
		}
		last := shoot.Status.LastOperation
		if last == nil || last.Type != kind || last.State != state {
			return fmt.Errorf("the last operation is not %s %s: %v", kind, state, last)
		}
		return nil
	})
}

// AwaitError waits until one of the Shoot's last errors has the text.
func (s *RunningShoot) AwaitError(ctx context.Context, text string) error {
	_, err := s.AwaitErrorDescription(ctx, text)
	return err
}

// AwaitErrorDescription is like AwaitError, and returns that last error. gardenlet's log has it only later.
func (s *RunningShoot) AwaitErrorDescription(ctx context.Context, text string) (description string, err error) {
	err = Await(ctx, func() error {
		shoot, err := s.Shoot(ctx)
		if err != nil {
			return err
		}
		for _, lastError := range shoot.Status.LastErrors {
			if strings.Contains(lastError.Description, text) {
				description = lastError.Description
				return nil
			}
		}
		return fmt.Errorf("no last error has %q: %v", text, shoot.Status.LastErrors)
	})
	return description, err
}

// AwaitReadyForMigration waits until that constraint has the status.
func (s *RunningShoot) AwaitReadyForMigration(ctx context.Context, status gardencorev1beta1.ConditionStatus) error {
	return Await(ctx, func() error {
		shoot, err := s.Shoot(ctx)
		if err != nil {
			return err
		}
		if c := v1beta1helper.GetCondition(shoot.Status.Constraints, gardencorev1beta1.ShootReadyForMigration); c == nil || c.Status != status {
			return fmt.Errorf("ReadyForMigration is not %s: %v", status, c)
		}
		return nil
	})
}

// AwaitPhase waits until exactly that many Machines are in the phase.
func (s *RunningShoot) AwaitPhase(ctx context.Context, phase machinev1alpha1.MachinePhase, count int) error {
	return Await(ctx, func() error {
		machines, err := s.Machines(ctx)
		if err != nil {
			return err
		}
		machines = slices.DeleteFunc(machines, func(m machinev1alpha1.Machine) bool { return m.Status.CurrentStatus.Phase != phase })
		if len(machines) != count {
			return fmt.Errorf("%d Machines are in phase %q, not %d", len(machines), phase, count)
		}
		return nil
	})
}

// AwaitSucceeded waits until gardenlet has nothing left to do. Machines may still be created or deleted.
func (s *RunningShoot) AwaitSucceeded(ctx context.Context) error {
	return Await(ctx, func() error { return s.checkSucceeded(ctx) })
}

// AwaitSettled waits until no controller has anything left to do: gardenlet has succeeded, each deployment has
// its replicas in one set, and each VM has a Running or preserved Machine and a labelled Node.
func (s *RunningShoot) AwaitSettled(ctx context.Context) error {
	return Await(ctx, func() error { return Steps(ctx, s.checkSucceeded, s.CheckMachinesSettled) })
}

// CheckMachinesSettled returns what machine-controller-manager has left to do.
func (s *RunningShoot) CheckMachinesSettled(ctx context.Context) error {
	return Steps(ctx, s.checkDeployments, s.checkMachines)
}

// Migrate binds the shoot to the destination, and waits until it has settled there.
func (s *RunningShoot) Migrate(ctx context.Context) error { return Steps(ctx, s.Bind, s.AwaitSettled) }

func (s *RunningShoot) checkSucceeded(ctx context.Context) error {
	shoot, err := s.Shoot(ctx)
	if err != nil {
		return err
	}
	if !hasSucceeded(shoot) {
		return fmt.Errorf("gardenlet has not finished generation %d: %v", shoot.Generation, shoot.Status.LastOperation)
	}
	// gardenlet updates the Cluster last.
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	synced, err := gardenerextensions.GetShoot(ctx, seed.polled(), s.Namespace)
	if err != nil {
		return err
	}
	if !hasSucceeded(synced) {
		return errors.New("the Cluster is not synced")
	}
	return nil
}

func hasSucceeded(shoot *gardencorev1beta1.Shoot) bool {
	last := shoot.Status.LastOperation
	return last != nil && last.State == gardencorev1beta1.LastOperationStateSucceeded && shoot.Status.ObservedGeneration >= shoot.Generation
}

func (s *RunningShoot) checkDeployments(ctx context.Context) error {
	deployments, err := s.Deployments(ctx)
	if err != nil {
		return err
	}
	sets, err := s.Sets(ctx)
	if err != nil {
		return err
	}
	var replicas int32
	for _, d := range deployments {
		replicas += d.Spec.Replicas
		// A hibernated shoot has no machine-controller-manager to write the status.
		if d.Spec.Replicas == 0 {
			continue
		}
		status := d.Status
		if status.ObservedGeneration != d.Generation || status.Replicas != d.Spec.Replicas ||
			status.UpdatedReplicas != d.Spec.Replicas || status.AvailableReplicas+status.PreservedFailedReplicas != d.Spec.Replicas {
			return fmt.Errorf("%s wants %d replicas, and has %d, %d updated and %d available", d.Name, d.Spec.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas)
		}
		if d.Labels["freeze"] != "" {
			return fmt.Errorf("%s is frozen", d.Name)
		}
	}
	if len(sets) > len(deployments) {
		return fmt.Errorf("%d deployments have %d sets", len(deployments), len(sets))
	}
	if vms := len(s.Cloud.VMs()); vms != int(replicas) {
		return fmt.Errorf("there are %d VMs for %d replicas", vms, replicas)
	}
	return nil
}

func (s *RunningShoot) checkMachines(ctx context.Context) error {
	machines, err := s.Machines(ctx)
	if err != nil {
		return err
	}
	vms := s.Cloud.VMs()
	if len(machines) != len(vms) {
		return fmt.Errorf("there are %d Machines for %d VMs", len(machines), len(vms))
	}
	for _, m := range machines {
		status := m.Status.CurrentStatus
		isPreserved := status.Phase == machinev1alpha1.MachineFailed && status.PreserveExpiryTime != nil
		if (status.Phase != machinev1alpha1.MachineRunning && !isPreserved) || m.DeletionTimestamp != nil || metav1.GetControllerOf(&m) == nil {
			return fmt.Errorf("%s is in phase %q, being deleted, or not adopted", m.Name, status.Phase)
		}
		if !slices.ContainsFunc(vms, func(vm cloud.VM) bool { return vm.ProviderID == m.Spec.ProviderID }) {
			return fmt.Errorf("%s has no VM", m.Name)
		}
		node := &corev1.Node{}
		if err := s.Cluster.polled().Get(ctx, client.ObjectKey{Name: m.Labels[machinev1alpha1.NodeLabelKey]}, node); err != nil {
			return err
		}
		if node.Labels[machineutils.MachineLabelKey] != m.Name {
			return fmt.Errorf("the Node of %s is not labelled with the Machine's name", m.Name)
		}
	}
	return nil
}
