package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// Markdown is the format of a report for a ticket.
const Markdown = "markdown"

// markup matches what could start a link, an image, a tag, a mention, emphasis, code or a table cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~@$]")

// markdown is a document whose text is escaped as it is added.
type markdown struct{ text strings.Builder }

func escapeMarkdown(text string) string { return markup.ReplaceAllString(Escape(text), `\$0`) }

// block writes text after a prefix such as "## ".
func (m *markdown) block(prefix, text string) {
	fmt.Fprintf(&m.text, "%s%s\n\n", prefix, escapeMarkdown(text))
}

func (m *markdown) list(items []string) {
	for _, item := range items {
		fmt.Fprintf(&m.text, "- %s\n", escapeMarkdown(item))
	}
	if len(items) > 0 {
		m.text.WriteString("\n")
	}
}

func (m *markdown) table(columns []string, rows [][]string) {
	fmt.Fprintf(&m.text, "| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	for _, row := range rows {
		fmt.Fprintf(&m.text, "| %s |\n", strings.Join(words.Map(row, escapeMarkdown), " | "))
	}
	m.text.WriteString("\n")
}

// command writes an indented code block, which no character can end.
func (m *markdown) command(line string) {
	if line != "" {
		fmt.Fprintf(&m.text, "Next:\n\n    %s\n\n", Escape(line))
	}
}

func (m *markdown) section(title string, items []string) {
	if len(items) > 0 {
		m.block("## ", title)
		m.list(items)
	}
}

func (m *markdown) bytes() []byte { return []byte(strings.TrimSuffix(m.text.String(), "\n")) }

// MigrationMarkdown returns the report of migrate.
func MigrationMarkdown(r *migrate.Report) []byte {
	var m markdown
	m.block("# ", "Control plane migration")
	m.block("", migrationResult(r).text+": "+migrationSummary(r))
	m.list([]string{"Started: " + r.StartedAt.Format(time.RFC3339), "Ended: " + r.EndedAt.Format(time.RFC3339), "Exports: " + r.Dir})
	rows := migrationRows(r)
	for i, item := range r.Items {
		boundAt := "-"
		if !item.BoundAt.IsZero() {
			boundAt = item.BoundAt.Format(time.RFC3339)
		}
		rows[i] = append(rows[i], boundAt)
	}
	m.table(append(slices.Clone(migrationColumns), "BOUND"), rows)
	for _, note := range migrationNotes(r) {
		m.block("## ", note.label+": "+words.List(note.shoots, objectsShown))
		if len(note.shoots) > objectsShown {
			m.list(note.shoots)
		}
		m.block("", note.text)
		m.list(note.machines)
		m.command(note.command)
	}
	m.section("Warnings", r.Warnings)
	m.section("Errors", r.Errors)
	return m.bytes()
}

// VerificationMarkdown returns the report of verify. errs are the parts of the work that could not be done.
func VerificationMarkdown(reports []*verify.Report, errs []string) []byte {
	var m markdown
	m.block("# ", "Verification of machines")
	var rows [][]string
	for _, r := range reports {
		rows = append(rows, verificationRow(r))
	}
	m.table(verificationColumns, rows)
	for _, r := range reports {
		m.section(resultText(r)+": "+r.ID(), verificationDetails(r))
	}
	m.section("Errors", errs)
	return m.bytes()
}

// verificationDetails lists the problems, the machines that were not kept, and the notes.
func verificationDetails(r *verify.Report) []string {
	return slices.Concat(r.Problems, words.Map(r.Affected(), describeMachine), r.Notes)
}
