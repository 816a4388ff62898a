package inspect

import (
	"cmp"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
)

// chooseCopy finds the copy that decides, and the one that the restore reads.
func (f *forecaster) chooseCopy() {
	s := f.shoot
	live := s.Copy(SourceLive)
	f.inSeed = s.Objects.MachinesByName()
	// Stored copies without a Shoot or a seed are asked what a restore would make of them.
	f.Saved = s.Saved() || (s.Shoot == nil && live == nil)
	f.arrived = s.Saved() && s.Stage() != StageMigrating
	f.controllerHasRun = f.arrived && f.showsController()
	if f.Saved {
		f.Copy = s.Copy(s.RestoreSource())
		// On a ManagedSeed, gardenlet deletes the ShootState just before it reports success.
		if f.Copy == nil && s.ShootState == nil && s.Gap(InputShootState) == nil && s.Stage() == StageRestoring && s.Worker.Restored() {
			f.Copy = live
		}
		f.read = f.Copy
		return
	}

	if f.gapBeforeSave() == nil {
		f.Copy = live
	}
	f.read = f.Copy
	if other := s.Copy(s.RestoreSource()); other != nil && s.Harm(other) == HarmLoss {
		f.read = other
	} else if f.Copy != nil && len(f.Copy.State.Deployments) == 0 {
		// With nothing to save, gardenlet leaves the backup in place.
		f.read = cmp.Or(s.Copy(SourceShootState), f.Copy)
	}
}

// gapBeforeSave returns what keeps live from counting as that which gardenlet will save, or nil.
func (f *forecaster) gapBeforeSave() *Gap {
	s := f.shoot
	if live := s.Copy(SourceLive); live != nil && live.Detached {
		return nil
	}
	if s.Stage() == StageMigrating {
		// Without the ShootState, nothing tells whether the seed is already being emptied.
		return cmp.Or(s.Gap(InputObjects), s.Gap(InputShootState))
	}
	return s.Gap(InputObjects)
}

// unseen says which input is missing for an answer, or "".
func (f *forecaster) unseen() string {
	s := f.shoot
	switch {
	case f.Copy != nil && f.Copy.PastLimit():
		return "the saved state is " + f.Copy.Err.Error()
	case s.Workerless() || s.SelfHosted():
		return "" // No migration moves machines of theirs.
	case s.Shoot == nil && s.Worker != nil && (s.Worker.IsRestoring() || s.Worker.Migrated() || s.Worker.Operation == v1beta1constants.GardenerOperationMigrate):
		return "the Worker is in a migration, and the Shoot is not known"
	}

	var gap *Gap
	switch {
	case s.Shoot == nil && f.Copy == nil:
		gap = cmp.Or(s.Gap(InputObjects), s.Gap(InputShootState))
	case s.Shoot == nil && (f.Saved || f.Copy.Detached):
		// The question is about this copy alone.
	case f.Saved:
		gap = f.gapAfterSave()
	default:
		gap = cmp.Or(f.gapBeforeSave(), f.workerGap())
	}
	if gap == nil {
		return ""
	}
	return gap.Reason
}

func (f *forecaster) gapAfterSave() *Gap {
	s := f.shoot
	// State in the Worker may be the hand-over or an older copy. Only the ShootState or a witness tells.
	witnessed := f.Copy != nil && (f.Copy.Detached || len(s.Witnesses) > 0 || len(s.Nodes) > 0)
	if gap := s.Gap(InputShootState); gap != nil && !witnessed {
		return gap
	}
	if gap := f.workerGap(); gap != nil && s.Stage() == StageRestoring {
		return gap
	}
	if gap := s.Gap(InputObjects); gap != nil && f.controllerHasRun {
		return &Gap{Reason: "machine-controller-manager has started in " + s.SeedName() + ", and " + gap.Reason}
	}
	return nil
}

// workerGap is the gap that may hide state which the restore would read first.
func (f *forecaster) workerGap() *Gap {
	if !f.shoot.Gardenlet().Behaviour().ReadsWorker {
		return nil
	}
	return f.shoot.Gap(InputWorker)
}

// showsController reports whether machine-controller-manager runs in the seed, or has left its traces there.
// A restore creates Machines without an owner or a phase.
func (f *forecaster) showsController() bool {
	s := f.shoot
	touched := func(m *LiveMachine) bool { return len(m.OwnerReferences) > 0 || m.Status.CurrentStatus.Phase != "" }
	return f.ControllerRuns || s.Worker.Restored() || (s.Objects != nil && slices.ContainsFunc(s.Objects.Machines, touched))
}

// Reads reports whether this gardenlet's restore would understand the copy, if it read it.
func (s *Snapshot) Reads(c *Copy) bool {
	behaviour := s.Gardenlet().Behaviour()
	if c.Source == SourceShootState && !behaviour.ReadsShootState {
		return false
	}
	return c.Format == behaviour.Reads || c.Source == SourceLive || (c.Detached && c.Format.IsMachineState())
}

// planRestore finds the Machines that the restore creates.
func (f *forecaster) planRestore() {
	f.Restored = &State{}
	if f.read == nil {
		return
	}
	if !f.arrived {
		f.PoolChanges = f.shoot.pendingPoolChanges(f.read.State)
	}
	f.readable, f.extraZones = f.shoot.Reads(f.read), f.shoot.extraZones(f.read.State)
	f.Restored.Machines = slices.DeleteFunc(slices.Clone(f.read.State.Machines), func(m *Machine) bool { return f.whyPassedOver(m) != "" })
}

// whyPassedOver says why the restore does not create a Machine of the copy that it reads, or "".
func (f *forecaster) whyPassedOver(m *Machine) Cause {
	s := f.shoot
	switch {
	case !f.readable || len(f.read.State.Deployment(m.Deployment).Sets) == 0:
		return CauseUnrestorable
	case s.wants(m.Deployment, m.Pool) && !f.extraZones[m.Deployment]:
		return ""
	case slices.ContainsFunc(f.PoolChanges, func(c PoolChange) bool { return c.Pool == m.Pool }):
		return CausePoolChange
	default:
		return CauseNotWanted
	}
}
