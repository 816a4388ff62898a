package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/output"
)

// choice is a flag with a fixed set of values. A value that ends in = is followed by a template.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(value string) (err error) {
	*c.value = value
	if kind, _, ok := strings.Cut(value, "="); ok && slices.Contains(c.allowed, kind+"=") {
		err = output.CheckTemplate(value)
	} else if !slices.Contains(c.allowed, value) {
		err = errors.New("use " + strings.Join(c.allowed, ", "))
	}
	return err
}

// AddChoice adds a flag with a fixed set of values, and their completion.
func AddChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage+": "+strings.ReplaceAll(strings.Join(allowed, ", "), "=", "=TEMPLATE"))
	Complete(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// AddOutput adds -o with these formats.
func AddOutput(cmd *cobra.Command, value *string, allowed ...string) {
	AddChoice(cmd, value, "output", "o", "Output `FORMAT`", allowed...)
}

// AddFrom adds --from with these sources.
func AddFrom(cmd *cobra.Command, value *string, sources []string) {
	AddChoice(cmd, value, "from", "", "The `SOURCE` of the copy to use", sources...)
}

// AddShootFlags adds the flags that lead to the shoot's own cluster.
func AddShootFlags(cmd *cobra.Command, g *Globals) {
	cmd.Flags().StringVar(&g.Clusters.ShootContext, "shoot-context", "", "Read the Nodes through this `CONTEXT` of the shoot's own cluster")
	cmd.Flags().StringVar(&g.Clusters.ShootKubeconfig, "shoot-kubeconfig", "", "Read the Nodes through the kubeconfig in `FILE`")
	Complete(cmd, "shoot-context", completeContexts(g))
}

// AtMost is cobra.MaximumNArgs with the verb's usage in the message.
func AtMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("too many arguments: use '%s'", cmd.UseLine())
		}
		return nil
	}
}
