package inspect

import (
	"cmp"
	"slices"
)

// Evidence says whether a complete record of a shoot's machines exists: one that must list every VM that has a
// Node. No answer is green without one. An export, a duplicate, a backup or an edited state can show a loss,
// but never rules one out.
type Evidence struct {
	// Record is SourceLive, SourceShootState, SourceSafetyCopy or SourceNodes. It is empty if no record is complete.
	Record Source
	// Copy has the record's machines. It is nil for the Nodes.
	Copy *Copy
	// Doubt says why no record is complete. It is empty if one is, or if the shoot needs none.
	Doubt Doubt
}

// Doubt is why a copy may lack machines. Its text is a clause.
type Doubt string

// The doubts.
const (
	DoubtCounts            Doubt = "there are fewer machines than the replicas or the pools call for"
	DoubtControllerStopped Doubt = "machine-controller-manager is stopped, so a VM can outlive its Machine"
	DoubtEdited            Doubt = "the saved state was not written by gardenlet for this migration"
	DoubtNoAuthor          Doubt = "the ShootState has no managedFields that show who wrote the saved state"
	DoubtExport            Doubt = "an export does not show the machines that were added since"
	DoubtNoCopy            Doubt = "neither the seed's Machines nor a machine-state entry of this migration are at hand"
)

// ShowsShort reports whether the doubt is a sign that machines are missing, and not only a lack of proof.
func (d Doubt) ShowsShort() bool { return d == DoubtCounts || d == DoubtEdited }

// weighEvidence prefers a copy to the Nodes, because it has the classes and outlasts the VMs.
func (f *forecaster) weighEvidence() Evidence {
	s := f.shoot
	evidence := s.liveEvidence()
	// On a ManagedSeed, gardenlet deletes the ShootState when the Machines are restored.
	if f.Saved && (f.Copy == nil || f.Copy.Source != SourceLive) {
		evidence = s.SavedEvidence()
	}
	switch {
	case evidence.Record != "":
		return evidence
	case f.NodesComplete:
		return Evidence{Record: SourceNodes}
	case f.CopyOnly, s.Workerless(), s.SelfHosted(), s.Hibernated() && !f.listsVM():
		return Evidence{}
	default:
		return evidence
	}
}

func (f *forecaster) listsVM() bool {
	for i := range f.Machines {
		if f.Machines[i].HasVM() {
			return true
		}
	}
	return false
}

// liveEvidence judges the seed's Machines. A running controller deletes a VM that has none, with or without a migration.
func (s *Snapshot) liveEvidence() Evidence {
	live := s.Copy(SourceLive)
	wanted, actual := s.Hibernation()
	switch {
	case live != nil && live.Detached:
		return Evidence{Doubt: DoubtExport}
	case live == nil || s.Gap(InputObjects) != nil:
		return Evidence{Doubt: DoubtNoCopy}
	case len(s.Shortfalls(live)) > 0:
		return Evidence{Doubt: DoubtCounts}
	case s.ControllerIsStopped() && !wanted && !actual && !s.Stage().UnderWay():
		return Evidence{Doubt: DoubtControllerStopped}
	default:
		return Evidence{Record: SourceLive, Copy: live}
	}
}

// ControllerIsStopped reports whether machine-controller-manager is known not to run in the shoot's seed.
func (s *Snapshot) ControllerIsStopped() bool {
	return s.Gap(InputController) == nil && !s.Controller.Running()
}

// SavedEvidence judges what the running migration has saved or, for an idle shoot, the latest. It does not look
// at the Nodes.
func (s *Snapshot) SavedEvidence() Evidence {
	saved := s.SavedByMigration()
	doubt := DoubtNoCopy
	if saved != nil {
		doubt = s.doubtSaved(saved)
		if doubt == "" {
			return Evidence{Record: SourceShootState, Copy: saved}
		}
	}
	for _, witness := range s.Witnesses {
		switch {
		case s.confirms(witness):
			return Evidence{Record: SourceShootState, Copy: witness}
		case witness.Source == SourceSafetyCopy && len(s.Shortfalls(witness)) == 0:
			return Evidence{Record: SourceSafetyCopy, Copy: witness}
		}
	}
	return Evidence{Doubt: doubt}
}

func (s *Snapshot) doubtSaved(saved *Copy) Doubt {
	switch {
	case saved.Detached:
		return DoubtExport
	case s.confirms(saved):
		return ""
	case s.stateWasEdited():
		return DoubtEdited
	case !saved.Format.IsMachineState() || len(s.Shortfalls(saved)) > 0:
		return DoubtCounts
	case !s.SavedByGardenlet():
		return DoubtNoAuthor
	default:
		return ""
	}
}

// listsEveryVM returns the value of Export.Complete for the copy that the next save or the restore is based on.
func (s *Snapshot) listsEveryVM(c *Copy) *bool {
	if s.Shoot == nil || c.Detached || (c != s.Copy(SourceLive) && c != s.Copy(SourceShootState)) {
		return nil
	}
	f := s.Forecast()
	switch {
	case c != f.Copy || f.Evidence.Record == "":
		return nil
	case c.Source == SourceLive:
		return new(!slices.ContainsFunc(f.Machines, func(m MachineForecast) bool { return m.IsNodeWithoutMachine() }))
	default:
		return new(!slices.ContainsFunc(f.With(FateLost), func(m *MachineForecast) bool { return m.machineIn(c) == nil }))
	}
}

// DescribeDoubt says why it is not known which VMs exist. doubt is empty if only the fate of some machines is not known.
func (s *Snapshot) DescribeDoubt(doubt Doubt) string {
	text := cmp.Or(string(doubt), "it is not known whether the missing machines have VMs")
	switch gap := s.Gap(InputNodes); {
	case gap != nil:
		return text + ", and " + gap.Reason
	case s.Nodes != nil:
		return text + ", and the Nodes in the input are too few or too old"
	default:
		return text
	}
}
