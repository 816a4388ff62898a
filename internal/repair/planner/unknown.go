package planner

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// planUnknown sets Plan.Unknown if nothing proves that every VM is safe after the plan, or Plan.Unproven if the user accepts that.
func (p *planner) planUnknown() {
	if p.isSourceDown() {
		p.plan.Unknown = p.cannotTell(p.current.Gap(inspect.InputObjects).Reason, p.stepsWithoutSource()...)
		return
	}
	after := p.after.Forecast()
	unproven := p.missingProof(after)
	if unproven != nil && p.mayDiscard(lossOfProof) {
		p.plan.Unproven, unproven = true, nil
	}
	unrestored := p.unrestoredMachines()
	if p.mayDiscard(lossOfVMs, unrestored...) {
		p.discard(lossOfVMs, unrestored...)
		unrestored = nil
	}
	p.plan.Unknown = p.firstUnknown(after, unproven, unrestored)
}

// firstUnknown returns the reason that the user should deal with first, or nil.
func (p *planner) firstUnknown(after *inspect.Forecast, unproven *RefusalError, unrestored []string) *RefusalError {
	s := p.current
	orphans := p.unreadOrphans()
	switch {
	case len(orphans) > 0:
		return p.cannotTell(
			fmt.Sprintf("the Nodes can no longer be read, and %d of them had no Machine: %s",
				len(orphans), words.List(orphans, len(orphans))),
			advice.Step{Text: "To keep their VMs, repair from the shoot's Nodes", Command: p.advisor.Repair(inspect.SourceNodes)})
	case len(p.plan.Remaining) > 0:
		return nil
	case after.Unseen != nil:
		return p.cannotTell(after.Unseen.Reason, p.advisor.ToRead(after.Unseen, "repair"))
	case s.Stage().IsBound() && s.MovesLive():
		return p.cannotTell("a live migration moves no Machines, so there is no saved state to repair",
			advice.Step{Text: "Keep the machines for a rescue in the destination", Command: p.advisor.SaveExport()})
	case unproven != nil:
		return unproven
	case len(unrestored) > 0:
		return p.cannotTell(
			fmt.Sprintf("the restore has ended, and %s does not have %s of the saved state: %s",
				s.SeedName(), words.Count(len(unrestored), "machine"), p.shortNames(unrestored)),
			advice.Step{Text: "Unless they were deleted on purpose, create them", Command: p.advisor.Repair(inspect.SourceShootState)})
	default:
		return nil
	}
}

func (p *planner) cannotTell(reason string, steps ...advice.Step) *RefusalError {
	return Refuse(fmt.Sprintf("cannot tell whether every machine of %s is safe: %s", p.current.ID(), reason), steps...)
}

// missingProof returns why the plan may leave a VM out, or nil.
func (p *planner) missingProof(after *inspect.Forecast) *RefusalError {
	s := p.current
	goOn := advice.Step{Text: "To go on without proof, and give up on any VM that no copy lists", Command: p.discardCommand()}
	if doubt := p.remainingDoubt(after); doubt != "" {
		return p.cannotTell(s.DescribeDoubt(doubt), p.advisor.ToSettle(doubt, "repair", p.applyFlag()...), goOn)
	}
	atRisk := after.With(inspect.FateLost, inspect.FateReplaced, inspect.FateStuck, inspect.FateUnknown)
	isUnreported := func(m *inspect.MachineForecast) bool { return !p.isCasualty(m.Name) }
	if s.Stage().IsBound() && slices.ContainsFunc(atRisk, isUnreported) {
		return p.cannotTell("the missing machines may have VMs", p.repairFromBestRecord(), goOn)
	}
	return nil
}

// remainingDoubt returns why no record is complete after the plan, or "". Before a save, that is about the seed's Machines.
func (p *planner) remainingDoubt(after *inspect.Forecast) inspect.Doubt {
	switch {
	case p.current.Saved() || (p.current.RestoreEnded() && p.evidence != p.forecast.Evidence):
		return p.evidence.Doubt
	case p.plan.Hold && after.Evidence.Doubt == inspect.DoubtControllerStopped:
		return "" // The plan after the release sees whether it runs.
	default:
		return after.Evidence.Doubt
	}
}

// unrestoredMachines returns the saved machines that are absent after the restore, where no Nodes tell why.
func (p *planner) unrestoredMachines() []string {
	s := p.current
	if !s.RestoreEnded() || p.objects == nil || p.forecast.NodesComplete || s.Hibernated() {
		return nil
	}
	inSeed := p.objects.MachinesByName()
	return namesOf(filter(stateOf(p.savedAfter()).Machines, func(m *inspect.Machine) bool {
		if known := p.forecast.Machine(m.Identity); known != nil && wasRemovedNormally(known) {
			return false
		}
		return inSeed[m.Name] == nil && s.WantsDeployment(m.Deployment, m.Pool)
	}))
}

func (p *planner) stepsWithoutSource() []advice.Step {
	seed := p.current.SeedName()
	steps := []advice.Step{{
		Text: fmt.Sprintf("Only the ShootState can be repaired without %s. If the seed is up, pass --seed-context %s=CONTEXT.", seed, seed),
	}}
	if len(stateOf(p.savedAfter()).Machines) > 0 {
		steps = append(steps, advice.Step{
			Text:    "Keep the saved state, which a later save can overwrite",
			Command: p.advisor.Plugin("export", "--from", string(inspect.SourceShootState), "--output-file", "./"),
		})
	}
	return append(steps, advice.Step{
		Text:    "Run repair again when the seed is back, or once the shoot is handed over, which makes the source unnecessary",
		Command: p.advisor.Repair(""),
	})
}
