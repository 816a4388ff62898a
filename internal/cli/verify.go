package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type verifyFlags struct {
	inputFlags
	against, output string
	wait            bool
	timeout         time.Duration
}

func newVerifyCommand(g *globals) *cobra.Command {
	f := &verifyFlags{}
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
		RunE: runVerb(g, f, interruptible(verify.Run)),
	}
	f.addFileFlags(cmd, g)
	f.addNodeFlags(cmd, g)
	cmd.Flags().StringVar(&f.against, "against", "", "The export, or a folder of exports, at `PATH`; or safety-copy, or nodes")
	completeFlag(cmd, "against", completeAgainst)
	cmd.Flags().StringVar(&f.seed, "seed", "", "Verify the shoots that were exported from `SEED`, or are on it now")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "Follow the migration until it has ended and the machines have settled")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Hour, "Give up waiting after this long")
	outputFlag(cmd, &f.output, render.JSON, render.YAML, render.JUnit, render.Markdown, render.JSONPath, render.GoTemplate)
	completeFlag(cmd, "seed", completeSeeds(g, &f.inputFlags))
	return cmd
}

func (f *verifyFlags) toOptions(g *globals, args []string) (o verify.Options, err error) {
	if o.Selection, err = f.selection(g, args); err != nil {
		return o, err
	}
	if f.wait {
		if err := f.validateWait(f.timeout); err != nil {
			return o, err
		}
		o.Wait = &verify.WaitOptions{
			Timeout:    f.timeout,
			OnProgress: func(progress verify.Progress) { g.status.set(render.WaitProgress(progress)) },
			OnAlarm: func(s *inspect.Snapshot, problem string) {
				g.toStderr(func(p *render.Printer) { p.Problem("error", s.ID()+": "+problem) })
			},
		}
	}
	o.Nodes = f.wantsNodes(g)
	switch witness := inspect.Source(f.against); witness {
	case "", inspect.SourceSafetyCopy, inspect.SourceNodes:
		o.Witness = witness
	default:
		o.Against, err = g.readExports(f.against, f.recursive)
	}
	return o, err
}

func (f *verifyFlags) print(_ context.Context, c *console, o verify.Options, result *verify.Summary) error {
	reports := result.Reports
	switch {
	case f.output == render.JUnit:
		return c.out.VerificationJUnit(reports, result.DescribeErrors())
	case f.output == render.Markdown:
		c.out.Raw(render.VerificationMarkdown(reports, result.DescribeErrors()))
	case f.output != "":
		return printData(c, f.output, render.List[*verify.Report]{Items: reports})
	case len(reports) == 1 && !o.Many():
		c.out.Verification(reports[0])
	case len(reports) > 0:
		c.out.Verifications(reports)
	}
	return nil
}
