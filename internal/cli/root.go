// Package cli is the plugin's command line, with one file per verb.
package cli

import (
	"cmp"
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
	// exitIncomplete means that not all that was asked could be done.
	exitIncomplete = 2
)

// Main runs the plugin with the process's arguments and streams, and returns the exit code.
func Main() int {
	// client-go's own complaints would repeat ours, and can quote response bodies.
	klog.SetLogger(logr.Discard())
	return Run(context.Background(), os.Args[1:], genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
}

// Run runs the plugin and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	a := &app{streams: streams}
	root := a.command()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if a.out != nil {
		if flushErr := a.out.Flush(); flushErr != nil {
			err = cmp.Or(err, fmt.Errorf("writing the output: %w", flushErr))
		}
	}
	if err != nil {
		a.fail(err)
	}
	return a.code
}

// Command returns the command tree, for the generated reference.
func Command() *cobra.Command { return (&app{}).command() }

func (a *app) command() *cobra.Command {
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

Exit codes: 0 fine, 1 differences or findings, 2 could not do it all.`,
		Example: `  kubectl machinestate check shop -n garden-dev --to seed-b
  kubectl machinestate export shop -n garden-dev --output-file shop.yaml
  kubectl machinestate verify --against shop.yaml --wait`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.start() },
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	// kubectl completes through the kubectl_complete-machinestate shim.
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetUsageTemplate(usageTemplate)
	a.addGlobalFlags(root)
	root.AddCommand(a.getCommand(), a.diffCommand(), a.exportCommand(), a.checkCommand(), a.verifyCommand(), a.repairCommand(),
		a.explainCommand(), a.versionCommand(), optionsCommand())
	return root
}

// usageTemplate leaves out the flags of every verb, as kubectl does. They would bury the verb's own.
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

func optionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the flags that every verb takes",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Print(cmd.Root().PersistentFlags().FlagUsagesWrapped(100))
		},
	}
}
