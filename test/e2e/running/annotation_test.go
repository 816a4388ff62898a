package running

import (
	"testing"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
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
	first := s.Cloud.Machines()
	must(t, s.RequestOperation(t.Context(), v1beta1constants.OperationRolloutWorkers+"="+pool))
	do(t, s.AwaitSettled)
	expect.Events(t, s.Cloud.Log().Drained(), first...)
	return s
}

func TestRolloutAnnotationReplacesEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	before := s.Cloud.Machines()
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Stop, validate.AnnotatedTemplate)
	f := expect.Follow(t, s)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	f.AwaitMessage(t, "The restore will replace 2 machines")
	pause.Resume()

	f.Result(t, verify.Failed)
	expect.ForecastCorrect(t, item, logged())
	expect.Events(t, logged().Drained(), before...)
	expect.Count(t, logged().Created(), len(before))
}

func TestRemovingTheRolloutAnnotationKeepsEveryVM(t *testing.T) {
	t.Parallel()
	s := startRolledByAnnotation(t)
	logged := s.Cloud.Record()
	runRemedy(t, expect.Verdict(t, s, validate.Stop, validate.AnnotatedTemplate), validate.AnnotatedTemplate, 0)
	do(t, s.AwaitSettled)
	expectNothingLeftBehind(t, s)
	expect.Verdict(t, s, validate.Go, "", "--fail-on", "warning")
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.OK)
	expect.Count(t, logged(), 0)
}
