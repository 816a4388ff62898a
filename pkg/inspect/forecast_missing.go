package inspect

import "slices"

// judgeMissing judges a machine that the restore does not create. It is lost if it has a VM, so the
// question is how fresh the best record of it is.
func (f *forecaster) judgeMissing(m *MachineForecast) (Fate, Cause) {
	s := f.shoot
	switch {
	case !m.HasVM():
		return FateGone, CauseNoVM
	case m.hasNode || m.InSeed:
		return FateLost, f.whyMissing(m)
	case m.ScaledDown:
		return FateGone, CauseScaledDown
	case s.Hibernated() || s.Workerless():
		return FateGone, CauseMissing
	case f.isCurrent(m):
		return FateLost, f.whyMissing(m)
	case f.nodesAgree || (!f.Saved && f.isGoneFromSeed(m)):
		return FateGone, CauseMissing
	case m.KnownFrom == SourceWorker || m.KnownFrom == SourceShootStateWorker:
		return FateUnknown, CauseOnlyInDuplicate
	case m.KnownFrom == SourceExport && !f.mayBeReplaced(m):
		return FateLost, f.whyMissing(m)
	default:
		return FateUnknown, CauseMissing
	}
}

// isCurrent reports whether the machine is in a record that was made for this migration. A duplicate is
// of unknown age, and counts only where nothing else was saved.
func (f *forecaster) isCurrent(m *MachineForecast) bool {
	if !f.Saved || m.KnownFrom == SourceLive {
		return m.KnownFrom == SourceLive
	}
	saved := f.shoot.Copy(SourceShootState)
	onlyRecord := (saved == nil || len(saved.State.Machines) == 0) && m.machineIn(f.read) != nil
	return m.KnownFrom == SourceShootState || m.machineIn(f.handOver()) != nil || onlyRecord
}

// handOver returns the Worker's state if nothing but gardenlet's hand-over can have put it there, or nil.
func (f *forecaster) handOver() *Copy {
	if !f.arrived || f.shoot.Copy(SourceShootStateWorker) != nil {
		return nil
	}
	return f.shoot.Copy(SourceWorker)
}

func (f *forecaster) whyMissing(m *MachineForecast) Cause {
	if saved := m.machineIn(f.read); saved != nil {
		return f.whyPassedOver(saved)
	}
	intended := f.Copy
	if f.Saved {
		intended = f.shoot.Copy(SourceShootState)
	}
	switch {
	case m.machineIn(intended) != nil:
		return CauseDuplicate
	case m.KnownFrom == SourceLive && !f.Saved:
		return CauseLeftOut
	default:
		return CauseMissing
	}
}

// isGoneFromSeed reports whether the source seed shows that a machine which it lacks was removed in the
// usual way: its deployment has all its machines, or there should be no such deployment.
func (f *forecaster) isGoneFromSeed(m *MachineForecast) bool {
	s := f.shoot
	if f.Copy == nil {
		return false
	}
	if d := f.Copy.State.Deployment(m.Deployment); d != nil {
		return f.Copy.countOf(d) >= d.wantedMachines()
	}
	// Where all objects are gone, the orphan collector has taken the VMs, unless it is stopped.
	collected := len(f.Copy.State.Deployments) == 0 && len(f.inSeed) == 0 && f.ControllerRuns && !s.Stage().UnderWay()
	return collected || !s.wants(m.Deployment, m.template.Pool)
}

// countOf counts the deployment's Machines, also those that gardenlet leaves out.
func (c *Copy) countOf(d *Deployment) int {
	count := len(d.Counted())
	for _, m := range c.LeftOut {
		if m.Deployment == d.Name {
			count++
		}
	}
	return count
}

// wantedMachines is the larger of the deployment's replicas and those of its sets, which differ in a rollout.
func (d *Deployment) wantedMachines() int { return max(int(d.Replicas), d.replicasOfSets()) }

func (d *Deployment) replicasOfSets() (replicas int) {
	for _, set := range d.Sets {
		replicas += int(set.Replicas)
	}
	return replicas
}

// mayBeReplaced reports whether a witness's machine may have been replaced before the save: its deployment
// was saved whole, with a machine that the witness does not have. An older copy looks the same.
func (f *forecaster) mayBeReplaced(m *MachineForecast) bool {
	if !f.Saved || f.read == nil {
		return false
	}
	d := f.read.State.Deployment(m.Deployment)
	if d == nil || len(d.Counted()) < d.wantedMachines() {
		return false
	}
	return slices.ContainsFunc(d.Counted(), func(saved *Machine) bool {
		return !slices.ContainsFunc(f.witnesses(), func(witness *Copy) bool { return witness.State.Machine(saved.Name) != nil })
	})
}
