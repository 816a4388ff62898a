package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const parallelDryRuns = 8

// Destinations reads the Seed, looks for leftovers in it, and has the garden dry-run each binding.
func (c *Clusters) Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination {
	shared := inspect.Destination{Name: seed}
	if c.isSeed {
		shared.SeedUnknown, shared.BindingUnknown, shared.Failures = contextIsSeed, contextIsSeed, []string{"--to needs the garden, but the current context is a seed"}
		return slices.Repeat([]*inspect.Destination{&shared}, len(shoots))
	}

	var err error
	if shared.Seed, err = kube.Read(ctx, c.current, kube.Seeds.Named("", seed), apijson.Parse[gardencorev1beta1.Seed]); err != nil {
		shared.SeedUnknown = noteFailure(&shared, err, true)
	}
	var leftovers map[string][]string
	if shared.Seed != nil {
		if shared.Hosted, shared.Incoming, err = c.room(ctx, seed, shoots); err != nil {
			shared.RoomUnknown = noteFailure(&shared, err, !kube.IsPermissionDenied(err))
		}
		if leftovers, err = c.leftovers(ctx, seed, shoots); err != nil {
			shared.LeftoversUnknown = "leftovers were not looked for: " + noteFailure(&shared, err, !errors.Is(err, errNoAccess))
		}
	}

	destinations := make([]*inspect.Destination, len(shoots))
	var dryRuns errgroup.Group
	dryRuns.SetLimit(parallelDryRuns)
	for i, s := range shoots {
		d := shared
		d.Failures, d.Leftovers, destinations[i] = slices.Clone(shared.Failures), leftovers[s.ControlPlaneNamespace], &d
		dryRuns.Go(func() error {
			c.dryRun(ctx, s, &d)
			return nil
		})
	}
	_ = dryRuns.Wait()
	return destinations
}

func noteFailure(d *inspect.Destination, err error, needed bool) string {
	if needed {
		d.Failures = append(d.Failures, err.Error())
	}
	return err.Error()
}

func (c *Clusters) dryRun(ctx context.Context, s *inspect.Snapshot, d *inspect.Destination) {
	if d.Seed == nil {
		d.BindingUnknown = "there is no seed to bind to"
		return
	}
	name, _ := json.Marshal(d.Name)
	err := c.current.DryRun(ctx, kube.Shoots.Named(s.Namespace, s.Name).Sub("binding"), fmt.Appendf(nil, `{"spec":{"seedName":%s}}`, name))
	var failed *kube.Error
	switch {
	case err == nil:
	case kube.IsRefusal(err) && errors.As(err, &failed):
		d.Refusal, _, _ = strings.Cut(failed.Reason(), "\n")
	default:
		d.BindingUnknown = noteFailure(d, err, !kube.IsPermissionDenied(err))
	}
}

func (c *Clusters) room(ctx context.Context, seed string, asked []*inspect.Snapshot) (hosted, incoming int, err error) {
	byName := map[snapshot.Key]*gardencorev1beta1.Shoot{}
	for _, field := range []string{"spec.seedName=", "status.seedName="} {
		shoots, err := kube.List(ctx, c.current, kube.Shoots, kube.Query{Fields: field + seed}, snapshot.ParseShoot)
		if err != nil {
			return 0, 0, err
		}
		for _, shoot := range shoots {
			byName[snapshot.Key{Namespace: shoot.Namespace, Name: shoot.Name}] = shoot
		}
	}
	hosted, incoming = snapshot.CountRoom(seed, slices.Collect(maps.Values(byName)), asked)
	return hosted, incoming, nil
}

// leftovers finds, by control plane namespace, what the destination still has of shoots that are not on it.
func (c *Clusters) leftovers(ctx context.Context, seed string, shoots []*inspect.Snapshot) (map[string][]string, error) {
	shoots = slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool {
		return s.SeedName() == seed || s.SelfHosted() || s.ControlPlaneNamespace == ""
	})
	if len(shoots) == 0 {
		return nil, nil
	}
	destination, err := c.access.client(ctx, c.current, seedRole{name: seed})
	if err != nil {
		return nil, err
	}
	r := newSeedReading(destination, shoots, &sync.Mutex{})
	found := map[string][]string{}
	clusters, err := readSome(ctx, destination, kube.Clusters, kube.Query{}, r.scope.Namespace, parseClusterSeed)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		if cluster.Seed != nil && cluster.Seed.Name != seed {
			return nil, fmt.Errorf("the cluster reached as seed %s is seed %s", seed, cluster.Seed.Name)
		}
		if r.byNamespace[cluster.Name] != nil {
			found[cluster.Name] = []string{"Cluster/" + cluster.Name}
		}
	}
	for kind, resource := range map[string]kube.Resource{
		extensionsv1alpha1.WorkerResource: kube.Workers, inspect.KindMachineDeployment: kube.MachineDeployments,
		inspect.KindMachineSet: kube.MachineSets, inspect.KindMachine: kube.Machines,
	} {
		objects, err := listOwned(ctx, r, resource, kube.Query{}, func(data []byte) (string, error) { return kind + "/" + apijson.KeyOf(data).Name, nil })
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		for _, o := range objects {
			found[o.shoot.ControlPlaneNamespace] = append(found[o.shoot.ControlPlaneNamespace], o.object)
		}
	}
	return found, nil
}
