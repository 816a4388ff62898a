package file

import (
	"regexp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/pkg/inspect"
)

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
