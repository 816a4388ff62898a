package check

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

type options struct {
	source.Selection
	// To, if set, is the seed that the shoots are to move to.
	To string
	// Against, if set, has witnesses.
	Against *store.Exports
	// Nodes makes it an error if the Nodes of any shoot cannot be read.
	Nodes bool
	// SafetyCopy makes it an error if a shoot has none. During a migration it is a witness in any case.
	SafetyCopy             bool
	SkipSecrets, SkipNodes bool

	Strict   bool
	Suppress validate.Suppressions
	// FailOn is the least severity that counts as Found.
	FailOn validate.Severity
	// Wait is nil to check once.
	Wait *waitOptions
	// IsText is false with -o.
	IsText bool
}

// isDetailed reports whether the output is the report on one shoot, which says itself whether the Nodes were read.
func (o *options) isDetailed(shoots int) bool { return o.IsText && shoots == 1 && !o.Many() }

// checkedShoot is a shoot with its report. Destination is nil without options.To.
type checkedShoot struct {
	Shoot       *inspect.Snapshot
	Destination *inspect.Destination
	Report      *validate.Report
	// Unread lists the failed reads, of the destination too.
	Unread  []inspect.Gap
	Advisor advice.Advisor
	// Now is the time as of which it is judged.
	Now time.Time
}

// Ready reports whether the shoot can be bound to another seed now.
func (c *checkedShoot) Ready(failOn validate.Severity) bool {
	return c.Report.Verdict == validate.Go && !c.Report.Has(failOn) && c.Shoot.Stage().IsIdle() && !c.Shoot.SelfHosted()
}

// checkResult has the selected shoots, worst verdict first.
type checkResult struct {
	source.Outcome
	Shoots []*checkedShoot
	// Unlisted has the errors of the named shoots that are not among them.
	Unlisted []error
}

func checkOnce(ctx context.Context, env *source.Env, o *options) (*checkResult, error) {
	query := source.CheckQuery(env.Query(o.Selection), o.Nodes, o.To != "")
	if o.SafetyCopy {
		query.Inputs = append(query.Inputs, inspect.InputSafetyCopy)
	}
	query.SkipSecrets = o.SkipSecrets
	if o.Against != nil {
		query.SourceSeed, query.Exports = o.Against.SourceSeed, o.Against.Copies
	}
	result := &checkResult{}
	if o.SkipNodes {
		// For these the Nodes may be the only record, and they are few.
		query.Nodes = func(s *inspect.Snapshot) bool { return !s.Stage().IsIdle() || source.InDoubt(s) }
	}
	shoots, err := env.LoadEach(ctx, o.Selection, query, &result.Outcome)
	if err != nil {
		return nil, err
	}
	result.Unlisted = slices.Clone(result.Errors)
	if len(shoots) == 0 {
		return result, nil
	}
	if o.Against != nil {
		if err := result.addWitnesses(shoots, o.Against, o.IsGroup()); err != nil {
			return nil, err
		}
	}
	if !o.isDetailed(len(shoots)) {
		result.WarnOfUnreadNodes(shoots)
	}
	isSkipped := func(s *inspect.Snapshot) bool { return source.HasNodes(s) && s.Nodes == nil && !query.Nodes(s) }
	if o.SkipNodes && slices.ContainsFunc(shoots, isSkipped) {
		result.Warn("with --skip-nodes, a VM that has no Machine is not noticed: check without it before you bind a shoot")
	}
	destinations := make([]*inspect.Destination, len(shoots))
	if o.To != "" {
		destinations = env.Loader.Destinations(ctx, shoots, o.To)
	}
	for i, s := range shoots {
		if o.SafetyCopy && s.SafetyCopy() == nil {
			result.Fail(source.NoCopyError(s, inspect.SourceSafetyCopy))
		}
		invocation := env.InvocationFor(s)
		if o.Against != nil && len(o.Against.Of(s)) > 0 {
			invocation.NamedExport = o.Against.Of(s)[0].Path
		}
		result.Shoots = append(result.Shoots,
			&checkedShoot{Shoot: s, Destination: destinations[i], Advisor: invocation.For(s), Now: env.TimeOfRead(s)})
	}

	source.ForEach(result.Shoots, runtime.GOMAXPROCS(0), func(c *checkedShoot) {
		c.check(validate.Options{
			Now: c.Now, Strict: o.Strict, Destination: c.Destination, Advisor: c.Advisor,
			Suppress: o.Suppress.For(c.Shoot),
		})
	})
	slices.SortStableFunc(result.Shoots, func(x, y *checkedShoot) int {
		return cmp.Or(cmp.Compare(y.Report.Verdict.Rank(), x.Report.Verdict.Rank()),
			cmp.Compare(len(y.Report.Findings), len(x.Report.Findings)))
	})
	for _, c := range result.Shoots {
		result.conclude(c, o.FailOn)
	}
	return result, nil
}

func (c *checkedShoot) check(options validate.Options) {
	c.Report = validate.Check(c.Shoot, options)
	c.Unread = c.Shoot.FailedGaps()
	if c.Destination == nil {
		return
	}
	for _, reason := range c.Destination.Failures {
		c.Unread = append(c.Unread, inspect.Gap{Input: "destination", Reason: reason, Failed: true})
	}
}

func (r *checkResult) conclude(c *checkedShoot, failOn validate.Severity) {
	found := c.Report.Has(failOn) || c.Report.Verdict == validate.Stop
	r.Found = r.Found || found
	r.FailOnGaps(c.Unread)
	// If everything was read, a finding decides the exit code.
	if c.Report.Verdict == validate.Unknown && len(c.Unread) == 0 && !c.Report.CopyOnly && (c.Report.IsIncomplete || !found) {
		r.Fail(fmt.Errorf("no verdict for %s: %s", c.Shoot.ID(), c.Report.Unknown))
	}
	// Any other copy that cannot be decoded is a finding.
	for _, stored := range c.Shoot.Copies {
		if stored.PastLimit() {
			r.Fail(source.CheckDecoded(c.Shoot, stored))
		}
	}
}

// addWitnesses gives each shoot its export. In a set of shoots, one without an export gets a warning.
func (r *checkResult) addWitnesses(shoots []*inspect.Snapshot, exports *store.Exports, isSet bool) error {
	var without []string
	for _, s := range shoots {
		files := exports.Of(s)
		if len(files) == 0 {
			without = append(without, s.ID())
			continue
		}
		if len(files) > 1 {
			return store.TwoExportsError(files[0], files[1], s.ID())
		}
		witness, err := files[0].Witness()
		if err != nil {
			return err
		}
		s.Witnesses = append(s.Witnesses, witness)
	}
	if len(without) == 0 {
		return nil
	}
	err := fmt.Errorf("%s holds no export of %s", exports.Path, words.List(without, 3))
	// A file that was skipped may be that export.
	if len(without) == len(shoots) || !isSet || len(exports.Skipped) > 0 {
		return err
	}
	r.Warn("%v", err)
	return nil
}
