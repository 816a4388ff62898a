package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Item is one shoot in the output of check.
type Item struct {
	output.Heading
	// To is the destination seed given with --to.
	To string `json:"to,omitempty"`
	// LastErrors and Overrides come from the shoot's objects, not from rules.
	LastErrors []LastError `json:"lastErrors,omitempty"`
	Overrides  []Override  `json:"overrides,omitempty"`
	*validate.Report

	shoot   *inspect.Snapshot
	advisor advice.Advisor
}

// newItem returns what check prints of a shoot.
func newItem(c *checkedShoot) Item {
	s := c.Shoot
	item := Item{Heading: output.HeadingOf(s), Report: c.Report, LastErrors: lastErrors(s), Overrides: activeOverrides(s, c.Now)}
	item.shoot, item.advisor = s, c.Advisor
	item.Unread = c.Unread
	if c.Destination != nil {
		item.To = c.Destination.Name
	}
	return item
}

// ID returns the shoot as namespace/name.
func (c *Item) ID() string { return c.shoot.ID() }

var verdictStyles = map[validate.Verdict]output.Style{
	validate.Go: output.Green, validate.Wait: output.Yellow, validate.Unknown: output.Yellow, validate.Stop: output.Red,
}

// printShoot writes one shoot's findings, and ends with the verdict.
func printShoot(p *output.Printer, item *Item) {
	p.Heading(item.shoot)
	if item.To != "" {
		p.Line("To:     " + item.To)
	}
	if item.Source != "" {
		p.Line("Copy:   " + string(item.Source) + ", " + item.shoot.Copy(item.Source).Describe())
	}
	if record := item.describeRecord(); record != "" {
		p.Line("Record: " + record)
	}
	if fates := describeFates(item.Machines); fates != "" {
		p.Line("Expect: " + fates)
	}
	if sizes := item.describeSizes(); sizes != "" {
		p.Line("Size:   " + sizes)
	}
	printErrorsAndOverrides(p, item)
	for _, f := range item.Findings {
		p.Blank()
		p.Finding(&f, item.ControlPlaneNamespace)
	}
	if len(item.Suppressed)+len(item.Skipped)+len(item.Partial) > 0 {
		p.Blank()
	}
	for _, f := range item.Suppressed {
		p.Paragraph(output.Faint.Text("suppressed  "), fmt.Sprintf("%s (%s): %s", f.Rule, f.Severity, f.Message))
	}
	printSkipped(p, "partly checked  ", item.Partial)
	printSkipped(p, "skipped  ", item.Skipped)

	p.Blank()
	p.Paragraph(verdictStyles[item.Verdict].Text(strings.ToUpper(string(item.Verdict))+": "), item.verdictText())
	if item.Remedy != "" && !item.CopyOnly {
		p.Remedy("Next: ", item.Remedy, item.Command)
	}
	var counts ruleCounts
	counts.add(item.Report)
	p.Line(counts.String())
}

var recordNames = map[inspect.Source]string{
	inspect.SourceLive: "the seed's Machines", inspect.SourceShootState: "the saved state",
	inspect.SourceSafetyCopy: "the safety copy", inspect.SourceNodes: "the Nodes",
}

// describeRecord names the complete record, and says whether the Nodes were compared with it.
func (c *Item) describeRecord() string {
	switch {
	case c.Record == "" || c.Record == inspect.SourceNodes:
		return recordNames[c.Record]
	case c.shoot.Gap(inspect.InputNodes) != nil:
		return recordNames[c.Record] + "; the Nodes were not read"
	case c.shoot.Nodes != nil:
		return recordNames[c.Record] + ", and " + words.Count(len(c.shoot.Nodes), "Node")
	default:
		return recordNames[c.Record]
	}
}

// describeSizes leaves out a ShootState that was not read, since most of its size is not known then.
func (c *Item) describeSizes() string {
	if c.Size == nil {
		return ""
	}
	var sizes []string
	if c.shoot.Gap(inspect.InputShootState) == nil {
		sizes = []string{"ShootState " + words.Bytes(c.Size.ShootState)}
		if c.Size.LowerBound != "" {
			sizes[0] += " (at least)"
		}
	}
	if c.Size.Worker > 0 {
		sizes = append(sizes, "Worker "+words.Bytes(c.Size.Worker))
	}
	return strings.Join(sizes, ", ")
}

func printSkipped(p *output.Printer, label string, skips []validate.Skip) {
	var reasons []string
	rules := map[string][]string{}
	for _, skip := range skips {
		if rules[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		rules[skip.Reason] = append(rules[skip.Reason], skip.Rule)
	}
	for _, reason := range reasons {
		p.Paragraph(output.Faint.Text(label), strings.Join(rules[reason], ", ")+": "+reason)
	}
}

// verdictText returns the sentence that follows the verdict.
func (c *Item) verdictText() string {
	switch {
	case c.Verdict == validate.Stop && c.Stage.UnderWay():
		return "this migration will lose machines or stay stuck."
	case c.Verdict == validate.Stop:
		return "a migration now would lose machines or get stuck."
	case c.Verdict == validate.Wait:
		return "the errors are temporary. Run check again in a few minutes, or with --wait."
	case c.Verdict == validate.Unknown:
		return c.Unknown + "."
	case c.shoot.SelfHosted():
		return "no errors in the rules that were checked. A self-hosted shoot cannot be migrated."
	case c.Machines.AtRisk > 0 && len(c.Suppressed) > 0:
		return fmt.Sprintf("only because of --suppress. Up to %s may be deleted after the restore.",
			words.Count(c.Machines.AtRisk, "machine"))
	case len(c.Skipped)+len(c.Partial)+len(c.Suppressed) > 0:
		return "no errors in the rules that were checked."
	case c.Stage.UnderWay():
		return "this migration will keep every machine."
	default:
		return "a migration now would keep every machine."
	}
}

// printFleet writes a row per shoot, in the order given. unlisted counts the named shoots that were not read.
func printFleet(p *output.Printer, items []Item, unlisted int) {
	t := output.NewTable("VERDICT", "NAMESPACE", "NAME", "SEED", "STAGE", "FINDINGS")
	t.WrapLast = true
	verdicts := map[validate.Verdict]int{}
	var rules ruleCounts
	for _, item := range items {
		findings := slices.Compact(words.Map(item.Findings, func(f validate.Finding) string { return f.Rule }))
		if len(item.Suppressed) > 0 {
			findings = append(findings, fmt.Sprintf("(%d suppressed)", len(item.Suppressed)))
		}
		if item.Verdict == validate.Go && len(item.Suppressed) > 0 && item.Machines.AtRisk > 0 {
			findings = append(findings, fmt.Sprintf("(%d at risk)", item.Machines.AtRisk))
		}
		switch {
		case item.CopyOnly:
			findings = append(findings, "(only a copy)")
		case len(item.Unread) > 0 || item.IsIncomplete:
			findings = append(findings, "(not fully read)")
		case item.Verdict == validate.Unknown && item.Record == "":
			findings = append(findings, "(no complete record)")
		}
		t.Add(output.Plain, string(item.Verdict), output.OrDash(item.Namespace), item.Name, output.OrDash(item.Seed),
			string(item.Stage), strings.Join(findings, ", "))
		t.Paint(0, verdictStyles[item.Verdict])
		verdicts[item.Verdict]++
		rules.add(item.Report)
	}
	p.Table(t)

	p.Blank()
	var tally words.Tally
	for _, verdict := range []validate.Verdict{validate.Stop, validate.Unknown, validate.Wait, validate.Go} {
		tally.Add(verdicts[verdict], string(verdict))
	}
	tally.Add(unlisted, "not read")
	worst := &items[0]
	verdict := worst.Verdict
	if unlisted > 0 && verdict != validate.Stop {
		verdict = validate.Unknown
	}
	p.Paragraph(verdictStyles[verdict].Text(strings.ToUpper(string(verdict))+": "),
		words.Count(len(items)+unlisted, "shoot")+": "+tally.String()+".")
	p.Line(rules.String())
	if len(worst.Findings) > 0 || worst.Verdict == validate.Unknown {
		p.Step("", "For details, check one shoot", worst.advisor.Check(words.Flag("--to", worst.To)...))
	}
}

// describeWaiting describes in one line the shoots that check --wait still waits for.
func describeWaiting(waiting []*checkedShoot) string {
	return "waiting for " + words.Join(words.Map(waiting, func(c *checkedShoot) string {
		var rules []string
		for _, f := range c.Report.Findings {
			if f.Severity == validate.Error {
				rules = append(rules, f.Rule)
			}
		}
		return c.Shoot.Name + ": " + cmp.Or(c.Report.Unknown, strings.Join(slices.Compact(rules), ", "))
	}), "; ", 2)
}
