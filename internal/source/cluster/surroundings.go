package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Surroundings reads the Seeds, the CloudProfiles, the other seeds and the Events. What cannot be read has its error.
func (l Loader) Surroundings(ctx context.Context, shoots []*inspect.Snapshot) *source.Surroundings {
	around := source.NewSurroundings(shoots)
	b := newBatch(nil, slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool { return s.Shoot == nil })...)
	b.access, b.garden = l.Access, l.Access.Garden
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { b.readEvents(ctx, around) })
	if b.garden == nil {
		return around
	}
	group.Go(func() { b.searchEverySeed(ctx, around) })
	list := b.readSeedList(ctx, "")
	around.Seeds, around.SeedsErr = list.seeds, list.err

	// Like a verdict, a dump does without these two if they cannot be read.
	var seedShoots map[source.Key]string
	if slices.ContainsFunc(b.shoots, func(s *inspect.Snapshot) bool { return s.Namespace == v1beta1constants.GardenNamespace }) {
		seedShoots, _ = l.SeedShoots(ctx)
	}
	profiles := l.readCloudProfiles(ctx, b.shoots)
	for _, s := range b.shoots {
		around.Shoots[s].ManagedSeed = seedShoots[source.KeyOf(s)]
		if profile := profiles[source.CloudProfileOf(s)]; profile != nil {
			around.Shoots[s].SeedProviders = profile.SeedProviders(s)
		}
	}
	return around
}

// searchEverySeed takes each seed for a possible source, since the export that would tell is not at hand.
func (b *batch) searchEverySeed(ctx context.Context, around *source.Surroundings) {
	configured := b.configuredSeeds(ctx)
	searches := controllerSearches{}
	for _, s := range b.shoots {
		seeds := append(slices.Clone(configured), s.BoundTo())
		if kept := s.SafetyCopyExport(); kept != nil {
			seeds = append(seeds, kept.Shoot.Seed)
		}
		for _, seed := range slices.Compact(slices.Sorted(slices.Values(seeds))) {
			if seed != "" && seed != s.SeedName() && hasControlPlane(s) {
				searches.add(s, otherSeed{name: seed, maybeSource: true})
			}
		}
	}
	b.runSearches(ctx, searches)
	for _, seed := range slices.SortedFunc(maps.Keys(searches), otherSeed.compare) {
		for _, s := range searches[seed].shoots {
			found := searches[seed].resultFor(seed.name, s)
			found.IsConfigured = slices.Contains(configured, seed.name)
			around.Shoots[s].OtherSeeds = append(around.Shoots[s].OtherSeeds, found)
		}
	}
}
