// Package status has the flags and the output of status. The work is done in internal/status.
package status

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/status"
)

type command struct {
	globals *flags.Globals
	// input has no flags: only the clusters can tell.
	input   flags.Input
	output  string
	timeout time.Duration
}

// NewCommand returns the verb status.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g}
	cmd := &cobra.Command{
		Use:   "status [SEED...]",
		Short: "Show whether the webhook guards the garden and the seeds",
		Long: `Show, for the garden and for each seed, whether the API server really calls the
webhook, what it does there, and what you may do. Each gap has its next step.

It changes nothing, and works with a viewer's rights. Your permissions in the
garden are those in all projects, or with -n in that one.

The exit code is 0 if all are guarded, 1 if any is known not to be, and else 2.`,
		Example: `  # The whole landscape
  kubectl machinestate status

  # Before moving shoots from seed-a to seed-b
  kubectl machinestate status seed-a seed-b`,
		ValidArgsFunction: f.completeSeeds,
		RunE:              f.run,
	}
	cmd.Flags().DurationVar(&f.timeout, "timeout", status.DefaultTimeout, "Give up on a cluster after this long")
	flags.AddOutput(cmd, &f.output, output.JSON, output.YAML, output.JSONPath, output.GoTemplate)
	return cmd
}

func (f *command) run(cmd *cobra.Command, seeds []string) error {
	g := f.globals
	if f.timeout <= 0 {
		return errors.New("--timeout must be more than 0")
	}
	for _, seed := range seeds {
		if len(validation.IsDNS1123Subdomain(seed)) > 0 {
			return fmt.Errorf("%q is not the name of a seed", seed)
		}
	}
	selection, err := f.input.Selection(g, nil)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.input, status.Run,
		status.Options{Seeds: seeds, Namespace: selection.Namespace, Timeout: f.timeout})
	if err != nil {
		return err
	}
	if f.output != "" {
		return output.WriteData(g.Console, f.output, output.List[*status.Row]{Items: result.Rows})
	}
	printReport(g.Printer, result)
	return nil
}

func (f *command) completeSeeds(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, directive := flags.CompleteSeeds(f.globals, &f.input)(cmd, args, prefix)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), directive
}
