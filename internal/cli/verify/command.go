// Package verify has the flags and the output of verify. The work is done in internal/verify.
package verify

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type command struct {
	globals *flags.Globals
	flags.Input
	against, output string
	wait            bool
	timeout         time.Duration
}

// NewCommand returns the verb verify.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g}
	cmd := &cobra.Command{
		Use:   "verify [SHOOT...] [--against FILE|DIR|safety-copy|nodes]",
		Short: "Check that every machine still exists after the migration",
		Long: `Compare shoots with exports from before their migration. Each machine is kept,
lost, replaced, or brought back though it was gone.

Without --against, it uses the safety copy that the webhook kept of the shoot's
latest migration, and else the Nodes and the saved state. The Node of a deleted
VM disappears, so start --against nodes with --wait before the binding. A file
that is named like one of the two needs a path, as in ./nodes.

The result is ok only when the migration has ended and every machine is Running,
or was scaled down. The exit code is 1 for a machine that is lost, replaced or
brought back, for a restore that will lose some, for machine-controller-manager
running where it must not, and for state left in the Worker. It is 2 while the
migration is under way or machines have not settled, and if something is not known.`,
		Example: `  # Follow a migration to its end; this may start before the binding
  kubectl machinestate verify --against shop.yaml --wait

  # A migration that someone else has run
  kubectl machinestate verify shop -n garden-dev

  # The next migration, without an export
  kubectl machinestate verify shop -n garden-dev --against nodes --wait

  # Every shoot that was on seed-a
  kubectl machinestate verify --seed seed-a --against before/`,
		RunE: f.run,
	}
	f.AddFileFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	cmd.Flags().StringVar(&f.against, "against", "", "The export, or a folder of exports, at `PATH`; or safety-copy, or nodes")
	flags.Complete(cmd, "against", completeAgainst)
	cmd.Flags().StringVar(&f.Seed, "seed", "", "Verify the shoots that were exported from `SEED`, or are on it now")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "Follow the migration until it has ended and the machines have settled")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Hour, "Give up waiting after this long")
	flags.AddOutput(cmd, &f.output, output.JSON, output.YAML, output.JUnit, output.Markdown, output.JSONPath, output.GoTemplate)
	flags.Complete(cmd, "seed", flags.CompleteSeeds(g, &f.Input))
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, verify.Run, options)
	if err != nil {
		return err
	}
	return f.print(g.Console, options, result)
}

func (f *command) toOptions(g *flags.Globals, args []string) (o verify.Options, err error) {
	if o.Selection, err = f.Selection(g, args); err != nil {
		return o, err
	}
	if f.wait {
		if err := f.ValidateWait(f.timeout); err != nil {
			return o, err
		}
		o.Wait = &verify.WaitOptions{
			Timeout:    f.timeout,
			OnProgress: func(progress verify.Progress) { g.Status.Set(describeProgress(progress)) },
			OnAlarm: func(s *inspect.Snapshot, problem string) {
				g.ToStderr(func(p *output.Printer) { p.Problem("error", s.ID()+": "+problem) })
			},
		}
	}
	o.Nodes = f.WantsNodes(g)
	switch witness := inspect.Source(f.against); witness {
	case "", inspect.SourceSafetyCopy, inspect.SourceNodes:
		o.Witness = witness
	default:
		o.Against, err = g.ReadExports(f.against, f.Recursive)
	}
	return o, err
}

func (f *command) print(c *output.Console, o verify.Options, result *verify.Summary) error {
	reports := result.Reports
	switch {
	case f.output == output.JUnit:
		return printJUnit(c.Printer, reports, result.DescribeErrors())
	case f.output == output.Markdown:
		c.Printer.Raw(markdown(reports, result.DescribeErrors()))
	case f.output != "":
		return output.WriteData(c, f.output, output.List[*verify.Report]{Items: reports})
	case len(reports) == 1 && !o.Many():
		printReport(c.Printer, reports[0])
	case len(reports) > 0:
		printTable(c.Printer, reports)
	}
	return nil
}

// completeAgainst offers the witnesses, and leaves other words to the shell's completion of files.
func completeAgainst(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, _ := flags.Candidates([]string{string(inspect.SourceSafetyCopy), string(inspect.SourceNodes)}, prefix)
	return names, cobra.ShellCompDirectiveDefault
}
