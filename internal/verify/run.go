package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are the options of Run.
type Options struct {
	// Selection picks among the exports. Its Seed is the seed at the time of the export, or now.
	source.Selection
	// Against is nil to verify the selected shoots against Witness.
	Against *store.Exports
	// Witness is the safety copy or the Nodes. If it is empty, it is the safety copy where there is one.
	Witness inspect.Source
	// Nodes makes it an error if the Nodes cannot be read.
	Nodes bool
	// Wait, if set, follows the migrations to their end.
	Wait *WaitOptions
}

// Summary has a report for each shoot that could be read, worst result first.
type Summary struct {
	source.Outcome
	Reports []*Report
}

// Run compares shoots with exports from before their migration, their safety copies or their Nodes.
func Run(ctx context.Context, env *source.Env, o Options) (*Summary, error) {
	result := &Summary{Reports: []*Report{}}
	selectAll := result.selectExports
	if o.Against == nil {
		selectAll = result.selectShoots
	}
	verifications, err := selectAll(ctx, env, &o)
	if err != nil {
		return nil, err
	}
	var waitErr error
	if o.Wait != nil {
		waitErr = waitForAll(ctx, env, verifications, o.Wait)
	} else {
		updateAll(ctx, env, verifications)
	}

	var compared []*inspect.Snapshot
	for _, v := range verifications {
		if v.Report != nil {
			compared = append(compared, v.Shoot)
			v.withdrawOK(waitErr)
			result.Reports = append(result.Reports, v.Report)
		}
		result.conclude(env, v, o.Wait != nil)
	}
	result.WarnOfUnreadNodes(compared)
	var timeout *TimeoutError
	if errors.As(waitErr, &timeout) && timeout.AllFailed {
		result.Warn("%v", timeout)
	} else {
		result.Fail(waitErr)
	}
	order := []Result{Failed, Unknown, Unfinished, OK}
	slices.SortStableFunc(result.Reports, func(x, y *Report) int { return slices.Index(order, x.Result) - slices.Index(order, y.Result) })
	return result, nil
}

func (r *Summary) conclude(env *source.Env, v *Verification, waited bool) {
	switch {
	case v.Err != nil && waited && v.HasFailed():
		r.Warn("%v", v.Err)
		r.Found = true
	case v.Err != nil:
		r.Fail(v.Err)
	case v.Report == nil:
	case v.HasFailed():
		r.Found = true
	case v.Report.Result == Unknown:
		r.Fail(errors.New(v.Report.Unknown))
	case v.Report.Result == OK || waited:
	case v.Shoot.GardenletGaveUp():
		r.Fail(v.gaveUpError(env))
	case v.Report.Stage.IsIdle():
		r.Fail(fmt.Errorf("the machines of %s have not settled: pass --wait to follow them", v.Shoot.ID()))
	default:
		r.Fail(fmt.Errorf("the migration of %s is still under way: pass --wait to follow it", v.Shoot.ID()))
	}
}

// withdrawOK keeps a report from saying ok if the verification has not come to its end.
func (v *Verification) withdrawOK(waitErr error) {
	switch {
	case v.Report.Result != OK:
	case v.Err != nil:
		v.Report.Result, v.Report.Unknown = Unknown, source.DescribeError(v.Err)
	case waitErr != nil && !v.Report.Moved:
		v.Report.Result = Unfinished
		v.Report.Notes = append(v.Report.Notes, "The wait has ended before the shoot was bound.")
	}
}
