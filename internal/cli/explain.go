package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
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
	word, _, _ := strings.Cut(name, "-")
	for _, rule := range validate.Rules() {
		if len(word) > 3 && strings.HasPrefix(rule.Name, word) {
			hint = "did you mean " + rule.Name + "?"
		}
	}
	return validate.Rule{}, fmt.Errorf("there is no rule %q; %s", name, hint)
}
