package cluster

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// listByKeys lists the Shoots of each seed that the query expects them on, and gets the others one by one.
func (b *batch) listByKeys(ctx context.Context) ([]*inspect.Snapshot, error) {
	var snapshots []*inspect.Snapshot
	found := map[source.Key]bool{}
	for _, seed := range b.query.SeedsToList() {
		shoots, err := b.getOrListShoots(ctx, kube.Query{Fields: "spec.seedName=" + seed}, "")
		if kube.IsPermissionDenied(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		for _, s := range shoots {
			if b.query.Matches(s) && !found[source.KeyOf(s)] {
				found[source.KeyOf(s)] = true
				snapshots = append(snapshots, s)
			}
		}
	}

	var missing []source.Key
	for key := range b.query.Keys {
		if !found[key] {
			missing = append(missing, key)
		}
	}
	others := make([][]*inspect.Snapshot, len(missing))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(source.ParallelRequests)
	for i, key := range missing {
		group.Go(func() (err error) {
			others[i], err = b.getOrListShoots(ctx, kube.Query{Namespace: key.Namespace}, key.Name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return append(snapshots, slices.Concat(others...)...), nil
}
