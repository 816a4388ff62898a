package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Verification is one shoot to verify, with what is known of it so far.
type Verification struct {
	Input
	// Latest is the shoot as the last read has found it, or nil. Err is why that read has failed, or is incomplete.
	Latest *inspect.Snapshot
	Err    error
	// Report is that of the last read that could be compared, or nil.
	Report *Report
	// HasEnded is true if Follow has nothing left to wait for.
	HasEnded bool

	requiresNodes bool
	// isBound is true once the shoot cannot be bound back, and boundTo is the seed that it was last seen bound to.
	isBound   bool
	boundTo   string
	lastAlarm string
}

// OfBinding returns the Verification of a shoot that the caller has exported to that path, and bound to that seed.
func OfBinding(export *inspect.Export, path, seed string) *Verification {
	return &Verification{Input: Input{Export: export, Before: export.Copy(), Path: path}, isBound: true, boundTo: seed}
}

// HasFailed reports whether the result so far is Failed.
func (v *Verification) HasFailed() bool { return v.Report != nil && v.Report.Result == Failed }

// AwaitsBinding reports whether the last read has found the shoot where it was at first.
func (v *Verification) AwaitsBinding() bool {
	return v.Latest != nil && v.Latest.Stage().IsIdle() && !v.isBound
}

// updateAll reads each shoot once, and compares it.
func updateAll(ctx context.Context, env *source.Env, all []*Verification) {
	if len(all) > mostByName && env.Access != nil {
		// This finds the seeds to list.
		readTogether(ctx, env, all, func(lookup) source.Query { return source.Query{} })
	}
	readMachines(ctx, env, all)
	source.ForEach(all, source.ParallelRequests, func(v *Verification) {
		// No next poll follows, and a read by name is repeated until it has one stage.
		if v.Err == nil && slices.ContainsFunc(v.Latest.Gaps, isStageChange) {
			v.readByName(ctx, env, machinesQuery(v.requiresNodes, v.only))
		}
		if v.Err == nil {
			v.compareLatest(env)
		}
	})
}

func isStageChange(gap inspect.Gap) bool { return errors.Is(gap.Err, source.ErrStageChanged) }

// lookup returns the Verification of a shoot that is being read.
type lookup func(*inspect.Snapshot) *Verification

// only is the lookup of a read by name.
func (v *Verification) only(*inspect.Snapshot) *Verification { return v }

// machinesQuery tries the Nodes when the machines should have settled, and earlier only where no other record is
// complete: the shoot's API server is down for a part of every migration, and an alarm must not wait for it.
func machinesQuery(requiresNodes bool, of lookup) source.Query {
	return source.Query{
		Inputs:     source.ForecastInputs(requiresNodes),
		SourceSeed: func(s *inspect.Snapshot) string { return of(s).Export.Shoot.Seed },
		Exports:    func(s *inspect.Snapshot) []*inspect.Copy { return []*inspect.Copy{of(s).Export.Copy()} },
		SafetyCopy: func(s *inspect.Snapshot) bool { return of(s).Path != "" && lacksSavedRecord(s) },
		Nodes:      func(s *inspect.Snapshot) bool { return !s.Stage().UnderWay() || source.InDoubt(s) },
	}
}

func (v *Verification) readByName(ctx context.Context, env *source.Env, query source.Query) {
	query.Namespace, query.Name = v.Export.Shoot.Namespace, v.Export.Shoot.Name
	var s *inspect.Snapshot
	shoots, err := env.Loader.Snapshots(ctx, query)
	if err == nil {
		s, err = source.OnlyShoot(shoots)
	}
	v.setLatest(s, err)
}

// setLatest takes another shoot of the same name for one that is not found.
func (v *Verification) setLatest(s *inspect.Snapshot, err error) {
	switch {
	case err != nil:
		v.Latest, v.Err = nil, err
	case v.Export.Of(s):
		v.Latest, v.Err, v.boundTo = s, nil, cmp.Or(s.BoundTo(), s.SeedName())
	case v.Nodes != nil:
		v.Latest, v.Err = nil, fmt.Errorf("%s was created again, so the shoot to verify is %w", s.ID(), source.ErrNotFound)
	default:
		v.Latest, v.Err = nil, fmt.Errorf("the export is of another shoot named %s, which is %w", s.ID(), source.ErrNotFound)
	}
}

// compareLatest sets the Report, and Err if an input was not read.
func (v *Verification) compareLatest(env *source.Env) {
	s := v.Latest
	gap := unreadInput(s)
	if gap != nil {
		v.Err = &source.GapError{Gap: *gap}
	}
	// A failed result stays if the machines cannot be read again.
	if v.HasFailed() && gap != nil && (gap.Input == inspect.InputShoot || s.Gap(inspect.InputObjects) != nil) {
		return
	}
	v.Now, v.Invocation = env.TimeOfRead(s), env.InvocationFor(s)
	v.Observe(s)
	v.Report = Compare(v.Input)
}

// unreadInput returns the first input that the verification needs and that could not be read, or nil.
func unreadInput(s *inspect.Snapshot) *inspect.Gap {
	for i, gap := range s.Gaps {
		switch {
		case !gap.Failed:
		// The ShootState only refines the answer, and project members may not read it.
		case gap.Input == inspect.InputShootState && apierrors.IsForbidden(gap.Err):
		// The shoot's API server is down for a part of every migration.
		case gap.Input == inspect.InputNodes && s.Stage().UnderWay() && !kube.IsPermanent(gap.Err):
		default:
			return &s.Gaps[i]
		}
	}
	return nil
}

func (v *Verification) gaveUpError(env *source.Env) error {
	s := v.Latest
	return fmt.Errorf("the %s of %s has failed, and gardenlet has stopped retrying: see '%s'",
		s.LastOperation().Type, s.ID(), env.Advisor(s).Check())
}
