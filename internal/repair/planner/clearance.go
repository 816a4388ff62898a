package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ClearSummary describes the write of a Plan's Clearance.
const ClearSummary = "Tell the webhook's gate that no other Machines are needed"

// clearGate opens the gate where it would deny a start that costs no VM. The gate does not see the Nodes, so it takes an
// empty pool for a lost one, and waits for saved machines that the restore will never create.
func (p *planner) clearGate() error {
	s := p.current
	gateWillJudge := s.Saved() && !s.SelfHosted() && s.AwaitsStart(p.forecast)
	if !gateWillJudge || !p.hasCompleteRecord() || p.isSourceDown() {
		return nil
	}
	after := p.after.Forecast()
	pending := p.after.PendingMachines(after)
	willExist := p.machinesAtStart(pending)
	if !p.gateWouldDeny(after.Copy, willExist) || p.after.IsCleared(pending...) {
		return nil
	}
	endangered := p.endangeredNodes()
	if p.mustKeep(endangered) {
		p.nodesKeepGateClosed = true
		return nil
	}
	p.discard(lossOfVMs, endangered...)
	if p.otherVMLacksMachine(willExist) {
		return nil
	}
	if s.Worker == nil || !s.Stage().InDestination() {
		p.plan.Wait = &advice.Step{Text: "Wait for the restore to create the Worker, to tell the webhook's gate that no VM is missing"}
		return nil
	}
	p.plan.Clearance = p.after.Clearance(pending...)
	p.simulateClearance()
	return nil
}

// machinesAtStart names the Machines that the destination has when machine-controller-manager starts.
func (p *planner) machinesAtStart(pending []*inspect.Machine) map[string]bool {
	names := map[string]bool{}
	for _, m := range pending {
		names[m.Name] = true
	}
	if p.objects != nil {
		for _, m := range p.objects.Machines {
			names[m.Name] = true
		}
	}
	return names
}

// gateWouldDeny judges the copy that the restore reads, which may be nil.
func (p *planner) gateWouldDeny(restored *inspect.Copy, willExist map[string]bool) bool {
	if p.after.EmptyPool(restored) != nil {
		return true
	}
	isSkipped := func(m *inspect.Machine) bool { return m.HasVM() && !willExist[m.Name] }
	return !p.hibernatesOrWakesUp() && slices.ContainsFunc(stateOf(restored).Machines, isSkipped)
}

// otherVMLacksMachine ignores the Nodes that the plan leaves out on purpose.
func (p *planner) otherVMLacksMachine(willExist map[string]bool) bool {
	leftOut := p.nodesLeftOut()
	return slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		return p.mayHaveNode(&m) && !willExist[m.Name] && !slices.Contains(leftOut, m.Node)
	})
}
