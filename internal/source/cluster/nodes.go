package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// optionalNodesTimeout keeps an API server that drops packets from delaying an answer for long.
	optionalNodesTimeout = 10 * time.Second
	// parallelShoots is high because each shoot has its own API server, and many of them may not answer.
	parallelShoots = 64
)

// connectToShoot has the garden issue the kubeconfig for a single shoot's Nodes while the rest is read. That takes
// longer than to list them.
func (b *batch) connectToShoot(ctx context.Context) {
	b.shootConnection = nil
	if s := b.shoots[0]; len(b.shoots) == 1 && b.query.Nodes != nil && b.query.Nodes(s) && source.HasNodes(s) && !s.SelfHosted() {
		key := source.KeyOf(s)
		connection := &shootConnection{done: make(chan struct{})}
		b.shootConnection = connection
		go func() {
			defer close(connection.done)
			ctx, cancel := context.WithTimeout(ctx, optionalNodesTimeout)
			defer cancel()
			connection.client, connection.err = b.access.Shoot(ctx, key)
		}()
	}
}

// shootConnection has its client or its error once done is closed.
type shootConnection struct {
	done   chan struct{}
	client *kube.Client
	err    error
}

func (b *batch) shootClient(ctx context.Context, s *inspect.Snapshot) (*kube.Client, error) {
	if b.shootConnection == nil {
		return b.access.Shoot(ctx, source.KeyOf(s))
	}
	select {
	case <-b.shootConnection.done:
		return b.shootConnection.client, b.shootConnection.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b *batch) nodesAreOptional() bool { return !b.query.Wants(inspect.InputNodes) }

// readNodes lists the Nodes in each shoot's own cluster.
func (b *batch) readNodes(ctx context.Context) error {
	// The garden generates a key for each kubeconfig, so it gets only a few requests at once.
	issuing := make(chan struct{}, source.ParallelRequests)
	var timeoutsInARow atomic.Int32
	source.ForEach(migratingFirst(b.shoots), parallelShoots, func(s *inspect.Snapshot) {
		// A self-hosted shoot can have Nodes that Gardener does not manage.
		if !source.HasNodes(s) || (s.SelfHosted() && b.nodesAreOptional()) {
			return
		}
		issuing <- struct{}{}
		ctx, cancel := b.withNodesDeadline(ctx)
		defer cancel()
		client, err := b.askGarden(ctx, s, &timeoutsInARow)
		<-issuing
		if err == nil {
			err = b.readNodesOf(ctx, client, s)
		}
		if err != nil {
			b.with(s).fail(fmt.Errorf("the Nodes of %s were not read: %w", s.ID(), err), inspect.InputNodes)
		}
	})
	return nil
}

// migratingFirst puts first the shoots whose other objects are outdated soonest.
func migratingFirst(shoots []*inspect.Snapshot) []*inspect.Snapshot {
	var migrating, idle []*inspect.Snapshot
	for _, s := range shoots {
		if s.Stage().IsIdle() {
			idle = append(idle, s)
		} else {
			migrating = append(migrating, s)
		}
	}
	return append(migrating, idle...)
}

// askGarden is shootClient, until a whole round of requests has timed out. Each shoot of a fleet would wait as long.
func (b *batch) askGarden(ctx context.Context, s *inspect.Snapshot, timeoutsInARow *atomic.Int32) (*kube.Client, error) {
	if timeoutsInARow.Load() >= source.ParallelRequests {
		return nil, kube.TemporaryError("the garden has stopped issuing kubeconfigs")
	}
	client, err := b.shootClient(ctx, s)
	if err != nil && ctx.Err() != nil {
		timeoutsInARow.Add(1)
	} else {
		timeoutsInARow.Store(0)
	}
	return client, err
}

// withNodesDeadline gives each shoot its own time, so that the last of a fleet get as much as the first.
func (b *batch) withNodesDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if !b.nodesAreOptional() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, cmp.Or(b.query.NodesDeadline, time.Now().Add(optionalNodesTimeout)))
}

func (b *batch) readNodesOf(ctx context.Context, client *kube.Client, s *inspect.Snapshot) error {
	// The API server is down for minutes of every migration, and retries would delay each answer.
	if s.Stage().UnderWay() && b.nodesAreOptional() {
		client = client.WithoutRetries()
	}
	listed, err := kube.List(ctx, client, kube.Nodes, kube.Query{}, inspect.ParseNode)
	if err != nil {
		return err
	}
	nodes := make([]inspect.Node, len(listed))
	for i, node := range listed {
		nodes[i] = *node
	}
	// The garden issues a kubeconfig for that very shoot, while a flag can point to any cluster.
	if b.access.NamesShoot() {
		if err := b.proveNodes(ctx, client, s, nodes); err != nil {
			return err
		}
	}
	s.AllNodes = true
	s.SetNodes(nodes, b.query.ExportsOf(s))
	s.Nodes = slices.DeleteFunc(s.Nodes, func(node inspect.Node) bool {
		return !b.beganAt.IsZero() && s.MayHaveNewerMachine(&node, b.beganAt)
	})
	return nil
}

func (b *batch) proveNodes(ctx context.Context, client *kube.Client, s *inspect.Snapshot, nodes []inspect.Node) error {
	identity, err := kube.ReadIdentity(ctx, client)
	if err != nil && !kube.IsPermissionDenied(err) {
		return err
	}
	if err := b.query.ProveNodes(s, nodes, identity); err != nil {
		return fmt.Errorf("--shoot-context or --shoot-kubeconfig leads to Nodes that are %w: %w. "+
			"Correct that flag, or leave it out", source.ErrUnprovedNodes, err)
	}
	return nil
}
