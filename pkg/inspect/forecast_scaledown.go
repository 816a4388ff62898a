package inspect

import (
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// findScaleDowns marks the machines of a witness, or of the saved state, that the autoscaler has removed since.
func (f *forecaster) findScaleDowns() {
	for _, witness := range f.witnesses() {
		f.findScaleDownsSince(witness)
	}
	if saved := f.shoot.Copy(SourceShootState); saved != nil && f.ControllerHasRun {
		f.findScaleDownsSince(saved)
	}
}

func (f *forecaster) findScaleDownsSince(before *Copy) {
	for i := range before.State.Deployments {
		d := &before.State.Deployments[i]
		var leaving []*MachineForecast
		for _, m := range d.Counted() {
			if known := f.find(m.Identity); f.isLeaving(known) {
				leaving = append(leaving, known)
			}
		}
		if len(leaving) > 0 {
			f.markScaledDown(before, d, leaving)
		}
	}
}

// isLeaving reports whether the Machine is being deleted, or is gone and will not be restored.
func (f *forecaster) isLeaving(m *MachineForecast) bool {
	if m.InSeed {
		return f.inSeed[m.Name].Phase() == machinev1alpha1.MachineTerminating
	}
	return !m.HasNode && (!f.restoreIsPending() || m.machineIn(f.shoot.Copy(SourceShootState)) == nil)
}

// restoreIsPending reports whether the Machines of the saved state are yet to be created.
func (f *forecaster) restoreIsPending() bool { return f.Saved && !f.ControllerHasRun }

// markScaledDown sets ScaledDown on the leaving machines that a scale-down explains. The autoscaler's own marks
// are proof. Priority 1 counts only if the replicas dropped. A drop alone counts only if the autoscaler has
// changed the replicas, because restoring an old copy lowers them too.
func (f *forecaster) markScaledDown(before *Copy, d *Deployment, leaving []*MachineForecast) {
	replicaDrop, removedByAutoscaler := f.measureScaleDown(before, d)
	mark := func(m *MachineForecast) {
		m.ScaledDown = true
		replicaDrop--
		removedByAutoscaler--
	}
	var remaining []*MachineForecast
	for _, m := range leaving {
		if marked, _ := f.deletionMarks(before, m); marked {
			mark(m)
		} else {
			remaining = append(remaining, m)
		}
	}
	remaining = slices.DeleteFunc(remaining, func(m *MachineForecast) bool {
		_, hasPriorityOne := f.deletionMarks(before, m)
		if !hasPriorityOne || replicaDrop <= 0 {
			return false
		}
		mark(m)
		return true
	})
	for _, m := range remaining {
		if removedByAutoscaler > 0 {
			mark(m)
		}
	}
}

// deletionMarks reports whether the autoscaler has marked the machine, and whether it has priority 1.
func (f *forecaster) deletionMarks(before *Copy, m *MachineForecast) (marked, hasPriorityOne bool) {
	var records []map[string]string
	for _, c := range []*Copy{before, f.shoot.Copy(SourceShootState)} {
		if record := m.machineIn(c); record != nil {
			records = append(records, record.Annotations())
		}
	}
	if m.InSeed {
		records = append(records, f.inSeed[m.Name].Annotations)
	}
	for _, annotations := range records {
		marked = marked || annotations[annotationMarked] != ""
		hasPriorityOne = hasPriorityOne || annotations[annotationPriority] == "1"
	}
	if d := f.shoot.Objects.Deployment(m.Deployment); d != nil && slices.Contains(MarkedByAutoscaler(d), m.Name) {
		marked = true
	}
	return marked, hasPriorityOne
}

// measureScaleDown returns how far a deployment's replicas have dropped below its machines in before, and how
// many removed machines the autoscaler's changes explain. It compares the autoscaler's own times, and no clock.
func (f *forecaster) measureScaleDown(before *Copy, d *Deployment) (replicaDrop, removedByAutoscaler int) {
	machinesBefore := before.countMachines(d)
	isNew := func(name string) bool {
		return before.State.Machine(name) == nil && !slices.ContainsFunc(before.LeftOut, func(m LeftOut) bool { return m.Name == name })
	}
	// New machines are counted too, because each one offsets a removal in the number of replicas.
	countRemoved := func(current *Deployment, added func(*Machine) bool) {
		if current.scaledAt().After(d.scaledAt()) {
			newMachines := slices.DeleteFunc(current.Counted(), func(m *Machine) bool { return !isNew(m.Name) || !added(m) })
			removedByAutoscaler = max(removedByAutoscaler, min(machinesBefore, int(d.Replicas))-int(current.Replicas)+len(newMachines))
		}
	}

	var saved *Deployment
	if c := f.shoot.SavedByMigration(); c != nil {
		saved = c.State.Deployment(d.Name)
	}
	// A later scale-down does not explain a machine that is missing from the saved state.
	savedIncomplete := saved != nil && saved != d && len(saved.Counted()) < min(machinesBefore, int(saved.Replicas))
	if live := f.shoot.Copy(SourceLive); live != nil && !live.Detached && live.State.Deployment(d.Name) != nil && !savedIncomplete {
		current := live.State.Deployment(d.Name)
		replicaDrop = machinesBefore - int(current.Replicas)
		countRemoved(current, func(m *Machine) bool { return f.inSeed[m.Name] != nil && !f.inSeed[m.Name].IsCreatedByController() })
	}
	if saved != nil {
		replicaDrop = machinesBefore - int(saved.Replicas)
		countRemoved(saved, func(*Machine) bool { return true })
	}
	return replicaDrop, removedByAutoscaler
}

// scaledAt returns when the autoscaler last changed the replicas, or zero.
func (d *Deployment) scaledAt() time.Time {
	at := d.lastScaled
	for _, set := range d.Sets {
		if set.scaledAt.After(at) {
			at = set.scaledAt
		}
	}
	return at
}
