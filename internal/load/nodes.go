package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readNodes lists the Nodes in each shoot's own cluster. The copies must have been decoded.
func (b *batch) readNodes(ctx context.Context) error {
	parallel.ForEach(b.shoots, parallel.Requests, func(s *inspect.Snapshot) {
		// The API server of a hibernated shoot does not run.
		if s.Hibernated() || s.Workerless() {
			return
		}
		if err := b.readNodesOf(ctx, s); err != nil {
			b.with(s).fail(fmt.Errorf("the Nodes of %s were not read: %w", s.ID(), err), inspect.InputNodes)
		}
	})
	return nil
}

func (b *batch) readNodesOf(ctx context.Context, s *inspect.Snapshot) error {
	client, err := b.access.Shoot(ctx, snapshot.Key{Namespace: s.Namespace, Name: s.Name})
	if err != nil {
		return err
	}
	nodes, err := kube.List(ctx, client, kube.Nodes, kube.Query{}, inspect.ParseNode)
	if err != nil {
		return err
	}
	// The Nodes of another cluster would make this shoot's VMs look deleted.
	if b.access.NamesShoot() && !slices.ContainsFunc(nodes, s.OwnsNode) {
		return errors.New("that cluster has no Node of this shoot: either all are gone, or --shoot-context or --shoot-kubeconfig points to another cluster")
	}
	s.AllNodes = true
	s.Nodes = make([]inspect.Node, len(nodes))
	for i, node := range nodes {
		s.Nodes[i] = *node
	}
	return nil
}
