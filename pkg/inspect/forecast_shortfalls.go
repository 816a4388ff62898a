package inspect

import (
	"cmp"
	"maps"
	"slices"
)

// findShortfalls looks for counts that suggest machines which are in no record. A complete list of Nodes rules
// those out, because every VM that has joined has a Node. Another witness explains a shortfall if it has the
// missing machines.
func (f *forecaster) findShortfalls() {
	s := f.shoot
	wanted, actual := s.Hibernation()
	if f.NodesComplete || wanted || actual {
		return
	}
	if f.Copy == nil && (f.Unseen != "" || s.SelfHosted()) {
		return
	}
	if f.Copy != nil && f.Copy.PastLimit() {
		return
	}
	state := &State{}
	if c := f.intendedCopy(); c != nil {
		state = c.State
	}
	byDeployment, byPool := f.countKnownMachines(state)
	for i := range state.Deployments {
		d := &state.Deployments[i]
		if want := d.wantedMachines(); byDeployment[d.Name] < want {
			f.Shortfalls = append(f.Shortfalls, Shortfall{ShortOfReplicas, d.Name, byDeployment[d.Name], want})
		}
	}
	if !s.expectsMachines() {
		return
	}
	f.findMissingZones(state)
	// A new pool or a higher minimum that waits for the maintenance window has no machines yet.
	if !f.Saved || (s.confinesChanges() && len(state.Machines) > 0) {
		return
	}
	minimums := s.PoolMinimums()
	for _, pool := range slices.Sorted(maps.Keys(minimums)) {
		// A machine without a pool label could belong to any pool.
		if have := byPool[pool] + byPool[""]; have < minimums[pool] {
			f.Shortfalls = append(f.Shortfalls, Shortfall{ShortOfMinimum, pool, have, minimums[pool]})
		}
	}
}

// intendedCopy returns the copy that the restore is meant to read. Before the save that is never a duplicate.
func (f *forecaster) intendedCopy() *Copy {
	if !f.Saved && f.restoreCopy != nil && f.restoreCopy.Source != SourceShootState {
		return f.Copy
	}
	return f.restoreCopy
}

// countKnownMachines counts the machines that the forecast accounts for. Machines that were newly created in
// the destination do not count.
func (f *forecaster) countKnownMachines(state *State) (byDeployment, byPool map[string]int) {
	byDeployment = map[string]int{}
	byPool = map[string]int{}
	for i := range f.Machines {
		m := &f.Machines[i]
		counts := m.Fate == FateLost || m.Cause == CauseNoVM
		if m.InSeed {
			counts = !f.inDestination || f.inSeed[m.Name].GenerateName == ""
		}
		if !counts && state.findMachine(m.Identity) == nil {
			continue
		}
		pool := m.template.Pool
		if d := state.Deployment(m.Deployment); pool == "" && d != nil {
			pool = d.pool()
		}
		byDeployment[m.Deployment]++
		byPool[pool]++
	}
	return byDeployment, byPool
}

// findMissingZones expects a deployment for each zone of each pool, even for a zone without machines.
func (f *forecaster) findMissingZones(state *State) {
	s := f.shoot
	poolOf := map[string]string{}
	add := func(state *State) {
		for i := range state.Deployments {
			if d := &state.Deployments[i]; !d.Null {
				poolOf[d.Name] = cmp.Or(poolOf[d.Name], d.pool())
			}
		}
	}
	add(state)
	for _, witness := range f.witnesses() {
		add(witness.State)
	}
	// A deployment that gardenlet does not save is not a shortfall, because its Machines are reported one by one.
	if !f.Saved && s.Objects != nil {
		for _, m := range s.Objects.Machines {
			poolOf[m.Labels[labelName]] = cmp.Or(poolOf[m.Labels[labelName]], templateOf(&m.Spec).Pool)
		}
	}
	have := map[string]int{}
	for _, pool := range poolOf {
		have[pool]++
	}

	zones := map[string]int{}
	for _, pool := range s.Shoot.Spec.Provider.Workers {
		zones[pool.Name] = len(pool.Zones)
	}
	// In the source, a pool or zone that gardenlet has not applied yet has no deployment.
	if !f.inDestination && s.Worker != nil && len(s.Worker.pools) > 0 {
		clear(zones)
		for _, pool := range s.Worker.pools {
			zones[pool.Name] = len(pool.Zones)
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(zones)) {
		neverApplied := s.confinesChanges() && have[pool] == 0 && len(f.witnesses()) > 0 && len(poolOf) > 0
		if want := max(zones[pool], 1); have[pool]+have[""] < want && !neverApplied {
			f.Shortfalls = append(f.Shortfalls, Shortfall{ShortOfZones, pool, have[pool] + have[""], want})
		}
	}
}

// pool returns the pool that the entry's sets or machines name, or "".
func (d *Deployment) pool() (pool string) {
	for _, set := range d.Sets {
		pool = cmp.Or(pool, set.Pool)
	}
	if counted := d.Counted(); pool == "" && len(counted) > 0 {
		return counted[0].Pool
	}
	return pool
}
