package repair

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// mendSaved plans the change to the ShootState's machine-state entry, if it needs one.
func (p *planner) mendSaved() error {
	if p.Export != nil {
		return p.putExportBack()
	}
	if p.now.ShootState == nil || !p.now.Gardenlet().Behaviour().ReadsShootState {
		return nil
	}
	saved := p.now.Copy(inspect.SourceShootState)
	switch only := p.onlyOtherRecord(); {
	case p.isStale(saved):
		p.set(inspect.SourceShootState, nil, "Drop the machine-state entry, whose machines are gone")
	case only != nil:
		return p.save(only, fmt.Sprintf("Save the machines of %s in the form that the restore reads", only.Source))
	case saved == nil || !saved.Format.IsMachineState():
	case saved.Format == inspect.FormatPlain:
		return p.save(saved, "Compress the machine-state entry, which the restore would take for empty")
	case len(saved.State.Repeats()) > 0 || len(nullEntries(saved.State)) > 0:
		return p.save(saved, "Drop repeated Machines and null entries")
	}
	return nil
}

// isStale reports whether the entry would outlive its machines. Whether they are really gone is for
// checkNothingLost to say.
func (p *planner) isStale(saved *inspect.Copy) bool {
	if len(stateOf(saved).Machines) == 0 {
		return false
	}
	if p.now.Saved() {
		return p.now.Hibernated()
	}
	objects := p.now.Objects
	if objects == nil {
		return p.now.Workerless() || p.now.Hibernated()
	}
	return !p.now.Stage().UnderWay() && len(objects.Machines) == 0 && len(stateOf(p.now.Copy(inspect.SourceLive)).Deployments) == 0
}

// onlyOtherRecord returns the copy that has machines when the machine-state entry has none, and the
// seed will not supply them.
func (p *planner) onlyOtherRecord() *inspect.Copy {
	if len(stateOf(p.now.Copy(inspect.SourceShootState)).Machines) > 0 {
		return nil
	}
	var best *inspect.Copy
	for _, source := range []inspect.Source{inspect.SourceShootStateWorker, inspect.SourceWorker} {
		c := p.now.Copy(source)
		needed := slices.ContainsFunc(p.mayExist(c), func(m *inspect.Machine) bool { return p.forecast.Saved || !p.seedKeeps(m) })
		if needed && len(c.State.Machines) > len(stateOf(best).Machines) {
			best = c
		}
	}
	return best
}

func (p *planner) putExportBack() error {
	exported := p.Export.Copy()
	switch {
	case !exported.Format.IsMachineState():
		return &RefusalError{Reason: "the export holds " + exported.Describe() + "; to put a backup back where it came from, use --undo"}
	case p.now.ShootState == nil:
		return &RefusalError{Reason: "there is no ShootState to put the export into, and one made without its secrets would give the shoot new CAs"}
	case !p.now.Gardenlet().Behaviour().ReadsShootState:
		return &RefusalError{Reason: fmt.Sprintf("gardenlet %s does not read the ShootState's machine-state entry", p.now.Gardenlet())}
	}

	p.note("The export has %s from %s, and is %s old.", words.Count(len(exported.State.Machines), "machine"), exported.Source, words.Age(exported.Time, p.Now))
	for _, c := range p.now.Copies {
		if lacks := exported.State.Lacks(c.State); len(lacks) > 0 {
			p.note("It lacks %s of %s: %s.", words.Count(len(lacks), "machine"), c.Source, p.names(lacks))
		}
	}
	if len(exported.LeftOut) > 0 {
		p.note("It lists %s as left out, which it cannot bring back.", words.Count(len(exported.LeftOut), "machine"))
	}
	if !p.now.Saved() {
		p.note("The migration has not saved yet. When it does, it replaces this with the seed's objects.")
	}
	saved := p.now.Copy(inspect.SourceShootState)
	if saved != nil && saved.Format == inspect.FormatCompressed && len(saved.State.Repeats()) == 0 &&
		len(inspect.Diff(saved.State, exported.State.Tidied(), inspect.DiffOptions{})) == 0 {
		return nil
	}
	return p.save(exported, "Put the export back as the saved state")
}

// save plans to store a copy's state, tidied, as the machine-state entry.
func (p *planner) save(from *inspect.Copy, why string) error {
	for _, repeat := range from.State.Repeats() {
		if kept := from.State.Machine(repeat.Name); kept.ProviderID != repeat.ProviderID && repeat.ProviderID != "" && !p.DiscardMissing {
			return &RefusalError{
				Reason: fmt.Sprintf("%s stores %s with two VMs, %s and %s, and nothing tells which is right", from.Source, repeat.Name, kept.ProviderID, repeat.ProviderID),
				Steps: []Step{
					{"Put back an export that has the right one", p.command("repair", "--from-export", "FILE")},
					{"Or, if the provider shows that the first is right, keep it", p.command("repair", "--discard-missing")},
				},
			}
		}
	}
	if nulls := nullEntries(from.State); len(nulls) > 0 {
		p.note("A null entry says nothing about its machines. If %s had any, their VMs will be deleted: use --from-export instead.", words.List(nulls, 4))
	}
	p.set(inspect.SourceShootState, from.State.Tidied().Compressed(), why)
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
