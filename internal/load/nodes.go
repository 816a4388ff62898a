package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/words"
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
	access, shoot := c.access, header{s.Namespace, s.Name}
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

func (f *Files) addNode(path, name string, value []byte) error {
	node, err := inspect.ParseNode(value)
	if err != nil {
		return fmt.Errorf("Node %s: %w", name, err) //nolint:staticcheck // A kind.
	}
	if node != nil {
		f.found++
		f.nodes[path] = append(f.nodes[path], *node)
	}
	return nil
}

// attachNodes gives each Node to the shoot that owns it. A Node has no namespace, so one that no shoot
// claims goes with the others of its file, or to every shoot that they belong to.
func (f *Files) attachNodes(snapshots []*inspect.Snapshot) {
	seen := map[*inspect.Snapshot]map[inspect.Node]bool{}
	give := func(s *inspect.Snapshot, node inspect.Node) {
		if seen[s] == nil {
			seen[s] = map[inspect.Node]bool{}
		}
		if !seen[s][node] {
			seen[s][node] = true
			s.Nodes = append(s.Nodes, node)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.nodes)) {
		var owners []*inspect.Snapshot
		var unclaimed []inspect.Node
		for _, node := range f.nodes[path] {
			owns := func(s *inspect.Snapshot) bool { return s.OwnsNode(&node) }
			if i := slices.IndexFunc(owners, owns); i >= 0 {
				give(owners[i], node)
			} else if i := slices.IndexFunc(snapshots, owns); i >= 0 {
				owners = append(owners, snapshots[i])
				give(snapshots[i], node)
			} else {
				unclaimed = append(unclaimed, node)
			}
		}
		if len(owners) == 0 {
			f.note(fmt.Sprintf("%s has %s of no shoot in the input, which are left aside", path, words.Count(len(unclaimed), "Node")))
		}
		for _, owner := range owners {
			for _, node := range unclaimed {
				give(owner, node)
			}
		}
	}
}
