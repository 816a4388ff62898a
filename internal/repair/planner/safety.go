package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var saveBeforeWakeUp = advice.Step{
	Text: "If their VMs exist, save what they hold: when the shoot wakes up, every VM without a Machine is deleted.",
}

// checkNothingLost refuses a plan that removes the last record of a machine which may still exist.
func (p *planner) checkNothingLost() error {
	saved := stateOf(p.savedAfter())
	for _, edit := range p.plan.Edits {
		lost := p.lostBy(&edit, saved)
		if len(lost) == 0 {
			continue
		}
		if !p.mayDiscard(lossOfVMs, lost...) {
			return p.refuseLoss(edit.Source, lost)
		}
		p.discard(lossOfVMs, lost...)
		p.addNote("Only the backup will record %s of %s. If they still exist, their VMs will be deleted: %s.",
			words.Count(len(lost), "machine"), edit.Source, p.shortNames(lost))
	}
	return p.checkUnlistedMachines(saved)
}

// lostBy names the machines that may still exist, and whose last record the edit removes.
func (p *planner) lostBy(edit *Edit, saved *inspect.State) []string {
	unsaved := saved.Lacks(&inspect.State{Machines: p.mayExist(edit.Before)})
	return namesOf(slices.DeleteFunc(unsaved, func(m *inspect.Machine) bool {
		staysInCopy := edit.Source != inspect.SourceShootState && stateOf(edit.After).Machine(m.Name) != nil
		return staysInCopy || p.isGoneBySafetyCopy(m) || p.seedKeeps(m)
	}))
}

// isGoneBySafetyCopy is asked of a machine that the record lacks. The migration has then not saved it, and it has no Node.
func (p *planner) isGoneBySafetyCopy(m *inspect.Machine) bool {
	if p.options.From != inspect.SourceSafetyCopy || !p.current.Stage().UnderWay() {
		return false
	}
	return p.forecast.NodesComplete && !p.forecast.Machine(m.Identity).HasNode
}

// mayExist returns the machines of a copy that are not known to be gone.
func (p *planner) mayExist(c *inspect.Copy) []*inspect.Machine {
	return filter(stateOf(c).Machines, func(m *inspect.Machine) bool {
		if p.current.Hibernated() && m.HasVM() && !p.wasHibernated(m, c) {
			return true
		}
		known := p.forecast.Machine(m.Identity)
		return known.Fate != inspect.FateGone && !p.isRuledOut(known) && !slices.Contains(p.plan.Gone, m.Name)
	})
}

// wasHibernated reports whether the seed, or a newer copy than c, shows the machine's deployment scaled down. The
// Shoot's status alone does not prove that the VMs were deleted.
func (p *planner) wasHibernated(m *inspect.Machine, c *inspect.Copy) bool {
	if !p.current.Saved() {
		d := p.current.Objects.Deployment(m.Deployment)
		return d != nil && d.Spec.Replicas == 0 && !p.forecast.Machine(m.Identity).InSeed
	}
	newer := cmp.Or(p.evidence.Copy, p.saved())
	return newer != c && stateOf(newer).Deployment(m.Deployment) != nil && newer.State.Machine(m.Name) == nil
}

// seedKeeps reports whether the seed has the Machine, and will keep or drain it.
func (p *planner) seedKeeps(m *inspect.Machine) bool {
	// The plan may create such a Machine itself, which it can once the namespace has the deployment.
	isDrained := slices.Contains(p.plan.Drained, m.Name) && p.current.Objects.Deployment(m.Deployment) != nil
	if isDrained || slices.Contains(p.plan.Recreated, m.Name) {
		return true
	}
	isAboutToBeEmptied := p.forecast.Saved && !p.current.Stage().InDestination()
	return p.forecast.Machine(m.Identity).InSeed && !isAboutToBeEmptied
}

func (p *planner) refuseLoss(source inspect.Source, lost []string) error {
	reason := func(evidence string) string {
		return fmt.Sprintf("%s holds the last record of %s, and %s: %s",
			source, words.Count(len(lost), "machine"), evidence, p.shortNames(lost))
	}
	hasNode := func(name string) bool { return p.forecast.Machine(inspect.Identity{Name: name}).HasNode }
	if slices.ContainsFunc(lost, hasNode) {
		return Refuse(reason("the Nodes show that VMs exist"), p.repairFromBestRecord(), orDiscard)
	}
	steps := []advice.Step{{
		Text:    "Look up their VMs at the provider. This lists the providerIDs",
		Command: p.advisor.Plugin("get", "--from", string(source), "-o", "wide"),
	}}
	switch {
	case p.current.Hibernated() && (source == inspect.SourceShootState || !p.current.Saved()):
		steps = append(steps, saveBeforeWakeUp)
	case source != inspect.SourceShootState:
		steps = append(steps, advice.Step{
			Text:    "If they exist, make " + string(source) + " the saved state",
			Command: p.advisor.Repair(source),
		})
	}
	return Refuse(reason("it is not known whether they still exist"), append(steps, orDiscard)...)
}

// checkUnlistedMachines refuses to replace what does not list its machines, a null entry or an unreadable state,
// unless something shows that no VM is left out.
func (p *planner) checkUnlistedMachines(saved *inspect.State) error {
	seedDecides := !p.forecast.Saved && p.forecast.Copy != nil
	if !p.hasEdit(inspect.SourceShootState) || seedDecides || p.coversEveryNode(saved) {
		return nil
	}
	before := p.saved()
	nulls := sortedSet(slices.Concat(nullEntries(stateOf(before)), nullEntries(stateOf(p.record))))
	dropped := filter(nulls, func(name string) bool { return saved.Deployment(name) == nil })
	switch {
	case len(dropped) > 0:
		problem := fmt.Sprintf("the entry of %s is null, so it does not list its machines", p.shortNames(dropped))
		return p.discardOrRefuse(problem, lossOfNullEntries, dropped...)
	case before != nil && before.Format == inspect.FormatUnreadable && p.recordIsDuplicate():
		problem := fmt.Sprintf("the saved state cannot be read, and %s may be older", p.record.Source)
		return p.discardOrRefuse(problem, lossOfUnreadableState, string(p.record.Source))
	default:
		return nil
	}
}

// coversEveryNode reports whether all Nodes are known, and the state has the Machine of each that can have one.
func (p *planner) coversEveryNode(state *inspect.State) bool {
	return p.forecast.NodesComplete && !slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		canHaveMachine := m.HasNode && m.Name != "" && !slices.Contains(p.unprotectedNodes, m.Node)
		return canHaveMachine && state.Machine(m.Name) == nil
	})
}

func (p *planner) recordIsDuplicate() bool {
	if p.record == nil || p.record.Detached {
		return false
	}
	return p.record.Source == inspect.SourceWorker || p.record.Source == inspect.SourceShootStateWorker
}

func (p *planner) discardOrRefuse(problem string, loss Loss, names ...string) error {
	if p.mayDiscard(loss, names...) {
		p.discard(loss, names...)
		p.addNote("If machines are missing from the result, their VMs will be deleted: %s.", problem)
		return nil
	}
	keep := p.repairFromBestRecord()
	// The best record would be the duplicate that has just been refused.
	if p.recordIsDuplicate() {
		keep = advice.Step{Text: "To keep them, repair from the shoot's Nodes", Command: p.advisor.Repair(inspect.SourceNodes)}
	}
	return Refuse("machines may be lost: "+problem, keep, orDiscard)
}
