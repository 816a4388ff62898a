package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// planWait decides what the repair waits for, unless an earlier step has.
func (p *planner) planWait() {
	if p.plan.Wait != nil {
		return
	}
	switch {
	case len(p.options.Undo) == 0 && p.leavesUnknownClass():
		p.plan.Wait = p.waitForClasses()
	case p.targetNeedsNodes && p.savedStateLacksProof() && p.nodesWillReturn():
		p.plan.Wait = &advice.Step{
			Text: "Wait for the shoot's API server, to add the machines that only the Nodes know. --discard-missing goes on without them",
		}
	}
}

func (p *planner) leavesUnknownClass() bool {
	return hasUnknownClass(stateOf(p.after.Copy(inspect.SourceLive))) || (p.current.Saved() && hasUnknownClass(p.target))
}

func hasUnknownClass(state *inspect.State) bool {
	return slices.ContainsFunc(state.Machines, func(m *inspect.Machine) bool { return m.Class == inspect.UnknownClass })
}

func (p *planner) waitForClasses() *advice.Step {
	if p.current.Stage().UnderWay() {
		return &advice.Step{Text: "Wait for the restore to reach the Worker, which shows the classes of the machines"}
	}
	return &advice.Step{
		Text:    "Wait for a reconcile of the shoot, which shows the classes of the machines. To start one",
		Command: p.advisor.Operation("reconcile"),
	}
}
