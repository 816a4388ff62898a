package cluster

import (
	"cmp"
	"context"
	"slices"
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
	// maybeSource is true if that is decided later.
	maybeSource bool
}

func (o otherSeed) compare(other otherSeed) int { return cmp.Compare(o.name, other.name) }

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

type controllerSearches map[otherSeed]*controllerSearch

func (c controllerSearches) add(s *inspect.Snapshot, seed otherSeed) {
	if c[seed] == nil {
		c[seed] = &controllerSearch{runs: map[*inspect.Snapshot]bool{}, wrongSeed: map[*inspect.Snapshot]error{}}
	}
	c[seed].shoots = append(c[seed].shoots, s)
}

func (c *controllerSearch) resultFor(seed string, s *inspect.Snapshot) source.OtherSeed {
	return source.OtherSeed{
		Name: seed, Runs: c.runs[s], Unread: c.unread[s],
		Err: cmp.Or(c.wrongSeed[s], c.err), FailsInSource: c.failed || c.wrongSeed[s] != nil,
	}
}

// readOtherSeeds looks for each shoot's machine-controller-manager in the seeds that do not hold the shoot.
func (b *batch) readOtherSeeds(ctx context.Context) error {
	configured := sync.OnceValue(func() []string {
		return slices.DeleteFunc(Loader{b.access}.SeedNames(ctx), func(seed string) bool { return !b.access.IsConfigured(seed) })
	})
	searches := controllerSearches{}
	for _, s := range b.shoots {
		seeds, isSource := b.query.SeedsToSearch(s, configured)
		for _, seed := range seeds {
			searches.add(s, otherSeed{name: seed, isSource: isSource})
		}
	}
	b.runSearches(ctx, searches)
	for _, s := range b.shoots {
		seeds, isSource := b.query.SeedsToSearch(s, configured)
		var found []source.OtherSeed
		for _, seed := range seeds {
			found = append(found, searches[otherSeed{name: seed, isSource: isSource}].resultFor(seed, s))
		}
		source.AddOtherSeeds(s, found, isSource)
	}
	return nil
}

func (b *batch) runSearches(ctx context.Context, searches controllerSearches) {
	var group sync.WaitGroup
	for seed, search := range searches {
		group.Go(func() { b.search(ctx, seed, search) })
	}
	group.Wait()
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
	if search.err == nil || (!seed.isSource && !seed.maybeSource) || kube.IsNoAccess(search.err) || kube.IsUnverified(search.err) {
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
