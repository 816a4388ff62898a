package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/snapshot"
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
	shoots, err := kube.GetOrList(ctx, b.access.Garden, kube.Shoots, list, name, snapshot.ParseShoot)
	if err != nil {
		return nil, err
	}
	var snapshots []*inspect.Snapshot
	for _, shoot := range shoots {
		if s := inspect.NewSnapshot(shoot); query.Matches(s) {
			snapshots = append(snapshots, s)
		}
	}
	switch {
	case len(snapshots) > 0:
	case query.Name != "" && len(shoots) > 0:
		return nil, fmt.Errorf("shoot %q does not match %s", query.Name, query.Filters())
	case query.Name != "" && query.Namespace == "":
		return nil, fmt.Errorf("shoot %q is %w in any namespace", query.Name, snapshot.ErrNotFound)
	case query.Name != "":
		return nil, fmt.Errorf("shoot %q is %w in namespace %q", query.Name, snapshot.ErrNotFound, query.Namespace)
	case query.Seed != "":
		// An empty seed is a result, but a mistyped name is an error.
		if seed, err := b.access.Garden.Get(ctx, kube.Seeds.Named("", query.Seed)); seed == nil && err == nil {
			return nil, fmt.Errorf("seed %q is %w", query.Seed, snapshot.ErrNotFound)
		}
	}
	return snapshots, nil
}

// projectQuery selects the shoots' namespace, or all if they have several.
func (b *batch) projectQuery() kube.Query {
	return kube.Query{Namespace: b.common(func(s *inspect.Snapshot) string { return s.Namespace })}
}

func (b *batch) readSeedObjects(ctx context.Context) error {
	read := func(name string) ([]*gardencorev1beta1.Seed, error) {
		return kube.GetOrList(ctx, b.access.Garden, kube.Seeds, kube.Query{}, name, apijson.Parse[gardencorev1beta1.Seed])
	}
	name := b.common((*inspect.Snapshot).SeedName)
	seeds, err := read(name)
	if name != "" && slices.ContainsFunc(b.shoots, func(s *inspect.Snapshot) bool { return s.BoundTo() != "" }) {
		// The destinations are optional, so an error is ignored.
		destinations, _ := read(b.common((*inspect.Snapshot).BoundTo))
		seeds = append(seeds, destinations...)
	}
	byName := map[string]*gardencorev1beta1.Seed{}
	for _, seed := range seeds {
		byName[seed.Name] = seed
	}
	for _, s := range b.shoots {
		// The Cluster's copy of the Seed is used if the garden's cannot be read.
		s.Seed = cmp.Or(byName[s.SeedName()], s.Seed)
		s.BoundSeed = byName[s.BoundTo()]
		if s.SeedName() != "" && err != nil && (s.Seed == nil || kube.IsPermissionDenied(err)) {
			b.with(s).fail(err, inspect.InputSeed)
		}
	}
	return nil
}

func (b *batch) readShootStates(ctx context.Context) error {
	byKey := map[snapshot.Key]*inspect.Snapshot{}
	for _, s := range b.shoots {
		byKey[snapshot.KeyOf(s)] = s
	}
	name := ""
	if len(b.shoots) == 1 {
		name = b.shoots[0].Name
	}
	shootStates, err := kube.GetOrList(ctx, b.access.Garden, kube.ShootStates, b.projectQuery(), name, func(data []byte) (*inspect.ShootState, error) {
		if byKey[apijson.KeyOf(data)] == nil {
			return nil, nil
		}
		return inspect.ParseShootState(data)
	})
	for _, shootState := range shootStates {
		byKey[snapshot.Key{Namespace: shootState.Namespace, Name: shootState.Name}].ShootState = shootState
	}
	return err
}

func (b *batch) readBastions(ctx context.Context) error {
	bastions, err := kube.List(ctx, b.access.Garden, kube.Bastions, b.projectQuery(), apijson.Parse[snapshot.Bastion])
	for _, s := range b.shoots {
		s.Bastions = snapshot.BastionsOf(s, bastions)
	}
	return err
}

// readManagedSeeds skips shoots without a ShootState, because only the rule on its age uses the result.
func (b *batch) readManagedSeeds(ctx context.Context) error {
	batches := b.bySeed(func(s *inspect.Snapshot) bool { return s.ShootState != nil && s.SeedName() != "" })
	parallel.ForEach(batches, parallel.Requests, func(hosted *batch) {
		// Like gardenlet, treat a seed as unmanaged if this read fails.
		managed, _ := b.access.Garden.Get(ctx, kube.ManagedSeeds.Named(v1beta1constants.GardenNamespace, hosted.shoots[0].SeedName()))
		for _, s := range hosted.shoots {
			s.ManagedSeed = managed != nil
		}
	})
	return nil
}

// SeedShoots returns the names of the ManagedSeeds by their shoots.
func (l Loader) SeedShoots(ctx context.Context) (map[snapshot.Key]string, error) {
	query := kube.Query{Namespace: v1beta1constants.GardenNamespace}
	managed, err := kube.List(ctx, l.Access.Garden, kube.ManagedSeeds, query, apijson.Parse[snapshot.ManagedSeed])
	return snapshot.SeedShoots(managed), err
}
