package cli

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

type checkFlags struct {
	inputFlags
	ruleFlags
	to, against, output, failOn string
	wait                        bool
	timeout                     time.Duration
}

// ruleFlags are the flags of every verb that applies the rules.
type ruleFlags struct {
	suppress            []string
	strict, skipSecrets bool
}

func (f *ruleFlags) addRuleFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.skipSecrets, "skip-secrets", false, "Read no Secrets of the control planes; the size of the ShootState is then a lower bound")
	cmd.Flags().StringArrayVar(&f.suppress, "suppress", nil, "Do not count the findings of `RULE[=SHOOT-GLOB]`, unless a machine would be lost, replaced or stuck; repeatable")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Make a duplicate an error with gardenlet 1.92 to 1.133 too")
	completeFlag(cmd, "suppress", completeRules)
}

func newCheckCommand(g *globals) *cobra.Command {
	f := &checkFlags{failOn: string(validate.Error)}
	cmd := &cobra.Command{
		Use:   "check [SHOOT...]",
		Short: "Say whether a migration will keep every machine",
		Long: `Say whether a migration now would keep every machine or, for a shoot that is
migrating, whether the restore will bring every machine back. With --to, also
whether it can go to that seed now. check changes nothing.

The verdict is go only if a record that must list every VM was read, and every
machine comes back: the seed's Machines, what gardenlet has saved, or the shoot's
Nodes. An export can show a loss, but cannot rule one out. Otherwise the verdict is
wait (every error is temporary), stop, or unknown, which names the step that
settles it and has exit code 2.`,
		Example: `  # Before binding a shoot to another seed
  kubectl machinestate check shop -n garden-dev --to seed-b

  # The same, once a rollout or a reconcile has ended
  kubectl machinestate check shop -n garden-dev --to seed-b --wait

  # During a migration, also comparing with an export
  kubectl machinestate check shop -n garden-dev --against shop.yaml

  # Which shoots can leave seed-a now?
  kubectl machinestate check --seed seed-a --to seed-b -o name

  # In a pipeline
  kubectl machinestate check -A -o junit --suppress 'stale-state=garden-dev/*'`,
		RunE: runVerb(g, f, interruptible(operations.Check)),
	}
	f.addSelectionFlags(cmd, g)
	f.addNodeFlags(cmd, g)
	cmd.Flags().StringVar(&f.to, "to", "", "Also check that the shoots can move to `SEED` now")
	cmd.Flags().StringVar(&f.against, "against", "", "Also expect the machines of the export, or the folder of exports, at `PATH`; or of the safety-copy")
	f.addRuleFlags(cmd)
	cmd.Flags().BoolVar(&f.wait, "wait", false, "Check again until no verdict is wait")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Hour, "Give up waiting after this long, with exit code 2")
	choiceFlag(cmd, &f.failOn, "fail-on", "", "Exit with 1 on findings of this `SEVERITY` or worse", string(validate.Error), string(validate.Warning))
	outputFlag(cmd, &f.output, render.JSON, render.YAML, render.JUnit, "name", render.JSONPath, render.GoTemplate)
	completeFlag(cmd, "to", completeSeeds(g, &f.inputFlags))
	return cmd
}

func (f *checkFlags) toOptions(g *globals, args []string) (o operations.CheckOptions, err error) {
	o = operations.CheckOptions{To: f.to, Nodes: f.wantsNodes(g), Strict: f.strict, FailOn: validate.Severity(f.failOn)}
	if o.Suppress, err = parseSuppressions(f.suppress); err != nil {
		return o, err
	}
	if o.Selection, err = f.selection(g, args); err != nil {
		return o, err
	}
	if f.wait {
		o.Wait = &operations.CheckWait{Timeout: f.timeout, OnWaiting: func(waiting []*operations.CheckedShoot) { g.status.set(render.CheckProgress(waiting)) }}
		if err := f.validateWait(f.timeout); err != nil {
			return o, err
		}
	}
	o.SkipSecrets = f.skipSecrets
	o.SafetyCopy = f.against == string(inspect.SourceSafetyCopy)
	if f.against != "" && !o.SafetyCopy {
		o.Against, err = g.readExports(f.against, f.recursive)
	}
	return o, err
}

func (f *checkFlags) print(_ context.Context, c *console, o operations.CheckOptions, result *operations.CheckResult) error {
	items := make([]render.CheckItem, len(result.Shoots))
	for i, checked := range result.Shoots {
		items[i] = render.NewCheckItem(checked, c.out.Now)
	}
	if len(items) == 0 {
		c.info(noShootsFound)
	}
	switch {
	case f.output == "name":
		for _, checked := range result.Shoots {
			if checked.Ready(o.FailOn) {
				c.out.Line(checked.Shoot.ID())
			}
		}
	case f.output == render.JUnit:
		return c.out.CheckJUnit(items, o.FailOn, result.Unlisted)
	case f.output != "":
		return printData(c, f.output, render.List[render.CheckItem]{Items: items})
	case len(items) == 1 && !o.Many():
		c.out.Check(&items[0])
	case len(items) > 0:
		c.out.Fleet(items, len(result.Unlisted))
	}
	return nil
}

func parseSuppressions(values []string) (validate.Suppressions, error) {
	var suppressions []validate.Suppression
	for _, value := range values {
		rule, glob, hasGlob := strings.Cut(value, "=")
		if _, err := lookUpRule(rule); err != nil {
			return nil, fmt.Errorf("--suppress: %w", err)
		}
		if !hasGlob {
			glob = "*"
		}
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return nil, fmt.Errorf("--suppress: %q is not a valid glob", glob)
		}
		suppressions = append(suppressions, validate.Suppression{Rule: rule, Glob: glob})
	}
	return suppressions, nil
}
