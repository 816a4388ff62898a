package repair

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// removeDuplicates judges against the mended saved state, so a hand-over of the old one goes too.
func (p *planner) removeDuplicates() error {
	for _, c := range slices.Clone(p.after.Copies) {
		switch harm := p.after.Harm(c); {
		case harm == inspect.HarmNone:
		case harm == inspect.HarmTolerated:
			p.note("%s is left alone: with gardenlet %s, an older provider extension may restore from it.", c.Source, p.now.Gardenlet())
		case c.Source == inspect.SourceWorker:
			p.set(c.Source, nil, "Remove the duplicate from the Worker's .status.state")
		default:
			p.set(c.Source, nil, "Remove the duplicate from the ShootState's entry for the Worker")
		}
	}
	return nil
}
