package planner

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// chooseRecord decides which copy the target is taken from.
func (p *planner) chooseRecord() error {
	saved := p.saved()
	switch {
	case p.isRecordChosen():
		return runSteps(p.checkRecordCanBeSaved, p.useChosenRecord, p.checkHibernation)
	case !p.canSave():
		return nil
	case p.journal.isOverwritten(saved):
		return p.useBackup()
	case p.isStale(saved):
		p.target = &inspect.State{}
		p.addEdit(inspect.SourceShootState, nil, "Drop the machine-state entry, whose machines are gone")
		return nil
	case p.awaitsSave():
		return nil
	}
	if duplicate := p.bestDuplicate(); duplicate != nil {
		return p.useRecord(duplicate, fmt.Sprintf("Save the machines of %s in the form that the restore reads", duplicate.Source))
	}
	switch {
	case saved == nil || !saved.Format.IsMachineState():
		return nil
	case saved.Format == inspect.FormatPlain:
		return p.useRecord(saved, "Compress the machine-state entry, which the restore would read as empty")
	case len(saved.State.Repeats()) > 0 || len(nullEntries(saved.State)) > 0:
		return p.useRecord(saved, "Drop repeated Machines and null entries")
	default:
		return nil
	}
}

// isStale reports whether the entry lists machines although the shoot should have none.
// checkNothingLost decides whether they are really gone.
func (p *planner) isStale(saved *inspect.Copy) bool {
	s := p.current
	switch {
	case len(stateOf(saved).Machines) == 0:
		return false
	case s.Saved():
		return s.Hibernated()
	case s.Objects == nil:
		return s.Workerless() || s.Hibernated()
	default:
		seedIsEmpty := len(s.Objects.Machines) == 0 && len(stateOf(s.Copy(inspect.SourceLive)).Deployments) == 0
		return seedIsEmpty && len(s.Nodes) == 0 && !s.Stage().UnderWay()
	}
}

// bestDuplicate returns the duplicate that has machines when the machine-state entry has none, and the seed will not
// supply them. In a hibernated shoot, a duplicate is most likely from when it was awake.
func (p *planner) bestDuplicate() *inspect.Copy {
	if p.current.Hibernated() || len(stateOf(p.saved()).Machines) > 0 {
		return nil
	}
	needsSaving := func(m *inspect.Machine) bool { return p.forecast.Saved || !p.seedKeeps(m) }
	var best *inspect.Copy
	for _, source := range []inspect.Source{inspect.SourceShootStateWorker, inspect.SourceWorker} {
		c := p.current.Copy(source)
		if slices.ContainsFunc(p.mayExist(c), needsSaving) && len(c.State.Machines) > len(stateOf(best).Machines) {
			best = c
		}
	}
	return best
}

// useRecord makes a copy's state, without repeats and null entries, the target.
func (p *planner) useRecord(record *inspect.Copy, summary string) error {
	for _, repeat := range record.State.Repeats() {
		kept := record.State.Machine(repeat.Name)
		if repeat.ProviderID == "" || repeat.ProviderID == kept.ProviderID {
			continue
		}
		if !p.mayDiscard(lossOfVMs, repeat.ProviderID) {
			return Refuse(
				fmt.Sprintf("%s stores %s with two VMs, %s and %s, and it is not known which is right",
					record.Source, repeat.Name, kept.ProviderID, repeat.ProviderID),
				advice.Step{Text: "If you have an export with the right one, run this command again with --from-export and that file."},
				advice.Step{Text: "If the provider shows that the first is right, run this command again with --discard-missing."})
		}
		p.discard(lossOfVMs, repeat.ProviderID)
	}
	p.record, p.target, p.saveSummary = record, record.State.Tidied(), summary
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
