package verify

import (
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Seen holds copies from earlier polls of a migration that are gone by the time it ends. They are the only
// record of machines that were added after the export.
type Seen struct {
	// source is the source seed's live copy with the most machines since the binding.
	source *inspect.Copy
	saved  *inspect.Copy
}

// Add records one poll.
func (seen *Seen) Add(s *inspect.Snapshot) {
	live := s.Copy(inspect.SourceLive)
	saved := s.Copy(inspect.SourceShootState)
	switch {
	case s.BoundTo() != "" && live != nil && (seen.source == nil || len(allMachines(live)) >= len(allMachines(seen.source))):
		seen.source = live
	case s.Stage().InDestination() && saved != nil:
		seen.saved = saved
	}
}

func machinesIn(c *inspect.Copy, deployment string) []*inspect.Machine {
	return slices.DeleteFunc(allMachines(c), func(m *inspect.Machine) bool { return m.Deployment != deployment })
}

// savedByMigration returns the state that the restore has read, or nil if it is gone or has been overwritten.
func (in Input) savedByMigration() *inspect.Copy {
	if in.Seen.saved != nil {
		return in.Seen.saved
	}
	saved := in.Shoot.Copy(inspect.SourceShootState)
	op := in.Shoot.LastOperation()
	if saved == nil || op.Type != gardencorev1beta1.LastOperationTypeRestore || saved.Time.Before(in.Export.Time) || saved.Time.After(op.LastUpdateTime.Time) {
		return nil
	}
	return saved
}

// incompleteAddition describes a deployment that grew after the export and was saved with fewer machines than
// replicas, or returns "". A missing Machine may have had a VM, and nothing would record its loss.
func (in Input) incompleteAddition() string {
	saved := in.savedByMigration()
	if saved == nil {
		return ""
	}
	for _, d := range saved.State.Deployments {
		have, want := len(d.Counted()), int(d.Replicas)
		if have < want && len(machinesIn(in.Before, d.Name)) < want && !in.Seen.savedEveryVM(saved, d.Name, want) {
			return fmt.Sprintf("%s grew after the export, and the migration saved only %d of its %d machines, so it is not known whether the others had VMs; only the provider's log of deleted VMs can tell",
				words.Short(d.Name, in.Shoot.ControlPlaneNamespace), have, want)
		}
	}
	return ""
}

// savedEveryVM reports whether the source had all of the deployment's Machines, and every Machine with a VM was saved.
func (seen *Seen) savedEveryVM(saved *inspect.Copy, deployment string, replicas int) bool {
	if seen.source == nil {
		return false
	}
	machines := machinesIn(seen.source, deployment)
	dropped := func(m *inspect.Machine) bool { return m.HasVM() && saved.State.Machine(m.Name) == nil }
	return len(machines) >= replicas && !slices.ContainsFunc(machines, dropped)
}
