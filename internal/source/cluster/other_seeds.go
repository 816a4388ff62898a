package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// candidateTimeout keeps a seed that may be unrelated to the shoot from delaying the answer.
const candidateTimeout = 5 * time.Second

// otherSeed is a seed in which to look for the machine-controller-managers of shoots that it does not hold.
type otherSeed struct {
	name string
	// isSource is true if the shoots are known to have come from it.
	isSource bool
}

// controllerSearch is the result of one such look.
type controllerSearch struct {
	shoots []*inspect.Snapshot
	runs   map[*inspect.Snapshot]bool
	// wrongSeed has the shoots whose running controller belongs to another seed's Cluster.
	wrongSeed map[*inspect.Snapshot]error
	// unread has the shoots whose controller may be running there, because an object could not be read.
	unread map[*inspect.Snapshot]error
	// err applies to the shoots whose controller does not run, and failed says that it counts as a failure.
	err    error
	failed bool
}

// readOtherSeeds looks for each shoot's machine-controller-manager in the seeds that do not hold the shoot.
func (b *batch) readOtherSeeds(ctx context.Context) error {
	searches := b.planSearches(ctx)
	var group sync.WaitGroup
	for seed, search := range searches {
		group.Go(func() { b.search(ctx, seed, search) })
	}
	group.Wait()

	for _, seed := range slices.SortedFunc(maps.Keys(searches), func(x, y otherSeed) int { return strings.Compare(x.name, y.name) }) {
		search := searches[seed]
		for _, s := range search.shoots {
			err, failed := search.err, search.failed
			if search.wrongSeed[s] != nil {
				err, failed = search.wrongSeed[s], seed.isSource
			}
			switch {
			case search.unread[s] != nil:
				b.with(s).fail(fmt.Errorf("machine-controller-manager may run in %s: %w",
					seed.name, search.unread[s]), inspect.InputOtherSeeds)
			case search.runs[s]:
				s.ControllersElsewhere = append(s.ControllersElsewhere, seed.name)
			case failed:
				b.with(s).fail(fmt.Errorf("machine-controller-manager may still run in the source seed: %w", err), inspect.InputOtherSeeds)
			case err != nil:
				b.with(s).skip(err.Error(), inspect.InputOtherSeeds)
			}
		}
	}
	return nil
}

func (b *batch) planSearches(ctx context.Context) map[otherSeed]*controllerSearch {
	searches := map[otherSeed]*controllerSearch{}
	add := func(s *inspect.Snapshot, seed otherSeed) {
		if searches[seed] == nil {
			searches[seed] = &controllerSearch{runs: map[*inspect.Snapshot]bool{}, wrongSeed: map[*inspect.Snapshot]error{}}
		}
		searches[seed].shoots = append(searches[seed].shoots, s)
	}
	// After the hand-over no object names the source seed, so any configured seed may be it.
	configured := sync.OnceValue(func() []string {
		return slices.DeleteFunc(Loader{b.access}.SeedNames(ctx), func(seed string) bool { return !b.access.IsConfigured(seed) })
	})
	for _, s := range b.shoots {
		source := ""
		if b.query.SourceSeed != nil {
			source = b.query.SourceSeed(s)
		}
		switch {
		case source != "" && source != s.SeedName():
			add(s, otherSeed{name: source, isSource: true})
		case s.Stage().EmptiesSource():
			add(s, otherSeed{name: s.BoundTo()})
		case s.Stage().InDestination():
			candidates := slices.DeleteFunc(slices.Clone(configured()), func(seed string) bool { return seed == s.SeedName() })
			if len(candidates) == 0 {
				b.with(s).skip("no other seed was read; an export names the source seed (--against)", inspect.InputOtherSeeds)
			}
			for _, seed := range candidates {
				add(s, otherSeed{name: seed})
			}
		}
	}
	return searches
}

// search counts a failed read as a failure only in a source seed, and not if that has been deleted, cannot be
// reached with the user's flags or cannot be verified.
func (b *batch) search(ctx context.Context, seed otherSeed, search *controllerSearch) {
	if !seed.isSource {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, candidateTimeout)
		defer cancel()
	}
	search.err = b.with(search.shoots...).findControllers(ctx, seed.name, search)
	if search.err == nil || !seed.isSource || kube.IsNoAccess(search.err) || kube.IsUnverified(search.err) {
		return
	}
	object, err := b.access.Garden.Get(ctx, kube.Seeds.Named("", seed.name))
	search.failed = object != nil || err != nil
}

func (b *batch) findControllers(ctx context.Context, name string, search *controllerSearch) (err error) {
	if b.seed, err = b.access.OtherSeed(ctx, name); err != nil {
		return err
	}
	controllers, undecoded, err := listOwned(ctx, b, kube.Deployments,
		kube.Query{Fields: "metadata.name=" + v1beta1constants.DeploymentNameMachineControllerManager}, source.ParseController)
	if err != nil {
		return err
	}
	search.unread = undecoded
	for _, c := range controllers {
		if !c.object.Running() {
			continue
		}
		// If this were the shoot's own seed, the user would be told to stop the only controller.
		cluster, err := kube.Read(ctx, b.seed.Client, kube.Clusters.Named("", c.shoot.ControlPlaneNamespace), kube.ParseClusterSeed)
		if err != nil && b.seed.Unverified != nil {
			search.unread[c.shoot] = err
			continue
		}
		search.wrongSeed[c.shoot] = b.seed.CheckCluster(cluster)
		search.runs[c.shoot] = search.wrongSeed[c.shoot] == nil
	}
	return b.seed.Unverified
}
