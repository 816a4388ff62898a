// Package migrate has the flags and the output of migrate. The work is done in internal/migrate.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/validate"
)

type command struct {
	globals *flags.Globals
	flags.Input
	flags.Rules
	to, ignore          []string
	dir, output, failOn string
	maxParallel         int
	timeout, margin     time.Duration
	apply               bool
}

var ignorable = []string{migrate.MaintenanceWindow, migrate.HibernationSchedule, migrate.CredentialRotation}

// gardenletWorkers is how many shoots a gardenlet works on at once, by default.
const gardenletWorkers = 20

// NewCommand returns the verb migrate.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g, failOn: string(validate.Error)}
	cmd := &cobra.Command{
		Use:   "migrate [SHOOT...] --to SEED",
		Short: "Move shoots to another seed, and verify their machines",
		Long: `Print a plan to move shoots to another seed. With --apply, check, export, bind,
follow and verify each of them.

A shoot is bound only if check says go and its export is written. migrate waits
while the verdict is wait, and while a maintenance window, a scheduled
hibernation or a credential rotation is near. It skips any other shoot.

One shoot goes first, alone. After a failure, or when a seed turns unhealthy,
no more are bound. migrate never repairs anything: it prints the command.
If it is interrupted, run the same command again.

The exit code is 0 if all shoots have moved and are verified, or if the plan
blocks none. It is 1 if any is blocked or has failed, and 2 if the command could
not finish.`,
		Example: `  # See the plan, then move one shoot
  kubectl machinestate migrate shop -n garden-dev --to seed-b
  kubectl machinestate migrate shop -n garden-dev --to seed-b --apply

  # Move the first wave off seed-a, to whichever seed has more room
  kubectl machinestate migrate --seed seed-a -l wave=1 --to seed-b --to seed-c --max-parallel 5 --dir CHG123 --apply`,
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	f.AddRuleFlags(cmd)
	set := cmd.Flags()
	set.Lookup("nodes").Usage = "Block a shoot whose Nodes cannot be read; they are tried in any case"
	set.StringSliceVar(&f.to, "to", nil, "Move the shoots to `SEED`; repeatable, to let each take the one with the most room")
	set.BoolVar(&f.apply, "apply", false, "Apply the plan")
	set.StringVar(&f.dir, "dir", "", "Keep the exports, the progress and the report in `DIR` (default: named after the shoots and seeds)")
	set.IntVar(&f.maxParallel, "max-parallel", 3, "Move up to `N` shoots at once, after the first has been verified")
	set.DurationVar(&f.timeout, "timeout", 12*time.Hour, "Stop binding and following after this long; the same command resumes")
	set.DurationVar(&f.margin, "margin", 30*time.Minute,
		"Bind no shoot this long before its maintenance window or a scheduled hibernation or wake-up")
	set.StringSliceVar(&f.ignore, "ignore", nil, "Do not keep clear of `WHAT`: "+strings.Join(ignorable, ", ")+"; repeatable")
	flags.AddChoice(cmd, &f.failOn, "fail-on", "", "Block a shoot with findings of this `SEVERITY` or worse",
		string(validate.Error), string(validate.Warning))
	flags.AddOutput(cmd, &f.output, output.JSON, output.YAML, output.JUnit, output.Markdown, output.JSONPath, output.GoTemplate)
	flags.Complete(cmd, "to", flags.CompleteSeeds(g, &f.Input))
	flags.Complete(cmd, "ignore", cobra.FixedCompletions(ignorable, cobra.ShellCompDirectiveNoFileComp))
	flags.Complete(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (f *command) validate(g *flags.Globals, args []string) error {
	if i := slices.IndexFunc(f.ignore, func(what string) bool { return !slices.Contains(ignorable, what) }); i >= 0 {
		return fmt.Errorf("--ignore %q is unknown: use %s", f.ignore[i], strings.Join(ignorable, ", "))
	}
	switch {
	case len(args) == 0 && f.Seed == "" && f.Selector == "":
		return errors.New("name the shoots, or select them with --seed or --selector")
	case slices.Contains(args, ""):
		return flags.ErrEmptyName
	case len(f.to) == 0 || slices.Contains(f.to, ""):
		return errors.New("name the destination with --to SEED")
	case slices.Contains(f.to, f.Seed):
		return fmt.Errorf("%s is both --seed and --to", f.Seed)
	case f.maxParallel < 1:
		return errors.New("--max-parallel must be at least 1")
	case f.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case f.margin < 0:
		return errors.New("--margin must not be negative")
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

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, migrate.Run, options)
	if err != nil {
		return err
	}
	return f.print(cmd.Context(), g.Console, options, result)
}

func (f *command) toOptions(g *flags.Globals, args []string) (o migrate.Options, err error) {
	if err := f.validate(g, args); err != nil {
		return o, err
	}
	o = migrate.Options{
		Nodes: f.WantsNodes(g), SkipSecrets: f.SkipSecrets, Strict: f.Strict, FailOn: validate.Severity(f.failOn),
		Timing: migrate.Timing{Margin: f.margin, Ignore: f.ignore},
		Apply:  f.apply, MaxParallel: f.maxParallel, Timeout: f.timeout, Encode: export.Encoder(output.YAML),
		Observer: newObserver(g.Console),
	}
	for _, seed := range f.to {
		if !slices.Contains(o.To, seed) {
			o.To = append(o.To, seed)
		}
	}
	if o.Suppress, err = flags.ParseSuppressions(f.Suppress); err != nil {
		return o, err
	}
	if o.Selection, err = f.Selection(g, args); err != nil {
		return o, err
	}
	o.Folder = migrate.Folder{Path: cmp.Or(f.dir, defaultFolder(&o))}
	if f.apply && f.maxParallel > gardenletWorkers/2 {
		o.Observer.Warning(fmt.Sprintf("a gardenlet works on %d shoots at once by default, "+
			"and a shoot that waits for it in the destination has no API server", gardenletWorkers))
	}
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

func (f *command) print(ctx context.Context, c *output.Console, o migrate.Options, result *migrate.Result) error {
	report := result.Report
	if len(report.Items) == 0 {
		c.Info(output.NoShootsFound)
	}
	var saveErr error
	if report.Applied && len(report.Items) > 0 {
		saveErr = saveReport(ctx, c, o.Folder, report)
	}
	var err error
	switch {
	case f.output == output.JUnit:
		err = printJUnit(c.Printer, report)
	case f.output == output.Markdown:
		c.Printer.Raw(markdown(report))
	case f.output != "":
		err = output.WriteData(c, f.output, report)
	case len(report.Items) > 0:
		printReport(c.Printer, report)
	}
	return errors.Join(saveErr, err)
}

func saveReport(ctx context.Context, c *output.Console, folder migrate.Folder, report *migrate.Report) error {
	data, err := output.Data(output.JSON, report)
	if err != nil {
		return err
	}
	jsonPath, err := folder.SaveReport(ctx, ".json", data)
	if err != nil {
		return err
	}
	path, err := folder.SaveReport(ctx, ".md", markdown(report))
	if err == nil {
		c.Info(fmt.Sprintf("The report is in %s and %s.", path, jsonPath))
	}
	return err
}
