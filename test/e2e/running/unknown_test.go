package running

import (
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// startWithUnknown returns a shoot of three VMs, and the two of its Machines that are Unknown. The health
// timeout is long, so they stay. The creation timeout is shorter than the minute between two health checks.
func startWithUnknown(t *testing.T) (s *landscape.RunningShoot, unknown []string) {
	t.Helper()
	options := oneZone(3)
	options.Pools[0].MachineControllerManagerSettings = &gardencorev1beta1.MachineControllerManagerSettings{
		MachineCreationTimeout: &metav1.Duration{Duration: 45 * time.Second},
		MachineHealthTimeout:   &metav1.Duration{Duration: time.Hour},
	}
	s = start(t, options)
	unknown = machinesWithVMs(s)[:2]
	for _, machine := range unknown {
		must(t, s.Cloud.SetNotReady(t.Context(), machine))
	}
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineUnknown, len(unknown)))
	return s, unknown
}

func TestUnknownMachinesAreReplacedTogether(t *testing.T) {
	t.Parallel()
	s, unknown := startWithUnknown(t)
	logged := recordCloud(s)
	item := expectVerdict(t, s, validate.Go, validate.UnhealthyMachine)
	f := follow(t, s)

	do(t, s.Bind, s.AwaitSucceeded)
	// The Worker was not ready without the replacements.
	expectCount(t, logged().Created(), len(unknown))

	f.expectResult(t, verify.Failed)
	expectForecastCorrect(t, item, logged())
	deleted := logged().Deleted()
	expectEvents(t, deleted, unknown...)
	// If they were replaced one at a time, there would be a minute between them.
	if apart := deleted[1].Time.Sub(deleted[0].Time); apart > 30*time.Second {
		t.Fatalf("the VMs were deleted %s apart", apart)
	}
}
