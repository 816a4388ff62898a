package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/validate"
)

func (f *command) validate(args []string) error {
	g, selects := f.globals, len(args) > 0 || f.Seed != "" || f.Selector != ""
	switch {
	case f.cmd.Flags().Changed("plan") && f.planPath == "", f.cmd.Flags().Changed("save-plan") && f.savePlanPath == "":
		return errors.New("the name of the plan's file is empty")
	case f.planPath != "" && f.savePlanPath != "":
		return errors.New("pass either --save-plan or --plan")
	case f.planPath != "" && (selects || len(f.to) > 0):
		return errors.New("the plan names the shoots and their seeds: leave out SHOOT, --seed, --selector and --to")
	case f.planPath == "" && !selects:
		return errors.New("name the shoots, or select them with --seed or --selector")
	case slices.Contains(args, ""):
		return flags.ErrEmptyName
	case f.planPath == "" && (len(f.to) == 0 || slices.Contains(f.to, "")):
		return errors.New("name the destination with --to SEED")
	case slices.Contains(f.to, f.Seed):
		return fmt.Errorf("%s is both --seed and --to", f.Seed)
	case f.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case f.cmd.Flags().Changed("bind-until") && f.deciding.BindUntil == "":
		return errors.New("--bind-until is empty")
	case f.apply && f.savePlanPath != "":
		return errors.New("--save-plan only plans: apply its file with --plan FILE --apply")
	case f.apply && len(f.Files) > 0:
		return errors.New("--apply needs the clusters: with -f, migrate only plans")
	case f.apply && g.NowFlag != "":
		return errors.New("--now is for a plan, and cannot be used with --apply")
	case g.Clusters.HasUnnamedSeed():
		return errors.New("migrate reads more than one seed, so name each: --seed-context SEED=CONTEXT or --seed-kubeconfig SEED=FILE")
	default:
		return nil
	}
}

// optionsOf checks the flags that decide, which may be those of a file.
func optionsOf(d migrate.Flags) (o migrate.Options, err error) {
	switch i := slices.IndexFunc(d.Ignore, func(what string) bool { return !slices.Contains(ignorable, what) }); {
	case i >= 0:
		return o, fmt.Errorf("--ignore %q is unknown: use %s", d.Ignore[i], strings.Join(ignorable, ", "))
	case d.MaxParallel < 1:
		return o, errors.New("--max-parallel must be at least 1")
	case d.ShootTimeout.Duration <= 0:
		return o, errors.New("--shoot-timeout must be more than 0")
	case d.Margin.Duration < 0:
		return o, errors.New("--margin must not be negative")
	case !slices.Contains(failOnChoices, d.FailOn):
		return o, fmt.Errorf("--fail-on %q is unknown: use %s", d.FailOn, strings.Join(failOnChoices, ", "))
	}
	o = migrate.Options{
		Nodes: d.Nodes, SkipSecrets: d.SkipSecrets, Strict: d.Strict, FailOn: validate.Severity(d.FailOn),
		Timing:          migrate.Timing{Margin: d.Margin.Duration, Ignore: d.Ignore},
		IgnoreUnguarded: slices.Contains(d.Ignore, migrate.Unguarded), Repair: d.Repair,
		MaxParallel: d.MaxParallel, ShootTimeout: d.ShootTimeout.Duration,
	}
	if d.BindUntil != "" {
		deadline, err := migrate.ParseDeadline(d.BindUntil)
		if err != nil {
			return o, fmt.Errorf("--bind-until %w", err)
		}
		o.BindUntil = []migrate.Deadline{deadline}
	}
	o.Suppress, err = flags.ParseSuppressions(d.Suppress)
	return o, err
}

// withPlan returns the options of the saved plan. given are those of the command line.
func (f *command) withPlan(given migrate.Options) (o migrate.Options, err error) {
	plan, err := migrate.ReadSavedPlan(f.planPath)
	if err != nil {
		return o, err
	}
	if f.deciding, err = withinPlan(plan.Flags, f.deciding, f.cmd.Flags()); err != nil {
		return o, err
	}
	o, err = optionsOf(f.deciding)
	if err = cmp.Or(err, f.checkFlagsFit(plan)); err != nil {
		return o, fmt.Errorf("the plan %s cannot be used: %w", f.planPath, err)
	}
	o.Plan, o.BindUntil, o.Folder.Path = plan, append(o.BindUntil, given.BindUntil...), plan.Dir
	if !filepath.IsAbs(plan.Dir) {
		o.Folder.Path = filepath.Join(filepath.Dir(f.planPath), plan.Dir)
	}
	return o, nil
}

func (f *command) checkFlagsFit(plan *migrate.SavedPlan) error {
	selection, _ := f.Selection(f.globals, nil)
	isElsewhere := func(shoot migrate.PlannedShoot) bool { return shoot.Namespace != selection.Namespace }
	switch {
	case plan.Dir == "" && f.dir == "":
		return errors.New("it has no dir")
	case len(plan.Shoots) > 1 && f.globals.Clusters.NamesShoot():
		return errors.New("--shoot-context and --shoot-kubeconfig are for one shoot")
	case selection.Namespace != "" && slices.ContainsFunc(plan.Shoots, isElsewhere):
		return errors.New("it has shoots outside the namespace of -n, which does not narrow a plan")
	default:
		return nil
	}
}

func (f *command) withSelection(o migrate.Options, args []string) (_ migrate.Options, err error) {
	for _, seed := range f.to {
		if !slices.Contains(o.To, seed) {
			o.To = append(o.To, seed)
		}
	}
	o.Selection, err = f.Selection(f.globals, args)
	o.Folder.Path = defaultFolder(&o)
	return o, err
}

func (f *command) toOptions(args []string) (o migrate.Options, err error) {
	if err := f.validate(args); err != nil {
		return o, err
	}
	d := &f.deciding
	d.Suppress, d.Strict, d.SkipSecrets, d.Nodes = f.Suppress, f.Strict, f.SkipSecrets, f.Nodes
	switch o, err = optionsOf(*d); {
	case err != nil:
	case f.planPath != "":
		o, err = f.withPlan(o)
	default:
		o, err = f.withSelection(o, args)
	}
	if err != nil {
		return o, err
	}
	folder := migrate.Folder{Path: cmp.Or(f.dir, o.Folder.Path)}
	o.Folder, o.Apply, o.Timeout, o.Nodes = folder, f.apply, f.timeout, o.Nodes || f.globals.Clusters.NamesShoot()
	o.Invocation, o.Encode, o.Observer = invocation(f.cmd, args), export.Encoder(output.YAML), newObserver(f.globals.Console, o.MaxParallel)
	o.SaveReport = func(report *migrate.Report) error { return saveReport(folder, report) }
	return o, nil
}

// defaultFolder is the same for the same command, so that it can be resumed.
func defaultFolder(o *migrate.Options) string {
	first := o.Selection
	if len(o.Names) > 0 {
		first = o.Names[0]
	}
	parts := []string{"migrate", first.Namespace, first.Name, o.Seed}
	// Only the folder knows the shoots that have left the seed, so another --to must not lead to another folder.
	if o.Seed == "" {
		parts = slices.Concat(parts, []string{"to"}, slices.Sorted(slices.Values(o.To)))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return store.FileName(parts...)
}
