// Package migrate has the flags and the output of migrate. The work is done in internal/migrate.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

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
	cmd *cobra.Command
	// deciding gets the values of Rules and Nodes once the flags are parsed.
	deciding               migrate.Flags
	to                     []string
	dir, output            string
	planPath, savePlanPath string
	timeout                time.Duration
	apply                  bool
}

var (
	ignorable     = []string{migrate.MaintenanceWindow, migrate.HibernationSchedule, migrate.CredentialRotation, migrate.Unguarded}
	failOnChoices = []string{string(validate.Error), string(validate.Warning)}
)

// gardenletWorkers is how many shoots a gardenlet works on at once, by default.
const gardenletWorkers = 20

// NewCommand returns the verb migrate.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g, deciding: migrate.Flags{FailOn: string(validate.Error)}}
	cmd := &cobra.Command{
		Use:   "migrate [SHOOT...] --to SEED",
		Short: "Move shoots to another seed, and verify their machines",
		Long: `Print a plan to move shoots to another seed. With --apply, check, export, bind,
follow and verify each of them.

A shoot is bound only if check says go, its export is written, and the webhook
guards the garden and both seeds. --repair or --ignore unguarded does without the
webhook. migrate waits while the verdict is wait, and while a maintenance window,
a scheduled hibernation or a credential rotation is near. It skips any other
shoot. A shoot is done when its machines are verified and it is healthy again.

One shoot goes first, alone. None is bound while a migration is in error or past
--shoot-timeout, and no more after a failure, after --bind-until, or when a seed
turns unhealthy. Without --repair, migrate only prints the command that repairs.
If it is interrupted, run the same command again.

The exit code is 0 if all shoots have moved and are verified, or if the plan
blocks none. It is 1 if any is blocked or has failed, and 2 if the command could
not finish.`,
		Example: `  # See the plan, then move one shoot
  kubectl machinestate migrate shop -n garden-dev --to seed-b
  kubectl machinestate migrate shop -n garden-dev --to seed-b --apply

  # Move the first wave off seed-a, to whichever seed has more room
  kubectl machinestate migrate --seed seed-a -l wave=1 --to seed-b --to seed-c --max-parallel 5 --dir CHG123 --apply

  # Have a plan approved, and run it overnight
  kubectl machinestate migrate --seed seed-a --to seed-b --repair --dir CHG124 --save-plan CHG124.yaml
  kubectl machinestate migrate --plan CHG124.yaml --bind-until 6h --apply`,
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	f.AddRuleFlags(cmd)
	f.cmd = cmd
	set, d := cmd.Flags(), &f.deciding
	set.Lookup("nodes").Usage = "Block a shoot whose Nodes cannot be read; they are tried in any case"
	set.StringSliceVar(&f.to, "to", nil, "Move the shoots to `SEED`; repeatable, to let each take the one with the most room")
	set.BoolVar(&f.apply, "apply", false, "Apply the plan")
	set.StringVar(&f.dir, "dir", "", "Keep the exports, the journal and the report in `DIR` (default: named after the shoots and seeds)")
	set.IntVar(&d.MaxParallel, "max-parallel", 3, "Move up to `N` shoots at once, after the first has been verified")
	set.DurationVar(&f.timeout, "timeout", 12*time.Hour, "Stop binding and following after this long; the same command resumes")
	set.DurationVar(&d.Margin.Duration, "margin", migrate.DefaultMargin,
		"Bind no shoot this long before its maintenance window or a scheduled hibernation or wake-up")
	set.StringSliceVar(&d.Ignore, "ignore", nil, "Bind a shoot despite `WHAT`: "+strings.Join(ignorable, ", ")+"; repeatable")
	flags.AddChoice(cmd, &d.FailOn, "fail-on", "", "Block a shoot with findings of this `SEVERITY` or worse", failOnChoices...)
	set.DurationVar(&d.ShootTimeout.Duration, "shoot-timeout", time.Hour,
		"Bind no shoot while another has been moving for longer than this")
	set.StringVar(&d.BindUntil, "bind-until", "",
		"Bind no shoot after this `TIME`, such as 2026-03-01T05:00+01:00 or 4h from now, and follow the rest to their end")
	set.BoolVar(&d.Repair, "repair", false, "Apply the repairs that need no choice and give up no machine, at once")
	set.StringVar(&f.savePlanPath, "save-plan", "", "Write the shoots, their seeds, their order and the flags that decide into `FILE`")
	set.StringVar(&f.planPath, "plan", "", "Take the shoots, seeds and flags from `FILE`, which --save-plan has written")
	flags.AddOutput(cmd, &f.output, output.JSON, output.YAML, output.JUnit, output.Markdown, output.JSONPath, output.GoTemplate)
	flags.Complete(cmd, "to", flags.CompleteSeeds(g, &f.Input))
	flags.Complete(cmd, "ignore", cobra.FixedCompletions(ignorable, cobra.ShellCompDirectiveNoFileComp))
	flags.Complete(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(args)
	if err != nil {
		return err
	}
	if options.Plan != nil {
		g.Info("The plan's digest is " + options.Plan.Digest() + ".")
	}
	if f.apply {
		g.Clusters.Admin = options.Repair
		// A log that is closed, such as a pipe after the terminal has gone, must not end a repair halfway.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	if f.apply && options.MaxParallel > gardenletWorkers/2 {
		options.Observer.Warning(time.Now(), fmt.Sprintf("a gardenlet works on %d shoots at once by default, "+
			"and a shoot that waits for it in the destination has no API server", gardenletWorkers))
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, migrate.Run, options)
	if err != nil {
		return err
	}
	err = f.print(result.Report)
	if f.savePlanPath != "" {
		err = errors.Join(err, f.savePlan(cmd.Context(), result))
	}
	return err
}

func (f *command) print(report *migrate.Report) error {
	c, folder := f.globals.Console, migrate.Folder{Path: report.Dir}
	if len(report.Items) == 0 {
		c.Info(output.NoShootsFound)
	} else if report.Applied {
		c.Info(fmt.Sprintf("The report is in %s and %s.", folder.ReportPath(".md"), folder.ReportPath(".json")))
	}
	switch {
	case f.output == output.JUnit:
		return printJUnit(c.Printer, report)
	case f.output == output.Markdown:
		c.Printer.Raw(markdown(report))
	case f.output != "":
		return output.WriteData(c, f.output, report)
	case len(report.Items) > 0:
		printReport(c.Printer, report, f.savePlanPath == "")
	}
	return nil
}

// saveReport has no context, because it must also work after Ctrl-C.
func saveReport(folder migrate.Folder, report *migrate.Report) error {
	data, err := output.Data(output.JSON, report)
	if err != nil {
		return err
	}
	if err := store.WriteFile(context.Background(), folder.ReportPath(".json"), data, true); err != nil {
		return err
	}
	return store.WriteFile(context.Background(), folder.ReportPath(".md"), markdown(report), true)
}
