package output

import (
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

// ObjectsShown is how many names a list in a sentence has.
const ObjectsShown = 3

// Finding writes a finding with its remedy.
func (p *Printer) Finding(f *validate.Finding, controlPlane string) {
	title := " " + f.Rule
	if f.Transient {
		title += " (temporary)"
	}
	p.Spans(severityStyles[f.Severity].Text(string(f.Severity)), Bold.Text(title))
	p.Paragraph(Plain.Text("  "), f.Message)
	objects := words.Map(f.Objects, func(object string) string {
		kind, name, _ := strings.Cut(object, "/")
		return kind + "/" + words.Short(name, controlPlane)
	})
	p.Paragraph(Plain.Text("  Objects: "), words.List(objects, ObjectsShown))
	if len(f.Folded) > 0 {
		p.Paragraph(Plain.Text("  Also causes: "), strings.Join(f.Folded, ", "))
	}
	p.Remedy("  Next: ", f.Remedy, f.Command)
}

// Remedy writes a text that ends with its command, if there is one.
func (p *Printer) Remedy(label, text, command string) {
	p.Step(label, strings.TrimSuffix(text, ": "+command), command)
}

var severityStyles = map[validate.Severity]Style{validate.Error: Red, validate.Warning: Yellow, validate.Info: Faint}
