package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// VerifyOptions are the options of Verify.
type VerifyOptions struct {
	// Selection picks among the exports. Its Seed is the seed at the time of the export, or now.
	Selection
	// Against is nil to verify the selected shoots against Witness.
	Against *store.Exports
	// Witness is the safety copy or the Nodes. If it is empty, it is the safety copy where there is one.
	Witness inspect.Source
	// Nodes makes it an error if the Nodes cannot be read.
	Nodes bool
	// Wait, if set, follows the migrations to their end.
	Wait *WaitOptions
}

// VerifyResult has a report for each shoot that could be read, worst result first.
type VerifyResult struct {
	Outcome
	Reports []*verify.Report
}

// Verify compares shoots with exports from before their migration, their safety copies or their Nodes.
func Verify(ctx context.Context, env *Env, o VerifyOptions) (*VerifyResult, error) {
	result := &VerifyResult{Reports: []*verify.Report{}}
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
		waitErr = follow(ctx, env, verifications, o.Wait)
	} else {
		updateAll(ctx, verifications)
	}

	for _, v := range verifications {
		if v.report != nil {
			v.withdrawOK(waitErr)
			result.Reports = append(result.Reports, v.report)
		}
		result.conclude(v, o.Wait != nil)
	}
	var timeout *TimeoutError
	if errors.As(waitErr, &timeout) && timeout.AllFailed {
		result.warn("%v", timeout)
	} else {
		result.fail(waitErr)
	}
	order := []verify.Result{verify.Failed, verify.Unknown, verify.Unfinished, verify.OK}
	slices.SortStableFunc(result.Reports, func(x, y *verify.Report) int { return slices.Index(order, x.Result) - slices.Index(order, y.Result) })
	return result, nil
}

func (r *VerifyResult) conclude(v *verification, waited bool) {
	switch {
	case v.err != nil && waited && v.hasFailed():
		r.warn("%v", v.err)
		r.Found = true
	case v.err != nil:
		r.fail(v.err)
	case v.report == nil:
	case v.hasFailed():
		r.Found = true
	case v.report.Result == verify.Unknown:
		r.fail(errors.New(v.report.Unknown))
	case v.report.Result == verify.OK || waited:
	case hasGivenUp(v.Shoot):
		r.fail(v.gaveUpError(v.Shoot))
	case v.report.Stage == inspect.StageIdle:
		r.fail(fmt.Errorf("the machines of %s have not settled: pass --wait to follow them", v.Shoot.ID()))
	default:
		r.fail(fmt.Errorf("the migration of %s is still under way: pass --wait to follow it", v.Shoot.ID()))
	}
}

// selectExports returns a verification for each export that the user means.
func (r *VerifyResult) selectExports(ctx context.Context, env *Env, o *VerifyOptions) ([]*verification, error) {
	var onSeed []*inspect.Snapshot
	if o.Seed != "" {
		var err error
		onSeed, err = env.Loader.Snapshots(ctx, source.Query{Namespace: o.Namespace, Seed: o.Seed})
		// The seed may have been emptied and deleted.
		if err != nil && !errors.Is(err, source.ErrNotFound) {
			return nil, err
		}
	}
	isOnSeed := map[*file.ExportFile]bool{}
	for _, s := range onSeed {
		for _, file := range o.Against.Of(s) {
			isOnSeed[file] = true
		}
	}

	var verifications []*verification
	selected := map[string]*file.ExportFile{}
	anyExportedFromSeed := false
	wanted := o.Names
	if len(wanted) == 0 {
		wanted = []Selection{o.Selection}
	}
	for _, file := range o.Against.All {
		shoot := &file.Shoot
		i := slices.IndexFunc(wanted, func(s Selection) bool { return s.matchesExport(shoot) })
		matchesSeed := o.Seed == "" || o.Seed == shoot.Seed || isOnSeed[file]
		if i < 0 || !matchesSeed {
			continue
		}
		id := shoot.Namespace + "/" + shoot.Name
		if selected[id] != nil {
			return nil, twoExportsError(selected[id], file, id)
		}
		selected[id] = file
		before, err := witnessOf(file)
		if err != nil {
			return nil, err
		}
		shoot.Namespace = cmp.Or(shoot.Namespace, wanted[i].Namespace)
		anyExportedFromSeed = anyExportedFromSeed || shoot.Seed == o.Seed
		verifications = append(verifications, &verification{
			Input: verify.Input{Export: file.Export, Before: before, Path: file.Path, Now: env.now()},
			env:   env, query: verifyQuery(o.Nodes, len(o.Against.All) > 1 && len(o.named()) == 0),
		})
	}
	var missing []string
	for _, s := range wanted {
		if !slices.ContainsFunc(verifications, func(v *verification) bool { return s.matchesExport(&v.Export.Shoot) }) {
			missing = append(missing, cmp.Or(s.Name, s.Seed, "any shoot"))
		}
	}
	if len(missing) > 0 {
		err := fmt.Errorf("%s holds no export of %s", o.Against.Path, words.List(missing, 5))
		if len(verifications) == 0 {
			return nil, err
		}
		r.fail(err)
	}
	if wanted[0].Name == "" && len(o.Against.Skipped) > 0 {
		r.fail(fmt.Errorf("a file in %s cannot be read, and may be the export of another shoot: fix it, move it out, or name the shoots", o.Against.Path))
	}
	// If the seed is being emptied, a shoot without an export would move unverified.
	for _, s := range onSeed {
		if anyExportedFromSeed && len(o.Against.Of(s)) == 0 && !s.Workerless() {
			r.fail(cmp.Or(source.UndecodedShoot(s), fmt.Errorf("%s is on %s, but %s holds no export of it", s.ID(), o.Seed, o.Against.Path)))
		}
	}
	return verifications, nil
}

func (s Selection) matchesExport(shoot *inspect.ExportedShoot) bool {
	return (s.Name == "" || s.Name == shoot.Name || s.Name == shoot.ControlPlaneNamespace) &&
		(s.Namespace == "" || shoot.Namespace == "" || s.Namespace == shoot.Namespace || s.Namespace == shoot.ControlPlaneNamespace)
}

// verification is one shoot to verify, with what is known of it so far.
type verification struct {
	verify.Input
	env *Env
	// query says what to read, but not of which shoot.
	query  source.Query
	report *verify.Report
	// err is why the last read failed.
	err error
}

// withdrawOK keeps a report from saying ok if the verification has not come to its end.
func (v *verification) withdrawOK(waitErr error) {
	switch {
	case v.report.Result != verify.OK:
	case v.err != nil:
		v.report.Result, v.report.Unknown = verify.Unknown, DescribeError(v.err)
	case waitErr != nil && !v.report.Moved:
		v.report.Result = verify.Unfinished
		v.report.Notes = append(v.report.Notes, "The wait has ended before the shoot was bound.")
	}
}

func (v *verification) hasFailed() bool { return v.report != nil && v.report.Result == verify.Failed }

func updateAll(ctx context.Context, verifications []*verification) {
	source.ForEach(verifications, source.ParallelRequests, func(v *verification) { v.err = v.update(ctx) })
}

// verifyQuery tries the Nodes when the machines should have settled, and earlier only where no other record is
// complete: the shoot's API server is down for a part of every migration, and an alarm must not wait for it.
func verifyQuery(requiresNodes, isOneOfMany bool) source.Query {
	return source.Query{
		Inputs: forecastInputs(requiresNodes), SafetyCopy: verify.LacksSavedRecord,
		Nodes: func(s *inspect.Snapshot) bool {
			return (!s.Stage().UnderWay() && (!isOneOfMany || verify.WasRescued(s))) || source.InDoubt(s)
		},
	}
}

func (v *verification) read(ctx context.Context, query source.Query) (*inspect.Snapshot, error) {
	exported := v.Export.Shoot
	query.Namespace, query.Name = exported.Namespace, exported.Name
	query.SourceSeed = func(*inspect.Snapshot) string { return exported.Seed }
	query.Exports = func(*inspect.Snapshot) []*inspect.Copy { return []*inspect.Copy{v.Export.Copy()} }
	shoots, err := v.env.Loader.Snapshots(ctx, query)
	if err != nil {
		return nil, err
	}
	s, err := onlyShoot(shoots)
	if err == nil && !v.Export.Of(s) {
		if v.Nodes != nil {
			return nil, fmt.Errorf("%s was created again, so the shoot to verify is %w", s.ID(), source.ErrNotFound)
		}
		return nil, fmt.Errorf("the export is of another shoot named %s, which is %w", s.ID(), source.ErrNotFound)
	}
	return s, err
}

// update reads the shoot where it is now, and compares it with its export.
func (v *verification) update(ctx context.Context) error {
	s, err := v.read(ctx, v.query)
	if err != nil {
		return err
	}
	return v.observe(s)
}

// observe compares one read of the shoot with its export. Its error is an input that was not read.
func (v *verification) observe(s *inspect.Snapshot) error {
	// The shoot's API server is down for a part of every migration.
	if nodes := s.Gap(inspect.InputNodes); nodes != nil && s.Stage().UnderWay() && !kube.IsPermanent(nodes.Err) {
		nodes.Failed = false
	}
	gap := verify.Unread(s)
	// A failed result stays if the machines cannot be read again.
	keepFailure := v.hasFailed() && gap != nil && (gap.Input == inspect.InputShoot || s.Gap(inspect.InputObjects) != nil)
	if !keepFailure {
		v.Invocation = v.env.InvocationFor(s)
		v.Observe(s)
		v.report = verify.Compare(v.Input)
	}
	if gap != nil {
		return &source.GapError{Gap: *gap}
	}
	return nil
}

func hasGivenUp(s *inspect.Snapshot) bool {
	return s.Stage().UnderWay() && s.LastOperation().State == gardencorev1beta1.LastOperationStateFailed
}

func (v *verification) gaveUpError(s *inspect.Snapshot) error {
	return fmt.Errorf("the %s of %s has failed, and gardenlet has stopped retrying: see '%s'", s.LastOperation().Type, s.ID(), v.env.Advisor(s).Check())
}
