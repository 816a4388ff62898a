package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// CheckItem is one shoot in the output of check.
type CheckItem struct {
	Heading
	// To is the destination seed given with --to.
	To string `json:"to,omitempty"`
	// LastErrors and Overrides come from the shoot's objects, not from rules.
	LastErrors []LastError `json:"lastErrors,omitempty"`
	Overrides  []Override  `json:"overrides,omitempty"`
	*validate.Report

	shoot   *inspect.Snapshot
	advisor advice.Advisor
}

// NewCheckItem returns what check prints of a shoot.
func NewCheckItem(c *operations.CheckedShoot, now time.Time) CheckItem {
	s := c.Shoot
	item := CheckItem{Heading: headingOf(s), Report: c.Report, LastErrors: lastErrors(s), Overrides: activeOverrides(s, now), shoot: s}
	item.advisor = c.Advisor
	item.Unread = c.Unread
	if c.Destination != nil {
		item.To = c.Destination.Name
	}
	return item
}

// ID returns the shoot as namespace/name.
func (c *CheckItem) ID() string { return c.shoot.ID() }

var (
	severityStyles = map[validate.Severity]style{validate.Error: red, validate.Warning: yellow, validate.Info: faint}
	verdictStyles  = map[validate.Verdict]style{validate.Go: green, validate.Wait: yellow, validate.Unknown: yellow, validate.Stop: red}
)

// Check writes one shoot's findings, and ends with the verdict.
func (p *Printer) Check(item *CheckItem) {
	p.heading(item.shoot)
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
	p.errorsAndOverrides(item)
	for _, f := range item.Findings {
		p.blank()
		p.finding(&f, item.ControlPlaneNamespace)
	}
	if len(item.Suppressed)+len(item.Skipped)+len(item.Partial) > 0 {
		p.blank()
	}
	for _, f := range item.Suppressed {
		p.paragraph(span{faint, "suppressed  "}, fmt.Sprintf("%s (%s): %s", f.Rule, f.Severity, f.Message))
	}
	p.skipped("partly checked  ", item.Partial)
	p.skipped("skipped  ", item.Skipped)

	p.blank()
	p.paragraph(span{verdictStyles[item.Verdict], strings.ToUpper(string(item.Verdict)) + ": "}, item.verdictText())
	if item.Remedy != "" && !item.CopyOnly {
		p.remedy("Next: ", item.Remedy, item.Command)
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
func (c *CheckItem) describeRecord() string {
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
func (c *CheckItem) describeSizes() string {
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

const objectsShown = 3

func (p *Printer) finding(f *validate.Finding, controlPlane string) {
	title := " " + f.Rule
	if f.Transient {
		title += " (temporary)"
	}
	p.spans(span{severityStyles[f.Severity], string(f.Severity)}, span{bold, title})
	p.paragraph(span{plain, "  "}, f.Message)
	objects := words.Map(f.Objects, func(object string) string {
		kind, name, _ := strings.Cut(object, "/")
		return kind + "/" + words.Short(name, controlPlane)
	})
	p.paragraph(span{plain, "  Objects: "}, words.List(objects, objectsShown))
	if len(f.Folded) > 0 {
		p.paragraph(span{plain, "  Also causes: "}, strings.Join(f.Folded, ", "))
	}
	p.remedy("  Next: ", f.Remedy, f.Command)
}

// remedy writes a text that ends with its command, if there is one.
func (p *Printer) remedy(label, text, command string) {
	p.step(label, strings.TrimSuffix(text, ": "+command), command)
}

func (p *Printer) skipped(label string, skips []validate.Skip) {
	var reasons []string
	rules := map[string][]string{}
	for _, skip := range skips {
		if rules[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		rules[skip.Reason] = append(rules[skip.Reason], skip.Rule)
	}
	for _, reason := range reasons {
		p.paragraph(span{faint, label}, strings.Join(rules[reason], ", ")+": "+reason)
	}
}

// verdictText returns the sentence that follows the verdict.
func (c *CheckItem) verdictText() string {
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
		return fmt.Sprintf("only because of --suppress. Up to %s may be deleted after the restore.", words.Count(c.Machines.AtRisk, "machine"))
	case len(c.Skipped)+len(c.Partial)+len(c.Suppressed) > 0:
		return "no errors in the rules that were checked."
	case c.Stage.UnderWay():
		return "this migration will keep every machine."
	default:
		return "a migration now would keep every machine."
	}
}

// Fleet writes a row per shoot, in the order given. unlisted counts the named shoots that were not read.
func (p *Printer) Fleet(items []CheckItem, unlisted int) {
	t := newTable("VERDICT", "NAMESPACE", "NAME", "SEED", "STAGE", "FINDINGS")
	t.wrapLast = true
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
		t.add(plain, string(item.Verdict), orDash(item.Namespace), item.Name, orDash(item.Seed), string(item.Stage), strings.Join(findings, ", "))
		t.paint(0, verdictStyles[item.Verdict])
		verdicts[item.Verdict]++
		rules.add(item.Report)
	}
	p.table(t)

	p.blank()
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
	p.paragraph(span{verdictStyles[verdict], strings.ToUpper(string(verdict)) + ": "}, words.Count(len(items)+unlisted, "shoot")+": "+tally.String()+".")
	p.Line(rules.String())
	if len(worst.Findings) > 0 || worst.Verdict == validate.Unknown {
		p.step("", "For details, check one shoot", worst.advisor.Check(words.Flag("--to", worst.To)...))
	}
}
