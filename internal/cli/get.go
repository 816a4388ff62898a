package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type getFlags struct {
	inputFlags
	from, output string
}

func newGetCommand(g *globals) *cobra.Command {
	f := &getFlags{}
	cmd := &cobra.Command{
		Use:   "get [SHOOT]",
		Short: "Show a shoot's copies of its machine state, and its machines",
		Long: `Show a shoot's stage, its copies of the machine state, and the machines of one
copy. That is the first that exists of live, shootstate, worker and
shootstate-worker; while a migration is under way, live goes last.`,
		Example: `  # The copies and deployments of one shoot
  kubectl machinestate get shop -n garden-dev

  # A row per machine of the saved state
  kubectl machinestate get shop -n garden-dev --from shootstate -o wide

  # A row per shoot
  kubectl machinestate get -A

  # No cluster, only a dump
  kubectl machinestate get -f dump.yaml`,
		RunE: runVerb(g, f, operations.Get),
	}
	f.addSelectionFlags(cmd, g)
	fromFlag(cmd, &f.from)
	outputFlag(cmd, &f.output, "wide", render.JSON, render.YAML, "name", render.JSONPath, render.GoTemplate)
	return cmd
}

func (f *getFlags) toOptions(g *globals, args []string) (operations.GetOptions, error) {
	selection, err := f.selection(g, args)
	return operations.GetOptions{Selection: selection, From: inspect.Source(f.from)}, err
}

func (f *getFlags) print(_ context.Context, c *console, o operations.GetOptions, result *operations.GetResult) error {
	shown := make([]render.Shown, len(result.Shoots))
	for i, s := range result.Shoots {
		shown[i] = render.Shown{Snapshot: s.Shoot, Used: s.Copy, Only: f.from != ""}
	}
	if len(shown) == 0 {
		c.info(noShootsFound)
	}
	single := len(shown) == 1 && !o.Many()
	switch {
	case f.output == "name":
		c.out.MachineNames(shown)
		if single && f.from == "" && shown[0].Used != nil {
			c.info("These are the machines of " + string(shown[0].Used.Source) + ".")
		}
	case f.output != "" && f.output != "wide":
		return printData(c, f.output, render.GetDocument(shown))
	case single:
		c.out.Shoot(shown[0], f.output == "wide")
	case len(shown) > 0:
		c.out.Shoots(shown, f.output == "wide")
	}
	return nil
}
