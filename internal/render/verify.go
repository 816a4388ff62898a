package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var resultStyles = map[verify.Result]style{verify.OK: green, verify.Failed: red, verify.Unfinished: yellow, verify.Unknown: yellow}

// Verification writes one shoot's report.
func (p *Printer) Verification(r *verify.Report) {
	p.spans(span{plain, "Shoot:   "}, span{bold, r.ID()})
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
		fateStyle := plain
		if fate.Bad() {
			fateStyle = red
		}
		p.blank()
		p.styled(bold, "%s %s:", words.Count(len(lines[fate]), "machine"), fate.Text())
		for _, line := range aligned(folded(lines[fate], changesShown)) {
			p.styled(fateStyle, "  %s", line)
		}
	}

	notes := slices.Clone(r.Notes)
	if len(notAdopted) > 0 {
		notes = append(notes, fmt.Sprintf("machine-controller-manager has not yet adopted %s: %s.", words.Count(len(notAdopted), "machine"), words.List(notAdopted, 2)))
	}
	if len(newClass) > 0 {
		notes = append(notes, fmt.Sprintf("The MachineClass of %s has changed, which may cause a rollout: %s.", words.Count(len(newClass), "machine"), words.List(newClass, 2)))
	}
	if len(r.Problems)+len(notes) > 0 {
		p.blank()
	}
	for _, problem := range r.Problems {
		p.paragraph(span{red, "Problem: "}, problem)
	}
	for _, note := range notes {
		p.paragraph(span{yellow, "Note: "}, note)
	}
	p.blank()
	p.paragraph(span{resultStyle(r), strings.ToUpper(resultText(r)) + ": "}, r.Tally()+".")
	if r.Remedy != "" {
		p.remedy("Next: ", r.Remedy, r.Command)
	}
}

// resultText returns "not moved" instead of "ok" for a shoot that has not been migrated.
func resultText(r *verify.Report) string {
	if r.Result == verify.OK && r.Stayed() {
		return "not moved"
	}
	return string(r.Result)
}

func resultStyle(r *verify.Report) style {
	if r.Result == verify.OK && r.Stayed() {
		return yellow
	}
	return resultStyles[r.Result]
}

// Verifications writes a row per shoot.
func (p *Printer) Verifications(reports []*verify.Report) {
	t := newTable(verificationColumns...)
	t.wrapLast = true
	for _, r := range reports {
		t.add(plain, verificationRow(r)...)
		t.paint(0, resultStyle(r))
	}
	p.table(t)
}

var verificationColumns = []string{"RESULT", "NAMESPACE", "NAME", "FROM", "SEED", "STAGE", "MACHINES"}

func verificationRow(r *verify.Report) []string {
	return []string{resultText(r), orDash(r.Namespace), r.Name, orDash(r.From), orDash(r.Seed), string(r.Stage), r.Tally()}
}
