package inspect

import (
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// findScaleDowns marks the machines that the autoscaler has removed since a witness, or the saved state, had them.
func (f *forecaster) findScaleDowns() {
	for _, witness := range f.witnesses() {
		f.findScaleDownsSince(witness)
	}
	if saved := f.shoot.Copy(SourceShootState); saved != nil && f.controllerHasRun {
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
			f.explainLeaving(before, d, leaving)
		}
	}
}

// isLeaving reports whether the Machine is being deleted, or is gone and will not be restored.
func (f *forecaster) isLeaving(m *MachineForecast) bool {
	if m.InSeed {
		return f.inSeed[m.Name].Phase() == machinev1alpha1.MachineTerminating
	}
	return !m.hasNode && (!f.restoreIsAhead() || m.machineIn(f.shoot.Copy(SourceShootState)) == nil)
}

// restoreIsAhead reports whether the Machines of the saved state are yet to be created.
func (f *forecaster) restoreIsAhead() bool { return f.Saved && !f.controllerHasRun }

// explainLeaving takes the autoscaler's own marks as proof. Priority 1 counts only if the replicas fell,
// and fewer replicas only if the autoscaler has acted: an old copy that was restored has fewer too.
func (f *forecaster) explainLeaving(before *Copy, d *Deployment, leaving []*MachineForecast) {
	fell, removed := f.replicasFell(before, d)
	explain := func(m *MachineForecast) {
		m.ScaledDown = true
		fell--
		removed--
	}
	var unexplained []*MachineForecast
	for _, m := range leaving {
		if marked, _ := f.marks(before, m); marked {
			explain(m)
		} else {
			unexplained = append(unexplained, m)
		}
	}
	unexplained = slices.DeleteFunc(unexplained, func(m *MachineForecast) bool {
		_, firstInLine := f.marks(before, m)
		if !firstInLine || fell <= 0 {
			return false
		}
		explain(m)
		return true
	})
	for _, m := range unexplained {
		if removed > 0 {
			explain(m)
		}
	}
}

// marks reports whether the autoscaler has marked the machine, and whether it has priority 1.
func (f *forecaster) marks(before *Copy, m *MachineForecast) (marked, firstInLine bool) {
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
		firstInLine = firstInLine || annotations[annotationPriority] == "1"
	}
	if d := f.deploymentInSeed(m.Deployment); d != nil && slices.Contains(MarkedByAutoscaler(d), m.Name) {
		marked = true
	}
	return marked, firstInLine
}

// replicasFell returns by how many machines a deployment has shrunk since before, and how many of its
// machines the autoscaler's changes account for.
func (f *forecaster) replicasFell(before *Copy, d *Deployment) (fell, removed int) {
	had := before.countOf(d)
	isNew := func(name string) bool {
		return before.State.Machine(name) == nil && !slices.ContainsFunc(before.LeftOut, func(m LeftOut) bool { return m.Name == name })
	}
	// A machine that was added before the migration hides the removal of another from the replicas.
	account := func(now *Deployment, added func(*Machine) bool) {
		if !now.scaledAt().Before(before.Time) && !now.scaledAt().IsZero() {
			newcomers := slices.DeleteFunc(now.Counted(), func(m *Machine) bool { return !isNew(m.Name) || !added(m) })
			removed = max(removed, min(had, int(d.Replicas))-int(now.Replicas)+len(newcomers))
		}
	}

	var saved *Deployment
	if c := f.shoot.Copy(SourceShootState); c != nil && !c.Time.Before(before.Time) {
		saved = c.State.Deployment(d.Name)
	}
	// What the autoscaler did later does not explain a machine that the save has dropped.
	savedShort := saved != nil && saved != d && len(saved.Counted()) < min(had, int(saved.Replicas))
	if live := f.shoot.Copy(SourceLive); live != nil && !live.Detached && live.State.Deployment(d.Name) != nil && !savedShort {
		now := live.State.Deployment(d.Name)
		fell = had - int(now.Replicas)
		// A restore drops the generateName that machine-controller-manager gives its own Machines.
		account(now, func(m *Machine) bool { return f.inSeed[m.Name] != nil && f.inSeed[m.Name].GenerateName == "" })
	}
	if saved != nil {
		fell = had - int(saved.Replicas)
		account(saved, func(*Machine) bool { return true })
	}
	return fell, removed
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

func (f *forecaster) deploymentInSeed(name string) *machinev1alpha1.MachineDeployment {
	if f.shoot.Objects == nil {
		return nil
	}
	deployments := f.shoot.Objects.Deployments
	if i := slices.IndexFunc(deployments, func(d *machinev1alpha1.MachineDeployment) bool { return d.Name == name }); i >= 0 {
		return deployments[i]
	}
	return nil
}
