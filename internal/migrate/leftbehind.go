package migrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const notSelected = "This run does not select it."

// knownShoots returns the shoots that the folder has ever selected, as they were last seen, and those of the saved plan.
func (r *run) knownShoots() map[source.Key]Item {
	known := map[source.Key]Item{}
	if r.Plan != nil {
		for _, p := range r.Plan.Shoots {
			known[p.key()] = Item{Namespace: p.Namespace, Name: p.Name, UID: p.UID, From: p.From, To: p.To, Machines: p.Machines}
		}
	}
	r.journal.read(func(h *history) {
		for key, shoot := range h.shoots {
			known[key] = shoot.item
		}
	})
	return known
}

// leftBehind says what has become of a shoot that the folder has not bound, and that is no longer selected. s may be nil.
func (r *run) leftBehind(last Item, s *inspect.Snapshot) *move {
	m := &move{Item: Item{
		Namespace: last.Namespace, Name: last.Name, UID: last.UID, From: last.From, To: last.To, Machines: last.Machines, Guard: last.Guard,
	}}
	switch {
	case s == nil || (s.Shoot != nil && last.UID != "" && s.Shoot.UID != last.UID):
		m.set(Blocked, "It no longer exists.", "")
	case s.Shoot != nil && (s.SeedName() != last.From || s.Stage().IsBound()):
		m.set(Blocked, fmt.Sprintf("It was bound to %s, but not with the folder %s, so nothing here shows whether it has kept its VMs.",
			cmp.Or(s.BoundTo(), s.SeedName()), r.Folder.Path), r.env.Advisor(s).Plugin("verify"))
	case strings.HasPrefix(last.Detail, notSelected):
		m.set(Blocked, last.Detail, last.Command)
	case last.State == Blocked:
		m.set(Blocked, notSelected+" An earlier one found this: "+last.Detail, last.Command)
	default:
		m.set(Blocked, notSelected, "")
	}
	return m
}
