package realgardenlet

import (
	"context"
	"fmt"
	"slices"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// startUpdateInPlace returns a shoot of two VMs whose pool has just got a new image.
func (s *seeds) startUpdateInPlace(t *testing.T, strategy gardencorev1beta1.MachineUpdateStrategy) *landscape.RunningShoot {
	t.Helper()
	options := fourVMs()
	options.Pools[0] = landscape.Pool(pool, 1, 2, 4)
	options.Pools[0].UpdateStrategy, options.Pools[0].MaxSurge = &strategy, nil
	if strategy == gardencorev1beta1.AutoInPlaceUpdate {
		options.Pools[0].MaxSurge, options.Pools[0].MaxUnavailable = new(intstr.FromInt32(0)), new(intstr.FromInt32(1))
	}
	shoot := s.start(t, options)
	must(t, shoot.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0].Machine.Image.Version = new(landscape.NextImageTag)
	}))
	return shoot
}

func TestPoolThatWasUpdatedInPlace(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.startUpdateInPlace(t, gardencorev1beta1.AutoInPlaceUpdate)
	do(t, shoot.AwaitSettled)
	expect.Count(t, shoot.Cloud.Log(), 2)

	s.migrateUnharmed(t, shoot, s.Destination)
}

// selectForUpdate asks for the update of a Node in a pool with ManualInPlaceUpdate.
func selectForUpdate(ctx context.Context, shoot *landscape.RunningShoot, node string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, machinev1alpha1.LabelKeyNodeSelectedForUpdate)
	return shoot.Cluster.Client.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, client.RawPatch(types.MergePatchType, patch))
}

func TestPoolThatIsHalfUpdatedInPlace(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.startUpdateInPlace(t, gardencorev1beta1.ManualInPlaceUpdate)
	ctx := t.Context()
	vms := shoot.Cloud.VMs()
	do(t, shoot.AwaitSucceeded)
	must(t, selectForUpdate(ctx, shoot, vms[0].Node))
	await(t, "one Running machine in each set", func() bool {
		sets, _ := shoot.Sets(ctx)
		return len(sets) == 2 && !slices.ContainsFunc(sets, func(set machinev1alpha1.MachineSet) bool {
			return set.Spec.Replicas != 1 || set.Status.AvailableReplicas != 1
		})
	})
	item := expect.Verdict(t, shoot, validate.Stop, validate.RolloutInProgress)
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Stop)
	w.acceptWhenIdle(validate.Stop)

	t.Log("The shoot is bound all the same. The restore lacks the class of the machine that is not updated yet")
	do(t, shoot.Bind)
	await(t, "machine-controller-manager in the destination", func() bool { return shoot.MCMRunning(s.Destination) })
	must(t, shoot.AwaitPhase(ctx, machinev1alpha1.MachineRunning, 1))
	f.AwaitMessage(t, "The restore will not finish")
	w.repair(expect.Verdict(t, shoot, validate.Stop, validate.StuckMachine).Findings[0].Command)
	do(t, shoot.AwaitSucceeded)
	w.stop()
	expect.Plugin(t, shoot, 0, "verify", "--against", f.Export)

	t.Log("The update goes on in the destination")
	must(t, selectForUpdate(ctx, shoot, vms[1].Node))
	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, f.Logged())
	expect.Count(t, f.Logged(), 0)
	s.expectNoDenial(t)
}
