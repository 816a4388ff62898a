package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type getFlags struct {
	inputFlags
	from, output, sortBy, machine string
	watch, noHeaders              bool

	// sortField is the parsed sortBy, or nil.
	sortField *render.Field
}

func newGetCommand(g *globals) *cobra.Command {
	f := &getFlags{}
	cmd := &cobra.Command{
		Use:   "get [SHOOT...]",
		Short: "Show a shoot's copies of its machine state, and its machines",
		Long: `Show a shoot's stage, its copies of the machine state, and the machines of one
copy. That is the first that exists of live, shootstate, worker and
shootstate-worker; while a migration is under way, live goes last.
--from nodes shows the machines that the shoot's Nodes name.

Several shoots get a row each, where FOR is the time in the stage. The paths of
--sort-by and custom-columns start at an item of -o json. Where the rows are
machines, those of --sort-by start at a machine.`,
		Example: `  # The copies and deployments of one shoot
  kubectl machinestate get shop -n garden-dev

  # A row per machine of the saved state
  kubectl machinestate get shop -n garden-dev --from shootstate -o wide

  # A row per shoot, and another whenever one changes
  kubectl machinestate get -A -w

  # Your own columns, the largest shoot last
  kubectl machinestate get -A --sort-by .machineCount -o custom-columns=NAME:.name,MACHINES:.machineCount

  # Whose VM is this?
  kubectl machinestate get -A --machine i-0a1b2c3d

  # No cluster, only a dump
  kubectl machinestate get -f dump.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("machine") && f.machine == "" {
				return errors.New("--machine is empty")
			}
			if f.watch {
				return runVerb(g, f, interruptible(operations.Get))(cmd, args)
			}
			return runVerb(g, f, operations.Get)(cmd, args)
		},
	}
	f.addSelectionFlags(cmd, g)
	fromFlag(cmd, &f.from, source.Names())
	addShootFlags(cmd, g)
	outputFlag(cmd, &f.output, "wide", render.JSON, render.YAML, "name", render.JSONPath, render.GoTemplate, render.CustomColumns)
	cmd.Flags().BoolVarP(&f.watch, "watch", "w", false, "Keep reading, and print each row or item again when it changes")
	cmd.Flags().BoolVar(&f.noHeaders, "no-headers", false, "Print only the rows of the table")
	cmd.Flags().StringVar(&f.sortBy, "sort-by", "", "Sort the rows by the field at this JSONPath, as a `PATH` such as .seed")
	cmd.Flags().StringVar(&f.machine, "machine", "", "Show only the machine with this `NAME`, node name or providerID, and its shoot")
	completeFlag(cmd, "machine", completeMachines(g, &f.inputFlags))
	completeFlag(cmd, "sort-by", func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return candidates(render.SortFields(f.listsMachines()), prefix)
	})
	return cmd
}

func (f *getFlags) toOptions(g *globals, args []string) (o operations.GetOptions, err error) {
	o = operations.GetOptions{From: inspect.Source(f.from), Machine: source.MachineSelector(f.machine)}
	if o.Selection, err = f.selection(g, args); err != nil {
		return o, err
	}
	if f.sortBy != "" {
		if f.sortField, err = render.ParseField(f.sortBy); err != nil {
			return o, fmt.Errorf("--sort-by: %w", err)
		}
	}
	if f.watch && len(f.files) > 0 {
		return o, errors.New("--watch needs the clusters, not files")
	}
	if f.watch {
		o.Watch = (&getWatcher{getFlags: f, console: g.console, options: o, printed: render.Watch{NoHeaders: f.noHeaders}}).print
	}
	return o, nil
}

func (f *getFlags) listsMachines() bool {
	return f.output == "wide" || f.output == "name" || (f.output == "" && f.machine != "")
}

func (f *getFlags) isData() bool {
	return f.output != "" && !f.listsMachines() && !strings.HasPrefix(f.output, render.CustomColumns)
}

func (f *getFlags) shown(o operations.GetOptions, result *operations.GetResult) ([]render.Shown, error) {
	shown := make([]render.Shown, len(result.Shoots))
	for i, s := range result.Shoots {
		shown[i] = render.Shown{Snapshot: s.Shoot, Used: s.Copy, Only: f.from != "", Machine: o.Machine}
	}
	if f.listsMachines() {
		return shown, nil
	}
	return shown, render.SortShoots(shown, f.sortField)
}

func (f *getFlags) listing(c *console, shown []render.Shown, single bool) (*render.Listing, error) {
	switch {
	case f.output == "name":
		return render.NameListing(shown, f.sortField)
	case f.listsMachines():
		return render.MachineListing(shown, !single, f.sortField)
	case f.output == "":
		return render.ShootListing(shown, c.out.Now), nil
	}
	columns, err := render.ParseColumns(f.output)
	if err != nil {
		return nil, err
	}
	return render.ColumnListing(shown, columns)
}

func (f *getFlags) print(_ context.Context, c *console, o operations.GetOptions, result *operations.GetResult) error {
	if f.watch {
		return nil
	}
	shown, err := f.shown(o, result)
	if err != nil {
		return err
	}
	if len(shown) == 0 && f.machine == "" {
		c.info(noShootsFound)
	}
	if f.isData() {
		return printData(c, f.output, render.GetDocument(shown))
	}
	single := len(shown) == 1 && !o.Many() && f.machine == ""
	listing, err := f.listing(c, shown, single)
	switch {
	case err != nil:
		return err
	case single && !f.noHeaders && f.output == "":
		c.out.Shoot(shown[0], nil)
	case single && !f.noHeaders && f.output == "wide":
		c.out.Shoot(shown[0], listing)
	default:
		c.out.Listing(listing, f.noHeaders)
	}
	if single && f.output == "name" && f.from == "" && shown[0].Used != nil {
		c.info("These are the machines of " + string(shown[0].Used.Source) + ".")
	}
	return nil
}
