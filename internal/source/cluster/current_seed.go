package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const contextIsSeed = "the current context is a seed, so the garden was not read"

// readFromCurrentSeed finds the shoots by their Clusters and Workers, without the garden.
func (b *batch) readFromCurrentSeed(ctx context.Context) error {
	b.seed = b.access.CurrentSeed
	query := b.query
	shoots, err := b.listShootsInSeed(ctx, query.Namespace)
	// A command that was written for the garden names the project's namespace.
	if err == nil && len(shoots) == 0 && query.Name != "" && query.Namespace != "" {
		shoots, err = b.listShootsInSeed(ctx, "")
		if query.Namespace == metav1.NamespaceDefault {
			query.Namespace = ""
		}
	}
	if err != nil {
		return err
	}
	b.setShoots(slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool { return !query.Matches(s) }))
	switch {
	case len(b.shoots) > 0:
		b.skipPlace(contextIsSeed, garden)
		b.skipPlace(contextIsSeed, otherSeeds)
		b.read(ctx, hostSeed, earlyPhase, mainPhase, latePhase)
	case len(b.undecoded) > 0:
	case query.Name != "":
		return fmt.Errorf("shoot %q is %w in this seed", query.Name, source.ErrNotFound)
	case query.Namespace != "":
		return fmt.Errorf("the current context is a seed, and a control plane is %w in namespace %q: pass -n shoot--PROJECT--NAME, or -A",
			source.ErrNotFound, query.Namespace)
	}
	return nil
}

func (b *batch) listShootsInSeed(ctx context.Context, namespace string) ([]*inspect.Snapshot, error) {
	clusters, undecoded, err := kube.GetOrList(ctx, b.seed.Client, kube.Clusters, kube.Query{}, namespace, inspect.ParseCluster)
	if err != nil {
		return nil, err
	}
	var shoots []*inspect.Snapshot
	for _, cluster := range clusters {
		if cluster.Shoot != nil {
			s := inspect.NewSnapshot(cluster.Shoot)
			s.ControlPlaneNamespace = cluster.Name
			s.Seed = cluster.Seed
			shoots = append(shoots, s)
		}
	}
	for key, err := range undecoded {
		// The usual form is shoot--PROJECT--NAME.
		parts := strings.SplitN(key.Name, "--", 3)
		s := &inspect.Snapshot{Name: parts[len(parts)-1], ControlPlaneNamespace: key.Name}
		source.Fail(s, err, inspect.InputShoot)
		shoots = append(shoots, s)
	}
	if len(shoots) > 0 || namespace == "" {
		return shoots, nil
	}
	workers, err := kube.List(ctx, b.seed.Client, kube.Workers, kube.Query{Namespace: namespace}, inspect.ParseWorker)
	if len(workers) == 0 {
		return nil, err
	}
	s := &inspect.Snapshot{Name: workers[0].Name, ControlPlaneNamespace: namespace}
	source.Skip(s, "the seed has no Cluster "+namespace, inspect.InputShoot, inspect.InputSeed)
	return []*inspect.Snapshot{s}, nil
}
