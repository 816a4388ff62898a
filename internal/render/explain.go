package render

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/validate"
)

var scopeTexts = map[validate.Scope]string{
	validate.ScopeState:       "to the live objects until the migration has saved the state, then to the copy that the restore will read",
	validate.ScopeStart:       "while the shoot is idle or pending",
	validate.ScopeMigration:   "while a migration is in progress",
	validate.ScopeAny:         "at any stage",
	validate.ScopeDestination: "with --to, at any stage",
}

// Rules lists every rule.
func (p *Printer) Rules(rules []validate.Rule) {
	width := 0
	for _, rule := range rules {
		width = max(width, len(rule.Name))
	}
	for _, rule := range rules {
		p.paragraph(span{bold, fmt.Sprintf("%-*s  ", width, rule.Name)}, rule.Summary)
	}
}

// RuleSections returns the parts of a rule's explanation, as title and text.
func RuleSections(rule *validate.Rule) [][2]string {
	return [][2]string{
		{"Severity", rule.Severity},
		{"Applies", scopeTexts[rule.Scope]},
		{"Cause", rule.Cause},
		{"Consequence", rule.Consequence},
		{"Remedy", rule.Remedy},
	}
}

// Rule explains one rule.
func (p *Printer) Rule(rule *validate.Rule) {
	p.paragraph(span{bold, rule.Name + ": "}, rule.Summary)
	p.blank()
	for _, section := range RuleSections(rule) {
		p.paragraph(span{bold, fmt.Sprintf("%-13s", section[0]+":")}, section[1])
	}
}
