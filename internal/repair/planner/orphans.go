package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// nodesLeftOut names the Nodes to which the plan gives no Machine.
func (p *planner) nodesLeftOut() []string { return slices.Concat(p.unprotectedNodes, p.notReadyNodes) }

// endangeredNodes names the Nodes whose VM a start of machine-controller-manager may delete after the plan.
func (p *planner) endangeredNodes() []string {
	return slices.Concat(p.nodesWithVM(p.nodesLeftOut()), p.unreadOrphans())
}

// mustKeep reports whether the user has not given up the VM of one of these Nodes.
func (p *planner) mustKeep(nodes []string) bool {
	return len(nodes) > 0 && !p.mayDiscard(lossOfVMs, nodes...)
}

// nodesWithVM returns those of the Nodes that may run on a VM of the shoot.
func (p *planner) nodesWithVM(nodes []string) (names []string) {
	for i := range p.forecast.Machines {
		m := &p.forecast.Machines[i]
		if p.mayHaveNode(m) && slices.Contains(nodes, m.Node) && !p.isRuledOut(m) {
			names = append(names, m.Node)
		}
	}
	return names
}

// mayHaveNode goes by the machine's fate if the Nodes are not known.
func (p *planner) mayHaveNode(m *inspect.MachineForecast) bool {
	return m.HasNode || (!p.forecast.NodesComplete && m.Fate != inspect.FateGone)
}

// isRuledOut reports whether a copy is complete, and a Node without a Machine is therefore on no VM of the shoot:
// it is not ready, or has never had a Machine.
func (p *planner) isRuledOut(m *inspect.MachineForecast) bool {
	if !p.hasCompleteCopy || !m.IsNodeWithoutMachine() {
		return false
	}
	return m.Name == "" || (m.NodeNotReady && !p.mayRecreate(m))
}

// unreadOrphans names the remembered Nodes that can no longer be read, and whose VM is still lost after the plan.
func (p *planner) unreadOrphans() []string {
	if p.current.Nodes != nil || len(p.options.Memory.Orphans) == 0 {
		return nil
	}
	return orphanNames(slices.DeleteFunc(p.forecastWithOrphans().Machines, func(m inspect.MachineForecast) bool {
		return p.isRuledOut(&m) || p.isCasualty(m.Name)
	}))
}

func orphanNames(machines []inspect.MachineForecast) (names []string) {
	for _, m := range machines {
		if m.Fate == inspect.FateLost && m.IsNodeWithoutMachine() {
			names = append(names, m.Node)
		}
	}
	return names
}

// findUnwantedNodes finds the Nodes of a pool or zone that was removed before the migration could apply that.
func (p *planner) findUnwantedNodes() {
	if !p.current.Saved() {
		return
	}
	for _, m := range p.forecast.With(inspect.FateLost) {
		if m.Cause == inspect.CauseNotWanted && p.mayHaveNode(m) && !m.InSeed {
			p.unprotectedNodes = append(p.unprotectedNodes, m.Node)
		}
	}
}

// noteNodes says if the plan needs the Nodes, and which of them it leaves out.
func (p *planner) noteNodes() {
	if p.savedStateLacksProof() && p.plan.HasWrites() && p.plan.Wait == nil {
		p.addNote("The repair cannot finish without the Nodes, because %s.", p.evidence.Doubt)
	}
	if nodes := p.notReadyNodes; len(nodes) > 0 {
		p.addNote("Without --from nodes, a Node that is not ready gets no Machine, because its VM is most likely gone: %s.", listAll(nodes))
	}
	if nodes := sortedSet(p.unprotectedNodes); len(nodes) > 0 {
		p.addNote("No Machine can be made for %s, because its name is not known or is taken, or its pool is gone. "+
			"machine-controller-manager deletes the VM of such a Node without a drain, so drain it first: %s.",
			words.Count(len(nodes), "Node"), listAll(nodes))
	}
}

// listAll names each Node once, and leaves none out, because the operator has to act on each.
func listAll(nodes []string) string {
	nodes = sortedSet(nodes)
	return words.List(nodes, len(nodes))
}
