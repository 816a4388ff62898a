package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var (
	orDiscard        = Step{Text: "If they are gone, run this command again with --discard-missing."}
	saveBeforeWakeUp = Step{Text: "If their VMs exist, save what they hold: when the shoot wakes up, every VM without a Machine is deleted."}
)

// mayDiscard reports whether the user has confirmed giving up on these machines.
func (p *planner) mayDiscard(names ...string) bool {
	if p.DiscardMissing {
		p.discarded = append(p.discarded, names...)
		return true
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(p.confirmed, name) })
}

// mayExist returns the machines of a copy that are not known to be gone.
func (p *planner) mayExist(c *inspect.Copy) []*inspect.Machine {
	return slices.DeleteFunc(slices.Clone(stateOf(c).Machines), func(m *inspect.Machine) bool {
		known := p.forecast.Machine(m.Identity)
		if p.current.Hibernated() && m.HasVM() && !p.wasHibernated(m, c) {
			return false
		}
		return known.Fate == inspect.FateGone || p.isRuledOut(known) || slices.Contains(p.Gone, m.Name)
	})
}

// wasHibernated reports whether the seed, or a newer copy than c, shows the machine's deployment scaled down. The
// Shoot's status alone does not prove that the VMs were deleted.
func (p *planner) wasHibernated(m *inspect.Machine, c *inspect.Copy) bool {
	s := p.current
	if !s.Saved() {
		d := s.Objects.Deployment(m.Deployment)
		return d != nil && d.Spec.Replicas == 0 && !p.forecast.Machine(m.Identity).InSeed
	}
	newer := cmp.Or(p.evidence.Copy, s.Copy(inspect.SourceShootState))
	return newer != c && stateOf(newer).Deployment(m.Deployment) != nil && newer.State.Machine(m.Name) == nil
}

// seedKeeps reports whether the seed has the Machine, and will keep or drain it. Once the state is saved, the
// source seed's objects are about to be deleted.
func (p *planner) seedKeeps(m *inspect.Machine) bool {
	// The plan may create such a Machine itself, which it can once the namespace has the deployment.
	isDrained := slices.Contains(p.Drained, m.Name) && p.current.Objects.Deployment(m.Deployment) != nil
	return isDrained || slices.Contains(p.Recreated, m.Name) || (p.forecast.Machine(m.Identity).InSeed && (!p.forecast.Saved || p.current.Stage().InDestination()))
}

// checkNothingLost refuses a plan that removes the last record of a machine which may still exist.
func (p *planner) checkNothingLost() error {
	saved := stateOf(p.after.Copy(inspect.SourceShootState))
	for _, edit := range p.Edits {
		lost := namesOf(slices.DeleteFunc(saved.Lacks(&inspect.State{Machines: p.mayExist(edit.Before)}), func(m *inspect.Machine) bool {
			staysInCopy := edit.Source != inspect.SourceShootState && stateOf(edit.After).Machine(m.Name) != nil
			// The migration has not saved it, and it has no Node.
			isGone := p.From == inspect.SourceSafetyCopy && p.current.Stage().UnderWay() && p.forecast.NodesComplete && !p.forecast.Machine(m.Identity).HasNode
			return staysInCopy || isGone || p.seedKeeps(m)
		}))
		switch {
		case len(lost) == 0:
		case p.mayDiscard(lost...):
			p.addNote("Only the backup will record %s of %s. If they still exist, their VMs will be deleted: %s.", words.Count(len(lost), "machine"), edit.Source, p.shortNames(lost))
		default:
			return p.refuseLoss(edit.Source, lost)
		}
	}
	return p.checkUnlistedMachines(saved)
}

func (p *planner) refuseLoss(source inspect.Source, lost []string) error {
	hasNode := func(name string) bool { return p.forecast.Machine(inspect.Identity{Name: name}).HasNode }
	if slices.ContainsFunc(lost, hasNode) {
		return &RefusalError{
			Reason: fmt.Sprintf("%s holds the last record of %s, and the Nodes show that VMs exist: %s", source, words.Count(len(lost), "machine"), p.shortNames(lost)),
			Steps:  []Step{p.useBestRecord(), orDiscard},
		}
	}
	refusal := &RefusalError{
		Reason: fmt.Sprintf("%s holds the last record of %s, and it is not known whether they still exist: %s", source, words.Count(len(lost), "machine"), p.shortNames(lost)),
		Steps:  []Step{{"Look up their VMs at the provider. This lists the providerIDs", p.advisor.Plugin("get", "--from", string(source), "-o", "wide")}},
	}
	switch {
	case p.current.Hibernated() && (source == inspect.SourceShootState || !p.current.Saved()):
		refusal.Steps = append(refusal.Steps, saveBeforeWakeUp)
	case source != inspect.SourceShootState:
		refusal.Steps = append(refusal.Steps, Step{"If they exist, make " + string(source) + " the saved state", p.advisor.Repair(source)})
	}
	refusal.Steps = append(refusal.Steps, orDiscard)
	return refusal
}

// checkUnlistedMachines refuses to replace what does not list its machines, a null entry or an unreadable state,
// unless something shows that no VM is left out.
func (p *planner) checkUnlistedMachines(saved *inspect.State) error {
	before := p.current.Copy(inspect.SourceShootState)
	seedDecides := !p.forecast.Saved && p.forecast.Copy != nil
	if !p.edits(inspect.SourceShootState) || seedDecides {
		return nil
	}
	isCovered := p.forecast.NodesComplete && !slices.ContainsFunc(p.forecast.Machines, func(m inspect.MachineForecast) bool {
		return m.HasNode && m.Name != "" && saved.Machine(m.Name) == nil && !slices.Contains(p.unprotected, m.Node)
	})
	nulls := slices.DeleteFunc(append(nullEntries(stateOf(before)), nullEntries(stateOf(p.origin))...), func(name string) bool { return saved.Deployment(name) != nil })
	isDuplicate := p.origin != nil && !p.origin.Detached && (p.origin.Source == inspect.SourceWorker || p.origin.Source == inspect.SourceShootStateWorker)

	var problem string
	switch {
	case isCovered:
		return nil
	case len(nulls) > 0:
		problem = fmt.Sprintf("the entry of %s is null, so it does not list its machines", p.shortNames(sortedSet(nulls)))
	case before != nil && before.Format == inspect.FormatUnreadable && isDuplicate:
		problem = fmt.Sprintf("the saved state cannot be read, and %s may be older", p.origin.Source)
	default:
		return nil
	}
	if p.mayDiscard(problem) {
		p.addNote("If machines are missing from the result, their VMs will be deleted: %s.", problem)
		return nil
	}
	keep := p.useBestRecord()
	// The best record would be the duplicate that has just been refused.
	if isDuplicate {
		keep = Step{"To keep them, repair from the shoot's Nodes", p.advisor.Repair(inspect.SourceNodes)}
	}
	return &RefusalError{Reason: "machines may be lost: " + problem, Steps: []Step{keep, orDiscard}}
}
