// Package record gives the advice that check, verify and repair share: the best record of a shoot's machines, and
// the step that settles what is not known.
package record

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/command"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Best returns the arguments with which repair takes the best record, and a phrase that names it, such as
// "the 12 machines in the source seed".
//
// The best record has the most machines that may still have a VM. A copy or an export wins a tie with the Nodes,
// because it has the classes. If none adds to the saved state, the Nodes are left, whether or not they were read.
func Best(s *inspect.Snapshot, forecast *inspect.Forecast) (args []string, name string) {
	args = []string{"--from", string(inspect.SourceNodes)}
	name = "the shoot's Nodes"
	if len(s.Nodes) > 0 {
		name = "the shoot's " + words.Count(len(s.Nodes), "Node")
	}
	saved := &inspect.State{Machines: usable(s.Copy(inspect.SourceShootState), forecast)}
	needed := max(len(s.Nodes), len(saved.Machines))
	for _, c := range candidates(s) {
		machines := usable(c.copy, forecast)
		if len(machines) >= needed && len(saved.Lacks(&inspect.State{Machines: machines})) > 0 {
			args = c.args
			name = fmt.Sprintf("the %s in %s", words.Count(len(machines), "machine"), c.place)
			needed = len(machines) + 1
		}
	}
	return args, name
}

// ForRescue returns the arguments of repair for machines that machine-controller-manager has run without. A rescue
// reads every copy, the safety copy and the Nodes by itself, so only an export has to be named.
func ForRescue(s *inspect.Snapshot, missing []*inspect.MachineForecast) []string {
	if len(exports(s)) > 0 && slices.ContainsFunc(missing, func(m *inspect.MachineForecast) bool { return m.KnownFrom == inspect.SourceExport }) {
		return []string{"--from-export", command.Export(s)}
	}
	return nil
}

type candidate struct {
	// copy may be nil.
	copy  *inspect.Copy
	args  []string
	place string
}

// candidates returns the records that have classes, the most recent first.
func candidates(s *inspect.Snapshot) []candidate {
	from := func(source inspect.Source, place string) candidate {
		return candidate{s.Copy(source), []string{"--from", string(source)}, place}
	}
	var found []candidate
	if live := s.Copy(inspect.SourceLive); live != nil && !live.Detached && !s.Stage().InDestination() {
		found = append(found, from(inspect.SourceLive, "the source seed"))
	}
	found = append(found, candidate{s.SafetyCopy(), []string{"--from", string(inspect.SourceSafetyCopy)}, "the safety copy"})
	for _, export := range exports(s) {
		found = append(found, candidate{export, []string{"--from-export", command.Export(s)}, "the export"})
	}
	return append(found, from(inspect.SourceWorker, "the Worker's state"), from(inspect.SourceShootStateWorker, "the ShootState's entry for the Worker"))
}

// exports returns the witnesses from files, and an export of live that is among the input files.
func exports(s *inspect.Snapshot) []*inspect.Copy {
	found := slices.DeleteFunc(slices.Clone(s.Witnesses), func(c *inspect.Copy) bool { return c.Source == inspect.SourceSafetyCopy })
	if live := s.Copy(inspect.SourceLive); live != nil && live.Detached {
		return append(found, live)
	}
	return found
}

// usable returns the machines that a restore could create from the copy, and whose VM is not known to be gone.
func usable(c *inspect.Copy, forecast *inspect.Forecast) []*inspect.Machine {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.State.Machines), func(m *inspect.Machine) bool {
		expected := forecast.Machine(m.Identity)
		return len(c.State.Deployment(m.Deployment).Sets) == 0 || (expected != nil && expected.Fate == inspect.FateGone)
	})
}
