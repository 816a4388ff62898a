package explain

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/validate"
)

// ScopeTexts complete the words "A rule applies".
var ScopeTexts = map[validate.Scope]string{
	validate.ScopeState:       "to the live objects until the migration has saved the state, then to the copy that the restore will read",
	validate.ScopeStart:       "while the shoot is idle or pending",
	validate.ScopeMigration:   "while a migration is in progress",
	validate.ScopeAny:         "at any stage",
	validate.ScopeDestination: "with --to, at any stage",
}

// printRules lists every rule.
func printRules(p *output.Printer, rules []validate.Rule) {
	width := 0
	for _, rule := range rules {
		width = max(width, len(rule.Name))
	}
	for _, rule := range rules {
		p.Paragraph(output.Bold.Text(fmt.Sprintf("%-*s  ", width, rule.Name)), rule.Summary)
	}
}

// printRule explains one rule.
func printRule(p *output.Printer, rule *validate.Rule) {
	p.Paragraph(output.Bold.Text(rule.Name+": "), rule.Summary)
	p.Blank()
	for _, section := range [][2]string{
		{"Severity", rule.Severity},
		{"Applies", ScopeTexts[rule.Scope]},
		{"Cause", rule.Cause},
		{"Consequence", rule.Consequence},
		{"Remedy", rule.Remedy},
	} {
		p.Paragraph(output.Bold.Text(fmt.Sprintf("%-13s", section[0]+":")), section[1])
	}
}
