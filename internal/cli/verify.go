package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type verifyOptions struct {
	selection
	against string
	output  string
	wait    bool
	timeout time.Duration
}

func (a *app) verifyCommand() *cobra.Command {
	o := &verifyOptions{}
	cmd := &cobra.Command{
		Use:   "verify [SHOOT] --against FILE|DIR",
		Short: "Say whether every machine of an export has come along",
		Long: `Compare shoots with exports from before their migration. Each machine is kept,
lost, replaced, or brought back though it was gone.

The result is ok only when the migration has ended and every machine is Running,
or was scaled down. The exit code is 1 for a machine that is lost, replaced or
brought back, for a restore that will lose some, for machine-controller-manager
running where it must not, and for state left in the Worker. It is 2 while the
migration is under way or machines have not settled, and if something is not known.`,
		Example: `  # Follow a migration to its end; this may start before the binding
  kubectl machinestate verify --against shop.yaml --wait

  # Every shoot that was on seed-a
  kubectl machinestate verify --seed seed-a --against before/`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeShoots(&o.selection),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				o.shoot = args[0]
			}
			return a.verify(cmd.Context(), o)
		},
	}
	o.addFileFlags(cmd)
	cmd.Flags().StringVar(&o.against, "against", "", "The export, or a folder of exports, at `PATH`")
	cmd.Flags().StringVar(&o.seed, "seed", "", "Verify the shoots that were exported from `SEED`, or are on it now")
	a.addNodeFlags(cmd, &o.selection)
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Follow the migration until it has ended and the machines have settled")
	cmd.Flags().DurationVar(&o.timeout, "timeout", time.Hour, "Give up waiting after this long")
	outputFlag(cmd, &o.output, render.JSON, render.YAML, render.JSONPath)
	completeFlag(cmd, "seed", a.completeSeeds(&o.selection))
	return cmd
}

// subject is a shoot to verify, with what is known of it so far.
type subject struct {
	verify.Input
	inputs []inspect.Input
	report *verify.Report
	// err is why the last look failed.
	err error
	// moved says that the shoot was seen migrating.
	moved bool
	// alarm is the last problem that the user was told of while waiting.
	alarm string
}

func (a *app) verify(ctx context.Context, o *verifyOptions) error {
	switch {
	case o.against == "":
		return errors.New("name the export from before the migration: --against FILE")
	case o.wait && len(o.files) > 0:
		return errors.New("--wait needs the clusters, not files")
	case o.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	}
	inputs, err := a.forecastInputs(&o.selection)
	if err != nil {
		return err
	}
	exports, err := a.readFiles(o.recursive, o.against)
	if err != nil {
		return err
	}
	loader, err := a.loader(ctx, &o.selection)
	if err != nil {
		return err
	}
	subjects, err := a.subjects(ctx, loader, exports.Exports(), o)
	if err != nil {
		return err
	}
	for _, s := range subjects {
		s.inputs, s.Now = inputs, a.now
	}
	if o.wait {
		err = a.follow(ctx, loader, subjects, o.timeout)
	} else {
		look(ctx, loader, subjects)
	}
	a.warnOfFiles(loader)

	reports := []*verify.Report{}
	for _, s := range subjects {
		if s.report != nil {
			reports = append(reports, s.report)
		}
	}
	order := []verify.Result{verify.Failed, verify.Unknown, verify.Unfinished, verify.OK}
	slices.SortStableFunc(reports, func(x, y *verify.Report) int { return slices.Index(order, x.Result) - slices.Index(order, y.Result) })
	switch {
	case o.output != "":
		err = cmp.Or(printData(a, o.output, render.List[*verify.Report]{Items: reports}), err)
	case len(reports) == 1 && !o.many():
		a.out.Verification(reports[0])
	case len(reports) > 0:
		a.out.Verifications(reports)
	}
	for _, s := range subjects {
		a.concludeVerification(s, o.wait)
	}
	return err
}

func (a *app) concludeVerification(s *subject, waited bool) {
	switch {
	case s.err != nil && waited && s.report != nil && s.report.Result == verify.Failed:
		a.warn("%v", s.err)
		a.found()
	case s.err != nil:
		a.fail(s.err)
	case s.report == nil:
	case s.report.Result == verify.Failed:
		a.found()
	case s.report.Result == verify.Unknown:
		a.fail(errors.New(s.report.Unknown))
	case s.report.Result != verify.Unfinished || waited:
	case hasGivenUp(s.Shoot):
		a.fail(gaveUp(s.Shoot))
	case s.report.Stage == inspect.StageIdle:
		a.fail(fmt.Errorf("the machines of %s have not settled: pass --wait to follow them", s.Shoot.ID()))
	default:
		a.fail(fmt.Errorf("the migration of %s is still under way: pass --wait to follow it", s.Shoot.ID()))
	}
}

// subjects picks the exports that the user means.
func (a *app) subjects(ctx context.Context, loader load.Loader, exports []*dump.ExportFile, o *verifyOptions) ([]*subject, error) {
	query, err := a.query(&selection{shoot: o.shoot, files: []string{o.against}})
	if err != nil {
		return nil, err
	}
	var onSeed []*inspect.Snapshot
	if o.seed != "" {
		// The seed may have been emptied and deleted.
		if onSeed, err = loader.Snapshots(ctx, snapshot.Query{Namespace: query.Namespace, Seed: o.seed}); err != nil && !errors.Is(err, snapshot.ErrNotFound) {
			return nil, err
		}
	}

	var subjects []*subject
	from := map[string]string{}
	for _, e := range exports {
		shoot := e.Shoot
		if (query.Name != "" && query.Name != shoot.Name) || (query.Namespace != "" && shoot.Namespace != "" && query.Namespace != shoot.Namespace && query.Namespace != shoot.ControlPlaneNamespace) ||
			(o.seed != "" && shoot.Seed != o.seed && !slices.ContainsFunc(onSeed, e.Of)) {
			continue
		}
		id, before := shoot.Namespace+"/"+shoot.Name, e.Copy()
		switch {
		case from[id] != "":
			return nil, fmt.Errorf("%s and %s are both exports of %s: pass one of them", from[id], e.Path, id)
		case !before.Format.IsMachineState():
			return nil, fmt.Errorf("%s holds %s, so there are no machines to look for", e.Path, before.Describe())
		}
		from[id] = e.Path
		e.Shoot.Namespace = cmp.Or(shoot.Namespace, query.Namespace)
		subjects = append(subjects, &subject{Input: verify.Input{Export: e.Export, Before: before, Path: e.Path}})
	}
	if len(subjects) == 0 {
		return nil, fmt.Errorf("%s holds no export of %s", o.against, cmp.Or(o.shoot, o.seed, "any shoot"))
	}
	if slices.ContainsFunc(subjects, func(s *subject) bool { return s.Export.Shoot.Seed == o.seed }) {
		for _, s := range onSeed {
			if !slices.ContainsFunc(subjects, func(other *subject) bool { return other.Export.Of(s) }) && !s.Workerless() {
				a.fail(fmt.Errorf("%s is on %s, but %s holds no export of it", s.ID(), o.seed, o.against))
			}
		}
	}
	return subjects, nil
}
