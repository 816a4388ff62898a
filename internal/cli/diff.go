package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type diffFlags struct {
	inputFlags
	output    string
	showNoise bool
}

func newDiffCommand(g *globals) *cobra.Command {
	f := &diffFlags{}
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
		RunE: func(cmd *cobra.Command, args []string) error {
			if operands := diffOperands(args); len(operands) == 2 && operands[0].Source == "" && operands[1].Source == "" {
				return runVerb(g, fileDiff{f}, operations.Diff)(cmd, args)
			}
			return runVerb(g, f, operations.Diff)(cmd, args)
		},
	}
	f.addFileFlags(cmd, g)
	addShootFlags(cmd, g)
	cmd.Args = atMost(3)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var shoots []string
		if len(args) == 0 {
			shoots, _ = completeShoots(g, &f.inputFlags)(cmd, args, prefix)
		}
		names, _ := candidates(append(shoots, source.Names()...), prefix)
		return names, cobra.ShellCompDirectiveDefault
	}
	outputFlag(cmd, &f.output, "summary", render.JSON, render.YAML, "merge-patch", "unified")
	cmd.Flags().BoolVar(&f.showNoise, "show-noise", false, "Also show namespaces, null timestamps, type fields, revision annotations and repeats")
	return cmd
}

// diffOperands returns the last two arguments, if there are two. Before them, or alone, comes the shoot.
func diffOperands(args []string) (operands []operations.Operand) {
	for _, arg := range args[len(args)%2:] {
		if slices.Contains(source.Names(), arg) {
			operands = append(operands, operations.Operand{Source: inspect.Source(arg)})
		} else {
			operands = append(operands, operations.Operand{Path: arg})
		}
	}
	return operands
}

func (f *diffFlags) toOptions(g *globals, args []string) (o operations.DiffOptions, err error) {
	o = operations.DiffOptions{Operands: diffOperands(args), Recursive: f.recursive, Stdin: g.In, ShowNoise: f.showNoise}
	o.Selection, err = f.selection(g, args[:len(args)%2])
	return o, err
}

// fileDiff is a diff of two files, which reads no kubeconfig.
type fileDiff struct{ *diffFlags }

func (fileDiff) env(context.Context, *globals) (*source.Env, error) {
	return &source.Env{}, nil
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
