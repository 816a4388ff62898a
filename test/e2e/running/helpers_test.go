package running

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// pool is the name of each shoot's one pool.
const pool = "web"

var shoots atomic.Int32

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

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

// machinesWithVMs returns the names of the Machines whose VMs are alive, sorted.
func machinesWithVMs(s *landscape.RunningShoot) []string {
	var names []string
	for _, vm := range s.Cloud.VMs() {
		names = append(names, vm.Machine)
	}
	slices.Sort(names)
	return names
}

// recordCloud returns a function that returns the cloud's events from this point on.
func recordCloud(s *landscape.RunningShoot) func() cloud.Log {
	before := len(s.Cloud.Log())
	return func() cloud.Log { return s.Cloud.Log()[before:] }
}

// expectEvents expects one event for each of these Machines, and no other.
func expectEvents(t *testing.T, events cloud.Log, machines ...string) {
	t.Helper()
	if !slices.Equal(events.Machines(), slices.Sorted(slices.Values(machines))) {
		t.Fatalf("want events for %v, got:\n%s", machines, events)
	}
}

func expectCount(t *testing.T, events cloud.Log, want int) {
	t.Helper()
	if len(events) != want {
		t.Fatalf("want %d events, got %d:\n%s", want, len(events), events)
	}
}

// expectLost expects that the orphan collector deleted these Machines' VMs without a drain, and that no other VM was deleted.
func expectLost(t *testing.T, events cloud.Log, machines ...string) {
	t.Helper()
	expectEvents(t, events.Deleted(), machines...)
	expectEvents(t, events.Undrained().Orphans(), machines...)
}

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
	logged := recordCloud(s)
	must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 1), 1))
	do(t, s.AwaitSettled)
	expectCount(t, logged().Created(), 1)
	return logged().Created().Machines()[0]
}

// reconcile has gardenlet and the extension reconcile the shoot, and returns when it has settled.
func reconcile(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	must(t, s.RequestOperation(t.Context(), v1beta1constants.GardenerOperationReconcile))
	do(t, s.AwaitSettled)
}

func expectText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("want %q in:\n%s", text, output)
		}
	}
}
