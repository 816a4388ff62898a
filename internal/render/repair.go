package render

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Plan writes a repair's steps, each as a diff.
func (p *Printer) Plan(s *inspect.Snapshot, plan *repair.Plan) {
	p.heading(s)
	for i, edit := range plan.Edits {
		p.blank()
		p.paragraph(span{bold, fmt.Sprintf("%d. ", i+1)}, edit.Why+".")
		p.edit(&edit, s.ControlPlaneNamespace)
	}
	if len(plan.Leftovers) > 0 {
		p.blank()
		p.paragraph(span{bold, fmt.Sprintf("%d. ", len(plan.Edits)+1)},
			"Finish gardenlet's deletion in "+s.SeedName()+". The VMs stay, and the saved state has every one of these Machines.")
		lines := words.Map(plan.Leftovers, func(l repair.Leftover) string {
			return "- " + l.Kind + " " + words.Short(l.Meta.Name, s.ControlPlaneNamespace)
		})
		for _, line := range folded(lines, changesShown) {
			p.styled(red, "   %s", line)
		}
	}
	if len(plan.Notes) > 0 {
		p.blank()
	}
	for _, note := range plan.Notes {
		p.paragraph(span{yellow, "Note: "}, note)
	}
	if len(plan.Remaining) > 0 {
		p.blank()
		p.styled(bold, "This repair cannot mend:")
	}
	for _, f := range plan.Remaining {
		p.finding(&f, s.ControlPlaneNamespace)
	}
	p.blank()
}

func (p *Printer) edit(edit *repair.Edit, controlPlane string) {
	before := &inspect.State{}
	if edit.Before != nil {
		before = edit.Before.State
		text := edit.Before.Describe()
		if repeats := len(before.Repeats()); repeats > 0 {
			text += " and " + words.Count(repeats, "repeat")
		}
		p.styled(red, "   - %s: %s", edit.Source, text)
	}
	if edit.After == nil {
		return
	}
	p.styled(green, "   + %s: %s", edit.Source, edit.After.Describe())
	// Against nothing, a diff would only list everything.
	if len(before.Deployments) > 0 {
		p.changes(&Comparison{Changes: inspect.Diff(before, edit.After.State, inspect.DiffOptions{}), ControlPlaneNamespace: controlPlane}, "   ")
	}
}

// Steps writes what the user can do about a refusal.
func (p *Printer) Steps(steps []repair.Step) {
	for _, step := range steps {
		p.step("  - ", step.Text, step.Command)
	}
}
