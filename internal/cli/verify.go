package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/store"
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
		Use:   "verify [SHOOT] --against FILE|DIR",
		Short: "Check that every machine of an export still exists after the migration",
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
		RunE: runVerb(g, f, interruptible(operations.Verify)),
	}
	f.addFileFlags(cmd, g)
	f.addNodeFlags(cmd, g)
	cmd.Flags().StringVar(&f.against, "against", "", "The export, or a folder of exports, at `PATH`")
	cmd.Flags().StringVar(&f.seed, "seed", "", "Verify the shoots that were exported from `SEED`, or are on it now")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "Follow the migration until it has ended and the machines have settled")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Hour, "Give up waiting after this long")
	outputFlag(cmd, &f.output, render.JSON, render.YAML, render.JSONPath, render.GoTemplate)
	completeFlag(cmd, "seed", completeSeeds(g, &f.inputFlags))
	return cmd
}

func (f *verifyFlags) toOptions(g *globals, args []string) (o operations.VerifyOptions, err error) {
	switch {
	case f.against == "":
		return o, errors.New("name the export from before the migration: --against FILE")
	case f.wait && len(f.files) > 0:
		return o, errors.New("--wait needs the clusters, not files")
	case f.timeout <= 0:
		return o, errors.New("--timeout must be more than 0")
	}
	if o.Selection, err = f.selection(g, args); err != nil {
		return o, err
	}
	if f.wait {
		o.Wait = &operations.WaitOptions{
			Timeout:    f.timeout,
			OnProgress: func(progress operations.Progress) { g.status.set(render.WaitProgress(progress)) },
			OnAlarm: func(s *inspect.Snapshot, problem string) {
				g.toStderr(func(p *render.Printer) { p.Problem("error", s.ID()+": "+problem) })
			},
		}
	}
	o.Nodes = f.wantsNodes(g)
	o.Against, err = store.ReadExports(f.against, f.recursive, g.In)
	return o, err
}

func (f *verifyFlags) print(_ context.Context, c *console, o operations.VerifyOptions, result *operations.VerifyResult) error {
	reports := result.Reports
	switch {
	case f.output != "":
		return printData(c, f.output, render.List[*verify.Report]{Items: reports})
	case len(reports) == 1 && !o.Many():
		c.out.Verification(reports[0])
	case len(reports) > 0:
		c.out.Verifications(reports)
	}
	return nil
}
