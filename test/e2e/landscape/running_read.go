package landscape

import (
	"context"
	"fmt"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/extension"
)

// DeploymentName returns the name of a pool's MachineDeployment in a zone, counted from 1.
func (s *RunningShoot) DeploymentName(pool string, zone int) string {
	return extension.DeploymentName(s.Namespace, pool, zone)
}

// Shoot reads the Shoot.
func (s *RunningShoot) Shoot(ctx context.Context) (*gardencorev1beta1.Shoot, error) {
	shoot := &gardencorev1beta1.Shoot{}
	return shoot, s.l.Garden.polled().Get(ctx, s.Key, shoot)
}

// ShootState reads the ShootState.
func (s *RunningShoot) ShootState(ctx context.Context) (*gardencorev1beta1.ShootState, error) {
	state := &gardencorev1beta1.ShootState{}
	return state, s.l.Garden.Client.Get(ctx, s.Key, state)
}

// Seed returns the seed in the Shoot's status. The methods for Workers and machine objects read from it.
func (s *RunningShoot) Seed(ctx context.Context) (*Cluster, error) {
	shoot, err := s.Shoot(ctx)
	if err != nil {
		return nil, err
	}
	if ptr.Deref(shoot.Status.SeedName, "") == s.Destination.Name {
		return s.Destination, nil
	}
	return s.Source, nil
}

func (s *RunningShoot) get(ctx context.Context, name string, object client.Object) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return seed.polled().Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, object)
}

func (s *RunningShoot) list(ctx context.Context, list client.ObjectList) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	return seed.polled().List(ctx, list, client.InNamespace(s.Namespace))
}

// Worker reads the Worker.
func (s *RunningShoot) Worker(ctx context.Context) (*extensionsv1alpha1.Worker, error) {
	worker := &extensionsv1alpha1.Worker{}
	return worker, s.get(ctx, s.Key.Name, worker)
}

// MCM reads the Deployment of machine-controller-manager.
func (s *RunningShoot) MCM(ctx context.Context) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	return deployment, s.get(ctx, v1beta1constants.DeploymentNameMachineControllerManager, deployment)
}

// Deployment reads a MachineDeployment.
func (s *RunningShoot) Deployment(ctx context.Context, name string) (*machinev1alpha1.MachineDeployment, error) {
	deployment := &machinev1alpha1.MachineDeployment{}
	return deployment, s.get(ctx, name, deployment)
}

// Deployments lists the MachineDeployments.
func (s *RunningShoot) Deployments(ctx context.Context) ([]machinev1alpha1.MachineDeployment, error) {
	list := &machinev1alpha1.MachineDeploymentList{}
	err := s.list(ctx, list)
	return list.Items, err
}

// Sets lists the MachineSets.
func (s *RunningShoot) Sets(ctx context.Context) ([]machinev1alpha1.MachineSet, error) {
	list := &machinev1alpha1.MachineSetList{}
	err := s.list(ctx, list)
	return list.Items, err
}

// Machines lists the Machines. Without a cache they are sorted by name.
func (s *RunningShoot) Machines(ctx context.Context) ([]machinev1alpha1.Machine, error) {
	list := &machinev1alpha1.MachineList{}
	err := s.list(ctx, list)
	return list.Items, err
}

// Describe returns the last lines of the logs, for the message of a failed test.
func (s *RunningShoot) Describe() string {
	text := fmt.Sprintf("gardenlet:\n%s\nmachine-controller-manager:\n%s", lastLines(s.Log.String(), 60), lastLines(s.MCMLog.String(), 60))
	if s.Cloud != nil {
		text += "\ncloud:\n" + s.Cloud.Log().String()
	}
	return text
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}
