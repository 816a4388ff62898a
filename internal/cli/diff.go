package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type diffFlags struct {
	inputFlags
	output       string
	showNoise    bool
	fileOperands int
}

func newDiffCommand(g *globals) *cobra.Command {
	f := &diffFlags{}
	cmd := &cobra.Command{
		Use:   "diff [SHOOT] [LEFT RIGHT]",
		Short: "Compare two copies or files",
		Long: `Compare two machine states, matching objects by name. LEFT and RIGHT are names
of sources or else paths. Without them, shootstate is compared with live, or
with worker while that holds a copy.

KUBECTL_EXTERNAL_DIFF names a program to use in place of the default and the
unified output. The exit code is 1 if there are differences.`,
		Example: `  # Has the shoot changed since its last backup?
  kubectl machinestate diff shop -n garden-dev

  # An export names its shoot
  kubectl machinestate diff before.yaml live

  # Two files, as a text diff
  kubectl machinestate diff before.yaml after.yaml -o unified`,
		RunE: runVerb(g, f, operations.Diff),
	}
	f.addFileFlags(cmd, g)
	cmd.Args = atMost(3)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		shoots, _ := completeShoots(g, &f.inputFlags)(cmd, args, prefix)
		names, _ := candidates(append(shoots, sourceNames()...), prefix)
		return names, cobra.ShellCompDirectiveDefault
	}
	outputFlag(cmd, &f.output, "summary", render.JSON, render.YAML, "merge-patch", "unified")
	cmd.Flags().BoolVar(&f.showNoise, "show-noise", false, "Also show namespaces, null timestamps, type fields, revision annotations and repeats")
	return cmd
}

func (f *diffFlags) toOptions(g *globals, args []string) (o operations.DiffOptions, err error) {
	o = operations.DiffOptions{Recursive: f.recursive, Stdin: g.In, ShowNoise: f.showNoise}
	// Operands come in pairs, so an odd number of arguments starts with the shoot.
	shootArgs := len(args) % 2
	for _, arg := range args[shootArgs:] {
		if slices.Contains(sourceNames(), arg) {
			o.Operands = append(o.Operands, operations.Operand{Source: inspect.Source(arg)})
		} else {
			o.Operands = append(o.Operands, operations.Operand{Path: arg})
			f.fileOperands++
		}
	}
	o.Selection, err = f.selection(g, args[:shootArgs])
	return o, err
}

// env reads no kubeconfig if both operands are files.
func (f *diffFlags) env(ctx context.Context, g *globals) (*operations.Env, error) {
	if f.fileOperands == 2 {
		return &operations.Env{}, nil
	}
	return f.inputFlags.env(ctx, g)
}

func (f *diffFlags) print(ctx context.Context, c *console, _ operations.DiffOptions, result *operations.DiffResult) error {
	comparison := &render.Comparison{Changes: result.Changes}
	isData := f.output == render.JSON || f.output == render.YAML
	if result.NothingToCompare != "" {
		c.info("Nothing to compare: " + result.NothingToCompare + ".")
		if isData {
			return printData(c, f.output, comparison)
		}
	}
	if result.Sides == nil {
		return nil
	}
	left, right := result.Sides[0], result.Sides[1]
	comparison.Left = render.NewSide(left.Copy, left.Path)
	comparison.Right = render.NewSide(right.Copy, right.Path)
	comparison.ControlPlaneNamespace = left.Shoot.ControlPlaneNamespace

	external := os.Getenv("KUBECTL_EXTERNAL_DIFF")
	switch {
	case isData:
		return printData(c, f.output, comparison)
	case f.output == "merge-patch":
		return c.out.MergePatches(comparison)
	case f.output != "summary" && strings.TrimSpace(external) != "":
		return runExternalDiff(ctx, c, external, comparison)
	case f.output == "unified":
		return c.out.Unified(comparison)
	default:
		c.out.Summary(comparison)
		return nil
	}
}
