package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// readNodes lists the Nodes in each shoot's own cluster. The copies must have been decoded.
func (b *batch) readNodes(ctx context.Context) error {
	if b.query.NodesAreOptional {
		var cancel context.CancelFunc
		rounds := min(1+len(b.shoots)/parallel.Requests, maxNodeRounds)
		ctx, cancel = context.WithTimeout(ctx, time.Duration(rounds)*optionalNodesTimeout)
		defer cancel()
	}
	parallel.ForEach(b.shoots, parallel.Requests, func(s *inspect.Snapshot) {
		// The API server of a hibernated shoot does not run.
		if s.Hibernated() || s.Workerless() {
			return
		}
		// A self-hosted shoot can have Nodes that Gardener does not manage.
		if s.SelfHosted() && b.query.NodesAreOptional {
			return
		}
		err := b.readNodesOf(ctx, s)
		if err == nil {
			return
		}
		err = fmt.Errorf("the Nodes of %s were not read: %w", s.ID(), err)
		if b.query.NodesAreOptional {
			b.with(s).addGap(inspect.Gap{Input: inspect.InputNodes, Reason: err.Error(), Err: err})
		} else {
			b.with(s).fail(err, inspect.InputNodes)
		}
	})
	return nil
}

func (b *batch) readNodesOf(ctx context.Context, s *inspect.Snapshot) error {
	client, err := b.access.Shoot(ctx, snapshot.KeyOf(s))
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
	s.Nodes = make([]inspect.Node, 0, len(nodes))
	for _, node := range nodes {
		if s.MayManage(node) {
			s.Nodes = append(s.Nodes, *node)
		}
	}
	return nil
}
