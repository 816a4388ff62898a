package check

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

// ruleCounts counts rules by their result. Only a rule that is part of an error counts as failed.
type ruleCounts struct {
	passed, failed, warnings, infos, skipped int
	suppressedFindings                       int
}

func (c *ruleCounts) add(report *validate.Report) {
	c.passed += len(report.Passed)
	c.skipped += len(report.Skipped)
	c.suppressedFindings += len(report.Suppressed)
	for _, rule := range report.Failed {
		switch worstSeverity(report, rule) {
		case validate.Error:
			c.failed++
		case validate.Warning:
			c.warnings++
		default:
			c.infos++
		}
	}
}

// worstSeverity includes the findings that the rule's own finding is folded into.
func worstSeverity(report *validate.Report, rule string) validate.Severity {
	// Findings are sorted worst first.
	for _, f := range report.Findings {
		if f.Rule == rule || slices.Contains(f.Folded, rule) {
			return f.Severity
		}
	}
	return validate.Info
}

func (c *ruleCounts) String() string {
	text := fmt.Sprintf("Rules: %d passed, %d failed", c.passed, c.failed)
	if c.warnings > 0 {
		text += ", " + words.Count(c.warnings, "warning")
	}
	if c.infos > 0 {
		text += fmt.Sprintf(", %d info", c.infos)
	}
	text += fmt.Sprintf(", %d skipped", c.skipped)
	if c.suppressedFindings > 0 {
		text += "; " + words.Count(c.suppressedFindings, "finding") + " suppressed"
	}
	return text + "."
}
