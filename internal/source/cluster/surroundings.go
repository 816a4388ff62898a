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
	group.Go(func() { b.searchOtherSeeds(ctx, around) })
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

// searchOtherSeeds takes each seed for a possible source, since the export that would tell is not at hand. It has the
// garden issue kubeconfigs for the seeds that nothing names only if a shoot has just moved.
func (b *batch) searchOtherSeeds(ctx context.Context, around *source.Surroundings) {
	all := Loader{b.access}.SeedNames(ctx)
	configured := slices.DeleteFunc(slices.Clone(all), func(seed string) bool { return !b.access.IsConfigured(seed) })
	searches := controllerSearches{}
	for _, s := range b.shoots {
		seeds := append(slices.Clone(configured), s.BoundTo())
		if s.Stage().InDestination() || s.RestoreEnded() {
			seeds = append(seeds, all...)
		}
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
