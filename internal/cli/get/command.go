// Package get is the verb get: it reads and prints a shoot's copies and machines.
package get

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type command struct {
	globals *flags.Globals
	flags.Input
	from, output, sortBy, machine string
	watch, noHeaders              bool

	// sortField is the parsed sortBy, or nil.
	sortField *output.Field
}

// NewCommand returns the verb get.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g}
	cmd := &cobra.Command{
		Use:   "get [SHOOT...]",
		Short: "Show a shoot's copies of its machine state, and its machines",
		Long: `Show a shoot's stage, its copies of the machine state, and the machines of one
copy. That is the first that exists of live, shootstate, worker and
shootstate-worker; while a migration is under way, live goes last.
--from nodes shows the machines that the shoot's Nodes name.

Several shoots get a row each. RISK marks those whose VMs are in danger, and
they come first. A row without a mark is no go for a migration: check gives
that. -o long has more columns, and -o wide a row per machine.

The paths of --sort-by and custom-columns start at an item of -o json. Where
the rows are machines, those of --sort-by start at a machine.`,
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
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	flags.AddFrom(cmd, &f.from, source.CopyNames())
	flags.AddShootFlags(cmd, g)
	flags.AddOutput(cmd, &f.output, "wide", "long", output.JSON, output.YAML, "name",
		output.JSONPath, output.GoTemplate, output.CustomColumns)
	cmd.Flags().BoolVarP(&f.watch, "watch", "w", false, "Keep reading, and print each row or item again when it changes")
	cmd.Flags().BoolVar(&f.noHeaders, "no-headers", false, "Print only the rows of the table")
	cmd.Flags().StringVar(&f.sortBy, "sort-by", "", "Sort the rows by the field at this JSONPath, as a `PATH` such as .seed")
	cmd.Flags().StringVar(&f.machine, "machine", "", "Show only the machine with this `NAME`, node name or providerID, and its shoot")
	flags.Complete(cmd, "machine", completeMachines(g, &f.Input))
	flags.Complete(cmd, "sort-by", func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return flags.Candidates(sortFields(f.listsMachines()), prefix)
	})
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("machine") && f.machine == "" {
		return errors.New("--machine is empty")
	}
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	env, err := f.Env(cmd.Context(), g)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	if f.watch {
		var stop context.CancelFunc
		ctx, stop = flags.CancelOnInterrupt(ctx)
		defer stop()
	}
	result, err := read(ctx, env, options)
	if err != nil {
		return err
	}
	g.SetOutcome(result.Outcome)
	return f.print(g.Console, options, result)
}

func (f *command) toOptions(g *flags.Globals, args []string) (o options, err error) {
	o = options{From: inspect.Source(f.from), Machine: machineSelector(f.machine)}
	if o.Selection, err = f.Selection(g, args); err != nil {
		return o, err
	}
	o.RiskOfMany = !f.listsMachines()
	// A single shoot gets a page in place of the table.
	o.RiskOfOne = o.RiskOfMany && (f.output != "" || f.noHeaders || f.watch)
	if f.sortBy != "" {
		if f.sortField, err = output.ParseField(f.sortBy); err != nil {
			return o, fmt.Errorf("--sort-by: %w", err)
		}
	}
	if f.watch && len(f.Files) > 0 {
		return o, errors.New("--watch needs the clusters, not files")
	}
	if f.watch {
		o.OnRead = (&watcher{command: f, console: g.Console, options: o, printed: printedRows{NoHeaders: f.noHeaders}}).printRead
	}
	return o, nil
}

func (f *command) listsMachines() bool {
	return f.output == "wide" || f.output == "name" || (f.output == "" && f.machine != "")
}

func (f *command) listsShoots() bool {
	return f.output == "long" || (f.output == "" && f.machine == "")
}

// explainsMarks reports whether the output is a table of shoots, for a reader and not a script.
func (f *command) explainsMarks() bool { return f.listsShoots() && !f.noHeaders }

func (f *command) isData() bool {
	return !f.listsShoots() && !f.listsMachines() && !strings.HasPrefix(f.output, output.CustomColumns)
}

func (f *command) shown(o options, result *reading) ([]shownShoot, error) {
	shown := make([]shownShoot, len(result.Shoots))
	for i, s := range result.Shoots {
		shown[i] = shownShoot{
			Snapshot: s.Shoot, Used: s.Copy, Only: f.from != "", Machine: o.Machine, outlook: s.outlook, Advisor: s.Advisor,
		}
	}
	switch {
	case f.listsMachines():
		return shown, nil
	case f.listsShoots() && f.sortField == nil:
		return worstFirst(shown), nil
	default:
		return shown, sortShoots(shown, f.sortField)
	}
}

func (f *command) listing(shown []shownShoot, single bool, now time.Time) (*listing, error) {
	switch {
	case f.output == "name":
		return nameListing(shown, f.sortField)
	case f.listsMachines():
		return machineListing(shown, !single, f.sortField)
	case f.output == "":
		return shootListing(shown), nil
	case f.output == "long":
		return longShootListing(shown, now), nil
	}
	columns, err := output.ParseColumns(f.output)
	if err != nil {
		return nil, err
	}
	return columnListing(shown, columns)
}

func (f *command) print(c *output.Console, o options, result *reading) error {
	if f.watch {
		return nil
	}
	shown, err := f.shown(o, result)
	if err != nil {
		return err
	}
	if len(shown) == 0 && f.machine == "" {
		c.Info(output.NoShootsFound)
	}
	if f.isData() {
		return output.WriteData(c, f.output, document(shown))
	}
	single := len(shown) == 1 && !o.Many() && f.machine == ""
	listing, err := f.listing(shown, single, c.Printer.Now)
	switch {
	case err != nil:
		return err
	case single && !f.noHeaders && f.output == "":
		printShoot(c.Printer, shown[0], nil)
	case single && !f.noHeaders && f.output == "wide":
		printShoot(c.Printer, shown[0], listing)
	default:
		printListing(c.Printer, listing, f.noHeaders)
		if f.explainsMarks() {
			printNextSteps(c, shown)
		}
	}
	if single && f.output == "name" && f.from == "" && shown[0].Used != nil {
		c.Info("These are the machines of " + string(shown[0].Used.Source) + ".")
	}
	return nil
}

// completeMachines offers the machines and nodes of the shoots that the flags and arguments select.
func completeMachines(g *flags.Globals, input *flags.Input) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return flags.CompleteFromInput(g, input, func(ctx context.Context, env *source.Env) (names []string) {
			selection, _ := input.Selection(g, args)
			result, err := read(ctx, env, options{Selection: selection})
			if err != nil {
				return nil
			}
			for _, s := range result.Shoots {
				if s.Copy != nil {
					for _, m := range s.Copy.State.Machines {
						names = append(names, m.Name, m.Node)
					}
				}
			}
			return names
		})(cmd, args, prefix)
	}
}
