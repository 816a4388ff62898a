package repair

import (
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/text/words"
)

// printResult writes the last lines of a repair.
func printResult(p *output.Printer, result *repair.Result) {
	s, plan := result.Shoot, result.Plan
	if result.Applied {
		printRemaining(p, s, plan)
		p.Blank()
	}
	printCasualties(p, result)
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

// printFleetResult writes the last line of a repair of several shoots.
func printFleetResult(p *output.Printer, r *repair.FleetResult) {
	var tally words.Tally
	tally.Add(r.Failed, "with an error")
	tally.Add(r.Left, "with something to do")
	tally.Add(r.Repaired, "repaired")
	tally.Add(r.Healthy, "with nothing to repair")
	p.Line(words.Count(r.Failed+r.Left+r.Repaired+r.Healthy, "shoot") + ": " + tally.String() + ".")
}

// printCasualties names every machine, because an operator has to follow up on each.
func printCasualties(p *output.Printer, result *repair.Result) {
	s, plan := result.Shoot, result.Plan
	list := func(color output.Style, text string, names []string) {
		if len(names) == 0 {
			return
		}
		p.Paragraph(color.Text(text+" "), words.Count(len(names), "machine"))
		for _, name := range names {
			p.Line("  " + words.Short(name, s.ControlPlaneNamespace))
		}
	}
	list(output.Red, "VM and Node are gone:", plan.Gone)
	list(output.Yellow, "Will be drained and deleted:", plan.Drained)
	if result.Applied && len(plan.Recreated) > 0 {
		list(output.Yellow, "The Node is not ready, so the VM may be gone:", plan.NotReady)
		p.Line("Created again: " + words.Count(len(plan.Recreated), "Machine") + ". It is not known yet whether each still has its VM.")
	}
	if result.VerifyCommand != "" {
		p.Advice("To see exactly which VMs were lost", result.VerifyCommand)
	}
}
