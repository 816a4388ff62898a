// Package repair has the flags and the output of repair. The work is done in internal/repair.
package repair

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type command struct {
	globals *flags.Globals
	flags.Input
	exportPath, from, backupDir, providerID string
	timeout                                 time.Duration
	undoPaths                               []string
	apply, discardMissing                   bool
}

// NewCommand returns the verb repair.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g}
	cmd := &cobra.Command{
		Use:   "repair [SHOOT...]",
		Short: "Fix the machine state, so that every VM is kept",
		Long: `Print a plan that keeps every VM of a shoot. With --apply, apply the plan.

It removes duplicates, fixes the saved state and hands it to the Worker, and
finishes an interrupted deletion in the source seed. If
machine-controller-manager already runs without some Machines, it stops it,
creates them, starts it again, and names the command that shows the lost VMs.
It compares with the shoot's Nodes if it can read them. It backs up each copy
first, gives up on no machine without --discard-missing, and is safe to
interrupt, to run again, and to run twice at once.

With several shoots, --seed or --selector, it repairs those that need it one
after another, and those that are migrating first.

The exit code is 0 only if a complete record shows that the VMs are safe. It is 1
while there is something to repair or to do by hand, or if a VM will be replaced.
It is 2 if it refuses, or if it cannot tell.`,
		Example: `  # See the plan, then apply it
  kubectl machinestate repair shop -n garden-dev
  kubectl machinestate repair shop -n garden-dev --apply

  # The saved state is empty or incomplete
  kubectl machinestate repair shop -n garden-dev --from safety-copy --apply
  kubectl machinestate repair shop -n garden-dev --from nodes --apply
  kubectl machinestate repair shop -n garden-dev --from-export shop.yaml --apply

  # Clear the duplicates of a seed
  kubectl machinestate repair --seed seed-a --apply`,
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	cmd.Flags().BoolVar(&f.apply, "apply", false, "Apply the plan")
	cmd.Flags().StringVar(&f.exportPath, "from-export", "", "Make the export in `FILE` the saved state")
	flags.AddChoice(cmd, &f.from, "from", "", "Take the saved state from this `SOURCE`", source.CopyNames()...)
	flags.AddChoice(cmd, &f.providerID, "provider-id", "",
		"For an unknown provider, give Machines that are rebuilt from Nodes this providerID",
		string(planner.ProviderIDOfNode), string(planner.ProviderIDNone))
	cmd.Flags().StringArrayVar(&f.undoPaths, "undo", nil, "Put the backup in `FILE` back where it came from; repeatable")
	cmd.Flags().BoolVar(&f.discardMissing, "discard-missing", false,
		"Go on without proof, and give up on the machines that no remaining copy holds")
	cmd.Flags().StringVar(&f.backupDir, "backup-dir", ".",
		"Write the backups into `DIR`, and look for those of an interrupted repair there")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute,
		"How long --apply waits for gardenlet or the extension, if it needs them")
	cmd.MarkFlagsMutuallyExclusive("from-export", "from", "undo")
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	if selection, _ := f.Selection(g, args); selection.Many() {
		return f.runFleet(cmd, args)
	}
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, repair.Run, options)
	if err != nil {
		return err
	}
	printResult(g.Printer, result)
	return nil
}

func (f *command) toOptions(g *flags.Globals, args []string) (o repair.Options, err error) {
	selectsShoots := f.Seed != "" || f.Selector != "" || f.AllNamespaces
	switch {
	case f.apply && len(f.Files) > 0:
		return o, errors.New("--apply needs the clusters: with -f, repair only plans")
	case slices.Contains(args, ""):
		return o, flags.ErrEmptyName
	case len(args) == 0 && len(f.Files) == 0 && !selectsShoots:
		return o, errors.New("name the shoot, as in kubectl machinestate repair SHOOT, or select shoots with --seed or --selector")
	}
	g.Clusters.Admin = f.apply
	o = repair.Options{
		Nodes: f.Nodes || (f.WantsNodes(g) && len(f.Files) > 0),
		Plan: planner.Options{
			From: inspect.Source(f.from), DiscardMissing: f.discardMissing, ProviderID: planner.ProviderIDChoice(f.providerID),
		},
		Apply: f.apply, BackupDir: f.backupDir, Timeout: f.timeout, Observer: observer{g.Printer},
	}
	if f.exportPath != "" {
		if o.Exports, err = g.ReadExports(f.exportPath, false); err != nil {
			return o, err
		}
	}
	for _, path := range f.undoPaths {
		backup, err := store.ReadExport(path, g.In)
		if err != nil {
			return o, err
		}
		o.Plan.Undo = append(o.Plan.Undo, backup)
	}
	o.Selection, err = f.Selection(g, args)
	return o, err
}
