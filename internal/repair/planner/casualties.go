package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// recallCasualties begins with those of the earlier plans, and the Machines that a rollout has deleted since.
func (p *planner) recallCasualties() {
	memory := p.options.Memory
	if len(memory.RolledOut) > 0 {
		inSeed := p.current.Objects.MachinesByName()
		p.plan.rolledOut = filter(memory.RolledOut, func(name string) bool { return inSeed[name] == nil })
	}
	p.plan.Recreated = slices.Clone(memory.Casualties.Recreated)
	p.plan.Gone = slices.Clone(memory.Casualties.Gone)
	p.plan.Drained = slices.Concat(memory.Casualties.Drained, p.plan.rolledOut)
}

// findGone lists the recorded machines that have neither a Machine nor a Node, and the rescued ones whose Node has gone since.
func (p *planner) findGone() {
	if !p.controllerHasRun() || !p.forecast.NodesComplete {
		return
	}
	states := []*inspect.State{stateOf(p.saved()), stateOf(p.current.SafetyCopy()), stateOf(p.record), p.target}
	for i := range p.forecast.Machines {
		m := &p.forecast.Machines[i]
		if m.HasNode {
			continue
		}
		isRecorded := slices.ContainsFunc(states, func(state *inspect.State) bool { return state.Machine(m.Name) != nil })
		isLost := isRecorded && !m.InSeed && !wasRemovedNormally(m)
		if isLost || slices.Contains(p.options.Memory.Casualties.Recreated, m.Name) {
			p.plan.Gone = append(p.plan.Gone, m.Name)
		}
	}
}

// wasRemovedNormally reports whether the machine's absence is not a loss.
func wasRemovedNormally(m *inspect.MachineForecast) bool {
	return m.ScaledDown || m.Cause == inspect.CauseSurplus || !m.HasVM()
}

// isCasualty reports whether the plan already reports what becomes of the machine.
func (p *planner) isCasualty(name string) bool {
	return slices.Contains(p.plan.Gone, name) || slices.Contains(p.plan.Drained, name)
}

// tidyCasualties lists each machine once, and fills NotReady.
func (p *planner) tidyCasualties() {
	c := &p.plan.Casualties
	c.Gone, c.Drained = sortedSet(c.Gone), sortedSet(c.Drained)
	c.Recreated = slices.DeleteFunc(sortedSet(c.Recreated), func(name string) bool { return slices.Contains(c.Gone, name) })
	for _, node := range p.current.Nodes {
		if node.NotReady && slices.Contains(c.Recreated, node.Machine) {
			c.NotReady = append(c.NotReady, node.Machine)
		}
	}
}
