package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// canSave reports whether there is a machine-state entry to write that the restore reads.
func (p *planner) canSave() bool {
	return !p.lacksShootState() && p.current.Gardenlet().Behaviour().ReadsShootState
}

// awaitsSave reports whether gardenlet is about to save the state, and so to replace any that a repair writes.
func (p *planner) awaitsSave() bool { return p.current.BoundTo() != "" && !p.current.Saved() }

// lacksShootState is also true for the empty backup that the destination writes at the binding. With machines
// added, it would pass for the migration's save.
func (p *planner) lacksShootState() bool {
	return p.current.ShootState == nil || p.current.HasBackupOfDestination()
}

// chooseRecord decides which copy the saved state is taken from.
func (p *planner) chooseRecord() error {
	saved := p.current.Copy(inspect.SourceShootState)
	switch {
	case p.isChosen():
		if err := p.useChosen(); err != nil {
			return err
		}
		return p.checkHibernation()
	case !p.canSave():
		return nil
	case p.journal.isOverwritten(saved):
		return p.useBackup()
	case p.isStale(saved):
		p.record = &inspect.State{}
		p.addEdit(inspect.SourceShootState, nil, "Drop the machine-state entry, whose machines are gone")
		return nil
	}
	switch fallback := p.fallbackCopy(); {
	case p.awaitsSave():
	case fallback != nil:
		return p.use(fallback, fmt.Sprintf("Save the machines of %s in the form that the restore reads", fallback.Source))
	case saved == nil || !saved.Format.IsMachineState():
	case saved.Format == inspect.FormatPlain:
		return p.use(saved, "Compress the machine-state entry, which the restore would read as empty")
	case len(saved.State.Repeats()) > 0 || len(nullEntries(saved.State)) > 0:
		return p.use(saved, "Drop repeated Machines and null entries")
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
	hasNodes := len(p.current.Nodes) > 0
	return !p.current.Stage().UnderWay() && !hasNodes && len(objects.Machines) == 0 && len(stateOf(p.current.Copy(inspect.SourceLive)).Deployments) == 0
}

// fallbackCopy returns the copy that has machines when the machine-state entry has none, and the
// seed will not supply them. In a hibernated shoot, a duplicate is most likely from when it was awake.
func (p *planner) fallbackCopy() *inspect.Copy {
	if p.current.Hibernated() || len(stateOf(p.current.Copy(inspect.SourceShootState)).Machines) > 0 {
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

// useChosen takes the record that the user has named.
func (p *planner) useChosen() error {
	s := p.current
	switch {
	// gardenlet deletes the Worker right after the save.
	case s.Stage().EmptiesSource() && !s.Saved() && s.Gap(inspect.InputShootState) == nil && (s.Worker != nil || !p.lacksShootState()):
		return &RefusalError{Reason: "the migration has not saved its state yet", Steps: []Step{{Text: "Run this command again once it has."}}}
	// Without a ShootState, only the Machines in the seed can be repaired.
	case p.lacksShootState() && (p.seed == nil || (s.Saved() && !p.forecast.ControllerHasRun)):
		return &RefusalError{Reason: "there is no ShootState to put the state into, and one made without its secrets would give the shoot new CAs", Steps: []Step{
			{"Keep machine-controller-manager stopped in the destination", p.advisor.StopController(cmp.Or(s.BoundTo(), s.SeedName()))},
			{Text: "Restore the ShootState from a backup of the garden, and run this command again."},
		}}
	case !s.Gardenlet().Behaviour().ReadsShootState:
		return &RefusalError{Reason: fmt.Sprintf("gardenlet %s does not read the ShootState's machine-state entry", s.Gardenlet())}
	case p.awaitsSave():
		p.addNote("The migration has not saved yet, so only the seed's objects can be repaired.")
	}

	switch c := s.Copy(p.From); {
	case p.From == inspect.SourceSafetyCopy && s.SafetyCopy() == nil:
		return &RefusalError{Reason: "there is no safety copy: " + s.WhyAbsent(p.From)}
	case p.From == inspect.SourceSafetyCopy:
		return p.use(s.SafetyCopy(), "Restore the saved state from the safety copy")
	case p.Export != nil:
		return p.useExport()
	case p.From == inspect.SourceNodes && s.Nodes == nil:
		return &RefusalError{Reason: "a shoot that is hibernated or has no pools has no Nodes to repair from"}
	case p.From == inspect.SourceNodes && !s.Saved():
		return nil
	// Both show only a part of what a complete saved state knows, so they add to it.
	case p.From == inspect.SourceNodes, p.From == inspect.SourceLive && c != nil && s.Saved():
		return p.use(cmp.Or(s.Copy(inspect.SourceShootState), &inspect.Copy{State: &inspect.State{}}), "Complete the saved state from "+string(p.From))
	case c == nil:
		return &RefusalError{Reason: fmt.Sprintf("there is no %s copy: %s", p.From, s.WhyAbsent(p.From))}
	case !c.Format.IsMachineState():
		return &RefusalError{Reason: fmt.Sprintf("%s holds %s, so it has no machines to save", p.From, c.Describe())}
	default:
		return p.use(c, fmt.Sprintf("Make %s the saved state", p.From))
	}
}

// checkHibernation refuses a record with machines that a hibernation has deleted, or that no restore will read.
func (p *planner) checkHibernation() error {
	s := p.current
	if !s.Hibernated() || p.origin == nil {
		return nil
	}
	absent := slices.DeleteFunc(slices.Clone(p.record.Machines), func(m *inspect.Machine) bool {
		return p.forecast.Machine(m.Identity).InSeed || (s.Saved() && !p.wasHibernated(m, p.origin))
	})
	if len(absent) == 0 {
		return nil
	}
	return &RefusalError{
		Reason: fmt.Sprintf("the shoot is hibernated, and no longer has %s of this record: %s", words.Count(len(absent), "machine"), p.shortNames(namesOf(absent))),
		Steps: []Step{
			{"A restore would create Machines for deleted VMs, so repair without that record", p.advisor.Plugin("repair", p.applyFlag()...)},
			saveBeforeWakeUp,
		},
	}
}

func (p *planner) useExport() error {
	exported := p.Export.Copy()
	if !exported.Format.IsMachineState() {
		return &RefusalError{Reason: "the export holds " + exported.Describe() + "; to put a backup back where it came from, use --undo"}
	}
	p.addNote("The export has %s from %s, and is %s old.", words.Count(len(exported.State.Machines), "machine"), exported.Source, words.Age(exported.Time, p.Now))
	for _, c := range p.current.Copies {
		if lacks := exported.State.Lacks(c.State); len(lacks) > 0 {
			p.addNote("It lacks %s of %s: %s.", words.Count(len(lacks), "machine"), c.Source, p.shortNames(namesOf(lacks)))
		}
	}
	if len(exported.LeftOut) > 0 {
		p.addNote("It lists %s as left out, which it cannot bring back.", words.Count(len(exported.LeftOut), "machine"))
	}
	return p.use(exported, "Restore the saved state from the export")
}

// use makes a copy's state, without repeats and null entries, the record.
func (p *planner) use(from *inspect.Copy, summary string) error {
	for _, repeat := range from.State.Repeats() {
		if kept := from.State.Machine(repeat.Name); kept.ProviderID != repeat.ProviderID && repeat.ProviderID != "" && !p.mayDiscard(repeat.ProviderID) {
			return &RefusalError{
				Reason: fmt.Sprintf("%s stores %s with two VMs, %s and %s, and it is not known which is right", from.Source, repeat.Name, kept.ProviderID, repeat.ProviderID),
				Steps: []Step{
					{Text: "If you have an export with the right one, run this command again with --from-export and that file."},
					{Text: "If the provider shows that the first is right, run this command again with --discard-missing."},
				},
			}
		}
	}
	p.origin = from
	p.record = from.State.Tidied()
	p.saveAs = summary
	return nil
}

// isSaved reports whether the machine-state entry already holds the state.
func (p *planner) isSaved(state *inspect.State) bool {
	saved := p.current.Copy(inspect.SourceShootState)
	return saved != nil && saved.Format == inspect.FormatCompressed && len(saved.State.Repeats()) == 0 && isSame(saved.State, state)
}

func isSame(a, b *inspect.State) bool {
	return a.Agrees(b) && len(inspect.Diff(a, b, inspect.DiffOptions{})) == 0
}

// save plans to store the record, or what the seed has after a rescue.
func (p *planner) save() (err error) {
	if p.followsSeed {
		p.saveAs = "Save the machines as they are in " + p.current.SeedName()
		if p.record, err = p.stateOfSeed(); err != nil {
			return err
		}
	}
	saved := stateOf(p.current.Copy(inspect.SourceShootState))
	if !p.followsSeed && !p.current.Saved() && slices.ContainsFunc(p.record.Lacks(saved), p.seedKeeps) {
		p.addNote("The saved state stays, because this record lacks machines that the seed has.")
		return nil
	}
	if p.saveAs != "" && p.canSave() && !p.awaitsSave() && !p.isSaved(p.record) && !p.edits(inspect.SourceShootState) {
		p.addEdit(inspect.SourceShootState, p.record.Compressed(), p.saveAs)
	}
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
