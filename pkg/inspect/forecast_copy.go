package inspect

import (
	"cmp"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
)

// chooseCopy selects the copy that the forecast is based on, and the one that the restore reads.
func (f *forecaster) chooseCopy() {
	s := f.shoot
	live := s.Copy(SourceLive)
	f.inSeed = s.Objects.MachinesByName()
	// Without a Shoot or seed objects, forecast a restore from the stored copies.
	f.Saved = s.Saved() || (s.Shoot == nil && live == nil)
	f.inDestination = s.readsRestoredObjects()
	f.ControllerHasRun = f.inDestination && f.detectController()
	if f.Saved {
		f.Copy = s.Copy(s.RestoreSource())
		// On a ManagedSeed, gardenlet deletes the ShootState just before it reports success.
		if f.Copy == nil && s.ShootState == nil && s.Gap(InputShootState) == nil && s.Stage().Restores() && s.Worker.Restored() {
			f.Copy = live
		}
		f.restoreCopy = f.Copy
		return
	}

	if f.gapBeforeSave() == nil {
		f.Copy = live
	}
	f.restoreCopy = f.Copy
	if other := s.Copy(s.RestoreSource()); other != nil && s.Harm(other) == HarmLoss {
		f.restoreCopy = other
	} else if f.Copy != nil && len(f.Copy.State.Deployments) == 0 {
		// With nothing to save, gardenlet leaves the backup in place.
		f.restoreCopy = cmp.Or(s.Copy(SourceShootState), f.Copy)
	}
}

// gapBeforeSave returns the missing input that is needed to know what gardenlet will save, or nil.
func (f *forecaster) gapBeforeSave() *Gap {
	s := f.shoot
	if live := s.Copy(SourceLive); live != nil && live.Detached {
		return nil
	}
	if s.Stage().EmptiesSource() {
		// Without the ShootState, it is unknown whether gardenlet is already deleting the objects.
		return cmp.Or(s.Gap(InputObjects), s.Gap(InputShootState))
	}
	return s.Gap(InputObjects)
}

// findUnseenInput returns the value of Forecast.Unseen.
func (f *forecaster) findUnseenInput() *Gap {
	s := f.shoot
	switch {
	case f.Copy != nil && f.Copy.PastLimit():
		return &Gap{Input: f.Copy.Source.Input(), Reason: "the saved state is " + f.Copy.Err.Error(), Err: f.Copy.Err}
	case s.Shoot != nil && !s.Stage().IsKnown():
		return &Gap{Input: InputShoot, Reason: s.WhyStageIsUnknown()}
	case s.Workerless() || s.SelfHosted():
		return nil // These shoots have no machines to migrate.
	case s.Shoot == nil && s.Worker != nil &&
		(s.Worker.IsRestoring() || s.Worker.Migrated() || s.Worker.Operation == v1beta1constants.GardenerOperationMigrate):
		return &Gap{Input: InputShoot, Reason: "the Worker is in a migration, and the Shoot is not known"}
	case s.Shoot == nil && f.Copy == nil:
		return cmp.Or(s.Gap(InputObjects), s.Gap(InputShootState))
	case f.CopyOnly:
		return nil // The forecast covers only this copy.
	case s.Shoot == nil:
		return &Gap{Input: InputShoot, Reason: s.WhyStageIsUnknown()}
	case f.Saved:
		return f.gapAfterSave()
	default:
		// The save keeps a duplicate that is in the ShootState.
		return cmp.Or(f.gapBeforeSave(), f.workerGap(), s.Gap(InputShootState))
	}
}

func (f *forecaster) gapAfterSave() *Gap {
	s := f.shoot
	// State in the Worker may be the hand-over or an older copy. Telling them apart needs the ShootState or the Nodes.
	if gap := s.Gap(InputShootState); gap != nil && (f.Copy == nil || f.Copy.Source != SourceWorker || len(s.Nodes) == 0) {
		return gap
	}
	if gap := f.workerGap(); gap != nil && s.Stage().Restores() {
		return gap
	}
	if gap := s.Gap(InputObjects); gap != nil && f.ControllerHasRun {
		return &Gap{Input: InputObjects, Reason: "machine-controller-manager has started in " + s.SeedName() + ", and " + gap.Reason}
	}
	return nil
}

// workerGap returns the Worker's gap if the restore would read the Worker's state first, and otherwise nil.
func (f *forecaster) workerGap() *Gap {
	if !f.shoot.Gardenlet().Behaviour().ReadsWorker {
		return nil
	}
	return f.shoot.Gap(InputWorker)
}

// detectController reports whether machine-controller-manager runs or has run in the seed. A restore creates
// Machines without an owner or a phase, so either one shows that the controller has run.
func (f *forecaster) detectController() bool {
	s := f.shoot
	reconciled := func(m *LiveMachine) bool { return len(m.OwnerReferences) > 0 || m.Status.CurrentStatus.Phase != "" }
	return f.ControllerRuns || s.ControllerWasRunning || s.Worker.Restored() ||
		(s.Objects != nil && slices.ContainsFunc(s.Objects.Machines, reconciled))
}

// Reads reports whether the restore of this gardenlet version can use the copy.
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
	if f.restoreCopy == nil {
		return
	}
	if !f.inDestination {
		f.PoolChanges = f.shoot.pendingPoolChanges(f.restoreCopy.State)
	}
	f.readable = f.shoot.Reads(f.restoreCopy)
	f.extraZones = f.shoot.extraZones(f.restoreCopy.State)
	f.Restored.Machines = slices.DeleteFunc(slices.Clone(f.restoreCopy.State.Machines), func(m *Machine) bool {
		return f.skipCause(m) != ""
	})
}

// skipCause returns why the restore skips a Machine of restoreCopy, or "" if it creates the Machine.
func (f *forecaster) skipCause(m *Machine) Cause {
	s := f.shoot
	switch {
	case !f.readable || f.restoreCopy.State.lacksSet(m):
		return CauseUnrestorable
	case s.WantsDeployment(m.Deployment, m.Pool) && !f.extraZones[m.Deployment] && !f.wasSkipped(m.Deployment):
		return ""
	case slices.ContainsFunc(f.PoolChanges, func(c PoolChange) bool { return c.Pool == m.Pool }):
		return CausePoolChange
	default:
		return CauseNotWanted
	}
}

// wasSkipped reports whether the extension has restored other deployments and not this one. A denied start of
// machine-controller-manager shows that it was done, before the Worker lists the deployments that it wants.
func (f *forecaster) wasSkipped(deployment string) bool {
	s := f.shoot
	return f.inDestination && s.Worker != nil && strings.Contains(s.Worker.LastError, phraseScaleUpFailed) &&
		s.Objects != nil && len(s.Objects.Deployments) > 0 && f.shoot.Objects.Deployment(deployment) == nil
}

// RestoredFrom returns the Machines that the restore would create if it read the copy. Only the result's Machines are
// set. It leaves out unwanted deployments only in the destination, where the pools can no longer change.
func (s *Snapshot) RestoredFrom(c *Copy) *State {
	if !s.Reads(c) {
		return &State{}
	}
	if !s.Stage().InDestination() {
		return c.State.withSets()
	}
	f := &forecaster{Forecast: &Forecast{}, shoot: s, restoreCopy: c, inDestination: true}
	f.planRestore()
	return f.Restored
}

// Restorable is RestoredFrom for the newest gardenlet, which reads only compressed state, and for any pools. c may be nil.
func (c *Copy) Restorable() *State {
	if c == nil || c.Format != FormatCompressed {
		return &State{}
	}
	return c.State.withSets()
}

func (s *State) withSets() *State {
	return &State{Machines: slices.DeleteFunc(slices.Clone(s.Machines), s.lacksSet)}
}

// lacksSet reports whether the machine's entry has no MachineSet. A restore skips such an entry.
func (s *State) lacksSet(m *Machine) bool { return len(s.Deployment(m.Deployment).Sets) == 0 }
