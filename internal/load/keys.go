package load

import (
	"context"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// listByKeys lists the Shoots of each seed that the query expects them on, and gets the others one by one.
func (b *batch) listByKeys(ctx context.Context) ([]*inspect.Snapshot, error) {
	var snapshots []*inspect.Snapshot
	found := map[snapshot.Key]bool{}
	for _, seed := range b.query.SeedsToList() {
		shoots, err := kube.List(ctx, b.access.Garden, kube.Shoots, kube.Query{Fields: "spec.seedName=" + seed}, snapshot.ParseShoot)
		if kube.IsPermissionDenied(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		for _, shoot := range shoots {
			if s := inspect.NewSnapshot(shoot); b.query.Matches(s) && !found[snapshot.KeyOf(s)] {
				found[snapshot.KeyOf(s)] = true
				snapshots = append(snapshots, s)
			}
		}
	}

	var missing []snapshot.Key
	for key := range b.query.Keys {
		if !found[key] {
			missing = append(missing, key)
		}
	}
	shoots, err := parallel.Map(missing, func(key snapshot.Key) (*gardencorev1beta1.Shoot, error) {
		return kube.Read(ctx, b.access.Garden, kube.Shoots.Named(key.Namespace, key.Name), snapshot.ParseShoot)
	})
	if err != nil {
		return nil, err
	}
	for _, shoot := range shoots {
		if shoot != nil {
			snapshots = append(snapshots, inspect.NewSnapshot(shoot))
		}
	}
	return snapshots, nil
}
