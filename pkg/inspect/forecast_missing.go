package inspect

import "slices"

// fateOfMissing judges a machine that the restore does not create. It is lost if its VM still exists, so the
// result depends on how recent the record of the machine is.
func (f *forecaster) fateOfMissing(m *MachineForecast) (Fate, Cause) {
	s := f.shoot
	switch {
	case !m.HasVM():
		return FateGone, CauseNoVM
	case m.HasNode || m.InSeed:
		return FateLost, f.missingCause(m)
	case m.ScaledDown:
		return FateGone, CauseScaledDown
	case s.Hibernated() || s.Workerless():
		return FateGone, CauseMissing
	case f.isCurrent(m):
		return FateLost, f.missingCause(m)
	case f.NodesComplete || (!f.Saved && f.isGoneFromSeed(m)):
		return FateGone, CauseMissing
	case m.KnownFrom == SourceWorker || m.KnownFrom == SourceShootStateWorker:
		return FateUnknown, CauseOnlyInDuplicate
	case m.KnownFrom == SourceSafetyCopy, (m.KnownFrom == SourceExport || m.KnownFrom == SourceEarlierRead) && !f.mayBeReplaced(m):
		return FateLost, f.missingCause(m)
	default:
		return FateUnknown, CauseMissing
	}
}

// isCurrent reports whether the machine is in a record that was made for this migration. The age of a
// duplicate is unknown, so it is used only if nothing else was saved.
func (f *forecaster) isCurrent(m *MachineForecast) bool {
	if !f.Saved || m.KnownFrom == SourceLive {
		return m.KnownFrom == SourceLive
	}
	saved := f.shoot.Copy(SourceShootState)
	onlyRecord := (saved == nil || len(saved.State.Machines) == 0) && m.machineIn(f.restoreCopy) != nil
	return m.KnownFrom == SourceShootState || m.machineIn(f.handOver()) != nil || onlyRecord
}

// handOver returns the Worker's state if it can only be gardenlet's hand-over, and otherwise nil.
func (f *forecaster) handOver() *Copy {
	s := f.shoot
	c := s.Copy(SourceWorker)
	if c == nil || c.Format != s.Gardenlet().Behaviour().HandsOver || !f.inDestination || s.Copy(SourceShootStateWorker) != nil {
		return nil
	}
	return c
}

func (f *forecaster) missingCause(m *MachineForecast) Cause {
	if saved := m.machineIn(f.restoreCopy); saved != nil {
		return f.skipCause(saved)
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

// isGoneFromSeed reports whether a machine that is absent from the source seed was deleted normally: its
// deployment has all the machines that it needs, or is no longer wanted.
func (f *forecaster) isGoneFromSeed(m *MachineForecast) bool {
	s := f.shoot
	if f.Copy == nil {
		return false
	}
	if d := f.Copy.State.Deployment(m.Deployment); d != nil {
		return f.Copy.countMachines(d) >= d.wantedMachines()
	}
	// If all objects are gone and the controller runs, its orphan collector has deleted the VMs.
	vmsDeleted := len(f.Copy.State.Deployments) == 0 && len(f.inSeed) == 0 && f.ControllerRuns && !s.Stage().UnderWay()
	return vmsDeleted || !s.WantsDeployment(m.Deployment, m.template.Pool)
}

// countMachines counts the deployment's Machines, including those that gardenlet does not save.
func (c *Copy) countMachines(d *Deployment) int {
	count := len(d.Counted())
	for _, m := range c.LeftOut {
		if m.Deployment == d.Name {
			count++
		}
	}
	return count
}

// mayBeReplaced reports whether a witness's machine may have been replaced before the save: its deployment was
// saved with enough machines, and one of them is not in any witness. An outdated copy would look the same.
func (f *forecaster) mayBeReplaced(m *MachineForecast) bool {
	if !f.Saved || f.restoreCopy == nil {
		return false
	}
	d := f.restoreCopy.State.Deployment(m.Deployment)
	if d == nil || len(d.Counted()) < d.wantedMachines() {
		return false
	}
	return slices.ContainsFunc(d.Counted(), func(saved *Machine) bool {
		return !slices.ContainsFunc(f.witnesses(), func(witness *Copy) bool { return witness.State.Machine(saved.Name) != nil })
	})
}
