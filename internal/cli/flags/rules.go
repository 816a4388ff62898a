package flags

import (
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Rules are the flags of every verb that applies the rules.
type Rules struct {
	Suppress            []string
	Strict, SkipSecrets bool
}

// AddRuleFlags adds the flags of Rules.
func (f *Rules) AddRuleFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.SkipSecrets, "skip-secrets", false,
		"Read no Secrets of the control planes; the size of the ShootState is then a lower bound")
	cmd.Flags().StringArrayVar(&f.Suppress, "suppress", nil,
		"Do not count the findings of `RULE[=SHOOT-GLOB]`, unless a machine would be lost, replaced or stuck, "+
			"or they leave the verdict unknown; repeatable")
	cmd.Flags().BoolVar(&f.Strict, "strict", false, "Make a duplicate an error with gardenlet 1.92 to 1.133 too")
	Complete(cmd, "suppress", CompleteRules)
}

// ParseSuppressions parses the values of --suppress.
func ParseSuppressions(values []string) (validate.Suppressions, error) {
	var suppressions []validate.Suppression
	for _, value := range values {
		rule, glob, hasGlob := strings.Cut(value, "=")
		if _, err := LookUpRule(rule); err != nil {
			return nil, fmt.Errorf("--suppress: %w", err)
		}
		if !hasGlob {
			glob = "*"
		}
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return nil, fmt.Errorf("--suppress: %q is not a valid glob", glob)
		}
		suppressions = append(suppressions, validate.Suppression{Rule: rule, Glob: glob})
	}
	return suppressions, nil
}

// LookUpRule returns the rule of that name, or an error that suggests similar ones.
func LookUpRule(name string) (validate.Rule, error) {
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
