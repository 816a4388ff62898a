package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
)

// placement is where a machine counts. pool may be empty.
type placement struct{ deployment, pool string }

// Shortfalls returns the counts which suggest that the copy lacks machines.
func (s *Snapshot) Shortfalls(c *Copy) []Shortfall {
	var unsaved []placement
	switch {
	case c.Source == SourceLive:
		unsaved = c.leftOutPlacements()
	case s.Stage().EmptiesSource() && s.Objects != nil:
		for _, m := range s.Objects.Machines {
			if id := m.Identity(); !id.HasVM() && c.State.Machine(id.Name) == nil {
				unsaved = append(unsaved, placement{deployment: id.Deployment})
			}
		}
	}
	return s.countShortfalls(c.State, unsaved, c.Source != SourceLive)
}

// ShortfallsOfRestored is Shortfalls for the live copy of a destination, which must have each pool's minimum as a saved state must.
func (s *Snapshot) ShortfallsOfRestored(live *Copy) []Shortfall {
	return s.countShortfalls(live.State, live.leftOutPlacements(), true)
}

func (c *Copy) leftOutPlacements() (placements []placement) {
	for _, m := range c.LeftOut {
		placements = append(placements, placement{deployment: m.Deployment})
	}
	return placements
}

// findShortfalls looks for counts that suggest machines which the forecast does not list. A complete record rules those out.
func (f *forecaster) findShortfalls() {
	switch {
	case f.Evidence.Record != "":
	case f.Copy == nil && (f.Unseen != nil || f.shoot.SelfHosted()):
	case f.Copy != nil && f.Copy.PastLimit():
	default:
		state := &State{}
		if c := f.intendedCopy(); c != nil {
			state = c.State
		}
		f.Shortfalls = f.shoot.countShortfalls(state, f.listedBesides(state), f.Saved)
	}
}

// intendedCopy returns the copy that the restore is meant to read. Before the save that is never a duplicate.
func (f *forecaster) intendedCopy() *Copy {
	if !f.Saved && f.restoreCopy != nil && f.restoreCopy.Source != SourceShootState {
		return f.Copy
	}
	return f.restoreCopy
}

// listedBesides returns the machines that are not in the state, and are accounted for all the same. Those that
// were newly created in the destination are not.
func (f *forecaster) listedBesides(state *State) (others []placement) {
	for i := range f.Machines {
		m := &f.Machines[i]
		counts := m.Fate == FateLost || m.KnownFrom == SourceLive
		if m.InSeed {
			counts = !f.inDestination || !f.inSeed[m.Name].IsCreatedByController()
		}
		if counts && state.findMachine(m.Identity) == nil {
			others = append(others, placement{m.Deployment, m.template.Pool})
		}
	}
	return others
}

// countShortfalls compares the state's machines and the others with the replicas and the zones, and for a saved
// state with the pools' minimums.
func (s *Snapshot) countShortfalls(state *State, others []placement, isSaved bool) (shortfalls []Shortfall) {
	if wanted, actual := s.Hibernation(); wanted || actual {
		return nil
	}
	machines, poolOf := map[string]int{}, map[string]string{}
	for i := range state.Deployments {
		if d := &state.Deployments[i]; !d.Null {
			machines[d.Name], poolOf[d.Name] = len(d.Counted()), d.pool()
		}
	}
	for _, m := range others {
		machines[m.deployment]++
		poolOf[m.deployment] = cmp.Or(poolOf[m.deployment], m.pool)
	}
	for i := range state.Deployments {
		if d := &state.Deployments[i]; machines[d.Name] < d.wantedMachines() {
			shortfalls = append(shortfalls, Shortfall{ShortOfReplicas, d.Name, machines[d.Name], d.wantedMachines()})
		}
	}
	if !s.expectsMachines() {
		return shortfalls
	}
	zonesOfPool, machinesOfPool := map[string]int{}, map[string]int{}
	for deployment, pool := range poolOf {
		zonesOfPool[pool]++
		machinesOfPool[pool] += machines[deployment]
	}
	shortfalls = append(shortfalls, shortOf(ShortOfZones, zonesOfPool, s.zoneCounts())...)
	// A new pool or a higher minimum that waits for the maintenance window has no machines yet.
	if !isSaved || (s.confinesChanges() && len(state.Machines) > 0) {
		return shortfalls
	}
	return append(shortfalls, shortOf(ShortOfMinimum, machinesOfPool, s.PoolMinimums())...)
}

// shortOf compares two counts by pool. What has no pool label could belong to any pool.
func shortOf(kind ShortfallKind, have, want map[string]int) (shortfalls []Shortfall) {
	for _, pool := range slices.Sorted(maps.Keys(want)) {
		if count := have[pool] + have[""]; count < want[pool] {
			shortfalls = append(shortfalls, Shortfall{kind, pool, count, want[pool]})
		}
	}
	return shortfalls
}

// zoneCounts returns how many deployments each pool has: one per zone, even for a zone without machines.
func (s *Snapshot) zoneCounts() map[string]int {
	zones := map[string]int{}
	// In the source, a pool or zone that gardenlet has not applied yet has no deployment.
	if !s.readsRestoredObjects() && s.Worker != nil && len(s.Worker.Pools) > 0 {
		for _, pool := range s.Worker.Pools {
			zones[pool.Name] = max(len(pool.Zones), 1)
		}
		return zones
	}
	for _, pool := range s.Shoot.Spec.Provider.Workers {
		zones[pool.Name] = max(len(pool.Zones), 1)
	}
	return zones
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

// DescribeShortfall returns a clause such as "web-z1 has 2 of 3 machines".
func (s *Snapshot) DescribeShortfall(shortfall Shortfall) string {
	switch shortfall.Kind {
	case ShortOfMinimum:
		return fmt.Sprintf("pool %s has %s, but needs at least %d", shortfall.Name, words.Count(shortfall.Have, "machine"), shortfall.Want)
	case ShortOfZones:
		return fmt.Sprintf("pool %s has deployments for %d of %s", shortfall.Name, shortfall.Have, words.Count(shortfall.Want, "zone"))
	default:
		return fmt.Sprintf("%s has %d of %s",
			words.Short(shortfall.Name, s.ControlPlaneNamespace), shortfall.Have, words.Count(shortfall.Want, "machine"))
	}
}
