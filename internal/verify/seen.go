package verify

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Seen holds what earlier polls of a migration have shown, and what may be gone by the time it ends.
type Seen struct {
	// source is the source seed's live copy with the most machines since the binding.
	source *inspect.Copy
	// saved is the state that the restore reads, and doubt the reason if it is not complete.
	saved *inspect.Copy
	doubt inspect.Doubt
	// complete is a saved state that listed every VM before machine-controller-manager started in the destination.
	complete *inspect.Copy
}

// Add records one poll.
func (seen *Seen) Add(s *inspect.Snapshot) {
	live, saved := s.Copy(inspect.SourceLive), s.Copy(inspect.SourceShootState)
	if s.BoundTo() != "" && live != nil && (seen.source == nil || len(allMachines(live)) >= len(allMachines(seen.source))) {
		seen.source = live
	}
	if !s.Stage().InDestination() || saved == nil {
		return
	}
	seen.saved, seen.doubt = saved, s.SavedEvidence().Doubt
	if f := s.Forecast(); f.Clean() && !f.ControllerHasRun && s.Gap(inspect.InputObjects) == nil {
		seen.complete = saved
	}
}

// allMachines returns a copy's machines, including those that gardenlet does not save. c may be nil.
func allMachines(c *inspect.Copy) []*inspect.Machine {
	if c == nil {
		return nil
	}
	machines := slices.Clone(c.State.Machines)
	for _, m := range c.LeftOut {
		machines = append(machines, &inspect.Machine{Identity: m.Identity})
	}
	return machines
}

func machinesIn(c *inspect.Copy, deployment string) []*inspect.Machine {
	return slices.DeleteFunc(allMachines(c), func(m *inspect.Machine) bool { return m.Deployment != deployment })
}
