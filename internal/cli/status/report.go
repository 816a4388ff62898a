package status

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/internal/text/words"
)

var answerStyles = map[probe.Answer]output.Style{probe.Yes: output.Green, probe.No: output.Red, probe.Unknown: output.Yellow}

func printReport(p *output.Printer, result *status.Result) {
	table := output.NewTable("CLUSTER", "GUARDED", "GARDENLET", "WEBHOOK", "MODE", "VERSION", "GATE", "GARDEN", "COPIES", "YOU MAY")
	table.WrapLast = true
	counts := map[probe.Answer]int{}
	for _, row := range result.Rows {
		w := row.Webhook
		table.Add(output.Plain, row.Name, string(row.Guarded), output.OrDash(row.GardenletVersion), describeWebhook(row),
			output.OrDash(strings.Join(w.Modes, ",")), output.OrDash(strings.Join(w.Versions, ",")),
			describePart(w.Gate), describePart(w.ReadsGarden), describePart(w.SafetyCopies), describePermissions(row))
		table.Paint(1, answerStyles[row.Guarded])
		counts[row.Guarded]++
	}
	p.Table(table)
	printGaps(p, result.Rows)

	var tally words.Tally
	tally.Add(counts[probe.No], "not guarded")
	tally.Add(counts[probe.Unknown], "unknown")
	tally.Add(counts[probe.Yes], "guarded")
	verdict := output.Green.Text("GUARDED")
	if result.Found {
		verdict = output.Red.Text("NOT GUARDED")
	} else if len(result.Errors) > 0 {
		verdict = output.Yellow.Text("UNKNOWN")
	}
	p.Blank()
	p.Spans(verdict, output.Plain.Text(": "+tally.String()))
}

func describeWebhook(row *status.Row) string {
	switch w := row.Webhook; {
	case !row.Reachable:
		return "not reached"
	case w.Installed == probe.No:
		return "absent"
	case w.Called == probe.Yes:
		return "called"
	case w.Called == probe.No:
		return "not called"
	case w.Installed == probe.Yes:
		return "installed"
	default:
		return "?"
	}
}

func describePart(answer probe.Answer) string {
	if answer == probe.Unknown {
		return "?"
	}
	return output.OrDash(string(answer))
}

var taskWords = map[status.Task]string{status.ReadNodes: "nodes", status.ReadSafetyCopies: "copies"}

func describePermissions(row *status.Row) string {
	var allowed []string
	for _, task := range status.Tasks {
		word := cmp.Or(taskWords[task], string(task))
		switch row.Permissions[task] {
		case probe.Yes:
			allowed = append(allowed, word)
		case probe.Unknown:
			allowed = append(allowed, word+"?")
		}
	}
	if !row.Reachable {
		return "?"
	}
	return cmp.Or(strings.Join(allowed, ","), "nothing")
}

// printGaps says each gap once, however many clusters have it, and the worst first. A command is for the first of them.
func printGaps(p *output.Printer, rows []*status.Row) {
	for _, kind := range []struct {
		effect status.Effect
		title  output.Span
	}{
		{status.Unguarded, output.Red.Text("not guarded")}, {status.Unknown, output.Yellow.Text("unknown")},
		{status.Weakened, output.Yellow.Text("warning")}, {status.Permission, output.Faint.Text("permission")},
	} {
		var gaps []status.Gap
		clusters := map[string][]string{}
		for _, row := range rows {
			for _, gap := range slices.DeleteFunc(slices.Clone(row.Gaps), func(g status.Gap) bool { return g.Effect != kind.effect }) {
				if clusters[gap.Message] = append(clusters[gap.Message], row.Name); len(clusters[gap.Message]) == 1 {
					gaps = append(gaps, gap)
				}
			}
		}
		for i, gap := range gaps {
			if names := clusters[gap.Message]; i == 0 || !slices.Equal(names, clusters[gaps[i-1].Message]) {
				p.Blank()
				p.Spans(kind.title, output.Bold.Text(" "+words.List(names, output.ObjectsShown)))
			}
			p.Paragraph(output.Plain.Text("  "), gap.Message)
			p.Step("  Next: ", gap.Remedy, gap.Command)
		}
	}
}
