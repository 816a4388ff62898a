package operations

import (
	"context"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// FleetObserver is told of each shoot that needs a repair, when its turn has ended.
type FleetObserver interface {
	// Ended gets either a result or an error.
	Ended(shoot *inspect.Snapshot, result *RepairResult, err error)
}

// RepairFleetOptions are the options of RepairFleet.
type RepairFleetOptions struct {
	RepairOptions
	Fleet FleetObserver
}

// RepairFleetResult counts the selected shoots.
type RepairFleetResult struct {
	Outcome
	// Healthy shoots had nothing to repair. Left ones have a plan or an error that remains. Failed ones were refused,
	// could not be read, or were not reached before an interruption.
	Healthy, Repaired, Left, Failed int
}

// RepairFleet reads the selected shoots together, and then calls Repair for each that needs it. Shoots that are
// migrating go first, and those that are losing VMs do not wait for that read. A shoot that fails does not stop the others.
func RepairFleet(ctx context.Context, env *Env, o RepairFleetOptions) (*RepairFleetResult, error) {
	result := &RepairFleetResult{}
	survey := &repairRun{RepairOptions: o.RepairOptions, env: env}
	isDone := map[string]bool{}
	repairEach := func(shoots []*inspect.Snapshot) {
		for _, s := range shoots {
			if isDone[s.ID()] = true; ctx.Err() != nil {
				result.Failed++
				continue
			}
			one := o.RepairOptions
			one.Selection = Selection{Namespace: s.Namespace, Name: s.Name, AllNamespaces: s.Namespace == ""}
			one.Plan = one.Plan.Remembering(s)
			repaired, err := Repair(ctx, env, one)
			o.Fleet.Ended(s, repaired, err)
			result.count(s, repaired, err)
		}
	}
	if o.Apply {
		repairEach(survey.glance(ctx))
	}
	shoots, err := result.load(ctx, env, o.Selection, survey.query())
	if err != nil && len(isDone) == 0 {
		return nil, err
	}
	result.fail(err)
	var urgent, others []*inspect.Snapshot
	for _, s := range slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool { return isDone[s.ID()] }) {
		survey.Plan.EarlierRescue = nil
		switch plan, err := survey.planFor(s); {
		case err == nil && plan.Empty() && plan.Complete():
			result.Healthy++
		case s.Stage() != inspect.StageIdle:
			urgent = append(urgent, s)
		default:
			others = append(others, s)
		}
	}
	result.Errors = append(result.Errors, survey.outcome.Errors...)
	repairEach(slices.Concat(urgent, others))
	result.fail(ctx.Err())
	return result, nil
}

func (r *RepairFleetResult) count(s *inspect.Snapshot, result *RepairResult, err error) {
	if err != nil {
		result = &RepairResult{Outcome: Outcome{Errors: []error{err}}}
	}
	for _, warning := range result.Warnings {
		r.warn("%s: %s", s.ID(), warning)
	}
	for _, err := range result.Errors {
		r.fail(fmt.Errorf("%s: %w", s.ID(), err))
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
