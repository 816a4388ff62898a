package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// beginSimulation makes p.after. It shares objects with p.current, so a step replaces them and does not change them.
func (p *planner) beginSimulation() {
	s := p.current
	p.after = new(*s)
	p.after.Copies = slices.Clone(s.Copies)
	stage := s.Stage()
	staysInSeed := stage.InDestination() || stage.IsIdle() || (stage.AwaitsMigrate() && !s.Saved())
	if staysInSeed && s.Objects != nil && s.Gap(inspect.InputObjects) == nil {
		p.objects = newObjectsDraft(s)
		p.after.Objects = p.objects.Objects
	}
}

// simulateCopy replaces a copy, or removes it if c is nil.
func (p *planner) simulateCopy(source inspect.Source, c *inspect.Copy) {
	p.after.Copies = slices.DeleteFunc(p.after.Copies, func(c *inspect.Copy) bool { return c.Source == source })
	if c != nil {
		p.after.Copies = append(p.after.Copies, c)
	}
}

func (p *planner) simulateEmptySeed() {
	p.after.Objects = &inspect.Objects{}
	p.simulateCopy(inspect.SourceLive, p.after.Objects.Copy())
}

func (p *planner) simulateClearance() {
	p.after.Worker = new(*p.after.Worker)
	p.after.Worker.Complete = p.plan.Clearance
}

// simulateEnd removes the marks, so that check does not report this very repair as unfinished. A hold that outlasts
// the run stays, unless it waits for proof, which Plan.Unknown reports.
func (p *planner) simulateEnd() {
	after := p.after
	if after.ShootState != nil {
		after.ShootState = new(*after.ShootState)
		after.ShootState.Repair = ""
	}
	if after.Worker != nil {
		after.Worker = new(*after.Worker)
		after.Worker.Repair = ""
	}
	if after.Controller == nil {
		return
	}
	switch {
	case p.plan.Release || p.savedStateLacksProof():
		after.Controller = &inspect.Controller{Replicas: after.Controller.Replicas}
	case p.plan.mustStop:
		after.Controller = &inspect.Controller{Held: true}
	default:
		after.Controller = &inspect.Controller{Replicas: after.Controller.Replicas, Held: p.isHeld()}
	}
}

// forecastWithOrphans returns what the plan does to the VMs of the Nodes that the run remembers.
func (p *planner) forecastWithOrphans() *inspect.Forecast {
	return p.after.WithEarlierNodes(p.options.Memory.Orphans...).Forecast()
}
