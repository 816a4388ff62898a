// Package check is the verb check: it reads shoots, and prints what the rules of pkg/validate say.
package check

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

type command struct {
	globals *flags.Globals
	flags.Input
	flags.Rules
	to, against, output, failOn string
	wait, skipNodes             bool
	timeout                     time.Duration
}

// NewCommand returns the verb check.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g, failOn: string(validate.Error)}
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
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	cmd.Flags().StringVar(&f.to, "to", "", "Also check that the shoots can move to `SEED` now")
	cmd.Flags().StringVar(&f.against, "against", "",
		"Also expect the machines of the export, or the folder of exports, at `PATH`; or of the safety-copy")
	f.AddRuleFlags(cmd)
	cmd.Flags().BoolVar(&f.skipNodes, "skip-nodes", false,
		"Read Nodes only of shoots that migrate or are in doubt: faster for a fleet, but a VM without a Machine is not noticed")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "Check again until no verdict is wait")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Hour, "Give up waiting after this long, with exit code 2")
	flags.AddChoice(cmd, &f.failOn, "fail-on", "", "Exit with 1 on findings of this `SEVERITY` or worse",
		string(validate.Error), string(validate.Warning))
	flags.AddOutput(cmd, &f.output, output.JSON, output.YAML, output.JUnit, "name", output.JSONPath, output.GoTemplate)
	flags.Complete(cmd, "to", flags.CompleteSeeds(g, &f.Input))
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, run, options)
	if err != nil {
		return err
	}
	return f.print(g.Console, options, result)
}

func (f *command) toOptions(g *flags.Globals, args []string) (o options, err error) {
	o = options{To: f.to, Nodes: f.WantsNodes(g), Strict: f.Strict, FailOn: validate.Severity(f.failOn), IsText: f.output == ""}
	if o.Suppress, err = flags.ParseSuppressions(f.Suppress); err != nil {
		return o, err
	}
	if o.Selection, err = f.Selection(g, args); err != nil {
		return o, err
	}
	if f.wait {
		o.Wait = &waitOptions{Timeout: f.timeout, OnWaiting: func(waiting []*checkedShoot) { g.Status.Set(describeWaiting(waiting)) }}
		if err := f.ValidateWait(f.timeout); err != nil {
			return o, err
		}
	}
	if f.skipNodes && o.Nodes {
		return o, errors.New("--skip-nodes contradicts --nodes, --shoot-context and --shoot-kubeconfig")
	}
	if f.skipNodes && (f.to != "" || f.against != "" || f.output == "name") {
		return o, errors.New("--to, --against and -o name need the Nodes of each shoot: leave out --skip-nodes")
	}
	o.SkipSecrets, o.SkipNodes = f.SkipSecrets, f.skipNodes
	o.SafetyCopy = f.against == string(inspect.SourceSafetyCopy)
	if f.against != "" && !o.SafetyCopy {
		o.Against, err = g.ReadExports(f.against, f.Recursive)
	}
	return o, err
}

func (f *command) print(c *output.Console, o options, result *checkResult) error {
	items := make([]Item, len(result.Shoots))
	for i, checked := range result.Shoots {
		items[i] = newItem(checked)
	}
	if len(items) == 0 {
		c.Info(output.NoShootsFound)
	}
	switch {
	case f.output == "name":
		for _, checked := range result.Shoots {
			if checked.Ready(o.FailOn) {
				c.Printer.Line(checked.Shoot.ID())
			}
		}
	case f.output == output.JUnit:
		return printJUnit(c.Printer, items, o.FailOn, result.Unlisted)
	case f.output != "":
		return output.WriteData(c, f.output, output.List[Item]{Items: items})
	case o.isDetailed(len(items)):
		printShoot(c.Printer, &items[0])
	case len(items) > 0:
		printFleet(c.Printer, items, len(result.Unlisted))
	}
	return nil
}
