package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
)

type getOptions struct {
	selection
	from, output string
}

func (a *app) getCommand() *cobra.Command {
	o := &getOptions{}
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
		RunE: func(cmd *cobra.Command, _ []string) error { return a.get(cmd.Context(), o) },
	}
	a.addSelectionFlags(cmd, &o.selection)
	fromFlag(cmd, &o.from)
	outputFlag(cmd, &o.output, "wide", render.JSON, render.YAML, "name", render.JSONPath)
	return cmd
}

func (a *app) get(ctx context.Context, o *getOptions) error {
	_, snapshots, err := a.load(ctx, &o.selection, inputsFor(o.from)...)
	if err != nil {
		return err
	}
	shown := make([]render.Shown, len(snapshots))
	for i, s := range snapshots {
		shown[i] = render.Shown{Snapshot: s, Used: pick(s, o.from), Only: o.from != ""}
	}
	single := len(shown) == 1 && !o.many()
	switch {
	case o.output == "name":
		a.out.MachineNames(shown)
		if single && o.from == "" && shown[0].Used != nil {
			a.inform("These are the machines of " + string(shown[0].Used.Source) + ".")
		}
	case o.output != "" && o.output != "wide":
		err = printData(a, o.output, render.GetDocument(shown))
	case single:
		a.out.Shoot(shown[0], o.output == "wide")
	case len(shown) > 0:
		a.out.Shoots(shown, o.output == "wide")
	}

	a.failOnGaps(snapshots...)
	for _, s := range shown {
		for _, c := range s.Copies {
			if c.Err != nil && (!s.Only || c == s.Used) {
				a.fail(unreadable(s.Snapshot, c))
			}
		}
		if single && s.Only && s.Used == nil {
			a.fail(absent(s.Snapshot, o.from))
		}
	}
	return err
}
