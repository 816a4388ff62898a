package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

func newExplainCommand(c *console) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Explain a rule's cause, consequence and remedy",
		Example: `  # List the rules
  kubectl machinestate explain

  kubectl machinestate explain duplicate-state`,
		Args:              atMost(1),
		ValidArgsFunction: completeRules,
		RunE:              func(_ *cobra.Command, args []string) error { return explain(c, args, output) },
	}
	outputFlag(cmd, &output, render.JSON, render.YAML)
	return cmd
}

func explain(c *console, names []string, output string) error {
	rules := validate.Rules()
	if len(names) > 0 {
		rule, err := lookUpRule(names[0])
		if err != nil {
			return err
		}
		rules = []validate.Rule{rule}
	}
	switch {
	case output != "":
		return printData(c, output, render.List[validate.Rule]{Items: rules})
	case len(names) > 0:
		c.out.Rule(&rules[0])
	default:
		c.out.Rules(rules)
	}
	return nil
}

func lookUpRule(name string) (validate.Rule, error) {
	if rule, ok := validate.Lookup(name); ok {
		return rule, nil
	}
	hint := "'kubectl machinestate explain' lists them"
	// cobra finds the names that are within a few edits, or that begin with this one.
	rules := &cobra.Command{SuggestionsMinimumDistance: 3}
	for _, rule := range validate.Rules() {
		rules.AddCommand(&cobra.Command{Use: rule.Name, Run: func(*cobra.Command, []string) {}})
	}
	if similar := rules.SuggestionsFor(name); len(similar) > 0 && name != "" {
		hint = "did you mean " + words.Join(similar, " or ", 3) + "?"
	}
	return validate.Rule{}, fmt.Errorf("there is no rule %q; %s", name, hint)
}
