package migrate

import (
	"slices"
	"time"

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

// markdown returns the report of migrate.
func markdown(r *migrate.Report) []byte {
	var m output.MarkdownDocument
	m.Block("# ", "Control plane migration")
	result, _ := migrationResult(r)
	m.Block("", result+": "+migrationSummary(r))
	m.List([]string{"Started: " + r.StartedAt.Format(time.RFC3339), "Ended: " + r.EndedAt.Format(time.RFC3339), "Exports: " + r.Dir})
	rows := migrationRows(r)
	for i, item := range r.Items {
		boundAt := "-"
		if !item.BoundAt.IsZero() {
			boundAt = item.BoundAt.Format(time.RFC3339)
		}
		rows[i] = append(rows[i], boundAt)
	}
	m.Table(append(slices.Clone(migrationColumns), "BOUND"), rows)
	for _, note := range migrationNotes(r) {
		m.Block("## ", note.label+": "+words.List(note.shoots, output.ObjectsShown))
		if len(note.shoots) > output.ObjectsShown {
			m.List(note.shoots)
		}
		m.Block("", note.text)
		m.List(note.machines)
		m.Command(note.command)
	}
	m.Section("Warnings", r.Warnings)
	m.Section("Errors", r.Errors)
	return m.Bytes()
}
