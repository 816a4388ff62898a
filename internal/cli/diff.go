package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type diffOptions struct {
	selection
	operands  []string
	output    string
	showNoise bool
}

func (a *app) diffCommand() *cobra.Command {
	o := &diffOptions{}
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
		Args: atMost(3),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			shoots, _ := a.completeShoots(&o.selection)(cmd, args, prefix)
			names, _ := candidates(append(shoots, sourceNames()...), prefix)
			return names, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.operands = args; len(args)%2 == 1 {
				o.shoot, o.operands = args[0], args[1:]
			}
			return a.diff(cmd.Context(), o)
		},
	}
	o.addFileFlags(cmd)
	outputFlag(cmd, &o.output, "summary", render.JSON, render.YAML, "merge-patch", "unified")
	cmd.Flags().BoolVar(&o.showNoise, "show-noise", false, "Also show namespaces, null timestamps, type fields, revision annotations and repeats")
	return cmd
}

func (a *app) diff(ctx context.Context, o *diffOptions) error {
	sides, err := a.operands(ctx, o)
	if err != nil || sides == nil {
		return err
	}
	left, right := sides[0], sides[1]
	if err := cmp.Or(unreadable(left.shoot, left.copy), unreadable(right.shoot, right.copy)); err != nil {
		return err
	}
	for _, side := range sides {
		if err := partial(side.shoot, side.copy); err != nil {
			return err
		}
		switch {
		case side.copy.Format == inspect.FormatForeign:
			a.warn("%s holds %s, which counts as no machines", cmp.Or(side.file, string(side.copy.Source)), side.copy.Describe())
		case side.copy.Source == inspect.SourceLive && side.shoot.Stage().UnderWay():
			a.warn("a migration is under way (%s), so live may be incomplete for now", side.shoot.Stage())
		}
		a.warnOfLeftOut(side.shoot, side.copy)
	}
	if left.shoot.Name != right.shoot.Name {
		a.warn("comparing two shoots, %s and %s", left.shoot.ID(), right.shoot.ID())
	}

	c := &render.Comparison{
		Left: render.NewSide(left.copy, left.file), Right: render.NewSide(right.copy, right.file),
		Changes:               append([]inspect.Change{}, inspect.Diff(left.copy.State, right.copy.State, inspect.DiffOptions{KeepNoise: o.showNoise})...),
		ControlPlaneNamespace: left.shoot.ControlPlaneNamespace,
	}
	if len(c.Changes) > 0 {
		a.found()
	}
	switch external := os.Getenv("KUBECTL_EXTERNAL_DIFF"); {
	case strings.TrimSpace(external) != "" && (o.output == "" || o.output == "unified"):
		return a.externalDiff(ctx, external, c)
	case o.output == "unified":
		return a.out.Unified(c)
	case o.output == "merge-patch":
		return a.out.MergePatches(c)
	case o.output == "" || o.output == "summary":
		a.out.Summary(c)
		return nil
	default:
		return printData(a, o.output, c)
	}
}
