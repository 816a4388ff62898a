package planner

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// checkInputs refuses to plan without a copy that may decide, or with another shoot's export.
func (p *planner) checkInputs() error {
	s := p.current
	if i := slices.IndexFunc(s.Gaps, p.preventsPlan); i >= 0 {
		return p.refuseGap(s.Gaps[i])
	}
	for _, c := range s.Copies {
		if c.PastLimit() {
			return Refuse(fmt.Sprintf("%s is %v, so nothing is known about its machines", c.Source, c.Err))
		}
	}
	for _, export := range append([]*inspect.Export{p.options.Export}, p.options.Undo...) {
		if export != nil && !export.Of(s) {
			return Refuse(fmt.Sprintf("the export is of another shoot: %s/%s (uid %s), not %s",
				export.Shoot.Namespace, export.Shoot.Name, cmp.Or(export.Shoot.UID, "unknown"), s.ID()))
		}
	}
	if gap := s.Gap(inspect.InputShootState); gap != nil {
		if s.Stage().InDestination() {
			return Refuse("a restore can only be repaired together with its ShootState, but " + gap.Reason)
		}
		p.addNote("The ShootState was not read: %s.", gap.Reason)
	}
	if gap := s.Gap(inspect.InputNodes); gap != nil && p.plan.Wait == nil {
		p.addNote("Only the copies were compared, because %s.", gap.Reason)
	}
	return nil
}

func (p *planner) preventsPlan(gap inspect.Gap) bool {
	isNeeded := gap.Failed || slices.Contains(p.options.Required, gap.Input)
	if !isNeeded || slices.Contains(p.options.Tolerated, gap.Input) {
		return false
	}
	switch gap.Input {
	case inspect.InputNodes:
		return p.plan.Wait == nil
	case inspect.InputWorker, inspect.InputObjects, inspect.InputSeed:
		return !p.isSourceDown()
	default:
		return true
	}
}

func (p *planner) refuseGap(gap inspect.Gap) error {
	refusal := &RefusalError{Reason: "repair must read every copy: " + gap.Reason, Err: gap.Err}
	if gap.Input == inspect.InputNodes && p.options.From == inspect.SourceNodes && apierrors.IsForbidden(gap.Err) {
		args := append([]string{"--from", string(inspect.SourceNodes)}, p.applyFlag()...)
		refusal.Steps = []advice.Step{p.advisor.ToSettle("", "repair", args...)}
	}
	return refusal
}

func (p *planner) isUnreachable(input inspect.Input) bool {
	return slices.Contains(p.options.Unreachable, input)
}

// nodesWillReturn reports whether the shoot's API server is down only because it moves. The restore starts it
// before it deploys machine-controller-manager.
func (p *planner) nodesWillReturn() bool {
	return p.isUnreachable(inspect.InputNodes) && p.current.Stage().UnderWay() && p.current.Controller == nil
}

func (p *planner) isSourceDown() bool {
	return p.isUnreachable(inspect.InputWorker) && p.isUnreachable(inspect.InputObjects) && !p.current.Stage().InDestination()
}
