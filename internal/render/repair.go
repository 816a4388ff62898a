package render

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Plan writes a repair's steps, each as a diff.
func (p *Printer) Plan(s *inspect.Snapshot, plan *repair.Plan) {
	p.heading(s)
	for i, edit := range plan.Edits {
		p.blank()
		p.paragraph(span{bold, fmt.Sprintf("%d. ", i+1)}, edit.Summary+".")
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
		p.styled(bold, "This repair cannot fix:")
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
	// A diff against an empty state would list every object.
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

// Backups writes where the backups are, and how to undo the repair.
func (p *Printer) Backups(paths []string, undoCommand string) {
	for _, path := range paths {
		p.Line("Backed up: " + path)
	}
	if undoCommand != "" {
		p.Advice("To undo", undoCommand)
	}
}

// RepairResult writes the last lines of a repair.
func (p *Printer) RepairResult(result *operations.RepairResult) {
	s, plan := result.Shoot, result.Plan
	switch {
	case !plan.Empty():
		p.Line("Nothing was changed. To apply the plan, add --apply.")
		return
	case plan.Complete() && !result.Applied:
		p.Line("Nothing to repair.")
	case plan.Complete() && s.Stage().UnderWay():
		p.Line("Repaired. gardenlet continues with its next retry.")
	case plan.Complete():
		p.Line("Repaired.")
	case !result.Applied:
		p.Line("Nothing was changed.")
	case len(plan.Remaining) > 0:
		p.Advice("The plan was applied, but errors remain. See", words.Command("check", s.Namespace, s.Name))
	default:
		p.Line("The plan was applied.")
	}
	// A retry starts machine-controller-manager, so it is advised only if the forecast is clean.
	if plan.GaveUp && plan.Unknown == "" && len(plan.Remaining) == 0 {
		p.Advice("gardenlet has stopped retrying. To retry the migration", words.Operation(s.Namespace, s.Name, "retry"))
	}
}
