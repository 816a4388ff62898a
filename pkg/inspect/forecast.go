package inspect

import (
	"cmp"
	"slices"
)

// Fate is what happens to a machine in a migration.
type Fate string

// The fates.
const (
	// FateComesBack means that the destination has the Machine, or will, with its VM.
	FateComesBack Fate = "comes-back"
	// FateLost means that the VM is deleted.
	FateLost Fate = "lost"
	// FateReplaced means that the Machine comes back, and is then replaced by a new one.
	FateReplaced Fate = "replaced"
	// FateStuck means that the VM keeps running, and the restore never finishes.
	FateStuck Fate = "stuck"
	// FateGone means that there is no VM to lose.
	FateGone Fate = "gone"
	// FateUnknown means that the inputs are not enough to decide.
	FateUnknown Fate = "unknown"
)

// Cause is the reason for a Fate.
type Cause string

// The causes.
const (
	// CauseMissing means that the machine is missing from the copy that the restore reads.
	CauseMissing Cause = "missing"
	// CauseLeftOut means that the seed has the Machine, and gardenlet does not save it.
	CauseLeftOut Cause = "left-out"
	// CauseDuplicate means that the restore reads a duplicate which does not have the machine.
	CauseDuplicate Cause = "duplicate"
	// CauseOnlyInDuplicate means that the machine is only in a duplicate, whose age is unknown.
	CauseOnlyInDuplicate Cause = "only-in-duplicate"
	// CauseUnrestorable means that the restore fails on the copy, or ignores the copy or the machine's entry.
	CauseUnrestorable Cause = "unrestorable"
	// CauseNotWanted means that the destination does not ask for the machine's deployment.
	CauseNotWanted Cause = "not-wanted"
	// CausePoolChange means that the restore applies one of the Forecast's PoolChanges.
	CausePoolChange Cause = "pool-change"
	// CauseSharedIdentity means that another Machine has the same providerID or node.
	CauseSharedIdentity Cause = "shared-identity"
	// CauseStaleClass means that the Machine's class does not exist in the destination.
	CauseStaleClass Cause = "stale-class"
	// CauseTemplateAnnotation means that the set's template has an annotation that the restored deployment lacks.
	CauseTemplateAnnotation Cause = "template-annotation"
	// CauseControllerRuns means that machine-controller-manager has run in the destination without the Machine.
	CauseControllerRuns Cause = "controller-runs"
	// CauseTooFewReplicas means that the destination already has the deployment, with fewer replicas than were saved.
	CauseTooFewReplicas Cause = "too-few-replicas"
	// CauseTerminating means that the Machine is being deleted.
	CauseTerminating Cause = "terminating"
	// CauseSurplus means that the deployment was saved with more machines than replicas.
	CauseSurplus Cause = "surplus"
	// CauseAboveMaximum means that the deployment has more replicas than its share of the pool's maximum. The
	// restore ends with a reconcile, which lowers them.
	CauseAboveMaximum Cause = "above-maximum"
	// CauseLiveMigration means that Gardener's live migration moves the shoot, and leaves the Machines behind.
	CauseLiveMigration Cause = "live-migration"
	// CauseUnhealthy means that the restored Machine does not become Running, and is replaced unless it recovers.
	CauseUnhealthy Cause = "unhealthy"
	// CauseHibernated means that the shoot is hibernated, so the restore scales its deployments to zero. The VMs
	// run until the wake-up starts machine-controller-manager.
	CauseHibernated Cause = "hibernated"
	// CauseScaledDown means that the autoscaler has removed the machine.
	CauseScaledDown Cause = "scaled-down"
	// CauseNoVM means that the Machine had no VM yet.
	CauseNoVM Cause = "no-vm"
)

// MachineForecast is what becomes of one machine.
type MachineForecast struct {
	// Identity has no name for a Node that does not name its Machine.
	Identity
	Fate Fate
	// With FateComesBack, Cause is set only if the machine may be deleted later, as it would be without a migration.
	Cause Cause
	// KnownFrom is the most reliable source that has the machine.
	KnownFrom Source
	// InSeed is true if the shoot's current seed has the Machine, with this VM.
	InSeed bool
	// ScaledDown is true if the autoscaler is removing the machine, or has removed it since a witness was taken.
	ScaledDown bool
	// HasNode is true if the Nodes were read, and one of them runs on the machine's VM.
	HasNode bool
	// HasStartupTaint is true if that Node has the taint that keeps a new or restored Machine Pending.
	HasStartupTaint bool
	// NodeNotReady is true if that Node is not ready.
	NodeNotReady bool

	template Template
}

// IsNodeWithoutMachine reports whether the shoot has the Node, and the seed has no Machine for it.
func (m *MachineForecast) IsNodeWithoutMachine() bool { return m.HasNode && !m.InSeed }

// Shortfall is a count that is lower than expected. It suggests machines that are in no copy or witness.
type Shortfall struct {
	Kind ShortfallKind
	// Name is the deployment for ShortOfReplicas, and else the pool.
	Name       string
	Have, Want int
}

// ShortfallKind says what a Shortfall counts.
type ShortfallKind string

// The kinds of shortfall.
const (
	// ShortOfReplicas counts a deployment's machines.
	ShortOfReplicas ShortfallKind = "replicas"
	// ShortOfZones counts a pool's deployments, of which there is one per zone.
	ShortOfZones ShortfallKind = "zones"
	// ShortOfMinimum counts a pool's machines.
	ShortOfMinimum ShortfallKind = "minimum"
)

// Forecast predicts what happens to a shoot's machines in the running migration, or in one that starts now.
type Forecast struct {
	// Saved is true if the forecast is based on the stored copies, and not on the objects in the source seed.
	Saved bool
	// Copy is the copy that the forecast is based on: SourceLive before the save, and afterwards the one that the
	// restore reads. It is nil if there is none, or if it was not read.
	Copy *Copy
	// Unseen is an input that decides and was not read, or nil.
	Unseen   *Gap
	Evidence Evidence
	// CopyOnly is true if the input is a stored copy without its Shoot, which says nothing about a migration.
	CopyOnly bool
	// Restored has the Machines that the restore creates. Its other fields are empty.
	Restored *State
	// Machines has every machine in any copy or witness, sorted by name. A name occurs once per VM.
	Machines []MachineForecast
	// Shortfalls is empty if a record is complete.
	Shortfalls []Shortfall
	// PoolChanges are pending changes that the restore would apply to pools with machines.
	PoolChanges []PoolChange
	// ControllerRuns is true if machine-controller-manager is known to run in the shoot's current seed.
	ControllerRuns bool
	// ControllerHasRun is true if machine-controller-manager has started in the destination. From then on, only
	// the Machines that exist there keep their VMs.
	ControllerHasRun bool
	// NodesComplete is true if the Nodes were read and none appears to be missing.
	NodesComplete bool
	// MisplacedControllers names the seeds in which it runs although the Machines do not stay there.
	MisplacedControllers []string
	// GaveUp is true if gardenlet has stopped retrying the migration.
	GaveUp bool
}

// Forecast predicts the fate of every machine in any copy or witness. It does not change the Snapshot.
func (s *Snapshot) Forecast() *Forecast {
	f := newForecaster(s)
	f.CopyOnly = s.Shoot == nil && (f.Saved || (f.Copy != nil && f.Copy.Detached))
	f.Unseen = f.findUnseenInput()
	f.MisplacedControllers = slices.Clone(s.ControllersElsewhere)
	// gardenlet saves only after it has deleted the controller in the source seed.
	if s.Stage().EmptiesSource() && f.Saved && f.ControllerRuns {
		f.MisplacedControllers = append(f.MisplacedControllers, s.SeedName())
	}
	f.ignoreDeletionsAfterTheSave()
	f.collectMachines()
	f.findScaleDowns()
	f.assignFates()
	f.Evidence = f.weighEvidence()
	f.findShortfalls()
	slices.SortStableFunc(f.Machines, func(a, b MachineForecast) int { return cmp.Compare(a.Name, b.Name) })
	return f.Forecast
}

func newForecaster(s *Snapshot) *forecaster {
	f := &forecaster{shoot: s, Forecast: &Forecast{
		ControllerRuns: s.Controller.Running(),
		GaveUp:         s.GardenletGaveUp(),
	}}
	f.chooseCopy()
	f.planRestore()
	return f
}

// forecaster holds what the steps of a forecast share.
type forecaster struct {
	*Forecast
	shoot *Snapshot
	// restoreCopy is the copy that the restore reads. Before the save, it can be a duplicate or an old backup.
	restoreCopy *Copy
	// readable is true if the restore can decode restoreCopy.
	readable bool
	// inDestination is true if the Snapshot's seed objects are from the destination seed.
	inDestination bool
	// extraZones names the entries for zones that their pool no longer has.
	extraZones map[string]bool
	// inSeed has the seed's Machines by name.
	inSeed map[string]*LiveMachine
	// liveDeployments is filled on first use, because only a deployment that was not saved needs it.
	liveDeployments []*LiveDeployment
	// byName maps a machine's name to its indexes in Machines.
	byName map[string][]int
}

// Machine returns the forecast for a machine, or nil. An Identity without a providerID matches any VM.
func (f *Forecast) Machine(id Identity) *MachineForecast {
	i, _ := slices.BinarySearchFunc(f.Machines, id.Name, func(m MachineForecast, name string) int { return cmp.Compare(m.Name, name) })
	var rebuilt *MachineForecast
	for ; i < len(f.Machines) && f.Machines[i].Name == id.Name; i++ {
		switch m := &f.Machines[i]; {
		case m.matches(id):
			return m
		case m.IsRebuiltFrom(id):
			rebuilt = m
		}
	}
	return rebuilt
}

// With returns the machines that have one of these fates.
func (f *Forecast) With(fates ...Fate) []*MachineForecast {
	var machines []*MachineForecast
	for i := range f.Machines {
		if slices.Contains(fates, f.Machines[i].Fate) {
			machines = append(machines, &f.Machines[i])
		}
	}
	return machines
}

// Clean reports whether every input that decides was read, a record is complete, and every machine comes back or
// was already gone.
func (f *Forecast) Clean() bool { return f.Unseen == nil && !f.InDoubt() && !f.Loses() }

// InDoubt reports whether a VM may exist whose fate is not known.
func (f *Forecast) InDoubt() bool {
	return f.Evidence.Doubt != "" || len(f.Shortfalls) > 0 || len(f.With(FateUnknown)) > 0
}

// Loses reports whether a machine is lost, replaced or stuck.
func (f *Forecast) Loses() bool { return len(f.With(FateLost, FateReplaced, FateStuck)) > 0 }

// IsAtRisk reports whether the machine comes back, and its VM may be deleted afterwards.
func (m *MachineForecast) IsAtRisk() bool { return m.Fate == FateComesBack && m.Cause != "" }
