package running

import (
	"testing"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// startRolledByAnnotation returns a settled shoot of two VMs, whose pool was once rolled with rollout-workers.
func startRolledByAnnotation(t *testing.T) *landscape.RunningShoot {
	t.Helper()
	options := oneZone(2)
	// Replacing both VMs at the same time halves the time of the rollout.
	options.Pools[0].MaxSurge = new(intstr.FromInt32(2))
	s := start(t, options)
	first := machinesWithVMs(s)
	must(t, s.RequestOperation(t.Context(), v1beta1constants.OperationRolloutWorkers+"="+pool))
	do(t, s.AwaitSettled)
	expectEvents(t, s.Cloud.Log().Drained(), first...)
	return s
}

func TestRolloutAnnotationReplacesEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	before := machinesWithVMs(s)
	logged := recordCloud(s)
	item := expectVerdict(t, s, validate.Stop, validate.AnnotatedTemplate)
	f := follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	f.awaitMessage(t, "The restore will replace 2 machines")
	pause.Resume()

	f.expectResult(t, verify.Failed)
	expectForecastCorrect(t, item, logged())
	expectEvents(t, logged().Drained(), before...)
	expectCount(t, logged().Created(), len(before))
}

func TestRemovingTheRolloutAnnotationKeepsEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	logged := recordCloud(s)
	runRemedy(t, expectVerdict(t, s, validate.Stop, validate.AnnotatedTemplate), validate.AnnotatedTemplate, 0)
	do(t, s.AwaitSettled)
	expectNothingLeftBehind(t, s)
	expectVerdict(t, s, validate.Go, "", "--fail-on", "warning")
	f := follow(t, s)

	do(t, s.Bind)

	f.expectResult(t, verify.OK)
	expectCount(t, logged(), 0)
}
