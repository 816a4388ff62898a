package inspect

import (
	"cmp"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Fate is what a migration makes of a machine.
type Fate string

// The fates.
const (
	// FateComesBack means that the destination has the Machine, or will, with its VM.
	FateComesBack Fate = "comes-back"
	// FateLost means that the VM is deleted.
	FateLost Fate = "lost"
	// FateReplaced means that the Machine comes back, and is then replaced by a new one.
	FateReplaced Fate = "replaced"
	// FateStuck means that the VM stays, and the restore does not end.
	FateStuck Fate = "stuck"
	// FateGone means that there is no VM to lose.
	FateGone Fate = "gone"
	// FateUnknown means that nothing tells.
	FateUnknown Fate = "unknown"
)

// Cause is the reason for a Fate.
type Cause string

// The causes.
const (
	// CauseMissing means that the copy which the restore reads does not have the machine.
	CauseMissing Cause = "missing"
	// CauseLeftOut means that the seed has the Machine, and gardenlet does not save it.
	CauseLeftOut Cause = "left-out"
	// CauseDuplicate means that the restore reads a duplicate which does not have the machine.
	CauseDuplicate Cause = "duplicate"
	// CauseOnlyInDuplicate means that nothing but a duplicate, whose age is not known, has the machine.
	CauseOnlyInDuplicate Cause = "only-in-duplicate"
	// CauseUnrestorable means that the restore fails on the copy, or passes over it or the machine's entry.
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
	// CauseUnhealthy means that the Machine is Unknown or Failed, and is replaced unless it recovers.
	CauseUnhealthy Cause = "unhealthy"
	// CauseHibernated means that the shoot is hibernated, so the restore scales its deployments to zero.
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
	// Cause is set for FateComesBack only if the machine may be removed afterwards, as it would be without a migration.
	Cause Cause
	// KnownFrom is the best record of the machine.
	KnownFrom Source
	// InSeed says that the seed which holds the shoot has the Machine, with this VM.
	InSeed bool
	// ScaledDown says that the autoscaler has removed the machine since a witness saw it, or is removing it.
	ScaledDown bool

	template Template
	hasNode  bool
}

// Shortfall is a sign of machines that no copy or witness names.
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

// Forecast is what the running migration makes of a shoot's machines or, if none runs, what one would.
type Forecast struct {
	// Saved says that the stored copies decide, and no longer the objects in the source seed.
	Saved bool
	// Copy is the copy that decides: SourceLive before the save, and then the one that the restore reads.
	// It is nil if there is none, or if it was not seen.
	Copy *Copy
	// Unseen says which part of what decides was not read. It is empty if all was.
	Unseen string
	// Restored has the Machines that the restore creates, and nothing else.
	Restored *State
	// Machines has every machine that any copy or witness knows, sorted by name. A name occurs once per VM.
	Machines []MachineForecast
	// Shortfalls are those that no witness has settled.
	Shortfalls []Shortfall
	// PoolChanges are pending changes that the restore would apply to pools with machines.
	PoolChanges []PoolChange
	// ControllerRuns says that machine-controller-manager is known to run in the seed that holds the shoot.
	ControllerRuns bool
	// MisplacedControllers names the seeds in which it runs although they do not keep the Machines.
	MisplacedControllers []string
	// GaveUp says that gardenlet no longer retries the migration.
	GaveUp bool
}

// Forecast judges every machine that a copy or a witness knows. It changes nothing in the Snapshot.
func (s *Snapshot) Forecast() *Forecast {
	f := newForecaster(s)
	f.Unseen = f.unseen()
	f.MisplacedControllers = slices.Clone(s.ControllersElsewhere)
	// gardenlet has the Worker migrate only once the source's controller is gone.
	if s.Stage() == StageMigrating && f.Saved && f.ControllerRuns && (s.Worker == nil || s.Worker.Migrated()) {
		f.MisplacedControllers = append(f.MisplacedControllers, s.SeedName())
	}
	f.collectMachines()
	f.findScaleDowns()
	f.judgeMachines()
	f.findShortfalls()
	slices.SortStableFunc(f.Machines, func(a, b MachineForecast) int { return cmp.Compare(a.Name, b.Name) })
	return f.Forecast
}

// Restored returns the Forecast's field of that name, for a caller that has no time for the rest.
func (s *Snapshot) Restored() *State { return newForecaster(s).Restored }

func newForecaster(s *Snapshot) *forecaster {
	f := &forecaster{shoot: s, Forecast: &Forecast{
		ControllerRuns: s.Controller.Running(),
		GaveUp:         s.Stage().UnderWay() && s.LastOperation().State == gardencorev1beta1.LastOperationStateFailed,
	}}
	f.chooseCopy()
	f.planRestore()
	return f
}

// forecaster holds what the steps of a forecast share.
type forecaster struct {
	*Forecast
	shoot *Snapshot
	// read is what the restore ends up reading. Before the save, that can be a duplicate or an old backup.
	read     *Copy
	readable bool
	// arrived says that the seed's objects are the destination's.
	arrived bool
	// controllerHasRun says that machine-controller-manager has started in the destination. From then on, the
	// Machines that are there decide.
	controllerHasRun bool
	// extraZones names the entries for zones that their pool no longer has.
	extraZones map[string]bool
	// inSeed has the seed's Machines by name.
	inSeed map[string]*LiveMachine
	// byName has the positions in Machines.
	byName map[string][]int
	// nodesAgree says that the Nodes were read, and are all of them as far as that shows.
	nodesAgree bool
}

// Machine returns the forecast for a machine, or nil. An Identity without a providerID matches any VM.
func (f *Forecast) Machine(id Identity) *MachineForecast {
	i, _ := slices.BinarySearchFunc(f.Machines, id.Name, func(m MachineForecast, name string) int { return cmp.Compare(m.Name, name) })
	for ; i < len(f.Machines) && f.Machines[i].Name == id.Name; i++ {
		if id.ProviderID == "" || id.ProviderID == f.Machines[i].ProviderID {
			return &f.Machines[i]
		}
	}
	return nil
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

// Clean reports whether all that decides was seen, every machine comes back or was gone already, and
// nothing points to others.
func (f *Forecast) Clean() bool {
	return f.Unseen == "" && len(f.Shortfalls) == 0 && len(f.With(FateLost, FateReplaced, FateStuck, FateUnknown)) == 0
}
