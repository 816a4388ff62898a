package file

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// pendingCopies are copies that have not been decoded yet.
type pendingCopies struct {
	// stored is the values to reserve in the budget.
	stored [][]byte
	decode func(*decodeBudget) ([]*inspect.Copy, error)
}

// deferCopies adds the copies in part, which has some of the shoot's objects.
func (s *shoot) deferCopies(part *inspect.Snapshot) {
	pending := pendingCopies{decode: func(budget *decodeBudget) ([]*inspect.Copy, error) {
		part.DecodeCopies()
		return part.Copies, budget.count(part.Copies...)
	}}
	for _, source := range inspect.Sources() {
		if stored, _ := storedValue(part, source); stored != nil {
			pending.stored = append(pending.stored, stored)
		}
	}
	s.pending = append(s.pending, pending)
}

// storedValue reports whether the objects have a copy of that source, and returns its value. The live copy has none.
func storedValue(s *inspect.Snapshot, source inspect.Source) (stored []byte, exists bool) {
	switch {
	case source == inspect.SourceLive:
		return nil, s.Objects != nil
	case source == inspect.SourceWorker && s.Worker != nil:
		return s.Worker.State, s.Worker.State != nil
	default:
		return s.ShootState.Stored(source)
	}
}

// decode decodes the shoots' pending copies, if they all fit in the budget.
func (x *shootIndex) decode(shoots []*shoot) error {
	for _, s := range shoots {
		for _, pending := range s.pending {
			for _, stored := range pending.stored {
				if err := x.input.budget.reserve(stored); err != nil {
					return err
				}
			}
		}
	}
	for _, s := range shoots {
		if err := x.decodeShoot(s); err != nil {
			return err
		}
	}
	return nil
}

func (x *shootIndex) decodeShoot(s *shoot) error {
	for len(s.pending) > 0 {
		copies, err := s.pending[0].decode(&x.input.budget)
		if err != nil {
			return err
		}
		for _, c := range copies {
			if c.Source.Input() == inspect.InputShootState && !c.Detached {
				x.setControlPlane(s, machineNamespace(c))
			}
		}
		s.Copies = append(s.Copies, copies...)
		s.pending = s.pending[1:]
	}
	slices.SortStableFunc(s.Copies, func(a, b *inspect.Copy) int { return position(a) - position(b) })
	return nil
}

// position orders copies by source, with those from exports and bare states last.
func position(c *inspect.Copy) int {
	if c.Detached {
		return len(inspect.Sources())
	}
	return slices.Index(inspect.Sources(), c.Source)
}

// machineNamespace returns the namespace of the copy's machines, or "".
func machineNamespace(c *inspect.Copy) string {
	if len(c.State.Machines) == 0 {
		return ""
	}
	return apijson.KeyOf(c.State.Machines[0].JSON()).Namespace
}

// detachedCopy is an export or a bare state.
type detachedCopy struct {
	source inspect.Source
	path   string
	stored []byte
}

// joinDetachedCopies adds exports and bare states as the copies that they were made of.
func (x *shootIndex) joinDetachedCopies() error {
	added := map[*shoot][]detachedCopy{}
	add := func(s *shoot, c detachedCopy, pending pendingCopies) error {
		if _, exists := storedValue(s.Snapshot, c.source); exists {
			x.warn("%s is ignored: the input already has the %s copy of %s", c.path, c.source, s.ID())
			return nil
		}
		i := slices.IndexFunc(added[s], func(other detachedCopy) bool { return other.source == c.source })
		if i < 0 {
			added[s] = append(added[s], c)
			s.pending = append(s.pending, pending)
		} else if other := added[s][i]; !bytes.Equal(other.stored, c.stored) {
			return fmt.Errorf("%s and %s both have the %s copy of %s: pass one of them, or compare them with diff",
				other.path, c.path, c.source, s.ID())
		}
		return nil
	}
	for _, e := range x.input.exports {
		s := x.findOrAdd(e.Shoot.Namespace, e.Shoot.Name, e.Shoot.ControlPlaneNamespace)
		pending := pendingCopies{stored: [][]byte{e.State}, decode: func(budget *decodeBudget) ([]*inspect.Copy, error) {
			c := e.Copy()
			return []*inspect.Copy{c}, budget.count(c)
		}}
		if err := add(s, detachedCopy{e.Source, e.Path, e.State}, pending); err != nil {
			return err
		}
	}
	for _, state := range x.input.bareStates {
		s, err := x.ownerOfState(state.copy)
		if err != nil {
			return err
		}
		pending := pendingCopies{decode: func(*decodeBudget) ([]*inspect.Copy, error) { return []*inspect.Copy{state.copy}, nil }}
		if err := add(s, detachedCopy{state.copy.Source, state.path, state.copy.Raw}, pending); err != nil {
			return err
		}
	}
	return nil
}
