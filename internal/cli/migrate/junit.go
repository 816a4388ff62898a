package migrate

import (
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// printJUnit writes a case per shoot. After a run, only a shoot that is done passes.
func printJUnit(p *output.Printer, r *migrate.Report) error {
	var cases []output.JUnitCase
	for _, item := range r.Items {
		test := output.JUnitCase{Name: item.ID(), Output: output.EscapeLines(item.Warnings)}
		message := &output.JUnitMessage{
			Message: output.Escape(describeChange(&item)),
			Text:    output.EscapeLines(append(words.Map(item.Affected, verify.Machine.String), item.Command)),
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
	return p.WriteJUnit(output.NewJUnitSuite("migrate", append(cases, output.ErrorCases(r.Errors)...)))
}
