package planner

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// exportRescue lists every machine that had a VM before the rescue, for verify to tell which have lost it. The
// stored copies will not: they follow the seed, and the Node of a deleted VM disappears.
func (p *planner) exportRescue() (err error) {
	if !p.followsSeed || len(p.Recreated)+len(p.Gone) == 0 {
		return nil
	}
	list := &inspect.Copy{Source: inspect.SourceLive, Format: inspect.FormatObjects, State: p.record}
	addLost := func(id inspect.Identity) {
		isListed := slices.ContainsFunc(list.LeftOut, func(m inspect.LeftOut) bool { return m.Name == id.Name && m.Node == id.Node })
		if !isListed && id.HasVM() && p.record.Machine(id.Name) == nil && !slices.Contains(p.Drained, id.Name) {
			list.LeftOut = append(list.LeftOut, inspect.LeftOut{Identity: id, Reason: "the rescue could not keep its VM"})
		}
	}
	recreated := p.Recreated
	isComplete := p.current.SavedEvidence().Record != ""
	if earlier := p.EarlierRescue; earlier != nil {
		for _, m := range earlier.LeftOut {
			addLost(m.Identity)
		}
		for _, m := range earlier.Copy().State.Machines {
			if slices.Contains(earlier.Recreated, m.Name) {
				addLost(m.Identity)
			}
		}
		recreated, isComplete = slices.Concat(recreated, earlier.Recreated), *earlier.Complete
	}
	for _, m := range p.forecast.Machines {
		if m.Fate == inspect.FateLost || slices.Contains(p.Gone, m.Name) {
			addLost(m.Identity)
		}
	}
	recreated = append([]string{}, sortedSet(recreated)...)
	if earlier := p.EarlierRescue; earlier != nil && len(earlier.LeftOut) == len(list.LeftOut) && len(earlier.Recreated) == len(recreated) {
		return nil
	}
	if p.Rescue, err = inspect.NewExport(p.current, list, p.Now); err == nil {
		p.Rescue.Recreated, p.Rescue.Complete = recreated, &isComplete
	}
	return err
}
