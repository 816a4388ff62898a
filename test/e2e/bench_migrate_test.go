package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// pollCounter counts the requests of each poll of migrate. A poll has one list of ShootStates.
type pollCounter struct {
	mutex    sync.Mutex
	requests []int
}

func (c *pollCounter) count(_ context.Context, request landscape.Request) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.requests) == 0 || (request.Resource == "shootstates" && request.Verb == "list" && !request.IsContinued) {
		c.requests = append(c.requests, 0)
	}
	c.requests[len(c.requests)-1]++
	return nil
}

func (c *pollCounter) polls() []int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.requests)
}

// awaitPoll returns the requests of a whole poll that begins after this call.
func (c *pollCounter) awaitPoll(ctx context.Context) (int, error) {
	wanted := len(c.polls()) + 1
	err := landscape.Await(ctx, func() error {
		if len(c.polls()) <= wanted+1 {
			return errors.New("migrate does not poll")
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return c.polls()[wanted], nil
}

func forEachShoot(shoots []*landscape.Shoot, do func(int, *landscape.Shoot) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i, s := range shoots {
		group.Go(func() error { return do(i, s) })
	}
	return group.Wait()
}

// After the first shoot, 250 are under way at once: half of them migrating, and half restoring.
func BenchmarkMigrateFleet(b *testing.B) {
	ctx := b.Context()
	shoots := make([]*landscape.Shoot, 251)
	must(b, forEachShoot(shoots, func(i int, _ *landscape.Shoot) (err error) {
		w := fixture.NewShoot(landscape.OpenProject, fmt.Sprintf("m%03d", i), fixture.Size{Pools: 1, Zones: 2, PerZone: 5}, time.Now().Truncate(time.Second))
		w.Shoot.Labels = map[string]string{"benchmark": "migrate"}
		shoots[i], err = land().Create(ctx, w)
		return err
	}))
	counter := &pollCounter{}
	proxy, err := land().StartProxy(land().Admin(), counter.count)
	must(b, err)
	defer func() { must(b, proxy.Stop()) }()

	var requests int
	var gardenlet errgroup.Group
	gardenlet.Go(func() (err error) {
		if err := migrateOnceBound(ctx, shoots[0]); err != nil {
			return err
		}
		if err := forEachShoot(shoots[1:], func(i int, s *landscape.Shoot) error {
			steps := []func(context.Context) error{awaitBinding(s), s.BeginMigrate, s.MigrateWorker, s.SaveState, s.HandOver, s.BeginRestore}
			return landscape.Steps(ctx, steps[:4+2*(i%2)]...)
		}); err != nil {
			return err
		}
		if requests, err = counter.awaitPoll(ctx); err != nil {
			return err
		}
		return forEachShoot(shoots[1:], func(i int, s *landscape.Shoot) error {
			steps := []func(context.Context) error{s.HandOver, s.BeginRestore, s.RestoreWorker, s.RestoreMachines, s.AdoptMachines, s.FinishRestore}
			return landscape.Steps(ctx, steps[2*(i%2):]...)
		})
	})
	dir := b.TempDir()
	mib := memoryOf(b, pluginPath(), "migrate", "--seed", fixture.Source, "-l", "benchmark=migrate", "--to", fixture.Destination,
		"--ignore", "unguarded", "--max-parallel", "250", "--dir", dir, "--timeout", "25m", "--apply", "--kubeconfig", proxy.Kubeconfig)
	report, err := os.ReadFile(filepath.Join(dir, "report.md"))
	must(b, err)
	contains(b, string(report), "OK: 251 done.")
	must(b, gardenlet.Wait())
	b.ReportMetric(float64(requests), "requests/poll")
	b.ReportMetric(mib, "MiB")
	b.ReportMetric(0, "ns/op")
}
