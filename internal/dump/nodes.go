package dump

import (
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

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
