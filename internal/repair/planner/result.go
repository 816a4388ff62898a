package planner

import (
	"fmt"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// checkResult runs check on the shoot as the plan leaves it. It ignores errors that only keep an idle shoot
// from starting a migration.
func (p *planner) checkResult() {
	s := p.current
	p.GaveUp = p.forecast.GaveUp
	if p.Wait != nil {
		return
	}
	p.removeMarks()
	if p.stops && !p.Release && !p.doubtsSavedState() {
		p.after.Controller = &inspect.Controller{Held: true}
	}
	bound := s.Stage().IsBound()
	for _, finding := range validate.Check(p.after, validate.Options{Now: p.Now, Advisor: p.advisor}).Findings {
		rule, _ := validate.Lookup(finding.Rule)
		losesMachines := rule.Scope == validate.ScopeState || rule.Name == validate.ControllerRunning || rule.Name == validate.UnfinishedRepair ||
			(bound && (rule.Scope == validate.ScopeStart || rule.Name == validate.EmptyPool))
		if finding.Severity == validate.Error && losesMachines && (bound || !finding.Transient) && !p.isAboutCasualties(finding) {
			p.Remaining = append(p.Remaining, p.withRemedy(finding))
		}
	}
	p.Unknown = p.findUnknown(bound)

	wanted, actual := s.Hibernation()
	// A restore that has not reached the Worker starts it itself. In an idle shoot, someone else has stopped it.
	isDue := p.controllerHasRun() || (s.Worker != nil && s.Worker.Operation == v1beta1constants.GardenerOperationRestore)
	// There is a release only if the Nodes without a Machine have no VM, or are given up. A surplus goes at any start.
	isSafe := !slices.ContainsFunc(p.Remaining, func(f validate.Finding) bool {
		return !p.isAboutNodes(f, p.unprotected, p.notReady) && f.Rule != validate.SurplusMachines
	})
	// The Worker's mark stands for the replica that the hold has taken away.
	p.Start = p.Release && !wanted && !actual && (s.WorkerHasHoldMark() || (isDue && isSafe && p.Unknown == nil))
}

// isOnlyAbout reports whether the finding has objects, and each is among these.
func isOnlyAbout(finding validate.Finding, objects []string) bool {
	return len(finding.Objects) > 0 && !slices.ContainsFunc(finding.Objects, func(ref string) bool { return !slices.Contains(objects, ref) })
}

// isAboutNodes reports whether the finding names only these Nodes, their Machines, or the deployments that are gone with them.
func (p *planner) isAboutNodes(finding validate.Finding, nodes ...[]string) bool {
	names := slices.Concat(nodes...)
	var objects []string
	for _, m := range p.forecast.Machines {
		if p.mayHaveNode(&m) && slices.Contains(names, m.Node) {
			objects = append(objects, "Node/"+m.Node, inspect.KindMachine+"/"+m.Name)
			if m.Cause == inspect.CauseNotWanted {
				objects = append(objects, inspect.KindMachineDeployment+"/"+m.Deployment)
			}
		}
	}
	return isOnlyAbout(finding, objects)
}

// withRemedy replaces the advice to repair, which would lead back here.
func (p *planner) withRemedy(finding validate.Finding) validate.Finding {
	s := p.current
	advise := func(text, command string) { finding.Remedy, finding.Command = text+": "+command, command }
	fromNodes := p.advisor.Repair(inspect.SourceNodes)
	hibernates, _ := s.Hibernation()
	isHeld := finding.Rule == validate.UnfinishedRepair
	var notReady []string
	for _, m := range p.forecast.With(inspect.FateLost) {
		if m.NodeNotReady && (m.KnownFrom == inspect.SourceNodes || slices.Contains(p.notReady, m.Node)) {
			notReady = append(notReady, m.Node)
		}
	}
	switch {
	case p.leavesVMs(p.unprotected) && (isHeld || ((p.keepsGateClosed || p.Hold) && p.isAboutNodes(finding, p.unprotected))):
		advise("Drain "+words.List(p.unprotected, len(p.unprotected))+". Once the Nodes without a Machine are drained, give them up", p.advisor.Plugin("repair", "--discard-missing", "--apply"))
	case len(notReady) > 0 && (isHeld || p.isAboutNodes(finding, p.unprotected, notReady)):
		advise("Delete each Node that is not ready and has no VM, and run repair again. To give the others a Machine", fromNodes)
	case p.isAboutNodes(finding, p.unprotected):
		finding.Remedy, finding.Command = "No Machine can be made for these Nodes, so drain them.", ""
	// The advice for stuck machines and empty pools says when a repair can help.
	case finding.Command != p.advisor.Repair(""), finding.Rule == validate.StuckMachine, finding.Rule == validate.EmptyPool:
	case hibernates:
		finding.Remedy, finding.Command = "No machine is rescued in a shoot that is to be hibernated. To keep the VMs, turn hibernation off and repair again.", ""
	case s.BoundTo() != "" && !s.Saved():
		advise("Once the migration has saved its state, add them to it", fromNodes)
	default:
		advise("This needs a change by hand. See how the Machines differ from the Nodes", p.advisor.Plugin("diff", string(inspect.SourceNodes), string(inspect.SourceLive)))
	}
	return finding
}

// removeMarks keeps check from reporting the repair itself as unfinished.
func (p *planner) removeMarks() {
	if p.after.ShootState != nil {
		shootState := *p.after.ShootState
		shootState.Repair = ""
		p.after.ShootState = &shootState
	}
	if (p.Release || p.doubtsSavedState()) && p.after.Controller != nil {
		p.after.Controller = &inspect.Controller{Replicas: p.after.Controller.Replicas}
	}
	if p.after.Worker != nil {
		worker := *p.after.Worker
		worker.Repair = ""
		p.after.Worker = &worker
	}
}

// isCasualty reports whether the plan already reports what becomes of the machine.
func (p *planner) isCasualty(name string) bool {
	return slices.Contains(p.Gone, name) || slices.Contains(p.Drained, name)
}

func (p *planner) isAboutCasualties(finding validate.Finding) bool {
	return isOnlyAbout(finding, words.Map(slices.Concat(p.Gone, p.Drained), func(name string) string { return inspect.KindMachine + "/" + name }))
}

func (p *planner) findUnknown(bound bool) *RefusalError {
	s := p.current
	unknown := func(reason string, steps ...Step) *RefusalError {
		return &RefusalError{Reason: fmt.Sprintf("cannot tell whether every machine of %s is safe: %s", s.ID(), reason), Steps: steps}
	}
	if p.isSourceDown() {
		return unknown(s.Gap(inspect.InputObjects).Reason, p.stepsWithoutSource()...)
	}
	after := p.after.Forecast()
	isOpen := func(m *inspect.MachineForecast) bool { return !p.isCasualty(m.Name) }
	isDoubtful := bound && slices.ContainsFunc(after.With(inspect.FateLost, inspect.FateReplaced, inspect.FateStuck, inspect.FateUnknown), isOpen)
	doubt := p.remainingDoubt(after)
	p.Unproven = p.goesWithoutProof && (doubt != "" || isDoubtful)
	switch unrestored, orphans := p.unrestoredMachines(), p.unseenOrphans(); {
	case len(orphans) > 0:
		return unknown(fmt.Sprintf("the Nodes can no longer be read, and %d of them had no Machine: %s", len(orphans), words.List(orphans, len(orphans))),
			Step{"To keep their VMs, repair from the shoot's Nodes", p.advisor.Repair(inspect.SourceNodes)})
	case len(p.Remaining) > 0:
		return nil
	case after.Unseen != nil:
		return unknown(after.Unseen.Reason, Step(p.advisor.ToRead(after.Unseen, "repair")))
	case bound && s.MovesLive():
		return unknown("a live migration moves no Machines, so there is no saved state to repair", Step{"Keep the machines for a rescue in the destination", p.advisor.SaveExport()})
	case doubt != "" && !p.Unproven:
		return unknown(s.DescribeDoubt(doubt), Step(p.advisor.ToSettle(doubt, "repair", p.applyFlag()...)), p.goOnWithoutProof())
	case isDoubtful && !p.Unproven:
		return unknown("the missing machines may have VMs", p.useBestRecord(), p.goOnWithoutProof())
	case len(unrestored) > 0:
		return unknown(fmt.Sprintf("the restore has ended, and %s does not have %s of the saved state: %s", s.SeedName(), words.Count(len(unrestored), "machine"), p.shortNames(unrestored)),
			Step{"Unless they were deleted on purpose, create them", p.advisor.Repair(inspect.SourceShootState)})
	default:
		return nil
	}
}

// remainingDoubt returns why no record is complete after the plan, or "". Before a save, that is about the seed's Machines.
func (p *planner) remainingDoubt(after *inspect.Forecast) inspect.Doubt {
	switch {
	case p.current.Saved() || (p.current.RestoreEnded() && p.evidence != p.forecast.Evidence):
		return p.evidence.Doubt
	case p.Hold && after.Evidence.Doubt == inspect.DoubtControllerStopped:
		return "" // The plan after the release sees whether it runs.
	default:
		return after.Evidence.Doubt
	}
}

// applyFlag is empty for files, so that a command for the clusters first shows its plan.
func (p *planner) applyFlag() []string {
	if p.Invocation.FromFiles {
		return nil
	}
	return []string{"--apply"}
}

func (p *planner) goOnWithoutProof() Step {
	return Step{"To go on without proof, and give up on any VM that no copy lists", p.advisor.Plugin("repair", "--discard-missing", "--apply")}
}

// unrestoredMachines returns the saved machines that are absent after the restore, where no Nodes tell why.
func (p *planner) unrestoredMachines() []string {
	if !p.current.RestoreEnded() || p.seed == nil || p.forecast.NodesComplete || p.current.Hibernated() {
		return nil
	}
	inSeed := p.seed.MachinesByName()
	missing := namesOf(slices.DeleteFunc(slices.Clone(stateOf(p.after.Copy(inspect.SourceShootState)).Machines), func(m *inspect.Machine) bool {
		known := p.forecast.Machine(m.Identity)
		return inSeed[m.Name] != nil || !p.current.WantsDeployment(m.Deployment, m.Pool) || (known != nil && wasRemoved(known))
	}))
	if len(missing) > 0 && p.mayDiscard(missing...) {
		return nil
	}
	return missing
}

func (p *planner) stepsWithoutSource() []Step {
	s := p.current
	steps := []Step{{Text: fmt.Sprintf("Only the ShootState can be repaired without %s. If the seed is up, pass --seed-context %s=CONTEXT.", s.SeedName(), s.SeedName())}}
	if len(stateOf(p.after.Copy(inspect.SourceShootState)).Machines) > 0 {
		steps = append(steps, Step{"Keep the saved state, which a later save can overwrite", p.advisor.Plugin("export", "--from", string(inspect.SourceShootState), "--output-file", "./")})
	}
	return append(steps, Step{"Run repair again when the seed is back, or once the shoot is handed over, which makes the source unnecessary", p.advisor.Repair("")})
}

// countCasualties lists each machine once.
func (p *planner) countCasualties() {
	p.Gone = sortedSet(p.Gone)
	p.Drained = sortedSet(p.Drained)
	p.Recreated = slices.DeleteFunc(sortedSet(p.Recreated), func(name string) bool { return slices.Contains(p.Gone, name) })
	for _, node := range p.current.Nodes {
		if node.NotReady && slices.Contains(p.Recreated, node.Machine) {
			p.NotReady = append(p.NotReady, node.Machine)
		}
	}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
