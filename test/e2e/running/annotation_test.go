package running

import (
	"errors"
	"testing"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// startRolledByAnnotation returns a settled shoot of two VMs, whose pool was once rolled with rollout-workers.
func startRolledByAnnotation(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	options := oneZone(2)
	// Both at once halves the time of the rollout.
	options.Pools[0].MaxSurge = new(intstr.FromInt32(2))
	s := start(t, options)
	first := machinesWithVMs(s)
	must(t, s.RequestOperation(t.Context(), v1beta1constants.OperationRolloutWorkers+"="+pool))
	do(t, s.AwaitSettled)
	expectEvents(t, s.Cloud.Log().Drained(), first...)
	return s
}

// removeRolloutAnnotation is the remedy before a move: pause, remove the annotation from the templates of the
// deployment and its set, and resume.
func removeRolloutAnnotation(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	ctx, name := t.Context(), s.DeploymentName(pool, 1)
	// Each write is awaited, so that machine-controller-manager never sees two templates outside the pause.
	editDeployment := func(change func(*machinev1alpha1.MachineDeployment)) {
		must(t, s.EditDeployment(ctx, name, change))
		must(t, landscape.Await(ctx, func() error {
			d, err := s.Deployment(ctx, name)
			if err == nil && d.Status.ObservedGeneration != d.Generation {
				return errors.New("the deployment's change is not observed")
			}
			return err
		}))
	}
	editDeployment(func(d *machinev1alpha1.MachineDeployment) { d.Spec.Paused = true })
	sets, err := s.Sets(ctx)
	must(t, err)
	for _, set := range sets {
		must(t, s.EditSet(ctx, set.Name, func(set *machinev1alpha1.MachineSet) {
			delete(set.Spec.Template.Annotations, v1beta1constants.OperationRolloutWorkers)
		}))
	}
	editDeployment(func(d *machinev1alpha1.MachineDeployment) {
		delete(d.Spec.Template.Annotations, v1beta1constants.OperationRolloutWorkers)
	})
	editDeployment(func(d *machinev1alpha1.MachineDeployment) { d.Spec.Paused = false })
}

func TestRolloutAnnotationReplacesEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	before := machinesWithVMs(s)
	logged := recordCloud(s)

	do(t, s.Migrate)

	expectEvents(t, logged().Drained(), before...)
	expectCount(t, logged().Created(), len(before))
}

func TestRemovingTheRolloutAnnotationKeepsEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	logged := recordCloud(s)
	removeRolloutAnnotation(t, s)
	do(t, s.AwaitSettled)

	do(t, s.Migrate)

	expectCount(t, logged(), 0)
}
