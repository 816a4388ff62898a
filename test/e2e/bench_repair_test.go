package e2e

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// BenchmarkRepairHold measures from the start of the plugin until the Deployment has no replica, while the Nodes hang.
func BenchmarkRepairHold(b *testing.B) {
	size := fixture.Size{Pools: 4, Zones: 3, PerZone: 100}
	s := create(b, fixture.NewShoot(landscape.OpenProject, fmt.Sprintf("hold%d", shoots.Add(1)), size, time.Now().Truncate(time.Second)))
	do(b, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker)
	nodes, err := land().StartProxy(landscape.User{land().Garden.Name: s.Seed().Config}, func(ctx context.Context, _ landscape.Request) error {
		<-ctx.Done()
		return ctx.Err()
	})
	must(b, err)
	defer func() { must(b, nodes.Stop()) }()

	median := func() float64 {
		var samples []time.Duration
		for range 5 {
			samples = append(samples, timeHold(b, s, nodes.Kubeconfig))
		}
		return milliseconds(percentile(samples, 0.5))
	}
	b.ReportMetric(median(), "ms-all-missing")
	do(b, s.RestoreMachines)
	must(b, s.ShallowDelete(b.Context(), s.Machines[0]))
	b.ReportMetric(median(), "ms-one-missing")
	b.ReportMetric(0, "ns/op")
}

func timeHold(b *testing.B, s *landscape.Shoot, nodesKubeconfig string) time.Duration {
	b.Helper()
	ctx, seed, controller := b.Context(), s.Seed().Client, s.Controller.DeepCopy()
	must(b, seed.Patch(ctx, controller, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null},"spec":{"replicas":1}}`))))
	cmd := command(b, pluginPath(), "repair", s.Key().String(), "--apply", "--shoot-kubeconfig", nodesKubeconfig, "--backup-dir", b.TempDir())
	start := time.Now()
	must(b, cmd.Start())
	defer func() { _ = errors.Join(cmd.Process.Kill(), cmd.Wait()) }()
	for ; time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		current := &appsv1.Deployment{}
		if must(b, seed.Get(ctx, client.ObjectKeyFromObject(controller), current)); *current.Spec.Replicas == 0 {
			return time.Since(start)
		}
	}
	b.Fatal("repair has not stopped machine-controller-manager")
	return 0
}
