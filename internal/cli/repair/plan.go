package repair

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// printPlan writes a repair's steps, each as a diff.
func printPlan(p *output.Printer, s *inspect.Snapshot, plan *planner.Plan, isFirst bool) {
	if isFirst {
		p.Heading(s)
	} else {
		p.Blank()
		p.Line("The shoot has changed meanwhile, so there is more to do.")
	}
	count := 0
	number := func(summary string) {
		count++
		p.Blank()
		p.Paragraph(output.Bold.Text(fmt.Sprintf("%d. ", count)), summary+".")
	}
	changes := func(changes []planner.Change) {
		for _, change := range changes {
			number(change.Summary)
			printWrites(p, change.Writes, s.ControlPlaneNamespace)
		}
	}
	if plan.Hold && isFirst && !plan.Empty() {
		number(repair.StopSummary(s) + ", and keep it stopped")
	}
	changes(plan.Changes)
	if plan.Confirmation != "" && plan.Mark == "" {
		number(planner.ConfirmSummary)
	}
	for _, edit := range plan.Edits {
		number(edit.Summary)
		printEdit(p, &edit, s.ControlPlaneNamespace)
	}
	changes(plan.Deletions)
	if plan.Clearance != "" {
		number(planner.ClearSummary)
	}
	if len(plan.Overrides) > 0 {
		number(repair.OverrideSummary)
	}
	if plan.Wait != nil {
		number(plan.Wait.Text)
	}
	if plan.Release {
		number(repair.ReleaseSummary)
	}
	if plan.Unmark && isFirst {
		number("Remove the mark of an interrupted repair")
	}

	if len(plan.Notes) > 0 {
		p.Blank()
	}
	for _, note := range plan.Notes {
		p.Paragraph(output.Yellow.Text("Note: "), note)
	}
	printRemaining(p, s, plan)
	p.Blank()
}

func printRemaining(p *output.Printer, s *inspect.Snapshot, plan *planner.Plan) {
	if len(plan.Remaining) > 0 {
		p.Blank()
		p.Styled(output.Bold, "This repair cannot fix:")
	}
	for _, f := range plan.Remaining {
		p.Finding(&f, s.ControlPlaneNamespace)
	}
}

func printWrites(p *output.Printer, writes []planner.Write, controlPlane string) {
	color := output.Yellow
	lines := words.Map(writes, func(w planner.Write) string {
		object := w.Kind + " " + words.Short(w.Name, controlPlane)
		switch {
		case w.Create != nil:
			color = output.Green
			return "+ " + object
		case w.Delete != "":
			color = output.Red
			return "- " + object
		default:
			return "~ " + object + ": " + w.Detail
		}
	})
	for _, line := range output.Folded(lines, output.ChangesShown) {
		p.Styled(color, "   %s", line)
	}
}

func printEdit(p *output.Printer, edit *planner.Edit, controlPlane string) {
	before := &inspect.State{}
	if edit.Before != nil {
		before = edit.Before.State
		text := edit.Before.Describe()
		if repeats := len(before.Repeats()); repeats > 0 {
			text += " and " + words.Count(repeats, "repeat")
		}
		p.Styled(output.Red, "   - %s: %s", edit.Source, text)
	}
	if edit.After == nil {
		return
	}
	p.Styled(output.Green, "   + %s: %s", edit.Source, edit.After.Describe())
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
		p.Changes(changes, controlPlane, "   ")
	}
}

// printBackups writes where the backups are, and how to undo the repair.
func printBackups(p *output.Printer, paths []string, undoCommand string) {
	for _, path := range paths {
		p.Line("Backed up: " + path)
	}
	if undoCommand != "" {
		p.Advice("To undo", undoCommand)
	}
}

// printWaiting writes what a repair waits for.
func printWaiting(p *output.Printer, step advice.Step) {
	if step.Command == "" {
		step.Text += "."
	}
	p.Advice("Now: "+step.Text, step.Command)
}
