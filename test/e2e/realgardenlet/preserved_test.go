package realgardenlet

import (
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// startWithFailedMachine returns a shoot of three VMs, of which one has failed and is preserved.
func (s *seeds) startWithFailedMachine(t *testing.T, autoPreserved int32, annotation string) *landscape.RunningShoot {
	t.Helper()
	options := fourVMs()
	options.Pools[0] = landscape.Pool(pool, 1, 3, 5)
	options.Pools[0].MachineControllerManagerSettings = &gardencorev1beta1.MachineControllerManagerSettings{
		MachineHealthTimeout: &metav1.Duration{Duration: 5 * time.Second}, MachineCreationTimeout: &metav1.Duration{Duration: time.Minute},
		AutoPreserveFailedMachineMax: &autoPreserved,
	}
	options.Edit = func(shoot *gardencorev1beta1.Shoot) { shoot.Spec.Maintenance.ConfineSpecUpdateRollout = new(true) }
	shoot := s.start(t, options)
	failed := shoot.Cloud.Machines()[0]
	if annotation != "" {
		must(t, shoot.EditMachine(t.Context(), failed, func(m *machinev1alpha1.Machine) {
			metav1.SetMetaDataAnnotation(&m.ObjectMeta, machineutils.PreserveMachineAnnotationKey, annotation)
		}))
	}
	must(t, shoot.Cloud.SetNotReady(t.Context(), failed))
	must(t, shoot.AwaitPhase(t.Context(), machinev1alpha1.MachineFailed, 1))
	do(t, shoot.AwaitSettled)
	expect.Verdict(t, shoot, validate.Go, validate.UnhealthyMachine)
	return shoot
}

func TestMachineThatIsPreservedOnRequest(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	s.migrateUnharmed(t, s.startWithFailedMachine(t, 0, machineutils.PreserveMachineAnnotationValueWhenFailed), s.Destination)
}

func TestMachineThatIsPreservedAutomatically(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	s.migrateUnharmed(t, s.startWithFailedMachine(t, 1, ""), s.Destination)
}

// The pool's change waits for the maintenance window, and the restore applies it.
func TestMachineThatIsNotPreservedAgain(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.startWithFailedMachine(t, 1, "")
	failed := shoot.Cloud.Machines()[0]
	must(t, shoot.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0].MachineControllerManagerSettings.AutoPreserveFailedMachineMax = new(int32(0))
	}))
	item := expect.Verdict(t, shoot, validate.Stop, validate.UnhealthyMachine)
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Stop, validate.Wait)
	release := shoot.Cloud.HoldDeletion()

	do(t, shoot.Bind)
	await(t, "a request to delete a VM", func() bool { return shoot.Cloud.HeldDeletions() > 0 })
	w.stop()
	release()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, f.Logged())
	expect.Events(t, f.Logged().Deleted(), failed)
}
