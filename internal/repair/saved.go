package repair

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// fixSavedState plans the change to the ShootState's machine-state entry, if it needs one.
func (p *planner) fixSavedState() error {
	if p.Export != nil {
		return p.restoreExport()
	}
	if p.current.ShootState == nil || !p.current.Gardenlet().Behaviour().ReadsShootState {
		return nil
	}
	saved := p.current.Copy(inspect.SourceShootState)
	fallback := p.fallbackCopy()
	switch {
	case p.isStale(saved):
		p.addEdit(inspect.SourceShootState, nil, "Drop the machine-state entry, whose machines are gone")
	case fallback != nil:
		return p.save(fallback, fmt.Sprintf("Save the machines of %s in the form that the restore reads", fallback.Source))
	case saved == nil || !saved.Format.IsMachineState():
	case saved.Format == inspect.FormatPlain:
		return p.save(saved, "Compress the machine-state entry, which the restore would read as empty")
	case len(saved.State.Repeats()) > 0 || len(nullEntries(saved.State)) > 0:
		return p.save(saved, "Drop repeated Machines and null entries")
	}
	return nil
}

// isStale reports whether the entry lists machines although the shoot should have none.
// checkNothingLost decides whether they are really gone.
func (p *planner) isStale(saved *inspect.Copy) bool {
	if len(stateOf(saved).Machines) == 0 {
		return false
	}
	if p.current.Saved() {
		return p.current.Hibernated()
	}
	objects := p.current.Objects
	if objects == nil {
		return p.current.Workerless() || p.current.Hibernated()
	}
	return !p.current.Stage().UnderWay() && len(objects.Machines) == 0 && len(stateOf(p.current.Copy(inspect.SourceLive)).Deployments) == 0
}

// fallbackCopy returns the copy that has machines when the machine-state entry has none, and the
// seed will not supply them.
func (p *planner) fallbackCopy() *inspect.Copy {
	if len(stateOf(p.current.Copy(inspect.SourceShootState)).Machines) > 0 {
		return nil
	}
	var best *inspect.Copy
	for _, source := range []inspect.Source{inspect.SourceShootStateWorker, inspect.SourceWorker} {
		c := p.current.Copy(source)
		needed := slices.ContainsFunc(p.mayExist(c), func(m *inspect.Machine) bool { return p.forecast.Saved || !p.seedKeeps(m) })
		if needed && len(c.State.Machines) > len(stateOf(best).Machines) {
			best = c
		}
	}
	return best
}

func (p *planner) restoreExport() error {
	exported := p.Export.Copy()
	switch {
	case !exported.Format.IsMachineState():
		return &RefusalError{Reason: "the export holds " + exported.Describe() + "; to put a backup back where it came from, use --undo"}
	case p.current.ShootState == nil:
		return &RefusalError{Reason: "there is no ShootState to put the export into, and one made without its secrets would give the shoot new CAs"}
	case !p.current.Gardenlet().Behaviour().ReadsShootState:
		return &RefusalError{Reason: fmt.Sprintf("gardenlet %s does not read the ShootState's machine-state entry", p.current.Gardenlet())}
	}

	p.addNote("The export has %s from %s, and is %s old.", words.Count(len(exported.State.Machines), "machine"), exported.Source, words.Age(exported.Time, p.Now))
	for _, c := range p.current.Copies {
		if lacks := exported.State.Lacks(c.State); len(lacks) > 0 {
			p.addNote("It lacks %s of %s: %s.", words.Count(len(lacks), "machine"), c.Source, p.shortNames(lacks))
		}
	}
	if len(exported.LeftOut) > 0 {
		p.addNote("It lists %s as left out, which it cannot bring back.", words.Count(len(exported.LeftOut), "machine"))
	}
	if !p.current.Saved() {
		p.addNote("The migration has not saved yet. When it does, it replaces this with the seed's objects.")
	}
	saved := p.current.Copy(inspect.SourceShootState)
	if saved != nil && saved.Format == inspect.FormatCompressed && len(saved.State.Repeats()) == 0 &&
		len(inspect.Diff(saved.State, exported.State.Tidied(), inspect.DiffOptions{})) == 0 {
		return nil
	}
	return p.save(exported, "Restore the saved state from the export")
}

// save plans to store a copy's state, without repeats and null entries, as the machine-state entry.
func (p *planner) save(from *inspect.Copy, summary string) error {
	for _, repeat := range from.State.Repeats() {
		if kept := from.State.Machine(repeat.Name); kept.ProviderID != repeat.ProviderID && repeat.ProviderID != "" && !p.DiscardMissing {
			return &RefusalError{
				Reason: fmt.Sprintf("%s stores %s with two VMs, %s and %s, and it is not known which is right", from.Source, repeat.Name, kept.ProviderID, repeat.ProviderID),
				Steps: []Step{
					{"Put back an export that has the right one", p.command("repair", "--from-export", "FILE")},
					{"Or, if the provider shows that the first is right, keep it", p.command("repair", "--discard-missing")},
				},
			}
		}
	}
	if nulls := nullEntries(from.State); len(nulls) > 0 {
		p.addNote("A null entry does not list its machines. If %s had any, their VMs will be deleted: use --from-export instead.", words.List(nulls, 4))
	}
	p.addEdit(inspect.SourceShootState, from.State.Tidied().Compressed(), summary)
	return nil
}

func nullEntries(state *inspect.State) (names []string) {
	for _, d := range state.Deployments {
		if d.Null {
			names = append(names, d.Name)
		}
	}
	return names
}
