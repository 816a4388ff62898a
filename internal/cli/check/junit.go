package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

// printJUnit writes a suite per shoot and a case per rule. Findings less severe than failOn become a case's output.
// unlisted are the errors of the named shoots that were not read.
func printJUnit(p *output.Printer, items []Item, failOn validate.Severity, unlisted []error) error {
	var suites []output.JUnitSuite
	for _, item := range items {
		var cases []output.JUnitCase
		for _, gap := range item.Unread {
			cases = append(cases, output.JUnitCase{
				Name: "read " + string(gap.Input), Error: &output.JUnitMessage{Message: output.Escape(gap.Reason)},
			})
		}
		if item.Verdict == validate.Unknown && len(item.Unread) == 0 && !item.CopyOnly {
			cases = append(cases, output.JUnitCase{Name: "verdict", Error: &output.JUnitMessage{Message: output.Escape(item.Unknown)}})
		}
		for _, rule := range validate.Rules() {
			if !slices.Contains(item.NotApplicable, rule.Name) {
				cases = append(cases, item.ruleCase(rule.Name, failOn))
			}
		}
		suites = append(suites, output.NewJUnitSuite(item.ID(), cases))
	}
	if len(unlisted) > 0 {
		suites = append(suites, output.NewJUnitSuite("not read", output.ErrorCases(words.Map(unlisted, error.Error))))
	}
	return p.WriteJUnit(suites...)
}

func (c *Item) ruleCase(rule string, failOn validate.Severity) output.JUnitCase {
	test := output.JUnitCase{Name: rule}
	for _, f := range c.Findings {
		text := output.Escape(fmt.Sprintf("%s: %s Objects: %s. %s",
			f.Severity, f.Message, words.List(f.Objects, output.ChangesShown), f.Remedy)) + "\n"
		switch {
		case slices.Contains(f.Folded, rule):
			test.Skipped = &output.JUnitMessage{Message: "reported under " + f.Rule}
		case f.Rule != rule:
		case f.Severity.AtLeast(failOn):
			test.Failure = cmp.Or(test.Failure, &output.JUnitMessage{Message: output.Escape(f.Message)})
			test.Failure.Text += text
		default:
			test.Output += text
		}
	}
	for _, f := range c.Suppressed {
		if f.Rule == rule || slices.Contains(f.Folded, rule) {
			test.Skipped = &output.JUnitMessage{Message: output.Escape("suppressed: " + f.Message)}
		}
	}
	for _, skip := range c.Skipped {
		if skip.Rule == rule {
			test.Skipped = cmp.Or(test.Skipped, &output.JUnitMessage{Message: output.Escape(skip.Reason)})
		}
	}
	for _, partial := range c.Partial {
		if partial.Rule == rule {
			test.Output += output.Escape("partly checked: "+partial.Reason) + "\n"
		}
	}
	if test.Failure != nil {
		test.Skipped = nil
	}
	return test
}
