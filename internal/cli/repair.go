package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type repairOptions struct {
	selection
	exportPath     string
	undoPaths      []string
	apply          bool
	discardMissing bool
	backupDir      string
}

func (a *app) repairCommand() *cobra.Command {
	o := &repairOptions{}
	cmd := &cobra.Command{
		Use:   "repair SHOOT",
		Short: "Mend the saved state, so that the restore brings every machine back",
		Long: `Print a plan to mend a shoot's machine state, and with --apply carry it out.

It removes duplicates, converts plain state, drops repeats, null entries and a
stale entry, finishes an interrupted deletion in the source seed, and puts an
export back. It backs up each copy first, and stops rather than remove the last
record of a machine that may still exist. It is safe to run again.

The exit code is 1 while there is something to repair or to do by hand. It is 2
if it refuses, or if nothing tells whether the restore will keep every machine.`,
		Example: `  # See the plan, then carry it out
  kubectl machinestate repair shop -n garden-dev
  kubectl machinestate repair shop -n garden-dev --apply

  # The saved state is empty or incomplete
  kubectl machinestate repair shop -n garden-dev --from-export shop.yaml --apply`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeShoots(&o.selection),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				o.shoot = args[0]
			}
			return a.repair(cmd.Context(), o)
		},
	}
	o.addFileFlags(cmd)
	a.addNodeFlags(cmd, &o.selection)
	cmd.Flags().BoolVar(&o.apply, "apply", false, "Carry the plan out")
	cmd.Flags().StringVar(&o.exportPath, "from-export", "", "Make the export in `FILE` the saved state")
	cmd.Flags().StringArrayVar(&o.undoPaths, "undo", nil, "Put the backup in `FILE` back where it came from; repeatable")
	cmd.Flags().BoolVar(&o.discardMissing, "discard-missing", false, "Confirm that machines which no remaining copy holds are gone")
	cmd.Flags().StringVar(&o.backupDir, "backup-dir", ".", "Write the backups into `DIR`")
	cmd.MarkFlagsMutuallyExclusive("from-export", "undo")
	return cmd
}

// repairRounds bounds how often a repair starts over because a running gardenlet has undone it.
const repairRounds = 3

func (a *app) repair(ctx context.Context, o *repairOptions) error {
	switch {
	case o.apply && len(o.files) > 0:
		return errors.New("--apply needs the clusters: with -f, repair only plans")
	case o.shoot == "" && len(o.files) == 0:
		return errors.New("name the shoot: kubectl machinestate repair SHOOT")
	}
	options, err := a.planOptions(o)
	if err != nil {
		return err
	}
	inputs, err := a.forecastInputs(&o.selection)
	if err != nil {
		return err
	}
	a.seeds.Admin = o.apply
	loader, err := a.loader(ctx, &o.selection)
	if err != nil {
		return err
	}

	for round := 0; ; round++ {
		s, err := exactlyOne(a.loadFrom(ctx, loader, &o.selection, inputs...))
		if err != nil {
			return err
		}
		plan, err := repair.New(s, options)
		switch {
		case err != nil:
			return err
		case round > 0 && plan.Empty():
			a.concludeRepair(s, plan)
			return nil
		case round == repairRounds:
			return errors.New("the state changes again after each repair: find out what writes it, most likely the provider extension")
		case round > 0:
			a.out.Line("The state has changed meanwhile, so there is more to do.")
		}
		a.out.Plan(s, plan)
		clusters, live := loader.(*load.Clusters)
		if plan.Empty() || !o.apply || !live {
			a.concludePlan(s, plan)
			return nil
		}
		if err := a.applyPlan(ctx, clusters, s, plan, o.backupDir); err != nil {
			return err
		}
		// The user's confirmation was for the machines that the first plan showed.
		options.DiscardMissing = false
	}
}

func (a *app) planOptions(o *repairOptions) (options repair.Options, err error) {
	options = repair.Options{Now: a.now, DiscardMissing: o.discardMissing}
	if o.exportPath != "" {
		if options.Export, err = a.readExport(o.exportPath); err != nil {
			return options, err
		}
	}
	for _, path := range o.undoPaths {
		backup, err := a.readExport(path)
		if err != nil {
			return options, err
		}
		options.Undo = append(options.Undo, backup)
	}
	return options, nil
}

func (a *app) readExport(path string) (*inspect.Export, error) {
	files, err := a.readFiles(false, path)
	if err != nil {
		return nil, err
	}
	if n := len(files.Exports()); n != 1 {
		return nil, fmt.Errorf("%s holds %s, not one: make one from a dump with 'kubectl machinestate export -f'", path, words.Count(n, "export"))
	}
	return files.Exports()[0].Export, nil
}

func (a *app) concludePlan(s *inspect.Snapshot, plan *repair.Plan) {
	switch {
	case !plan.Empty():
		a.found()
		a.out.Line("Nothing was changed. To carry this out, add --apply.")
	case len(plan.Remaining) > 0 || plan.Unknown != "" || plan.GaveUp:
		a.out.Line("Nothing was changed.")
		a.reportWhatIsLeft(s, plan)
	default:
		a.out.Line("Nothing to repair.")
	}
}

func (a *app) concludeRepair(s *inspect.Snapshot, plan *repair.Plan) {
	switch {
	case len(plan.Remaining) > 0:
		a.found()
		a.out.Advice("The plan is carried out, but errors remain. See", words.Command("check", s.Namespace, s.Name))
	case plan.Unknown != "" || plan.GaveUp:
		a.out.Line("The plan is carried out.")
		a.reportWhatIsLeft(s, plan)
	case s.Stage().UnderWay():
		a.out.Line("Repaired. gardenlet goes on with its next retry.")
	default:
		a.out.Line("Repaired.")
	}
}

// reportWhatIsLeft advises a retry only when the forecast is clean, since a retry starts machine-controller-manager.
func (a *app) reportWhatIsLeft(s *inspect.Snapshot, plan *repair.Plan) {
	a.found()
	switch {
	case plan.Unknown != "":
		a.fail(fmt.Errorf("whether a migration of %s keeps every machine is not known: %s", s.ID(), plan.Unknown))
	case plan.GaveUp && len(plan.Remaining) == 0:
		a.out.Advice("gardenlet has given up retrying, so start it again", words.Operation(s.Namespace, s.Name, "retry"))
	}
}

func (a *app) applyPlan(ctx context.Context, clusters *load.Clusters, s *inspect.Snapshot, plan *repair.Plan, backupDir string) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	applier := repair.Applier{Garden: clusters.Garden(), Now: time.Now(), Done: func(step string) {
		a.out.Line("Done: " + step + ".")
		_ = a.out.Flush()
	}}
	if s.Worker != nil || s.Objects != nil {
		seed, err := clusters.Seed(ctx, s)
		if err != nil {
			return err
		}
		applier.Seed = seed
	}
	paths, undo, err := repair.BackUp(ctx, backupDir, s, plan, time.Now())
	if err != nil {
		return err
	}
	for _, path := range paths {
		a.out.Line("Backed up: " + path)
	}
	if undo != "" {
		a.out.Advice("To undo", undo)
	}
	// The way back must be on the screen before the first write.
	if err := a.out.Flush(); err != nil {
		return err
	}
	return applier.Apply(ctx, s, plan)
}
