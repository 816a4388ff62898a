package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Destinations reads the Seed, looks for leftovers in it, and has the garden dry-run each binding.
func (l Loader) Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination {
	if l.Access.Garden == nil {
		d := &inspect.Destination{
			Name: seed, SeedUnknown: contextIsSeed, BindingUnknown: contextIsSeed,
			Failures: []string{"--to needs the garden, but the current context is a seed"},
		}
		return slices.Repeat([]*inspect.Destination{d}, len(shoots))
	}

	shared := inspect.Destination{Name: seed}
	var err error
	shared.Seed, err = kube.Read(ctx, l.Access.Garden, kube.Seeds.Named("", seed), apijson.Parse[gardencorev1beta1.Seed])
	if err != nil {
		shared.SeedUnknown = err.Error()
		shared.Failures = append(shared.Failures, err.Error())
	}
	var leftovers map[string][]string
	if shared.Seed != nil {
		if shared.Hosted, shared.Incoming, err = l.countRoom(ctx, seed, shoots); err != nil {
			shared.RoomUnknown = err.Error()
			addFailure(&shared, err, kube.IsPermissionDenied)
		}
		if leftovers, err = l.findLeftovers(ctx, seed, shoots); err != nil {
			shared.LeftoversUnknown = "leftovers were not looked for: " + err.Error()
			addFailure(&shared, err, func(err error) bool { return kube.IsNoAccess(err) || kube.IsUnverified(err) })
		}
	}

	profiles := l.readCloudProfiles(ctx, shoots)
	destinations := make([]*inspect.Destination, len(shoots))
	byShoot := map[*inspect.Snapshot]*inspect.Destination{}
	for i, s := range shoots {
		d := shared
		d.Failures = slices.Clone(shared.Failures)
		d.Leftovers = leftovers[s.ControlPlaneNamespace]
		if len(d.Leftovers) > 0 {
			d.LeftoversUnknown = ""
		}
		if profile := profiles[source.CloudProfileOf(s)]; profile != nil {
			d.Providers = profile.SeedProviders(s)
		}
		destinations[i] = &d
		byShoot[s] = &d
	}
	source.ForEach(shoots, source.ParallelRequests, func(s *inspect.Snapshot) { l.dryRunBinding(ctx, s, byShoot[s]) })
	return destinations
}

// readCloudProfiles leaves out a profile that cannot be read. The warning about the provider then says so.
func (l Loader) readCloudProfiles(ctx context.Context, shoots []*inspect.Snapshot) map[source.Key]*source.CloudProfile {
	profiles := map[source.Key]*source.CloudProfile{}
	for _, s := range shoots {
		key := source.CloudProfileOf(s)
		if _, tried := profiles[key]; tried || key.Name == "" {
			continue
		}
		resource := kube.CloudProfiles
		if key.Namespace != "" {
			resource = kube.NamespacedCloudProfiles
		}
		profiles[key], _ = kube.Read(ctx, l.Access.Garden, resource.Named(key.Namespace, key.Name), apijson.Parse[source.CloudProfile])
	}
	return profiles
}

func addFailure(d *inspect.Destination, err error, isTolerated func(error) bool) {
	if !isTolerated(err) {
		d.Failures = append(d.Failures, err.Error())
	}
}

func (l Loader) dryRunBinding(ctx context.Context, s *inspect.Snapshot, d *inspect.Destination) {
	if d.Seed == nil {
		d.BindingUnknown = "there is no seed to bind to"
		return
	}
	patch, _ := json.Marshal(map[string]map[string]string{"spec": {"seedName": d.Name}})
	err := l.Access.Garden.DryRun(ctx, kube.Shoots.Named(s.Namespace, s.Name).Sub("binding"), patch)
	var failed *kube.Error
	switch {
	case err == nil:
	case kube.IsRefusal(err) && errors.As(err, &failed):
		d.Refusal, _, _ = strings.Cut(failed.Reason(), "\n")
	default:
		d.BindingUnknown = err.Error()
		addFailure(d, err, kube.IsPermissionDenied)
	}
}

func (l Loader) countRoom(ctx context.Context, seed string, asked []*inspect.Snapshot) (hosted, incoming int, err error) {
	shoots, err := l.ShootsOn(ctx, seed)
	if err != nil {
		return 0, 0, err
	}
	hosted, incoming = source.CountRoom(seed, shoots, asked)
	return hosted, incoming, nil
}

// ShootsOn lists the Shoots that are on the seed, or are moving to it or from it, with only their seeds and stage.
func (l Loader) ShootsOn(ctx context.Context, seed string) ([]*gardencorev1beta1.Shoot, error) {
	byKey := map[source.Key]*gardencorev1beta1.Shoot{}
	for _, field := range []string{"spec.seedName=", "status.seedName="} {
		shoots, err := kube.List(ctx, l.Access.Garden, kube.Shoots, kube.Query{Fields: field + seed}, source.ParsePlacement)
		if err != nil {
			return nil, err
		}
		for _, shoot := range shoots {
			if source.IsOnSeed(shoot, seed) {
				byKey[source.Key{Namespace: shoot.Namespace, Name: shoot.Name}] = shoot
			}
		}
	}
	return slices.Collect(maps.Values(byKey)), nil
}

// findLeftovers returns, by control plane namespace, the objects that the destination has of shoots that are not on it.
// For an unverified seed, it returns what it has found together with the error.
func (l Loader) findLeftovers(ctx context.Context, name string, shoots []*inspect.Snapshot) (map[string][]string, error) {
	shoots = slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool {
		return s.SeedName() == name || s.SelfHosted() || s.ControlPlaneNamespace == ""
	})
	if len(shoots) == 0 {
		return nil, nil
	}
	seed, err := l.Access.OtherSeed(ctx, name)
	if err != nil {
		return nil, err
	}
	b := newBatch(seed, shoots...)
	byName, undecoded, err := b.listClusters(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string][]string{}
	for _, s := range shoots {
		cluster := byName[s.ControlPlaneNamespace]
		if err := seed.CheckCluster(cluster); err != nil {
			return nil, err
		}
		if name := s.ControlPlaneNamespace; cluster != nil || undecoded[source.Key{Name: name}] != nil {
			found[name] = []string{"Cluster/" + name}
		}
	}
	for _, kind := range slices.Concat(source.KindsOf(inspect.InputWorker), source.KindsOf(inspect.InputObjects)) {
		objects, _, err := listOwned(ctx, b, kind.Resource, kube.Query{}, func(data []byte) (string, error) {
			return kind.Name + "/" + apijson.KeyOf(data).Name, nil
		})
		if err != nil && !errors.Is(err, kube.ErrNotServed) {
			return nil, err
		}
		for _, o := range objects {
			found[o.shoot.ControlPlaneNamespace] = append(found[o.shoot.ControlPlaneNamespace], o.object)
		}
	}
	return found, seed.Unverified
}
