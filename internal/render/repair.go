package render

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Plan writes a repair's steps, each as a diff.
func (p *Printer) Plan(s *inspect.Snapshot, plan *planner.Plan, isFirst bool) {
	if isFirst {
		p.heading(s)
	} else {
		p.blank()
		p.Line("The shoot has changed meanwhile, so there is more to do.")
	}
	count := 0
	number := func(summary string) {
		count++
		p.blank()
		p.paragraph(span{bold, fmt.Sprintf("%d. ", count)}, summary+".")
	}
	changes := func(changes []planner.Change) {
		for _, change := range changes {
			number(change.Summary)
			p.writes(change.Writes, s.ControlPlaneNamespace)
		}
	}
	if plan.Hold && isFirst && !plan.Empty() {
		number("Stop machine-controller-manager in " + s.SeedName() + ", and keep it stopped")
	}
	changes(plan.Changes)
	if plan.Confirmation != "" && plan.Mark == "" {
		number(planner.ConfirmSummary)
	}
	for _, edit := range plan.Edits {
		number(edit.Summary)
		p.edit(&edit, s.ControlPlaneNamespace)
	}
	changes(plan.Deletions)
	if plan.Clearance != "" {
		number(planner.ClearSummary)
	}
	if len(plan.Overrides) > 0 {
		number("Remove the override of an interrupted repair")
	}
	if plan.Wait != nil {
		number(plan.Wait.Text)
	}
	if plan.Release {
		number("Release machine-controller-manager")
	}
	if plan.Unmark && isFirst {
		number("Remove the mark of an interrupted repair")
	}

	if len(plan.Notes) > 0 {
		p.blank()
	}
	for _, note := range plan.Notes {
		p.paragraph(span{yellow, "Note: "}, note)
	}
	p.remaining(s, plan)
	p.blank()
}

func (p *Printer) remaining(s *inspect.Snapshot, plan *planner.Plan) {
	if len(plan.Remaining) > 0 {
		p.blank()
		p.styled(bold, "This repair cannot fix:")
	}
	for _, f := range plan.Remaining {
		p.finding(&f, s.ControlPlaneNamespace)
	}
}

func (p *Printer) writes(writes []planner.Write, controlPlane string) {
	color := yellow
	lines := words.Map(writes, func(w planner.Write) string {
		object := w.Kind + " " + words.Short(w.Name, controlPlane)
		switch {
		case w.Create != nil:
			color = green
			return "+ " + object
		case w.Delete != "":
			color = red
			return "- " + object
		default:
			return "~ " + object + ": " + w.Detail
		}
	})
	for _, line := range folded(lines, changesShown) {
		p.styled(color, "   %s", line)
	}
}

func (p *Printer) edit(edit *planner.Edit, controlPlane string) {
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
	if len(before.Deployments) == 0 {
		return
	}
	changes := inspect.Diff(before, edit.After.State, inspect.DiffOptions{})
	// The steps before it have shown what changes in the seed.
	if edit.FollowsSeed {
		changes = slices.DeleteFunc(changes, func(c inspect.Change) bool { return c.Type == inspect.Changed })
	}
	if len(changes) > 0 {
		p.changes(&Comparison{Changes: changes, ControlPlaneNamespace: controlPlane}, "   ")
	}
}

// Steps writes what the user can do about a refusal.
func (p *Printer) Steps(steps []planner.Step) {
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

// Waiting writes what a repair waits for.
func (p *Printer) Waiting(step planner.Step) {
	if step.Command == "" {
		step.Text += "."
	}
	p.Advice("Now: "+step.Text, step.Command)
}

// RepairResult writes the last lines of a repair.
func (p *Printer) RepairResult(result *repair.Result) {
	s, plan := result.Shoot, result.Plan
	if result.Applied {
		p.remaining(s, plan)
		p.blank()
	}
	p.casualties(result)
	switch {
	case !plan.Empty():
		p.Line("Nothing was changed. To apply the plan, add --apply.")
		return
	case plan.Complete() && plan.Unproven:
		p.Line("Nothing more to do, but there is no proof that every VM is kept.")
	case plan.Complete() && !result.Applied:
		p.Line("Nothing to repair.")
	case plan.Complete() && len(plan.Gone)+len(plan.Recreated) > 0:
		p.Line("Repaired. Every VM that is left has its Machine.")
	case plan.Complete() && s.Stage().UnderWay():
		p.Line("Repaired. gardenlet continues the migration.")
	case plan.Complete():
		p.Line("Repaired.")
	case !result.Applied:
		p.Line("Nothing was changed.")
	case len(plan.Remaining) > 0:
		p.Line("The plan was applied, but these errors remain.")
	default:
		p.Line("The plan was applied.")
	}
	// A retry starts machine-controller-manager, so it is advised only if the forecast is clean.
	if plan.GaveUp && plan.Unknown == nil && len(plan.Remaining) == 0 {
		p.Advice("gardenlet has stopped retrying. To retry the migration", result.Advisor.Operation("retry"))
	}
}

// RepairFleet writes the last line of a repair of several shoots.
func (p *Printer) RepairFleet(r *repair.FleetResult) {
	var tally words.Tally
	tally.Add(r.Failed, "with an error")
	tally.Add(r.Left, "with something to do")
	tally.Add(r.Repaired, "repaired")
	tally.Add(r.Healthy, "with nothing to repair")
	p.Line(words.Count(r.Failed+r.Left+r.Repaired+r.Healthy, "shoot") + ": " + tally.String() + ".")
}

// casualties names every machine, because an operator has to follow up on each.
func (p *Printer) casualties(result *repair.Result) {
	s, plan := result.Shoot, result.Plan
	list := func(color style, text string, names []string) {
		if len(names) == 0 {
			return
		}
		p.paragraph(span{color, text + " "}, words.Count(len(names), "machine"))
		for _, name := range names {
			p.Line("  " + words.Short(name, s.ControlPlaneNamespace))
		}
	}
	list(red, "VM and Node are gone:", plan.Gone)
	list(yellow, "Will be drained and deleted:", plan.Drained)
	if result.Applied && len(plan.Recreated) > 0 {
		list(yellow, "The Node is not ready, so the VM may be gone:", plan.NotReady)
		p.Line("Created again: " + words.Count(len(plan.Recreated), "Machine") + ". It is not known yet whether each still has its VM.")
	}
	if result.VerifyCommand != "" {
		p.Advice("To see exactly which VMs were lost", result.VerifyCommand)
	}
}
