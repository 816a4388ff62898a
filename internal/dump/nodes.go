package dump

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// nodeFile has the Nodes of one file that may be one shoot's.
type nodeFile struct {
	path  string
	nodes []inspect.Node
	// identity is the shoot's cluster identity if the file has it, and else empty.
	identity string
}

// joinNodes divides the Nodes of each file among the shoots. A Node has no namespace, so one without an owner goes to
// every shoot that owns another Node of its file. A file without any owner goes to the shoots that have no other.
func (x *shootIndex) joinNodes() error {
	finder := newNodeOwnerFinder(x)
	var unclaimed []string
	for _, path := range slices.Sorted(maps.Keys(x.input.nodes)) {
		owned := map[*shoot][]inspect.Node{}
		var unowned []inspect.Node
		for _, node := range x.input.nodes[path] {
			owners, err := finder.owners(&node)
			if err != nil {
				return err
			}
			if len(owners) == 0 {
				unowned = append(unowned, node)
				continue
			}
			// Of several, prefer one that owns earlier Nodes of the file.
			owner := owners[max(slices.IndexFunc(owners, func(s *shoot) bool { return owned[s] != nil }), 0)]
			owned[owner] = append(owned[owner], node)
		}
		for owner, nodes := range owned {
			x.addNodeFile(owner, path, append(nodes, unowned...))
		}
		if len(owned) == 0 {
			unclaimed = append(unclaimed, path)
		}
	}
	for _, s := range filter(x.all, func(s *shoot) bool { return len(s.nodeFiles) == 0 && !s.Workerless() && !s.Hibernated() }) {
		for _, path := range unclaimed {
			x.addNodeFile(s, path, x.input.nodes[path])
		}
	}
	return nil
}

func (x *shootIndex) addNodeFile(s *shoot, path string, nodes []inspect.Node) {
	file := nodeFile{path: path, nodes: nodes}
	// Another identity may be that of a seed.
	if slices.Contains(x.input.identities[path], s.ClusterIdentity()) {
		file.identity = s.ClusterIdentity()
	}
	s.nodeFiles = append(s.nodeFiles, file)
}

// addNodes gives the Snapshot the shoot's Nodes, if each of their files is proved to be from its cluster.
func (s *shoot) addNodes(own *inspect.Snapshot, query *snapshot.Query) {
	var nodes []inspect.Node
	seen := map[inspect.Node]bool{}
	for _, file := range s.nodeFiles {
		if err := query.ProveNodes(own, file.nodes, file.identity); err != nil {
			err = fmt.Errorf("the Nodes in %s are not shown to be those of %s: %w. To prove them, save them together with the ConfigMap kube-system/cluster-identity", file.path, s.ID(), err)
			own.AddGap(inspect.Gap{Input: inspect.InputNodes, Reason: err.Error(), Err: err, Failed: query.Nodes != nil || query.Wants(inspect.InputNodes)})
			return
		}
		for _, node := range file.nodes {
			if !seen[node] {
				seen[node] = true
				nodes = append(nodes, node)
			}
		}
	}
	if nodes != nil {
		own.Nodes = own.ManagedNodes(nodes)
	}
}

// nodeOwnerFinder finds the shoots that a Node seems to belong to. That proves nothing.
type nodeOwnerFinder struct {
	shoots        *shootIndex
	byTechnicalID map[string][]*shoot
	// byMachine is by name and by providerID. It needs all copies decoded, so it is nil until a Node needs it.
	byMachine map[string][]*shoot
}

func newNodeOwnerFinder(x *shootIndex) *nodeOwnerFinder {
	f := &nodeOwnerFinder{shoots: x, byTechnicalID: map[string][]*shoot{}}
	for _, s := range x.all {
		if s.Shoot != nil && s.Shoot.Status.TechnicalID != "" {
			id := s.Shoot.Status.TechnicalID
			f.byTechnicalID[id] = append(f.byTechnicalID[id], s)
		}
	}
	return f
}

// owners returns the shoots that the Node's Machine is named after, or else those with a copy that has it.
func (f *nodeOwnerFinder) owners(node *inspect.Node) ([]*shoot, error) {
	if owners := f.byTechnicalID[technicalIDOf(node)]; len(owners) > 0 {
		return owners, nil
	}
	if f.byMachine == nil {
		if err := f.indexMachines(); err != nil {
			return nil, err
		}
	}
	return slices.Concat(f.byMachine[node.Machine], f.byMachine[node.Name], f.byMachine[node.ProviderID]), nil
}

// machineSuffix is what follows the pool in a Machine's name: the zone, if there is one, the set and the Machine.
var machineSuffix = regexp.MustCompile(`(-z[^-]+)?-[^-]+-[^-]+$`)

// technicalIDOf returns the control plane namespace that the Node's Machine is named after, or "".
func technicalIDOf(node *inspect.Node) string {
	if id, found := strings.CutSuffix(machineSuffix.ReplaceAllString(node.Machine, ""), "-"+node.Pool); found {
		return id
	}
	return ""
}

func (f *nodeOwnerFinder) indexMachines() error {
	if err := f.shoots.decode(f.shoots.all); err != nil {
		return err
	}
	f.byMachine = map[string][]*shoot{}
	add := func(key string, s *shoot) {
		if known := f.byMachine[key]; key != "" && (len(known) == 0 || known[len(known)-1] != s) {
			f.byMachine[key] = append(known, s)
		}
	}
	for _, s := range f.shoots.all {
		for _, c := range s.Copies {
			for _, m := range c.State.Machines {
				add(m.Name, s)
				add(m.ProviderID, s)
			}
		}
	}
	return nil
}
