package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// FleetObserver is told of each shoot that needs a repair, when its turn has ended.
type FleetObserver interface {
	// Ended gets either a result or an error.
	Ended(shoot *inspect.Snapshot, result *Result, err error)
}

// FleetOptions are the options of RunFleet.
type FleetOptions struct {
	Options
	Fleet FleetObserver
}

// FleetResult counts the selected shoots.
type FleetResult struct {
	source.Outcome
	// Healthy shoots had nothing to repair. Left ones have a plan or an error that remains. Failed ones were refused,
	// could not be read, or were not reached before an interruption.
	Healthy, Repaired, Left, Failed int
}

// RunFleet reads the selected shoots together, and then calls Run for each that needs it. Shoots that are
// migrating go first, and those that are losing VMs do not wait for that read. A shoot that fails does not stop the others.
func RunFleet(ctx context.Context, env *source.Env, o FleetOptions) (*FleetResult, error) {
	result := &FleetResult{}
	survey := &repairRun{Options: o.Options, env: env}
	isDone := map[string]bool{}
	repairEach := func(shoots []*inspect.Snapshot) {
		for _, s := range shoots {
			isDone[s.ID()] = true
			if ctx.Err() != nil {
				result.Failed++
				continue
			}
			one := o.Options
			one.Selection = source.Selection{Namespace: s.Namespace, Name: s.Name, AllNamespaces: s.Namespace == ""}
			one.Plan.Memory.RememberNodes(s)
			repaired, err := Run(ctx, env, one)
			o.Fleet.Ended(s, repaired, err)
			result.count(s, repaired, err)
		}
	}
	if o.Apply {
		repairEach(survey.findShootsToHold(ctx))
	}
	shoots, err := env.LoadEach(ctx, o.Selection, survey.query(), &result.Outcome)
	if err != nil && len(isDone) == 0 {
		return nil, err
	}
	result.Fail(err)
	var urgent, others []*inspect.Snapshot
	for _, s := range slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool { return isDone[s.ID()] }) {
		survey.Plan.EarlierRescue = nil
		plan, err := survey.plan(s, nil)
		switch {
		case err == nil && plan.Empty() && plan.Complete():
			result.Healthy++
		case !s.Stage().IsIdle():
			urgent = append(urgent, s)
		default:
			others = append(others, s)
		}
	}
	result.Errors = append(result.Errors, survey.outcome.Errors...)
	repairEach(slices.Concat(urgent, others))
	result.Fail(ctx.Err())
	return result, nil
}

func (r *FleetResult) count(s *inspect.Snapshot, result *Result, err error) {
	if err != nil {
		result = &Result{Outcome: source.Outcome{Errors: []error{err}}}
	}
	for _, warning := range result.Warnings {
		r.Warn("%s: %s", s.ID(), warning)
	}
	for _, err := range result.Errors {
		r.Fail(fmt.Errorf("%s: %w", s.ID(), err))
	}
	switch {
	case len(result.Errors) > 0:
		r.Failed++
	case result.Found:
		r.Found = true
		r.Left++
	case result.Applied:
		r.Repaired++
	default:
		r.Healthy++
	}
}
