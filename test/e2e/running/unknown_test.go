package running

import (
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// startWithShortTimeout returns a shoot of three VMs. The health timeout is long, so unhealthy Machines stay. The
// creation timeout is shorter than the minute between two health checks.
func startWithShortTimeout(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	options := oneZone(3)
	options.Pools[0].MachineControllerManagerSettings = &gardencorev1beta1.MachineControllerManagerSettings{
		MachineCreationTimeout: &metav1.Duration{Duration: 45 * time.Second},
		MachineHealthTimeout:   &metav1.Duration{Duration: time.Hour},
	}
	return start(t, options)
}

// startWithUnknown also returns the two Machines that are Unknown.
func startWithUnknown(t *testing.T) (s *landscape.RunningShoot, unknown []string) {
	t.Helper()
	s = startWithShortTimeout(t)
	unknown = s.Cloud.Machines()[:2]
	for _, machine := range unknown {
		must(t, s.Cloud.SetNotReady(t.Context(), machine))
	}
	must(t, s.AwaitPhase(t.Context(), machinev1alpha1.MachineUnknown, len(unknown)))
	return s, unknown
}

func TestUnknownMachinesAreReplacedTogether(t *testing.T) {
	t.Parallel()
	s, unknown := startWithUnknown(t)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Wait, validate.UnhealthyMachine)
	expect.StartMigrate(t, land(), s.Key.String(), "--to", s.Destination.Name, "--ignore", "unguarded").States(t, 0, map[migrate.State][]*landscape.RunningShoot{migrate.Waiting: {s}})
	f := expect.Follow(t, s)

	do(t, s.Bind, s.AwaitSucceeded)
	// The Worker was not ready without the replacements.
	expect.Count(t, logged().Created(), len(unknown))

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	deleted := logged().Deleted()
	expect.Events(t, deleted, unknown...)
	// If they were replaced one at a time, there would be a minute between them.
	if apart := deleted[1].Time.Sub(deleted[0].Time); apart > 30*time.Second {
		t.Fatalf("the VMs were deleted %s apart", apart)
	}
}

func TestMachineWithTheStartupTaintIsReplaced(t *testing.T) {
	t.Parallel()
	s := startWithShortTimeout(t)
	vm := s.Cloud.VMs()[0]
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.Node}}
	patch := client.MergeFrom(node.DeepCopy())
	node.Spec.Taints = []corev1.Taint{{Key: v1beta1constants.TaintNodeCriticalComponentsNotReady, Effect: corev1.TaintEffectNoSchedule}}
	must(t, s.Cluster.Client.Patch(t.Context(), node, patch))
	item := expect.Verdict(t, s, validate.Wait, validate.UnhealthyMachine)
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, f.Logged())
	expect.Events(t, f.Logged().Deleted(), vm.Machine)
}
