package verify

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// NodeMemory takes the place of an export. The Node of a deleted VM disappears, so it remembers every Node from
// the last poll before the binding on, and the most complete copy that describes their Machines.
type NodeMemory struct {
	nodes    map[nodeKey]inspect.Node
	machines *inspect.Copy
	// arrived is true if the migration had ended before the first poll.
	arrived bool
	// early is true if the Nodes were read before machine-controller-manager started in the destination.
	early bool
}

// nodeKey has the providerID, because a new VM can get the address, and so the Node name, of a deleted one.
type nodeKey struct{ name, providerID string }

// AgainstNodes returns the Input for a shoot that has no export. Observe fills it.
func AgainstNodes(s *inspect.Snapshot, now time.Time) Input {
	return Input{Export: describe(s, now), Now: now, Nodes: &NodeMemory{}}
}

// describe returns an export without state. It says which shoot is meant, and where it comes from.
func describe(s *inspect.Snapshot, now time.Time) *inspect.Export {
	shoot := inspect.ExportedShoot{Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace, Stage: s.Stage()}
	if s.Shoot != nil {
		shoot.UID = string(s.Shoot.UID)
	}
	if !s.Stage().InDestination() && !hasArrived(s) {
		shoot.Seed = s.SeedName()
	}
	return &inspect.Export{Shoot: shoot, Time: now.UTC().Truncate(time.Second)}
}

func (r *NodeMemory) add(s *inspect.Snapshot, moved bool) {
	inDestination := moved && !s.Stage().InSource()
	controllerMayHaveRun := inDestination && (s.Stage().IsIdle() || s.Gap(inspect.InputObjects) != nil || s.Forecast().ControllerHasRun)
	r.early = r.early || (s.Nodes != nil && !controllerMayHaveRun)

	if r.nodes == nil {
		r.nodes = map[nodeKey]inspect.Node{}
	}
	live := s.Objects.MachinesByName()
	for _, node := range s.Nodes {
		if !inDestination || !live[node.Machine].IsCreatedByController() {
			r.nodes[nodeKey{node.Name, node.ProviderID}] = node
		}
	}

	c := s.Copy(inspect.SourceLive)
	if saved := s.SavedByMigration(); saved != nil && (s.Saved() || inDestination) {
		c = saved
	}
	// A repair can complete the saved state, and a retry of Migrate can shorten it.
	if c != nil && (r.machines == nil || (!controllerMayHaveRun && hasEveryVM(c, r.machines))) {
		r.machines = c
	}
}

func hasEveryVM(c, other *inspect.Copy) bool {
	return !slices.ContainsFunc(allMachines(other), func(m *inspect.Machine) bool { return m.HasVM() && c.State.Machine(m.Name) == nil })
}

// hasArrived reports whether an idle shoot shows that it has just been migrated.
func hasArrived(s *inspect.Snapshot) bool {
	return s.RestoreEnded() || (s.Stage().IsIdle() && s.SavedByMigration() != nil)
}

// expected returns the machines to look for, and the Nodes that have disappeared without a trace. The forecast counts
// those as lost, as it does any Node without a Machine.
func (r *NodeMemory) expected(s *inspect.Snapshot) (before *inspect.Copy, vanished []inspect.Node) {
	before = &inspect.Copy{Source: inspect.SourceEarlierRead, State: &inspect.State{}}
	if r.machines != nil {
		before.Format, before.State, before.LeftOut = r.machines.Format, r.machines.State, slices.Clone(r.machines.LeftOut)
	}
	isCurrent := map[nodeKey]bool{}
	for _, node := range s.Nodes {
		isCurrent[nodeKey{node.Name, node.ProviderID}] = true
	}
	var machines []inspect.Identity
	if s.Objects != nil {
		for _, m := range s.Objects.Machines {
			machines = append(machines, m.Identity())
		}
	}
	inSeed := len(machines)
	isExpected := map[string]bool{}
	for _, m := range allMachines(before) {
		machines, isExpected[m.Name] = append(machines, m.Identity), true
	}

	remembered := slices.SortedFunc(maps.Values(r.nodes), func(a, b inspect.Node) int { return cmp.Compare(a.Name, b.Name) })
	for i, match := range inspect.MatchNodes(machines, remembered) {
		switch node := remembered[i]; {
		case match < 0 && !isCurrent[nodeKey{node.Name, node.ProviderID}]:
			vanished = append(vanished, node)
		case match >= 0 && match < inSeed && !isExpected[machines[match].Name]:
			isExpected[machines[match].Name] = true
			before.LeftOut = append(before.LeftOut, inspect.LeftOut{Identity: machines[match]})
		}
	}
	return before, vanished
}
