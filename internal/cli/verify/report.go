package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var resultStyles = map[verify.Result]output.Style{
	verify.OK: output.Green, verify.Failed: output.Red, verify.Unfinished: output.Yellow, verify.Unknown: output.Yellow,
}

// printReport writes one shoot's report.
func printReport(p *output.Printer, r *verify.Report) {
	p.Spans(output.Plain.Text("Shoot:   "), output.Bold.Text(r.ID()))
	p.Line(fmt.Sprintf("Stage:   %s, on %s", r.Stage, cmp.Or(r.Seed, "no seed")))
	origin := fmt.Sprintf("%s old, from %s", words.Age(r.ExportedAt, p.Now), cmp.Or(r.From, "an unknown seed"))
	switch r.Against {
	case inspect.SourceNodes:
		p.Line("Against: the Nodes")
	case inspect.SourceSafetyCopy:
		p.Line("Against: the safety copy, " + origin)
	default:
		p.Line("Export:  " + origin)
	}

	lines := map[verify.Fate][]string{}
	var notAdopted, newClass []string
	for _, m := range r.Machines {
		name := cmp.Or(words.Short(m.Name, r.ControlPlaneNamespace), "Node "+m.Node)
		lines[m.Fate] = append(lines[m.Fate], strings.TrimSuffix(name+"  "+cmp.Or(m.ProviderID, m.Node)+"  "+m.Detail, "  "))
		if m.NotAdopted {
			notAdopted = append(notAdopted, name)
		}
		if m.NewClass != "" {
			newClass = append(newClass, name)
		}
	}
	for _, fate := range verify.Fates {
		if fate == verify.Kept || fate == verify.InTransit || len(lines[fate]) == 0 {
			continue
		}
		fateStyle := output.Plain
		if fate.Bad() {
			fateStyle = output.Red
		}
		p.Blank()
		p.Styled(output.Bold, "%s %s:", words.Count(len(lines[fate]), "machine"), fate.Text())
		for _, line := range output.Aligned(output.Folded(lines[fate], output.ChangesShown)) {
			p.Styled(fateStyle, "  %s", line)
		}
	}

	notes := slices.Clone(r.Notes)
	if len(notAdopted) > 0 {
		notes = append(notes, fmt.Sprintf("machine-controller-manager has not yet adopted %s: %s.",
			words.Count(len(notAdopted), "machine"), words.List(notAdopted, 2)))
	}
	if len(newClass) > 0 {
		notes = append(notes, fmt.Sprintf("The MachineClass of %s has changed, which may cause a rollout: %s.",
			words.Count(len(newClass), "machine"), words.List(newClass, 2)))
	}
	if len(r.Problems)+len(notes) > 0 {
		p.Blank()
	}
	for _, problem := range r.Problems {
		p.Paragraph(output.Red.Text("Problem: "), problem)
	}
	for _, note := range notes {
		p.Paragraph(output.Yellow.Text("Note: "), note)
	}
	p.Blank()
	p.Paragraph(resultStyle(r).Text(strings.ToUpper(resultText(r))+": "), r.Tally()+".")
	if r.Remedy != "" {
		p.Remedy("Next: ", r.Remedy, r.Command)
	}
}

// resultText returns "not moved" instead of "ok" for a shoot that has not been migrated.
func resultText(r *verify.Report) string {
	if r.Result == verify.OK && r.Stayed() {
		return "not moved"
	}
	return string(r.Result)
}

func resultStyle(r *verify.Report) output.Style {
	if r.Result == verify.OK && r.Stayed() {
		return output.Yellow
	}
	return resultStyles[r.Result]
}

// printTable writes a row per shoot.
func printTable(p *output.Printer, reports []*verify.Report) {
	t := output.NewTable(verificationColumns...)
	t.WrapLast = true
	for _, r := range reports {
		t.Add(output.Plain, verificationRow(r)...)
		t.Paint(0, resultStyle(r))
	}
	p.Table(t)
}

var verificationColumns = []string{"RESULT", "NAMESPACE", "NAME", "FROM", "SEED", "STAGE", "MACHINES"}

func verificationRow(r *verify.Report) []string {
	return []string{
		resultText(r), output.OrDash(r.Namespace), r.Name, output.OrDash(r.From), output.OrDash(r.Seed), string(r.Stage), r.Tally(),
	}
}
