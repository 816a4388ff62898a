package file

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// nodeSource has the Nodes that were saved together: those of one file, or of a folder's files with one Node each.
type nodeSource struct {
	name  string
	paths []string
	nodes []inspect.Node
	// identities are the cluster identities that were saved with them.
	identities []string
}

func (in *input) nodeSources() (sources []*nodeSource) {
	byName, loose := map[string]*nodeSource{}, map[string][]string{}
	for path, identities := range in.identities {
		if len(in.nodes[path]) == 0 {
			loose[filepath.Dir(path)] = append(loose[filepath.Dir(path)], identities...)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(in.nodes)) {
		// A list of Nodes and an identity beside it come from two commands, which may have reached two clusters.
		key := path
		if len(in.nodes[path]) == 1 {
			key = filepath.Dir(path)
		}
		source := byName[key]
		if source == nil {
			source = &nodeSource{name: path, identities: slices.Clone(loose[key])}
			byName[key], sources = source, append(sources, source)
		} else {
			source.name = key
		}
		source.paths, source.nodes = append(source.paths, path), append(source.nodes, in.nodes[path]...)
		source.identities = append(source.identities, in.identities[path]...)
	}
	return sources
}

// with returns the source with only these Nodes.
func (n nodeSource) with(nodes []inspect.Node) *nodeSource {
	n.nodes = nodes
	return &n
}

// identityFor returns the identity that speaks for or against the shoot, or "". Any other is a seed's or another shoot's.
func (n nodeSource) identityFor(s *inspect.Snapshot) (found string) {
	for _, identity := range n.identities {
		switch rest, isNamedAlike := strings.CutPrefix(identity, s.ControlPlaneNamespace+"-"); {
		case identity == s.ClusterIdentity():
			found = identity
		case isNamedAlike && leadingUID.MatchString(rest):
			return identity
		}
	}
	return found
}

// leadingUID is what follows the technical ID in a shoot's cluster identity.
var leadingUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// joinNodes divides the Nodes of each source among the shoots. A Node has no namespace, so one without an owner goes to
// every shoot that owns another Node of its source. A source without any owner goes to the shoots that have no other.
func (x *shootIndex) joinNodes() error {
	finder := newNodeOwnerFinder(x)
	var unclaimed []*nodeSource
	for _, source := range x.input.nodeSources() {
		owned := map[*shoot][]inspect.Node{}
		var unowned []inspect.Node
		for _, node := range source.nodes {
			owners, err := finder.owners(&node)
			if err != nil {
				return err
			}
			if len(owners) == 0 {
				unowned = append(unowned, node)
				continue
			}
			// Of several, prefer one that owns earlier Nodes of the source.
			owner := owners[max(slices.IndexFunc(owners, func(s *shoot) bool { return owned[s] != nil }), 0)]
			owned[owner] = append(owned[owner], node)
		}
		for owner, nodes := range owned {
			for _, node := range unowned {
				if id := technicalIDOf(&node); !strings.HasPrefix(id, "shoot-") ||
					id == owner.ControlPlaneNamespace || owner.ControlPlaneNamespace == "" {
					nodes = append(nodes, node)
				}
			}
			owner.nodeSources = append(owner.nodeSources, source.with(nodes))
		}
		if len(owned) == 0 {
			unclaimed = append(unclaimed, source)
		}
	}
	without := filter(x.all, func(s *shoot) bool { return len(s.nodeSources) == 0 && source.HasNodes(s.Snapshot) })
	for _, source := range unclaimed {
		x.warn("no shoot in the input owns the %s in %s", words.Count(len(source.nodes), "Node"), source.name)
		for _, s := range without {
			s.nodeSources = append(s.nodeSources, source)
		}
	}
	return nil
}

// addNodes gives the Snapshot the shoot's Nodes, if each of their sources is proved to be from its cluster.
func (s *shoot) addNodes(own *inspect.Snapshot, query *source.Query) {
	var nodes []inspect.Node
	seen := map[inspect.Node]bool{}
	for _, source := range s.nodeSources {
		if err := query.ProveNodes(own, source.nodes, source.identityFor(own)); err != nil {
			err = fmt.Errorf("the Nodes in %s are not shown to be those of %s: %w. To prove them, "+
				"save them in one file with the ConfigMap kube-system/cluster-identity", source.name, s.ID(), err)
			own.AddGap(inspect.Gap{
				Input: inspect.InputNodes, Reason: err.Error(), Err: err, Failed: query.Nodes != nil || query.Wants(inspect.InputNodes),
			})
			return
		}
		for _, node := range source.nodes {
			if !seen[node] {
				seen[node] = true
				nodes = append(nodes, node)
			}
		}
	}
	if nodes != nil {
		own.SetNodes(nodes, query.ExportsOf(own))
	}
}
