package repair

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// removeDuplicates compares with the fixed saved state, so it also removes a hand-over of the old one.
func (p *planner) removeDuplicates() error {
	for _, c := range slices.Clone(p.after.Copies) {
		switch harm := p.after.Harm(c); {
		case harm == inspect.HarmNone:
		case harm == inspect.HarmTolerated:
			p.addNote("%s is not changed: with gardenlet %s, an older provider extension may restore from it.", c.Source, p.current.Gardenlet())
		case c.Source == inspect.SourceWorker:
			p.addEdit(c.Source, nil, "Remove the duplicate from the Worker's .status.state")
		default:
			p.addEdit(c.Source, nil, "Remove the duplicate from the ShootState's entry for the Worker")
		}
	}
	return nil
}
