package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (b *batch) listShoots(ctx context.Context) ([]*inspect.Snapshot, error) {
	query := b.query
	if query.Keys != nil {
		return b.listByKeys(ctx)
	}
	list := kube.Query{Namespace: query.Namespace}
	name := query.Name
	var fields []string
	if query.Seed != "" {
		fields = append(fields, "status.seedName="+query.Seed)
	}
	if name != "" && query.Namespace == "" {
		fields = append(fields, "metadata.name="+name)
		name = ""
	}
	list.Fields = strings.Join(fields, ",")
	if query.Labels != nil {
		list.Labels = query.Labels.String()
	}
	shoots, err := b.getOrListShoots(ctx, list, name)
	if err != nil {
		return nil, err
	}
	snapshots := slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool { return !query.Matches(s) })
	switch {
	case len(snapshots) > 0:
	case query.Name != "" && len(shoots) > 0:
		return nil, fmt.Errorf("shoot %q does not match %s", query.Name, query.Filters())
	case query.Name != "" && query.Namespace == "":
		return nil, fmt.Errorf("shoot %q is %w in any namespace", query.Name, source.ErrNotFound)
	case query.Name != "":
		return nil, fmt.Errorf("shoot %q is %w in namespace %q", query.Name, source.ErrNotFound, query.Namespace)
	case query.Seed != "":
		// An empty seed is a result, but a mistyped name is an error.
		if seed, err := b.access.Garden.Get(ctx, kube.Seeds.Named("", query.Seed)); seed == nil && err == nil {
			return nil, fmt.Errorf("seed %q is %w", query.Seed, source.ErrNotFound)
		}
	}
	return snapshots, nil
}

// getOrListShoots also returns a Snapshot, with a gap, for each Shoot that cannot be decoded.
func (b *batch) getOrListShoots(ctx context.Context, query kube.Query, name string) ([]*inspect.Snapshot, error) {
	shoots, undecoded, err := kube.GetOrList(ctx, b.access.Garden, kube.Shoots, query, name, source.ParseShoot)
	var snapshots []*inspect.Snapshot
	for _, shoot := range shoots {
		snapshots = append(snapshots, inspect.NewSnapshot(shoot))
	}
	for key, err := range undecoded {
		s := &inspect.Snapshot{Namespace: key.Namespace, Name: key.Name}
		source.Fail(s, err, inspect.InputShoot)
		snapshots = append(snapshots, s)
	}
	return snapshots, err
}

// seedList is the result of one read of Seeds.
type seedList struct {
	seeds     []*gardencorev1beta1.Seed
	undecoded kube.Undecoded
	err       error
}

func (b *batch) readSeedList(ctx context.Context, name string) (list seedList) {
	list.seeds, list.undecoded, list.err = kube.GetOrList(ctx, b.access.Garden, kube.Seeds, kube.Query{},
		name, apijson.Parse[gardencorev1beta1.Seed])
	return list
}

// find returns nil for an empty name, and for a Seed that does not exist.
func (l *seedList) find(name string) (*gardencorev1beta1.Seed, error) {
	if name == "" {
		return nil, nil
	}
	if i := slices.IndexFunc(l.seeds, func(seed *gardencorev1beta1.Seed) bool { return seed.Name == name }); i >= 0 {
		return l.seeds[i], nil
	}
	return nil, cmp.Or(l.err, l.undecoded[source.Key{Name: name}])
}

func (b *batch) readSeedObjects(ctx context.Context) error {
	name := b.common((*inspect.Snapshot).SeedName)
	hosts := b.readSeedList(ctx, name)
	destinations := hosts
	if name != "" && slices.ContainsFunc(b.shoots, func(s *inspect.Snapshot) bool { return s.BoundTo() != "" }) {
		destinations = b.readSeedList(ctx, b.common((*inspect.Snapshot).BoundTo))
	}
	for _, s := range b.shoots {
		seed, err := hosts.find(s.SeedName())
		// The Cluster's copy of the Seed is used if the garden does not answer.
		s.Seed = cmp.Or(seed, s.Seed)
		if err != nil && (s.Seed == nil || kube.IsPermanent(err)) {
			b.with(s).fail(err, inspect.InputSeed)
		}
		if s.BoundSeed, err = destinations.find(s.BoundTo()); err != nil {
			b.with(s).addGap(inspect.Gap{Input: inspect.InputBoundSeed, Reason: err.Error(), Err: err})
		}
	}
	b.markRead(inspect.InputBoundSeed)
	return nil
}

// readManagedSeeds skips shoots without a ShootState, because only the rule on its age uses the result.
func (b *batch) readManagedSeeds(ctx context.Context) error {
	batches := b.bySeed(func(s *inspect.Snapshot) bool { return s.ShootState != nil && s.SeedName() != "" })
	source.ForEach(batches, source.ParallelRequests, func(hosted *batch) {
		// Like gardenlet, treat a seed as unmanaged if this read fails.
		managed, _ := b.access.Garden.Get(ctx, kube.ManagedSeeds.Named(v1beta1constants.GardenNamespace, hosted.shoots[0].SeedName()))
		for _, s := range hosted.shoots {
			s.ManagedSeed = managed != nil
		}
	})
	return nil
}

// SeedShoots returns the names of the ManagedSeeds by their shoots.
func (l Loader) SeedShoots(ctx context.Context) (map[source.Key]string, error) {
	query := kube.Query{Namespace: v1beta1constants.GardenNamespace}
	managed, err := kube.List(ctx, l.Access.Garden, kube.ManagedSeeds, query, apijson.Parse[kube.ManagedSeed])
	return source.SeedShoots(managed), err
}
