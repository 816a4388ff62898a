package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

type checkOptions struct {
	selection
	to, against, output, failOn string
	suppress                    []string
	strict                      bool
}

func (a *app) checkCommand() *cobra.Command {
	o := &checkOptions{failOn: string(validate.Error)}
	cmd := &cobra.Command{
		Use:   "check [SHOOT]",
		Short: "Say whether a migration will keep every machine",
		Long: `Say whether a migration now would keep every machine or, for a shoot that is
migrating, whether the restore will bring every machine back. With --to, also
whether it can go to that seed now. check changes nothing.

The verdict is go only if the copy that decides was seen and every known machine
comes back. Otherwise it is wait (every error passes by itself), stop, or unknown.
Unknown has exit code 2: something could not be read, or machines may be missing
and only a witness can tell. The witnesses are the shoot's Nodes and an export.`,
		Example: `  # Before binding a shoot to another seed
  kubectl machinestate check shop -n garden-dev --to seed-b

  # During a migration, with the export and the Nodes as witnesses
  kubectl machinestate check shop -n garden-dev --against shop.yaml --nodes

  # Which shoots can leave seed-a now?
  kubectl machinestate check --seed seed-a --to seed-b -o name

  # In a pipeline
  kubectl machinestate check -A -o junit --suppress 'stale-state=garden-dev/*'`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.check(cmd.Context(), o) },
	}
	a.addSelectionFlags(cmd, &o.selection)
	cmd.Flags().StringVar(&o.to, "to", "", "Also check that the shoots can move to `SEED` now")
	cmd.Flags().StringVar(&o.against, "against", "", "Also expect the machines of the export, or the folder of exports, at `PATH`")
	a.addNodeFlags(cmd, &o.selection)
	cmd.Flags().StringArrayVar(&o.suppress, "suppress", nil, "Do not count the findings of `RULE[=SHOOT-GLOB]`; repeatable")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "Make a duplicate an error with gardenlet 1.92 to 1.133 too")
	choiceFlag(cmd, &o.failOn, "fail-on", "", "Exit with 1 on findings of this `SEVERITY` or worse", string(validate.Error), string(validate.Warning))
	outputFlag(cmd, &o.output, render.JSON, render.YAML, "junit", "name", render.JSONPath)
	completeFlag(cmd, "to", a.completeSeeds(&o.selection))
	completeFlag(cmd, "suppress", completeRules)
	return cmd
}

func (a *app) check(ctx context.Context, o *checkOptions) error {
	suppressions, err := parseSuppressions(o.suppress)
	if err != nil {
		return err
	}
	inputs, err := a.forecastInputs(&o.selection)
	if err != nil {
		return err
	}
	inputs = append(inputs, inspect.InputPersisted, inspect.InputManagedSeed)
	exports, err := a.readWitnesses(o.against, o.recursive)
	if err != nil {
		return err
	}
	o.sourceSeed = exports.sourceSeed
	if o.to != "" {
		inputs = append(inputs, inspect.InputBastions)
	}
	loader, snapshots, err := a.load(ctx, &o.selection, inputs...)
	if err != nil {
		return err
	}
	if o.against != "" {
		if err := a.addWitnesses(snapshots, exports, o.against); err != nil {
			return err
		}
	}
	destinations := make([]*inspect.Destination, len(snapshots))
	if o.to != "" && len(snapshots) > 0 {
		destinations = loader.Destinations(ctx, snapshots, o.to)
	}

	items := make([]render.CheckItem, len(snapshots))
	var judging errgroup.Group
	judging.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range snapshots {
		judging.Go(func() error {
			options := validate.Options{Now: a.now, Strict: o.strict, Destination: destinations[i], Suppress: suppressions.of(s)}
			items[i] = render.NewCheckItem(s, destinations[i], validate.Check(s, options), a.now)
			return nil
		})
	}
	_ = judging.Wait()
	slices.SortStableFunc(items, func(x, y render.CheckItem) int {
		return cmp.Or(cmp.Compare(y.Verdict.Rank(), x.Verdict.Rank()), cmp.Compare(len(y.Findings), len(x.Findings)))
	})

	err = a.printChecks(o, items)
	for _, item := range items {
		if item.Has(validate.Severity(o.failOn)) {
			a.found()
		}
		for _, gap := range item.Unread {
			a.fail(errors.New(gap.Reason))
		}
		if item.Verdict == validate.Unknown && len(item.Unread) == 0 {
			a.fail(fmt.Errorf("no verdict for %s: %s", item.ID(), item.Unknown))
		}
	}
	for _, s := range snapshots {
		for _, c := range s.Copies {
			if c.PastLimit() {
				a.fail(unreadable(s, c))
			}
		}
	}
	return err
}

func (a *app) printChecks(o *checkOptions, items []render.CheckItem) error {
	switch {
	case o.output == "name":
		for _, item := range items {
			if item.Ready(validate.Severity(o.failOn)) {
				a.out.Line(item.ID())
			}
		}
	case o.output == "junit":
		return a.out.JUnit(items, validate.Severity(o.failOn))
	case o.output != "":
		return printData(a, o.output, render.List[render.CheckItem]{Items: items})
	case len(items) == 1 && !o.many():
		a.out.Check(&items[0])
	case len(items) > 0:
		a.out.Fleet(items)
	}
	return nil
}

type suppression struct{ rule, glob string }

type suppressions []suppression

func parseSuppressions(values []string) (suppressions, error) {
	var all suppressions
	for _, value := range values {
		rule, glob, limited := strings.Cut(value, "=")
		if _, err := lookUpRule(rule); err != nil {
			return nil, fmt.Errorf("--suppress: %w", err)
		}
		if !limited {
			glob = "*"
		}
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return nil, fmt.Errorf("--suppress: %q is no valid glob", glob)
		}
		all = append(all, suppression{rule, glob})
	}
	return all, nil
}

// of returns the rules that are suppressed for a shoot. A glob matches NAME or NAMESPACE/NAME.
func (all suppressions) of(s *inspect.Snapshot) (rules []string) {
	for _, suppressed := range all {
		byName, _ := path.Match(suppressed.glob, s.Name)
		byID, _ := path.Match(suppressed.glob, s.ID())
		if byName || byID {
			rules = append(rules, suppressed.rule)
		}
	}
	return rules
}
