package inspect

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Record names a record of the shoot's machines that a repair can take.
type Record struct {
	Source Source
	// Machines is 0 for Nodes that were not read.
	Machines int
}

var recordPlaces = map[Source]string{
	SourceLive:             "the source seed",
	SourceSafetyCopy:       "the safety copy",
	SourceExport:           "the export",
	SourceWorker:           "the Worker's state",
	SourceShootStateWorker: "the ShootState's entry for the Worker",
}

// String returns a phrase such as "the 12 machines in the source seed".
func (r Record) String() string {
	switch {
	case r.Source != SourceNodes:
		return fmt.Sprintf("the %s in %s", words.Count(r.Machines, "machine"), recordPlaces[r.Source])
	case r.Machines > 0:
		return "the shoot's " + words.Count(r.Machines, "Node")
	default:
		return "the shoot's Nodes"
	}
}

// BestRecord returns the record with the most machines that may still have a VM. A copy or an export wins a tie with
// the Nodes, because it has the classes. If none adds to the saved state, the Nodes are left, whether or not they were read.
func (s *Snapshot) BestRecord(f *Forecast) Record {
	best := Record{SourceNodes, len(s.Nodes)}
	saved := &State{Machines: f.usableMachines(s.Copy(SourceShootState))}
	needed := max(len(s.Nodes), len(saved.Machines))
	consider := func(source Source, c *Copy) {
		machines := f.usableMachines(c)
		if len(machines) >= needed && len(saved.Lacks(&State{Machines: machines})) > 0 {
			best, needed = Record{source, len(machines)}, len(machines)+1
		}
	}
	// The most recent comes first.
	if live := s.Copy(SourceLive); live != nil && !live.Detached && !s.Stage().InDestination() {
		consider(SourceLive, live)
	}
	consider(SourceSafetyCopy, s.SafetyCopy())
	for _, export := range s.exports() {
		consider(SourceExport, export)
	}
	consider(SourceWorker, s.Copy(SourceWorker))
	consider(SourceShootStateWorker, s.Copy(SourceShootStateWorker))
	return best
}

// RescueSource returns what a repair must be told to read for machines that machine-controller-manager has run
// without, or "". A rescue reads every copy, the safety copy and the Nodes by itself, so only an export has to be named.
func (s *Snapshot) RescueSource(missing []*MachineForecast) Source {
	isFromExport := func(m *MachineForecast) bool { return m.KnownFrom == SourceExport }
	if len(s.exports()) > 0 && slices.ContainsFunc(missing, isFromExport) {
		return SourceExport
	}
	return ""
}

// exports returns the witnesses from files, and an export of live that is among the input files.
func (s *Snapshot) exports() []*Copy {
	found := slices.DeleteFunc(slices.Clone(s.Witnesses), func(c *Copy) bool { return isSafetyCopy(c) || c.Source == SourceEarlierRead })
	if live := s.Copy(SourceLive); live != nil && live.Detached {
		return append(found, live)
	}
	return found
}

// usableMachines returns those that a restore could create from the copy, and whose VM is not known to be gone. c may be nil.
func (f *Forecast) usableMachines(c *Copy) []*Machine {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.State.Machines), func(m *Machine) bool {
		expected := f.Machine(m.Identity)
		return c.State.lacksSet(m) || (expected != nil && expected.Fate == FateGone)
	})
}
