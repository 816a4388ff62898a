package inspect

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

// EmptyPool returns a pool that needs machines, while the restore creates none at all, or no deployment for one of its
// zones. It returns nil if there is no such pool. Only the Nodes tell whether it is empty, or its machines are lost.
// c is the copy that the restore reads, and may be nil.
func (s *Snapshot) EmptyPool(c *Copy) *Shortfall {
	minimums := s.PoolMinimums()
	if len(minimums) == 0 {
		return nil
	}
	poolOf, machines := map[string]string{}, 0
	if c != nil {
		// The live copy of a destination also has the replacements for lost machines.
		if c.Source != SourceLive || !s.readsRestoredObjects() {
			machines = len(c.State.Machines)
		}
		for i := range c.State.Deployments {
			if d := &c.State.Deployments[i]; !d.Null {
				poolOf[d.Name] = d.pool()
			}
		}
	}
	for _, m := range s.restoredMachines() {
		machines++
		poolOf[m.Identity().Deployment] = templateOf(&m.Spec).Pool
	}
	zones := map[string]int{}
	for _, pool := range poolOf {
		zones[pool]++
	}
	for _, name := range slices.Sorted(maps.Keys(minimums)) {
		// Even a zone without capacity has a deployment, unless it is new and waits for the maintenance window.
		switch have, want := zones[name]+zones[""], max(len(s.pool(name).Zones), 1); {
		case machines == 0:
			return &Shortfall{ShortOfMinimum, name, 0, minimums[name]}
		case have < want && minimums[name] >= want && !s.confinesChanges():
			return &Shortfall{ShortOfZones, name, have, want}
		}
	}
	return nil
}

// restoredMachines returns the Machines with a VM that a restore or a repair has created in the destination.
func (s *Snapshot) restoredMachines() []*LiveMachine {
	if s.Objects == nil || (s.Shoot != nil && !s.readsRestoredObjects()) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Objects.Machines), func(m *LiveMachine) bool {
		return m.IsCreatedByController() || !m.Identity().HasVM()
	})
}

// PendingMachines returns the saved Machines that the destination is sure to get before machine-controller-manager starts.
// Once that has run, one that is absent has been deleted.
func (s *Snapshot) PendingMachines(f *Forecast) []*Machine {
	if f.ControllerHasRun {
		return nil
	}
	inSeed := s.Objects.MachinesByName()
	return slices.DeleteFunc(slices.Clone(f.Restored.Machines), func(m *Machine) bool {
		return !m.HasVM() || (s.readsRestoredObjects() && inSeed[m.Name] != nil)
	})
}

// Clearance returns the value of AnnotationComplete on a Worker. With it, a repair tells the gate that no Machines
// are needed but the restored and the pending ones.
func (s *Snapshot) Clearance(pending ...*Machine) string {
	var names []string
	for _, m := range s.restoredMachines() {
		names = append(names, m.Name)
	}
	for _, m := range pending {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, " ")))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// IsCleared reports whether the Worker has the Clearance for these Machines.
func (s *Snapshot) IsCleared(pending ...*Machine) bool {
	return s.Worker != nil && s.Worker.Complete != "" && s.Worker.Complete == s.Clearance(pending...)
}

// AwaitsStart reports whether a restore has yet to start machine-controller-manager, which the gate then judges.
func (s *Snapshot) AwaitsStart(f *Forecast) bool {
	return !s.readsRestoredObjects() || (!s.Worker.Restored() && (s.ControllerIsStopped() || !f.ControllerHasRun))
}
