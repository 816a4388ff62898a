// Package cli is the root of the plugin's command line, and its exit codes. Each verb is a package below it.
package cli

import (
	"runtime"

	"github.com/machinestate/machinestate/internal/cli/check"
	"github.com/machinestate/machinestate/internal/cli/diff"
	"github.com/machinestate/machinestate/internal/cli/dump"
	"github.com/machinestate/machinestate/internal/cli/explain"
	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/get"
	"github.com/machinestate/machinestate/internal/cli/migrate"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/cli/repair"
	"github.com/machinestate/machinestate/internal/cli/status"
	"github.com/machinestate/machinestate/internal/cli/verify"

	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/machinestate/machinestate/internal/kube"
)

// Main runs the plugin with the process's arguments and streams, and returns the exit code.
func Main() int {
	// client-go's log messages would repeat our errors, and can quote response bodies.
	klog.SetLogger(logr.Discard())
	return Run(context.Background(), os.Args[1:], genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
}

// Run runs the plugin and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	g := &flags.Globals{Console: &output.Console{IOStreams: streams}}
	root := newRootCommand(g)
	root.SetArgs(withVerbosityLevel(args))
	return finish(g, root.ExecuteContext(ctx))
}

// Command returns the command tree, for the generated reference.
func Command() *cobra.Command { return newRootCommand(&flags.Globals{Console: &output.Console{}}) }

func newRootCommand(g *flags.Globals) *cobra.Command {
	c := g.Console
	root := &cobra.Command{
		Use:         "kubectl-machinestate",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl machinestate"},
		Short:       "Show, check, repair and move the machine state of Gardener shoots",
		Long: `Move a shoot's control plane between seeds without losing a VM, and show, check
and repair the machine state that Gardener carries from seed to seed.

A shoot's machines can be recorded in four copies:
  live               the objects in the seed, as gardenlet would save them now
  shootstate         the ShootState's machine-state entry
  worker             the Worker's .status.state
  shootstate-worker  the state in the ShootState's entry for the Worker

Exit codes: 0 success, 1 differences or findings, 2 could not finish.`,
		Example: `  kubectl machinestate migrate shop -n garden-dev --to seed-b --apply
  kubectl machinestate check shop -n garden-dev
  kubectl machinestate repair shop -n garden-dev --apply`,
		Version:           kube.AgentVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return g.Parse() },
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
	g.AddFlags(root)
	root.AddCommand(
		get.NewCommand(g), diff.NewCommand(g), export.NewCommand(g), check.NewCommand(g), verify.NewCommand(g), repair.NewCommand(g),
		migrate.NewCommand(g), status.NewCommand(g), dump.NewCommand(g), explain.NewCommand(c), newVersionCommand(c), newOptionsCommand(),
	)
	// On the root, -v is --version.
	for _, cmd := range root.Commands() {
		cmd.Flags().IntVarP(&g.Verbosity, "v", "v", 0,
			"Log each request on standard error, at `LEVEL` 6 or more or with none; never a header or a body")
		cmd.Flags().Lookup("v").Hidden = cmd.Flags().Lookup("filename") == nil && cmd.Flags().Lookup("timeout") == nil
		flags.Complete(cmd, "v", cobra.FixedCompletions([]string{strconv.Itoa(flags.RequestLevel)}, cobra.ShellCompDirectiveNoFileComp))
	}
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

func newVersionCommand(c *output.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			c.Printer.Line(fmt.Sprintf("kubectl-machinestate %s %s/%s", kube.AgentVersion(), runtime.GOOS, runtime.GOARCH))
		},
	}
}
