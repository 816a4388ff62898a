package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// optionalNodesTimeout keeps an API server that drops packets from delaying a rescue for long.
// Many shoots get up to maxNodeRounds times as long.
const (
	optionalNodesTimeout = 10 * time.Second
	maxNodeRounds        = 6
)

// connectToShoot has the garden issue the kubeconfig for a single shoot's Nodes while the rest is read. That takes
// longer than to list them.
func (b *batch) connectToShoot(ctx context.Context) {
	b.shootClient = nil
	if s := b.shoots[0]; len(b.shoots) == 1 && b.query.Nodes != nil && b.query.Nodes(s) && hasNodes(s) && !s.SelfHosted() {
		key := snapshot.KeyOf(s)
		connect := sync.OnceValues(func() (*kube.Client, error) {
			ctx, cancel := context.WithTimeout(ctx, optionalNodesTimeout)
			defer cancel()
			return b.access.Shoot(ctx, key)
		})
		b.shootClient = connect
		go func() { _, _ = connect() }()
	}
}

// hasNodes is false for a hibernated shoot, whose API server does not run.
func hasNodes(s *inspect.Snapshot) bool { return !s.Hibernated() && !s.Workerless() }

func (b *batch) nodesAreOptional() bool { return !b.query.Wants(inspect.InputNodes) }

// readNodes lists the Nodes in each shoot's own cluster.
func (b *batch) readNodes(ctx context.Context) error {
	if b.nodesAreOptional() {
		var cancel context.CancelFunc
		rounds := min(1+len(b.shoots)/parallel.Requests, maxNodeRounds)
		ctx, cancel = context.WithTimeout(ctx, time.Duration(rounds)*optionalNodesTimeout)
		defer cancel()
	}
	parallel.ForEach(b.shoots, parallel.Requests, func(s *inspect.Snapshot) {
		// A self-hosted shoot can have Nodes that Gardener does not manage.
		if !hasNodes(s) || (s.SelfHosted() && b.nodesAreOptional()) {
			return
		}
		if err := b.readNodesOf(ctx, s); err != nil {
			b.with(s).fail(fmt.Errorf("the Nodes of %s were not read: %w", s.ID(), err), inspect.InputNodes)
		}
	})
	return nil
}

func (b *batch) readNodesOf(ctx context.Context, s *inspect.Snapshot) error {
	connect := b.shootClient
	if connect == nil {
		connect = func() (*kube.Client, error) { return b.access.Shoot(ctx, snapshot.KeyOf(s)) }
	}
	client, err := connect()
	if err != nil {
		return err
	}
	// The API server is down for minutes of every migration, and retries would delay each answer.
	if s.Stage().UnderWay() && b.nodesAreOptional() {
		client = client.WithoutRetries()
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
	s.Nodes = make([]inspect.Node, 0, len(nodes))
	for _, node := range nodes {
		if s.MayManage(node) && (b.beganAt.IsZero() || !s.MayHaveNewerMachine(node, b.beganAt)) {
			s.Nodes = append(s.Nodes, *node)
		}
	}
	return nil
}
