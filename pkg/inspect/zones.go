package inspect

import (
	"slices"
	"strconv"
	"strings"
)

// ProviderAzure is the type of the one provider that names a deployment after its zone. The others number them.
const ProviderAzure = "azure"

// zoneIndex returns the position of a deployment's zone among its pool's, or -1 if the pool has no such zone.
// known is false if the name does not end with -z and a zone.
func (s *Snapshot) zoneIndex(deployment string, zones []string) (index int, known bool) {
	suffix := deployment[strings.LastIndex(deployment, "-")+1:]
	number, err := strconv.Atoi(strings.TrimPrefix(suffix, "z"))
	switch {
	case len(zones) == 0:
		return 0, true
	case err != nil || !strings.HasPrefix(suffix, "z"):
		return 0, false
	case s.Shoot.Spec.Provider.Type == ProviderAzure:
		return slices.Index(zones, suffix[1:]), true
	case number < 1 || number > len(zones):
		return -1, true
	default:
		return number - 1, true
	}
}

// zoneShare returns a deployment's part of its pool's total. The first zones get the remainder.
func (s *Snapshot) zoneShare(total int32, zones []string, deployment string) (share int, known bool) {
	index, known := s.zoneIndex(deployment, zones)
	count := max(len(zones), 1)
	if index < 0 || (!known && count > 1) {
		return 0, false
	}
	if index < int(total)%count {
		return int(total)/count + 1, true
	}
	return int(total) / count, true
}

// Maximum returns the most replicas that the reconcile at the end of a restore leaves a deployment. That is what the
// provider extension has reported, unless the Shoot's pool has changed since, or there is no report.
func (s *Snapshot) Maximum(d *Deployment) (maximum int, known bool) {
	reported, isReported := s.Worker.EnforcedMaximum(d.Name)
	if s.Shoot == nil || s.pool(d.pool()) == nil {
		return int(reported), isReported
	}
	pool := s.pool(d.pool())
	hasChanged := func(applied WorkerPool) bool {
		return applied.Name == pool.Name && (applied.Maximum != pool.Maximum || len(applied.Zones) != len(pool.Zones))
	}
	if isReported && !slices.ContainsFunc(s.Worker.Pools, hasChanged) {
		return int(reported), true
	}
	return s.zoneShare(pool.Maximum, pool.Zones, d.Name)
}

// extraZones returns the names of the entries for zones that their pool no longer has. It returns nil if the Worker
// lists the deployments of the current spec.
func (s *Snapshot) extraZones(state *State) map[string]bool {
	if s.Shoot == nil || (s.Worker != nil && len(s.Worker.Wanted) > 0 && (s.Stage().InDestination() || !s.confinesChanges())) {
		return nil
	}
	extra := map[string]bool{}
	for name, entries := range state.entriesByPool() {
		pool := s.pool(name)
		if pool == nil || len(pool.Zones) == 0 {
			continue
		}
		for i, d := range entries {
			index, known := s.zoneIndex(d.Name, pool.Zones)
			// Where the names do not tell, the last entries are taken for the removed zones.
			extra[d.Name] = index < 0 || (!known && i >= len(pool.Zones))
		}
	}
	return extra
}
