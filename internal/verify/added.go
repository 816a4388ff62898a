package verify

import (
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Seen is what earlier looks at a migration have shown, and the end of it no longer does. It vouches for
// the machines that were added after the export.
type Seen struct {
	// source is the fullest copy of the source seed's machines since the binding.
	source *inspect.Copy
	saved  *inspect.Copy
}

// Add remembers one look.
func (seen *Seen) Add(s *inspect.Snapshot) {
	live, saved := s.Copy(inspect.SourceLive), s.Copy(inspect.SourceShootState)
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
	saved, op := in.Shoot.Copy(inspect.SourceShootState), in.Shoot.LastOperation()
	if saved == nil || op.Type != gardencorev1beta1.LastOperationTypeRestore || saved.Time.Before(in.Export.Time) || saved.Time.After(op.LastUpdateTime.Time) {
		return nil
	}
	return saved
}

// unvouchedAddition names a deployment that grew after the export and was saved short of its replicas. A
// missing Machine may have had a VM, whose loss leaves no trace.
func (in Input) unvouchedAddition() string {
	saved := in.savedByMigration()
	if saved == nil {
		return ""
	}
	for _, d := range saved.State.Deployments {
		have, want := len(d.Counted()), int(d.Replicas)
		if have < want && len(machinesIn(in.Before, d.Name)) < want && !in.Seen.vouchesFor(saved, d.Name, want) {
			return fmt.Sprintf("%s grew after the export, and the migration saved %d of its %d machines, so nothing shows that the others had no VM",
				words.Short(d.Name, in.Shoot.ControlPlaneNamespace), have, want)
		}
	}
	return ""
}

// vouchesFor reports whether the source had all the deployment's Machines, and each with a VM was saved.
func (seen *Seen) vouchesFor(saved *inspect.Copy, deployment string, replicas int) bool {
	if seen.source == nil {
		return false
	}
	machines := machinesIn(seen.source, deployment)
	dropped := func(m *inspect.Machine) bool { return m.HasVM() && saved.State.Machine(m.Name) == nil }
	return len(machines) >= replicas && !slices.ContainsFunc(machines, dropped)
}
