package load

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const contextIsSeed = "the current context is a seed, so the garden was not read"

// fromSeed works from Clusters and Workers alone.
func (c *Clusters) fromSeed(ctx context.Context, query *snapshot.Query) ([]*inspect.Snapshot, error) {
	snapshots, err := c.shootsInSeed(ctx, query.Namespace)
	// A command that was written for the garden names the project's namespace.
	if err == nil && len(snapshots) == 0 && query.Name != "" && query.Namespace != "" {
		snapshots, err = c.shootsInSeed(ctx, "")
		if query.Namespace == metav1.NamespaceDefault {
			query.Namespace = ""
		}
	}
	if err != nil {
		return nil, err
	}
	snapshots = slices.DeleteFunc(snapshots, func(s *inspect.Snapshot) bool { return !query.Matches(s) })
	switch {
	case len(snapshots) == 0 && query.Name != "":
		return nil, fmt.Errorf("shoot %q is %w in this seed", query.Name, snapshot.ErrNotFound)
	case len(snapshots) == 0 && query.Namespace != "":
		return nil, fmt.Errorf("the current context is a seed, and a control plane is %w in namespace %q: pass -n shoot--PROJECT--NAME, or -A", snapshot.ErrNotFound, query.Namespace)
	case len(snapshots) == 0:
		return nil, nil
	}
	for _, s := range snapshots {
		snapshot.Skip(s, contextIsSeed, inspect.InputShootState, inspect.InputBastions)
	}
	newSeedReading(c.current, snapshots, &sync.Mutex{}).run(ctx, query, false)
	return snapshots, nil
}

func (c *Clusters) shootsInSeed(ctx context.Context, namespace string) ([]*inspect.Snapshot, error) {
	clusters, err := readSome(ctx, c.current, kube.Clusters, kube.Query{}, namespace, inspect.ParseCluster)
	if err != nil {
		return nil, err
	}
	var snapshots []*inspect.Snapshot
	for _, cluster := range clusters {
		if cluster.Shoot != nil {
			s := inspect.NewSnapshot(cluster.Shoot)
			s.ControlPlaneNamespace, s.Seed = cluster.Name, cluster.Seed
			snapshots = append(snapshots, s)
		}
	}
	if len(snapshots) > 0 || namespace == "" {
		return snapshots, nil
	}
	workers, err := kube.List(ctx, c.current, kube.Workers, kube.Query{Namespace: namespace}, inspect.ParseWorker)
	if len(workers) == 0 {
		return nil, err
	}
	s := &inspect.Snapshot{Name: workers[0].Name, ControlPlaneNamespace: namespace}
	snapshot.Skip(s, "the seed has no Cluster "+namespace, inspect.InputShoot, inspect.InputSeed)
	return []*inspect.Snapshot{s}, nil
}
