package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readHostSeeds reads the seeds in parallel. A seed that fails leaves gaps in its own shoots only.
func (b *batch) readHostSeeds(ctx context.Context) {
	if len(b.wanted(hostSeed)) == 0 {
		return
	}
	isOnlyShoot := len(b.shoots) == 1
	for _, s := range b.shoots {
		switch {
		case s.SelfHosted() && !isOnlyShoot:
			b.with(s).skipPlace("a self-hosted shoot's own cluster is read only when it is the only selected shoot", hostSeed)
		case !s.SelfHosted() && !hasControlPlane(s):
			for _, in := range b.wanted(hostSeed) {
				b.with(s).markRead(in.name)
			}
		}
	}
	batches := b.bySeed(func(s *inspect.Snapshot) bool {
		if s.SelfHosted() {
			return isOnlyShoot
		}
		return hasControlPlane(s)
	})

	var mutex sync.Mutex
	done, total := 0, 0
	for _, hosted := range batches {
		total += len(hosted.shoots)
	}
	reportProgress := func(shoots int) {
		mutex.Lock()
		defer mutex.Unlock()
		done += shoots
		if b.query.Progress != nil {
			b.query.Progress(done, total)
		}
	}
	reportProgress(0)
	source.ForEach(batches, source.ParallelRequests, func(hosted *batch) {
		hosted.readHostSeed(ctx)
		reportProgress(len(hosted.shoots))
	})
}

// hasControlPlane is false for a new shoot, of which no seed has anything yet.
func hasControlPlane(s *inspect.Snapshot) bool {
	return s.SeedName() != "" && s.ControlPlaneNamespace != ""
}

func (b *batch) readHostSeed(ctx context.Context) {
	name := b.shoots[0].SeedName()
	seed, err := b.access.HostSeed(ctx, name)
	if name == "" && kube.IsNoAccess(err) {
		b.skipPlace(err.Error(), hostSeed)
		return
	}
	if err != nil {
		b.failPlace(err, hostSeed)
		return
	}
	b.seed = seed

	var group sync.WaitGroup
	group.Go(func() { b.read(ctx, hostSeed, earlyPhase, mainPhase, latePhase) })
	byName, undecoded, err := b.listClusters(ctx)
	group.Wait()
	for _, s := range b.shoots {
		if err := cmp.Or(err, undecoded[source.Key{Name: s.ControlPlaneNamespace}]); err != nil {
			// What was read is still shown, but the gap rules out a verdict and a repair.
			b.with(s).fail(err, inspect.InputSeed)
			continue
		}
		cluster := byName[s.ControlPlaneNamespace]
		if err := seed.CheckHosts(s, cluster); err != nil {
			b.discardSeedInputs(s, err)
		} else if cluster != nil {
			s.Seed, s.AppliedIPVS = cmp.Or(s.Seed, cluster.Seed), cluster.UsesIPVS()
		}
	}
}

// listClusters finds none in a cluster without that API, as a self-hosted shoot's may be.
func (b *batch) listClusters(ctx context.Context) (map[string]*inspect.Cluster, kube.Undecoded, error) {
	list, undecoded, err := kube.GetOrList(ctx, b.seed.Client, kube.Clusters, kube.Query{}, b.controlPlaneNamespace(),
		kube.ParseClusterSeed)
	if errors.Is(err, kube.ErrNotServed) {
		return nil, nil, nil
	}
	byName := map[string]*inspect.Cluster{}
	for _, cluster := range list {
		byName[cluster.Name] = cluster
	}
	return byName, undecoded, err
}

// discardSeedInputs replaces what was read from the wrong seed by the error.
func (b *batch) discardSeedInputs(s *inspect.Snapshot, err error) {
	for _, in := range b.wanted(hostSeed) {
		s.Clear(in.name)
		b.gaps.Lock()
		s.Gaps = slices.DeleteFunc(s.Gaps, func(gap inspect.Gap) bool { return gap.Input == in.name })
		b.gaps.Unlock()
		b.with(s).fail(err, in.name)
	}
}
