package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// markdown returns the report of migrate.
func markdown(r *migrate.Report) []byte {
	var m output.MarkdownDocument
	m.Block("# ", "Control plane migration")
	result, _ := migrationResult(r)
	m.Block("", result+": "+migrationSummary(r))
	m.List([]string{"Started: " + r.StartedAt.Format(time.RFC3339), "Last change: " + r.EndedAt.Format(time.RFC3339), "Exports: " + r.Dir})
	if r.Stopped != "" {
		m.Block("", "The latest run has stopped binding shoots, because "+r.Stopped+".")
	}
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
	writeDurations(&m, r.Items)
	writeRepairs(&m, r.Items)
	m.Section("Runs", words.Map(r.Runs, describeRun))
	m.Section("Warnings", r.Warnings)
	m.Section("Errors", r.Errors)
	return m.Bytes()
}

func writeDurations(m *output.MarkdownDocument, items []migrate.Item) {
	items = slices.DeleteFunc(slices.Clone(items), func(item migrate.Item) bool { return item.BoundAt.IsZero() })
	if len(items) == 0 {
		return
	}
	stages := append(words.Map(inspect.MigrationStages(), func(stage inspect.Stage) string { return string(stage) }), migrate.Settling)
	cell := func(seconds int, isKnown bool) string {
		if !isKnown {
			return "-"
		}
		return (time.Duration(seconds) * time.Second).String()
	}
	var rows [][]string
	for _, item := range items {
		row := []string{item.ID()}
		for _, stage := range stages {
			seconds, isKnown := item.StageSeconds[stage]
			row = append(row, cell(seconds, isKnown))
		}
		rows = append(rows, append(row, cell(item.APIServerAwaySeconds, item.APIServerAwaySeconds > 0)))
	}
	m.Block("## ", "Durations")
	m.Table(slices.Concat([]string{"SHOOT"}, words.Map(stages, strings.ToUpper), []string{"API SERVER AWAY"}), rows)
	m.Block("", "A dash means that no run has seen both the beginning and the end.")
}

func writeRepairs(m *output.MarkdownDocument, items []migrate.Item) {
	for _, item := range items {
		m.Section("Repair of "+item.ID(), words.Map(item.Repairs, func(r migrate.Repair) string {
			return r.Time.Format(time.RFC3339) + ": " + r.Step + "."
		}))
	}
}

func describeRun(run migrate.RunReport) string {
	end := "with no recorded end"
	if !run.EndedAt.IsZero() {
		end = "to " + run.EndedAt.Format(time.RFC3339)
	}
	text := fmt.Sprintf("%s %s, by %s (local user %s), version %s: %s",
		run.StartedAt.Format(time.RFC3339), end, cmp.Or(run.User, "an unknown user"), cmp.Or(run.LocalUser, "unknown"),
		run.Version, run.Command)
	if run.Plan != "" {
		text += "; the plan's digest is " + run.Plan
	}
	if len(run.Errors) > 0 {
		text += "; errors: " + strings.Join(run.Errors, "; ")
	}
	return text
}
