package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const parallelShoots = 8

// readNodes lists the Nodes in each shoot's own cluster. The copies must have been decoded.
func (c *Clusters) readNodes(ctx context.Context, snapshots []*inspect.Snapshot) {
	var shoots errgroup.Group
	shoots.SetLimit(parallelShoots)
	for _, s := range snapshots {
		// The API server of a hibernated shoot does not run.
		if s.Hibernated() || s.Workerless() {
			continue
		}
		shoots.Go(func() error {
			if err := c.readNodesOf(ctx, s); err != nil {
				fail(s, fmt.Errorf("the Nodes of %s were not read: %w", s.ID(), err), inspect.InputNodes)
			}
			return nil
		})
	}
	_ = shoots.Wait()
}

func (c *Clusters) readNodesOf(ctx context.Context, s *inspect.Snapshot) error {
	access, shoot := c.access, snapshot.Key{Namespace: s.Namespace, Name: s.Name}
	named := access.ShootContext != "" || access.ShootKubeconfig != ""
	if !named && c.isSeed {
		return errors.New("a viewerkubeconfig needs the garden, so pass --shoot-context or --shoot-kubeconfig")
	}
	client, err := access.cached(seedRole{shoot: shoot}, "the shoot's cluster", func() (*rest.Config, error) {
		if named {
			return access.fromKubeconfig(access.ShootKubeconfig, access.ShootContext, "the shoot")
		}
		return requestKubeconfig(ctx, c.current, shoot, viewerKubeconfig)
	})
	if err != nil {
		return err
	}
	nodes, err := kube.List(ctx, client, kube.Nodes, kube.Query{}, inspect.ParseNode)
	if err != nil {
		return err
	}
	// Another cluster's Nodes would clear a suspicion that this shoot's would confirm.
	if named && !slices.ContainsFunc(nodes, s.OwnsNode) {
		return errors.New("that cluster has no Node of this shoot: either all are gone, or --shoot-context or --shoot-kubeconfig leads elsewhere")
	}
	s.Nodes, s.AllNodes = make([]inspect.Node, len(nodes)), true
	for i, node := range nodes {
		s.Nodes[i] = *node
	}
	return nil
}
