package verify

import (
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// printJUnit writes a case per shoot. errs are the parts of the work that could not be done.
func printJUnit(p *output.Printer, reports []*verify.Report, errs []string) error {
	var cases []output.JUnitCase
	for _, r := range reports {
		test := output.JUnitCase{Name: r.ID()}
		message := &output.JUnitMessage{
			Message: output.Escape(resultText(r) + ": " + r.Tally()), Text: output.EscapeLines(verificationDetails(r)),
		}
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
	return p.WriteJUnit(output.NewJUnitSuite("verify", append(cases, output.ErrorCases(errs)...)))
}

// markdown returns the report of verify. errs are the parts of the work that could not be done.
func markdown(reports []*verify.Report, errs []string) []byte {
	var m output.MarkdownDocument
	m.Block("# ", "Verification of machines")
	var rows [][]string
	for _, r := range reports {
		rows = append(rows, verificationRow(r))
	}
	m.Table(verificationColumns, rows)
	for _, r := range reports {
		m.Section(resultText(r)+": "+r.ID(), verificationDetails(r))
	}
	m.Section("Errors", errs)
	return m.Bytes()
}

// verificationDetails lists the problems, the machines that were not kept, and the notes.
func verificationDetails(r *verify.Report) []string {
	return slices.Concat(r.Problems, words.Map(r.Affected(), verify.Machine.String), r.Notes)
}
