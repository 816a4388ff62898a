// Package explain is the verb explain: it prints the texts of the rules.
package explain

import (
	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/validate"
)

// NewCommand returns the verb explain.
func NewCommand(c *output.Console) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Explain a rule's cause, consequence and remedy",
		Example: `  # List the rules
  kubectl machinestate explain

  kubectl machinestate explain duplicate-state`,
		Args:              flags.AtMost(1),
		ValidArgsFunction: flags.CompleteRules,
		RunE:              func(_ *cobra.Command, args []string) error { return explain(c, args, format) },
	}
	flags.AddOutput(cmd, &format, output.JSON, output.YAML)
	return cmd
}

func explain(c *output.Console, names []string, format string) error {
	rules := validate.Rules()
	if len(names) > 0 {
		rule, err := flags.LookUpRule(names[0])
		if err != nil {
			return err
		}
		rules = []validate.Rule{rule}
	}
	switch {
	case format != "":
		return output.WriteData(c, format, output.List[validate.Rule]{Items: rules})
	case len(names) > 0:
		printRule(c.Printer, &rules[0])
	default:
		printRules(c.Printer, rules)
	}
	return nil
}
