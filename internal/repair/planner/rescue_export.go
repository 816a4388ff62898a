package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// exportRescue lists every machine that had a VM before the rescue, for verify to tell which have lost it. The
// stored copies will not: they follow the seed, and the Node of a deleted VM disappears.
func (p *planner) exportRescue() error {
	if !p.followsSeed || len(p.plan.Recreated)+len(p.plan.Gone) == 0 {
		return nil
	}
	lost := p.lostInRescue()
	recreated := sortedSet(p.plan.Recreated)
	isComplete := p.current.SavedEvidence().Record != ""
	if earlier := p.options.EarlierRescue; earlier != nil {
		recreated, isComplete = sortedSet(slices.Concat(recreated, earlier.Recreated)), *earlier.Complete
		if len(earlier.LeftOut) == len(lost) && len(earlier.Recreated) == len(recreated) {
			return nil
		}
	}
	// The target is by now what the seed has after the rescue.
	live := &inspect.Copy{Source: inspect.SourceLive, Format: inspect.FormatObjects, State: p.target, LeftOut: lost}
	export, err := inspect.NewExport(p.current, live, p.options.Now)
	if err != nil {
		return err
	}
	// Recreated is never nil in the export of a rescue.
	export.Recreated, export.Complete = append([]string{}, recreated...), &isComplete
	p.plan.Rescue = export
	return nil
}

// lostInRescue returns the machines that had a VM, and that the seed neither has after the rescue nor drains.
func (p *planner) lostInRescue() (lost []inspect.LeftOut) {
	add := func(id inspect.Identity) {
		isListed := slices.ContainsFunc(lost, func(m inspect.LeftOut) bool { return m.Name == id.Name && m.Node == id.Node })
		isInSeed := p.target.Machine(id.Name) != nil || slices.Contains(p.plan.Drained, id.Name)
		if id.HasVM() && !isListed && !isInSeed {
			lost = append(lost, inspect.LeftOut{Identity: id, Reason: "the rescue could not keep its VM"})
		}
	}
	if earlier := p.options.EarlierRescue; earlier != nil {
		for _, m := range earlier.LeftOut {
			add(m.Identity)
		}
		for _, m := range earlier.Copy().State.Machines {
			if slices.Contains(earlier.Recreated, m.Name) {
				add(m.Identity)
			}
		}
	}
	for _, m := range p.forecast.Machines {
		if m.Fate == inspect.FateLost || slices.Contains(p.plan.Gone, m.Name) {
			add(m.Identity)
		}
	}
	return lost
}
