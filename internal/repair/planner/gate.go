package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// ClearSummary describes the write of a Plan's Clearance.
const ClearSummary = "Tell the webhook's gate that no other Machines are needed"

// clearGate opens the gate where it would deny a start that costs no VM. It does not see the Nodes, so it takes an
// empty pool for a lost one, and waits for saved machines that the restore will never create.
func (p *planner) clearGate() error {
	s := p.current
	if !s.Saved() || (!p.forecast.NodesComplete && p.evidence.Copy == nil) || p.isSourceDown() || s.SelfHosted() || !s.AwaitsStart(p.forecast) {
		return nil
	}
	after := p.after.Forecast()
	pending := &inspect.State{Machines: p.after.PendingMachines(after)}
	inSeed := map[string]*inspect.LiveMachine{}
	if p.seed != nil {
		inSeed = p.seed.MachinesByName()
	}
	willExist := func(name string) bool { return inSeed[name] != nil || pending.Machine(name) != nil }
	isSkipped := func(m *inspect.Machine) bool { return m.HasVM() && !willExist(m.Name) }
	hibernates, wakesUp := s.Hibernation()
	isDenied := p.after.EmptyPool(after.Copy) != nil || (!hibernates && !wakesUp && slices.ContainsFunc(stateOf(after.Copy).Machines, isSkipped))
	if !isDenied || p.after.IsCleared(pending.Machines...) {
		return nil
	}
	if p.keepsGateClosed = p.keepsControllerStopped(); p.keepsGateClosed {
		return nil
	}
	if slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		return p.mayHaveNode(&m) && !willExist(m.Name) && !slices.Contains(p.unprotected, m.Node) && !slices.Contains(p.notReady, m.Node)
	}) {
		return nil
	}
	if s.Worker == nil || !s.Stage().InDestination() {
		p.Wait = &Step{Text: "Wait for the restore to create the Worker, to tell the webhook's gate that no VM is missing"}
		return nil
	}
	p.Clearance = p.after.Clearance(pending.Machines...)
	cleared := *s.Worker
	cleared.Complete = p.Clearance
	p.after.Worker = &cleared
	return nil
}
