package dump

import (
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// joinNodes adds each Node to the shoot that owns it. A Node has no namespace, so one without an owner is
// added to every shoot that owns another Node of its file.
func (x *shootIndex) joinNodes() error {
	type assignment struct {
		shoot *shoot
		node  inspect.Node
	}
	assigned := map[assignment]bool{}
	assign := func(s *shoot, node inspect.Node) {
		if !assigned[assignment{s, node}] {
			assigned[assignment{s, node}] = true
			s.Nodes = append(s.Nodes, node)
		}
	}

	finder := newNodeOwnerFinder(x)
	for _, path := range slices.Sorted(maps.Keys(x.input.nodes)) {
		ownersInFile := map[*shoot]bool{}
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
			owner := owners[max(slices.IndexFunc(owners, func(s *shoot) bool { return ownersInFile[s] }), 0)]
			ownersInFile[owner] = true
			assign(owner, node)
		}
		if len(ownersInFile) == 0 {
			x.warn("ignoring %s in %s: no shoot in the input owns them", words.Count(len(unowned), "Node"), path)
		}
		for owner := range ownersInFile {
			owner.nodeFiles = append(owner.nodeFiles, path)
			for _, node := range unowned {
				if owner.MayManage(&node) {
					assign(owner, node)
				}
			}
		}
	}
	return nil
}

// nodeOwnerFinder narrows down the shoots that have to be asked whether they own a Node.
type nodeOwnerFinder struct {
	shoots        *shootIndex
	byTechnicalID map[string][]*shoot
	// byMachine is by name and by providerID. It needs all copies decoded, so it is nil until a Node needs it.
	byMachine map[string][]*shoot
}

func newNodeOwnerFinder(x *shootIndex) *nodeOwnerFinder {
	f := &nodeOwnerFinder{shoots: x, byTechnicalID: map[string][]*shoot{}}
	for _, s := range x.all {
		if s.Shoot != nil {
			id := s.Shoot.Status.TechnicalID
			f.byTechnicalID[id] = append(f.byTechnicalID[id], s)
		}
	}
	return f
}

func (f *nodeOwnerFinder) owners(node *inspect.Node) ([]*shoot, error) {
	owns := func(s *shoot) bool { return s.OwnsNode(node) }
	var candidates []*shoot
	for i, c := range node.Machine {
		if c == '-' {
			candidates = append(candidates, f.byTechnicalID[node.Machine[:i]]...)
		}
	}
	if owners := filter(candidates, owns); len(owners) > 0 {
		return owners, nil
	}
	if f.byMachine == nil {
		if err := f.indexMachines(); err != nil {
			return nil, err
		}
	}
	return filter(slices.Concat(f.byMachine[node.Machine], f.byMachine[node.Name], f.byMachine[node.ProviderID]), owns), nil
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
