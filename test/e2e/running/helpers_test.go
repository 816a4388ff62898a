package running

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// pool is the name of each shoot's one pool.
const pool = "web"

var (
	must   = expect.NoError
	shoots atomic.Int32
)

func do(t *testing.T, steps ...func(context.Context) error) {
	t.Helper()
	must(t, landscape.Steps(t.Context(), steps...))
}

// twoZones is a shoot of four VMs, at its minimum.
func twoZones(project string) landscape.ShootOptions {
	return landscape.ShootOptions{Project: project, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 2, 4, 8)}}
}

// oneZone is a shoot without webhooks that starts with its minimum number of VMs, and has a maximum of five.
func oneZone(minimum int32) landscape.ShootOptions {
	return landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, minimum, 5)}}
}

// start runs a shoot until the test ends, and shows its logs if the test has failed.
func start(t *testing.T, options landscape.ShootOptions) *landscape.RunningShoot {
	t.Helper()
	s, err := tryStart(t, options)
	must(t, err)
	return s
}

func tryStart(t *testing.T, options landscape.ShootOptions) (*landscape.RunningShoot, error) {
	cluster, err := takeCluster(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { returnCluster(cluster) })
	options.Name, options.Cluster = cmp.Or(options.Name, nextName()), cluster
	s, err := land().StartShoot(t.Context(), options)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Describe())
		}
		must(t, s.Stop())
	})
	return s, nil
}

func nextName() string { return fmt.Sprintf("r%d", shoots.Add(1)) }

// bindAndRelease binds the shoot, and releases the cloud's holds while no machine-controller-manager runs. It
// returns when gardenlet is about to hand the state to the Worker.
func bindAndRelease(t *testing.T, s *landscape.RunningShoot, releases ...func()) {
	t.Helper()
	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	for _, release := range releases {
		release()
	}
	pause.Resume()
}

func readShoot(t *testing.T, s *landscape.RunningShoot) *gardencorev1beta1.Shoot {
	t.Helper()
	shoot, err := s.Shoot(t.Context())
	must(t, err)
	return shoot
}

// bindUntil binds the shoot, and returns when gardenlet is paused before the step.
func bindUntil(t *testing.T, s *landscape.RunningShoot, step gardenlet.Step) *gardenlet.Pause {
	t.Helper()
	pause := s.Gardenlet.PauseBefore(step)
	do(t, s.Bind, pause.Reached)
	return pause
}

// resumeUntil lets a paused gardenlet go on, and returns when it is paused before the step.
func resumeUntil(t *testing.T, s *landscape.RunningShoot, pause *gardenlet.Pause, step gardenlet.Step) *gardenlet.Pause {
	t.Helper()
	next := s.Gardenlet.PauseBefore(step)
	pause.Resume()
	do(t, next.Reached)
	return next
}

// scaleUp adds a VM to the first zone, and returns the name of its Machine when the shoot has settled.
func scaleUp(t *testing.T, s *landscape.RunningShoot) string {
	t.Helper()
	logged := s.Cloud.Record()
	must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 1), 1))
	do(t, s.AwaitSettled)
	expect.Count(t, logged().Created(), 1)
	return logged().Created().Machines()[0]
}

// reconcile has gardenlet and the extension reconcile the shoot, and returns when it has settled.
func reconcile(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	must(t, s.RequestOperation(t.Context(), v1beta1constants.GardenerOperationReconcile))
	do(t, s.AwaitSettled)
}

// runRemedy runs the command of the rule's finding as printed, with the kubeconfig that check had.
func runRemedy(t *testing.T, item *expect.Checked, rule string, code int) {
	t.Helper()
	i := slices.IndexFunc(item.Findings, func(f validate.Finding) bool { return f.Rule == rule && f.Command != "" })
	if i < 0 {
		t.Fatalf("%s has no command: %+v", rule, item.Findings)
	}
	expect.Paste(t, land(), item.Findings[i].Command, code)
}
