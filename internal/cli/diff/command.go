// Package diff is the verb diff: it compares two copies or files.
package diff

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type command struct {
	globals *flags.Globals
	flags.Input
	output    string
	showNoise bool
}

// NewCommand returns the verb diff.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g}
	cmd := &cobra.Command{
		Use:   "diff [SHOOT] [LEFT RIGHT]",
		Short: "Compare two copies or files",
		Long: `Compare two machine states, matching objects by name. LEFT and RIGHT are names
of sources or else paths. Without them, shootstate is compared with live, or
with worker while that holds a copy.

The source nodes is the shoot's Nodes. With it, only what a Node knows is
compared: the name of its Machine, its own name, its VM, pool and zone. A file
that is named like a source needs a path, as in ./nodes.

KUBECTL_EXTERNAL_DIFF names a program to use in place of the default and the
unified output. The exit code is 1 if there are differences.`,
		Example: `  # Has the shoot changed since its last backup?
  kubectl machinestate diff shop -n garden-dev

  # An export names its shoot
  kubectl machinestate diff before.yaml live

  # Does every Node have a Machine?
  kubectl machinestate diff shop nodes live -n garden-dev

  # Two files, as a text diff
  kubectl machinestate diff before.yaml after.yaml -o unified`,
		RunE: f.run,
	}
	f.AddFileFlags(cmd, g)
	flags.AddShootFlags(cmd, g)
	cmd.Args = flags.AtMost(3)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var shoots []string
		if len(args) == 0 {
			shoots, _ = flags.CompleteShoots(g, &f.Input)(cmd, args, prefix)
		}
		names, _ := flags.Candidates(append(shoots, source.CopyNames()...), prefix)
		return names, cobra.ShellCompDirectiveDefault
	}
	flags.AddOutput(cmd, &f.output, "summary", output.JSON, output.YAML, "merge-patch", "unified")
	cmd.Flags().BoolVar(&f.showNoise, "show-noise", false,
		"Also show namespaces, null timestamps, type fields, revision annotations and repeats")
	return cmd
}

// diffOperands returns the last two arguments, if there are two. Before them, or alone, comes the shoot.
func diffOperands(args []string) (operands []operand) {
	for _, arg := range args[len(args)%2:] {
		if slices.Contains(source.CopyNames(), arg) {
			operands = append(operands, operand{Source: inspect.Source(arg)})
		} else {
			operands = append(operands, operand{Path: arg})
		}
	}
	return operands
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	// A diff of two files reads no kubeconfig.
	env := &source.Env{}
	if !options.comparesFiles() {
		if env, err = f.Env(cmd.Context(), g); err != nil {
			return err
		}
	}
	result, err := compare(cmd.Context(), env, options)
	if err != nil {
		return err
	}
	g.SetOutcome(result.Outcome)
	return f.print(cmd.Context(), g.Console, result)
}

func (f *command) toOptions(g *flags.Globals, args []string) (o options, err error) {
	o = options{Operands: diffOperands(args), Recursive: f.Recursive, Stdin: g.In, ShowNoise: f.showNoise}
	o.Selection, err = f.Selection(g, args[:len(args)%2])
	return o, err
}

func (f *command) print(ctx context.Context, c *output.Console, result *diffResult) error {
	comparison := &Comparison{Changes: result.Changes}
	isData := f.output == output.JSON || f.output == output.YAML
	if result.NothingToCompare != "" {
		c.Info("Nothing to compare: " + result.NothingToCompare + ".")
		if isData {
			return output.WriteData(c, f.output, comparison)
		}
	}
	if result.Sides == nil {
		return nil
	}
	left, right := result.Sides[0], result.Sides[1]
	comparison.Left = newSide(left.Copy, left.Path)
	comparison.Right = newSide(right.Copy, right.Path)
	comparison.ControlPlaneNamespace = left.Shoot.ControlPlaneNamespace

	external := os.Getenv("KUBECTL_EXTERNAL_DIFF")
	switch {
	case isData:
		return output.WriteData(c, f.output, comparison)
	case f.output == "merge-patch" && (left.isRedacted() || right.isRedacted()):
		return errors.New("a dump leaves out parts of each Machine, so a patch from it must not be applied: use -o json or -o unified")
	case f.output == "merge-patch":
		return printMergePatches(c.Printer, comparison)
	case f.output != "summary" && strings.TrimSpace(external) != "":
		return runExternalDiff(ctx, c, external, comparison)
	case f.output == "unified":
		return printUnified(c.Printer, comparison)
	default:
		printSummary(c.Printer, comparison)
		return nil
	}
}
