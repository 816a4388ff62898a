// Package cli is the plugin's command line, with one file per verb.
package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/machinestate/machinestate/internal/version"
)

// The exit codes besides 0, the same for every verb and output format.
const (
	// exitFound is for differences and findings.
	exitFound = 1
	// exitIncomplete means that part of the work could not be done.
	exitIncomplete = 2
)

// Main runs the plugin with the process's arguments and streams, and returns the exit code.
func Main() int {
	// client-go's log messages would repeat our errors, and can quote response bodies.
	klog.SetLogger(logr.Discard())
	return Run(context.Background(), os.Args[1:], genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
}

// Run runs the plugin and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	c := &console{IOStreams: streams}
	root := newRootCommand(c)
	root.SetArgs(args)
	return c.finish(root.ExecuteContext(ctx))
}

// Command returns the command tree, for the generated reference.
func Command() *cobra.Command { return newRootCommand(&console{}) }

func newRootCommand(c *console) *cobra.Command {
	g := &globals{console: c}
	root := &cobra.Command{
		Use:         "kubectl-machinestate",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl machinestate"},
		Short:       "Show, check and repair the machine state of Gardener shoots",
		Long: `Show, check and repair the machine state that Gardener carries from seed to seed
when it moves a shoot's control plane.

A shoot's machines can be recorded in four copies:
  live               the objects in the seed, as gardenlet would save them now
  shootstate         the ShootState's machine-state entry
  worker             the Worker's .status.state
  shootstate-worker  the state in the ShootState's entry for the Worker

Exit codes: 0 success, 1 differences or findings, 2 could not finish.`,
		Example: `  kubectl machinestate check shop -n garden-dev --to seed-b
  kubectl machinestate export shop -n garden-dev --output-file shop.yaml
  kubectl machinestate verify --against shop.yaml --wait`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return g.complete() },
	}
	root.SetIn(c.In)
	root.SetOut(c.Out)
	root.SetErr(c.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	// kubectl completes through the kubectl_complete-machinestate shim.
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetUsageTemplate(usageTemplate)
	g.addFlags(root)
	root.AddCommand(newGetCommand(g), newDiffCommand(g), newExportCommand(g), newCheckCommand(g), newVerifyCommand(g), newRepairCommand(g),
		newExplainCommand(c), newVersionCommand(c), newOptionsCommand())
	return root
}

// usageTemplate leaves out the global flags, as kubectl does. They would hide the verb's own.
const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} VERB [flags]

Verbs:{{range .Commands}}{{if .IsAvailableCommand}}
  {{rpad .Name 9}}{{.Short}}{{end}}{{end}}{{else}}{{.UseLine}}{{end}}{{if .HasExample}}

Examples:
{{.Example}}{{end}}{{if .HasParent}}

Flags:
{{.LocalFlags.FlagUsagesWrapped 80 | trimTrailingWhitespaces}}{{end}}

For -n, --context, --seed-context and the other flags of every verb, see
'kubectl machinestate options'.
`

func newOptionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the flags that every verb takes",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Print(cmd.Root().PersistentFlags().FlagUsagesWrapped(100))
		},
	}
}
