package render

import (
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// MigrationJUnit writes a case per shoot. After a run, only a shoot that is done passes.
func (p *Printer) MigrationJUnit(r *migrate.Report) error {
	var cases []junitCase
	for _, item := range r.Items {
		test := junitCase{Name: item.ID(), Output: escapeLines(item.Warnings)}
		message := &junitMessage{
			Message: Escape(MigrationChange(&item)), Text: escapeLines(append(words.Map(item.Affected, describeMachine), item.Command)),
		}
		switch {
		case item.State == migrate.Blocked || item.State == migrate.Failed:
			test.Failure = message
		case item.State == migrate.Done || (item.State == migrate.Ready && !r.Applied):
		case r.Applied:
			test.Error = message
		default:
			test.Skipped = message
		}
		cases = append(cases, test)
	}
	return p.writeJUnit(newJUnitSuite("migrate", append(cases, errorCases(r.Errors)...)))
}

// VerificationJUnit writes a case per shoot. errs are the parts of the work that could not be done.
func (p *Printer) VerificationJUnit(reports []*verify.Report, errs []string) error {
	var cases []junitCase
	for _, r := range reports {
		test := junitCase{Name: r.ID()}
		message := &junitMessage{Message: Escape(resultText(r) + ": " + r.Tally()), Text: escapeLines(verificationDetails(r))}
		switch {
		case r.Result == verify.Failed:
			test.Failure = message
		case r.Result != verify.OK:
			test.Error = message
		case r.Stayed():
			test.Skipped = message
		default:
			test.Output = message.Text
		}
		cases = append(cases, test)
	}
	return p.writeJUnit(newJUnitSuite("verify", append(cases, errorCases(errs)...)))
}

func errorCases(errs []string) (cases []junitCase) {
	for i, text := range errs {
		cases = append(cases, junitCase{Name: fmt.Sprintf("error %d", i+1), Error: &junitMessage{Message: Escape(text)}})
	}
	return cases
}

func escapeLines(lines []string) string {
	return strings.TrimSpace(strings.Join(words.Map(lines, Escape), "\n"))
}
