package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type repairFlags struct {
	inputFlags
	exportPath, from, backupDir, providerID string
	timeout                                 time.Duration
	undoPaths                               []string
	apply, discardMissing                   bool
}

func newRepairCommand(g *globals) *cobra.Command {
	f := &repairFlags{}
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
		RunE: func(cmd *cobra.Command, args []string) error {
			if selection, _ := f.selection(g, args); selection.Many() {
				return runVerb(g, fleetRepair{f}, interruptible(repair.RunFleet))(cmd, args)
			}
			return runVerb(g, f, interruptible(repair.Run))(cmd, args)
		},
	}
	f.addSelectionFlags(cmd, g)
	f.addNodeFlags(cmd, g)
	cmd.Flags().BoolVar(&f.apply, "apply", false, "Apply the plan")
	cmd.Flags().StringVar(&f.exportPath, "from-export", "", "Make the export in `FILE` the saved state")
	choiceFlag(cmd, &f.from, "from", "", "Take the saved state from this `SOURCE`", source.Names()...)
	choiceFlag(cmd, &f.providerID, "provider-id", "", "For an unknown provider, give Machines that are rebuilt from Nodes this providerID",
		string(planner.ProviderIDOfNode), string(planner.ProviderIDNone))
	cmd.Flags().StringArrayVar(&f.undoPaths, "undo", nil, "Put the backup in `FILE` back where it came from; repeatable")
	cmd.Flags().BoolVar(&f.discardMissing, "discard-missing", false, "Go on without proof, and give up on the machines that no remaining copy holds")
	cmd.Flags().StringVar(&f.backupDir, "backup-dir", ".", "Write the backups into `DIR`, and look for those of an interrupted repair there")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute, "How long --apply waits for gardenlet or the extension, if it needs them")
	cmd.MarkFlagsMutuallyExclusive("from-export", "from", "undo")
	return cmd
}

func (f *repairFlags) toOptions(g *globals, args []string) (o repair.Options, err error) {
	switch {
	case f.apply && len(f.files) > 0:
		return o, errors.New("--apply needs the clusters: with -f, repair only plans")
	case slices.Contains(args, ""):
		return o, errEmptyName
	case len(args) == 0 && len(f.files) == 0 && f.seed == "" && f.selector == "" && !f.allNamespaces:
		return o, errors.New("name the shoot, as in kubectl machinestate repair SHOOT, or select shoots with --seed or --selector")
	}
	g.clusters.Admin = f.apply
	o = repair.Options{
		Nodes: f.nodes || (f.wantsNodes(g) && len(f.files) > 0),
		Plan:  planner.Options{From: inspect.Source(f.from), DiscardMissing: f.discardMissing, ProviderID: planner.ProviderIDChoice(f.providerID)},
		Apply: f.apply, BackupDir: f.backupDir, Timeout: f.timeout, Observer: repairPrinter{g.out},
	}
	if f.exportPath != "" {
		if o.Exports, err = g.readExports(f.exportPath, false); err != nil {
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
	o.Selection, err = f.selection(g, args)
	return o, err
}

func (*repairFlags) print(_ context.Context, c *console, _ repair.Options, result *repair.Result) error {
	c.out.RepairResult(result)
	return nil
}

// repairPrinter prints each step of a repair as it happens.
type repairPrinter struct{ out *render.Printer }

func (p repairPrinter) Planned(s *inspect.Snapshot, plan *planner.Plan, isFirst bool) {
	p.out.Plan(s, plan, isFirst)
	_ = p.out.Flush()
}

// BackedUp flushes, because the undo command must be on the screen before the first write.
func (p repairPrinter) BackedUp(paths []string, undoCommand string) error {
	p.out.Backups(paths, undoCommand)
	return p.out.Flush()
}

func (p repairPrinter) Applied(step string) {
	p.out.Line("Done: " + step + ".")
	_ = p.out.Flush()
}

func (p repairPrinter) Waiting(step planner.Step) {
	p.out.Waiting(step)
	_ = p.out.Flush()
}
