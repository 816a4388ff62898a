package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type repairFlags struct {
	inputFlags
	exportPath, backupDir string
	undoPaths             []string
	apply, discardMissing bool
}

func newRepairCommand(g *globals) *cobra.Command {
	f := &repairFlags{}
	cmd := &cobra.Command{
		Use:   "repair SHOOT",
		Short: "Fix the saved state, so that the restore brings every machine back",
		Long: `Print a plan to fix a shoot's machine state. With --apply, apply the plan.

It removes duplicates, converts plain state, drops repeats, null entries and a
stale entry, finishes an interrupted deletion in the source seed, and puts an
export back. It backs up each copy first, and stops rather than remove the last
record of a machine that may still exist. It is safe to run again.

The exit code is 1 while there is something to repair or to do by hand. It is 2
if it refuses, or if it cannot tell whether the restore will keep every machine.`,
		Example: `  # See the plan, then apply it
  kubectl machinestate repair shop -n garden-dev
  kubectl machinestate repair shop -n garden-dev --apply

  # The saved state is empty or incomplete
  kubectl machinestate repair shop -n garden-dev --from-export shop.yaml --apply`,
		RunE: runVerb(g, f, interruptible(operations.Repair)),
	}
	f.addFileFlags(cmd, g)
	f.addNodeFlags(cmd, g)
	cmd.Flags().BoolVar(&f.apply, "apply", false, "Apply the plan")
	cmd.Flags().StringVar(&f.exportPath, "from-export", "", "Make the export in `FILE` the saved state")
	cmd.Flags().StringArrayVar(&f.undoPaths, "undo", nil, "Put the backup in `FILE` back where it came from; repeatable")
	cmd.Flags().BoolVar(&f.discardMissing, "discard-missing", false, "Confirm that machines which no remaining copy holds are gone")
	cmd.Flags().StringVar(&f.backupDir, "backup-dir", ".", "Write the backups into `DIR`")
	cmd.MarkFlagsMutuallyExclusive("from-export", "undo")
	return cmd
}

func (f *repairFlags) toOptions(g *globals, args []string) (o operations.RepairOptions, err error) {
	switch {
	case f.apply && len(f.files) > 0:
		return o, errors.New("--apply needs the clusters: with -f, repair only plans")
	case len(args) == 0 && len(f.files) == 0:
		return o, errors.New("name the shoot: kubectl machinestate repair SHOOT")
	}
	g.clusters.Admin = f.apply
	o = operations.RepairOptions{
		Nodes: f.wantsNodes(g), Plan: repair.Options{DiscardMissing: f.discardMissing},
		Apply: f.apply, BackupDir: f.backupDir, Observer: repairPrinter{g.out},
	}
	if f.exportPath != "" {
		if o.Plan.Export, err = store.ReadExport(f.exportPath, g.In); err != nil {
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

func (*repairFlags) print(_ context.Context, c *console, _ operations.RepairOptions, result *operations.RepairResult) error {
	c.out.RepairResult(result)
	return nil
}

// repairPrinter prints each step of a repair as it happens.
type repairPrinter struct{ out *render.Printer }

func (p repairPrinter) Planned(s *inspect.Snapshot, plan *repair.Plan, isFirst bool) {
	if !isFirst {
		p.out.Line("The state has changed meanwhile, so there is more to do.")
	}
	p.out.Plan(s, plan)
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
