package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

var stateStyles = map[migrate.State]output.Style{
	migrate.Ready: output.Plain, migrate.Waiting: output.Yellow, migrate.Moving: output.Plain,
	migrate.Done: output.Green, migrate.Blocked: output.Red, migrate.Failed: output.Red,
}

// printReport writes a plan or the result of a run: a row per shoot, what keeps shoots from moving, and the result.
func printReport(p *output.Printer, r *migrate.Report, offersApply bool) {
	t := output.NewTable(migrationColumns...)
	for i, row := range migrationRows(r) {
		t.Add(output.Plain, row...)
		t.Paint(4, stateStyles[r.Items[i].State])
	}
	p.Table(t)
	for _, note := range migrationNotes(r) {
		p.Blank()
		p.Spans(note.style.Text(note.label+" "), output.Bold.Text(words.List(note.shoots, output.ObjectsShown)))
		p.Paragraph(output.Plain.Text("  "), note.text)
		for _, line := range output.Aligned(output.Folded(note.machines, output.ChangesShown)) {
			p.Styled(output.Red, "    %s", line)
		}
		if note.command != "" {
			p.Step("  ", "Next", note.command)
		}
	}
	p.Blank()
	result, style := migrationResult(r)
	summary := migrationSummary(r)
	if offersApply && !r.Applied && migrate.Count(r.Items, migrate.Ready, migrate.Waiting, migrate.Moving) > 0 {
		summary += " To apply the plan, add --apply."
	}
	p.Paragraph(style.Text(result+": "), summary)
}

var migrationColumns = []string{"ORDER", "SHOOT", "FROM", "TO", "STATE", "MACHINES", "TIME", "GUARD"}

func migrationRows(r *migrate.Report) (rows [][]string) {
	order := 0
	for _, item := range r.Items {
		position := "-"
		if item.State != migrate.Blocked {
			order++
			position = strconv.Itoa(order)
		}
		rows = append(rows, []string{
			position, item.ID(), output.OrDash(item.From), output.OrDash(item.To), string(item.State),
			describeMachines(&item), elapsed(&item, r.EndedAt), output.OrDash(string(item.Guard)),
		})
	}
	return rows
}

// describeMachines counts a shoot's machines by their fate, once it is bound.
func describeMachines(item *migrate.Item) string {
	if len(item.Counts) == 0 || item.Stage.AwaitsMigrate() {
		return strconv.Itoa(item.Machines)
	}
	return (&verify.Report{Counts: item.Counts}).Tally()
}

func elapsed(item *migrate.Item, now time.Time) string {
	if item.BoundAt.IsZero() {
		return "-"
	}
	if !item.EndedAt.IsZero() {
		now = item.EndedAt
	}
	return words.Age(item.BoundAt, now)
}

// migrationNote is a text about one or several shoots.
type migrationNote struct {
	label         string
	style         output.Style
	shoots        []string
	text, command string
	machines      []string
}

// migrationNotes lists the reasons and the warnings, worst first. Shoots with the same text share a note.
func migrationNotes(r *migrate.Report) []migrationNote {
	var notes []migrationNote
	add := func(item *migrate.Item, note migrationNote) {
		i := slices.IndexFunc(notes, func(n migrationNote) bool {
			return n.label == note.label && n.text == note.text && n.command == note.command && len(n.machines)+len(note.machines) == 0
		})
		if i < 0 {
			i, notes = len(notes), append(notes, note)
		}
		notes[i].shoots = append(notes[i].shoots, item.ID())
	}
	for _, state := range []migrate.State{migrate.Failed, migrate.Blocked, migrate.Moving, migrate.Waiting} {
		for _, item := range r.Items {
			if item.State == state && item.Detail != "" {
				add(&item, migrationNote{
					label: string(state), style: stateStyles[state], text: item.Detail, command: item.Command,
					machines: words.Map(item.Affected, verify.Machine.String),
				})
			}
		}
	}
	for _, item := range r.Items {
		if len(item.Repairs) > 0 {
			add(&item, migrationNote{label: "repair", style: output.Yellow, text: "A repair has run. The report lists its steps."})
		}
	}
	for _, item := range r.Items {
		for _, warning := range item.Warnings {
			add(&item, migrationNote{label: "warning", style: output.Yellow, text: warning})
		}
	}
	return notes
}

func migrationResult(r *migrate.Report) (text string, style output.Style) {
	done := migrate.Count(r.Items, migrate.Done)
	switch {
	case !r.Applied:
		return "PLAN", output.Bold
	case migrate.Count(r.Items, migrate.Failed) > 0:
		return "FAILED", output.Red
	case done < len(r.Items) || len(r.Errors) > 0 || r.Running:
		return "INCOMPLETE", output.Yellow
	default:
		return "OK", output.Green
	}
}

func migrationSummary(r *migrate.Report) string {
	summary := cmp.Or(migrate.Tally(r.Items), "no shoots") + "."
	count := func(states ...migrate.State) int { return migrate.Count(r.Items, states...) }
	switch {
	case !r.Applied:
		return summary + " Nothing was changed."
	case r.Running:
		return summary + " This is how things stood at " + r.EndedAt.Format(time.RFC3339) + ". The run is still going on, or was killed."
	case count(migrate.Moving) > 0:
		return summary + " Migrations that have begun go on, and nothing verifies them. To resume, run the same command again."
	case count(migrate.Failed) > 0 && r.Stopped != "":
		return summary + " If the failure can be fixed, fix it and run the same command again. After a lost machine, " +
			"the other shoots need another --dir."
	case strings.HasPrefix(r.Stopped, "--bind-until"):
		return summary + " For the rest, run the command again in the next window."
	case count(migrate.Ready, migrate.Waiting) > 0 || r.Stopped != "":
		return summary + " To resume, run the same command again."
	default:
		return summary
	}
}

// describeChange describes a shoot's state in one line.
func describeChange(item *migrate.Item) string {
	line := fmt.Sprintf("%s: %s", item.ID(), item.State)
	switch item.State {
	case migrate.Ready:
		line += " for " + item.To
	case migrate.Moving:
		line += fmt.Sprintf(" from %s to %s, %s", item.From, item.To, item.Stage)
		if item.Stage.UnderWay() {
			line += fmt.Sprintf(", %d%%", item.Progress)
		}
	}
	return strings.TrimSpace(line + ". " + item.Detail)
}
