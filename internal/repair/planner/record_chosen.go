package planner

import (
	"cmp"
	"fmt"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// isRecordChosen reports whether the user has named the record.
func (p *planner) isRecordChosen() bool { return p.options.Export != nil || p.options.From != "" }

// checkRecordCanBeSaved refuses the user's record if no restore would read it.
func (p *planner) checkRecordCanBeSaved() error {
	s := p.current
	// gardenlet deletes the Worker right after the save. With neither a Worker nor a ShootState, no save is to come.
	mayStillSave := s.Gap(inspect.InputShootState) == nil && (s.Worker != nil || !p.lacksShootState())
	// A rescue needs no ShootState.
	canRescue := p.objects != nil && p.onlySeedCounts()
	switch {
	case s.Stage().EmptiesSource() && !s.Saved() && mayStillSave:
		return Refuse("the migration has not saved its state yet", advice.Step{Text: "Run this command again once it has."})
	case p.lacksShootState() && !canRescue:
		return Refuse("there is no ShootState to put the state into, and one made without its secrets would give the shoot new CAs",
			advice.Step{
				Text:    "Keep machine-controller-manager stopped in the destination",
				Command: p.advisor.StopController(cmp.Or(s.BoundTo(), s.SeedName())),
			},
			advice.Step{Text: "Restore the ShootState from a backup of the garden, and run this command again."})
	case !s.Gardenlet().Behaviour().ReadsShootState:
		return Refuse(fmt.Sprintf("gardenlet %s does not read the ShootState's machine-state entry", s.Gardenlet()))
	case p.awaitsSave():
		p.addNote("The migration has not saved yet, so only the seed's objects can be repaired.")
	}
	return nil
}

func (p *planner) useChosenRecord() error {
	s, from := p.current, p.options.From
	switch {
	case from == inspect.SourceSafetyCopy && s.SafetyCopy() == nil:
		return Refuse("there is no safety copy: " + s.WhyAbsent(from))
	case from == inspect.SourceSafetyCopy:
		return p.useRecord(s.SafetyCopy(), "Restore the saved state from the safety copy")
	case p.options.Export != nil:
		return p.useExport()
	case from == inspect.SourceNodes && s.Nodes == nil:
		return Refuse("a shoot that is hibernated or has no pools has no Nodes to repair from")
	case from == inspect.SourceNodes && !s.Saved():
		return nil
	case from == inspect.SourceNodes:
		return p.useSavedStateWith(from)
	}
	switch c := s.Copy(from); {
	case c == nil:
		return Refuse(fmt.Sprintf("there is no %s copy: %s", from, s.WhyAbsent(from)))
	case from == inspect.SourceLive && s.Saved():
		return p.useSavedStateWith(from)
	case !c.Format.IsMachineState():
		return Refuse(fmt.Sprintf("%s holds %s, so it has no machines to save", from, c.Describe()))
	default:
		return p.useRecord(c, fmt.Sprintf("Make %s the saved state", from))
	}
}

// useSavedStateWith is for the Nodes and the seed. They show only a part of what a saved state knows, so extendTarget adds them to it.
func (p *planner) useSavedStateWith(source inspect.Source) error {
	summary := "Complete the saved state from " + string(source)
	if p.saved() == nil {
		p.saveSummary = summary
		return nil
	}
	return p.useRecord(p.saved(), summary)
}

func (p *planner) useExport() error {
	exported := p.options.Export.Copy()
	if !exported.Format.IsMachineState() {
		return Refuse("the export holds " + exported.Describe() + "; to put a backup back where it came from, use --undo")
	}
	p.addNote("The export has %s from %s, and is %s old.",
		words.Count(len(exported.State.Machines), "machine"), exported.Source, words.Age(exported.Time, p.options.Now))
	for _, c := range p.current.Copies {
		if lacks := exported.State.Lacks(c.State); len(lacks) > 0 {
			p.addNote("It lacks %s of %s: %s.", words.Count(len(lacks), "machine"), c.Source, p.shortNames(namesOf(lacks)))
		}
	}
	if len(exported.LeftOut) > 0 {
		p.addNote("It lists %s as left out, which it cannot bring back.", words.Count(len(exported.LeftOut), "machine"))
	}
	return p.useRecord(exported, "Restore the saved state from the export")
}

// checkHibernation refuses a record with machines that a hibernation has deleted, or that no restore will read.
func (p *planner) checkHibernation() error {
	s := p.current
	if !s.Hibernated() || p.record == nil {
		return nil
	}
	absent := namesOf(filter(p.target.Machines, func(m *inspect.Machine) bool {
		return !p.forecast.Machine(m.Identity).InSeed && (!s.Saved() || p.wasHibernated(m, p.record))
	}))
	if len(absent) == 0 {
		return nil
	}
	return Refuse(
		fmt.Sprintf("the shoot is hibernated, and no longer has %s of this record: %s",
			words.Count(len(absent), "machine"), p.shortNames(absent)),
		advice.Step{
			Text:    "A restore would create Machines for deleted VMs, so repair without that record",
			Command: p.advisor.Plugin("repair", p.applyFlag()...),
		},
		saveBeforeWakeUp)
}
