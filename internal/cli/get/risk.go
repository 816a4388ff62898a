package get

import (
	"cmp"
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Risk is what the forecast holds against a shoot's VMs.
type Risk string

// The risks. None is no go: get reads no Nodes, and applies no rules.
const (
	riskDanger  Risk = "danger"
	riskStuck   Risk = "stuck"
	riskAtRisk  Risk = "at-risk"
	riskIfMoved Risk = "if-moved"
	riskUnknown Risk = "unknown"
	riskNone    Risk = "none"
)

// mark is how a table shows a Risk.
type mark struct {
	risk    Risk
	cell    string
	style   output.Style
	meaning string
}

// marks has the worst first. A cell has at most 8 characters, so that the table fits 80 columns.
var marks = []mark{
	{riskDanger, "DANGER", output.Red, "the migration deletes or replaces VMs"},
	{riskStuck, "stuck", output.Red, "the migration cannot finish"},
	{riskAtRisk, "at-risk", output.Yellow, "the migration may cost VMs"},
	{riskIfMoved, "if-moved", output.Yellow, "a migration now could cost VMs or get stuck"},
	{riskUnknown, "unknown", output.Yellow, "what was read does not tell"},
	{riskNone, "-", output.Plain, ""},
}

func (r Risk) rank() int  { return slices.IndexFunc(marks, func(m mark) bool { return m.risk == r }) }
func (r Risk) mark() mark { return marks[r.rank()] }

// outlook is what get shows of a shoot's forecast.
type outlook struct {
	Risk Risk
	// VMs counts those in any copy that are not known to be gone.
	VMs int
}

// outlookOf asks the forecast. knowsControllers is false if machine-controller-manager could not be looked at.
func outlookOf(s *inspect.Snapshot, knowsControllers bool) outlook {
	f := s.Forecast()
	o := outlook{Risk: riskOf(s, f, knowsControllers)}
	for i := range f.Machines {
		if m := &f.Machines[i]; m.HasVM() && m.Fate != inspect.FateGone {
			o.VMs++
		}
	}
	return o
}

func riskOf(s *inspect.Snapshot, f *inspect.Forecast, knowsControllers bool) Risk {
	// A state that has lost its machines lists none that could be lost.
	isBelowMinimum := slices.ContainsFunc(f.Shortfalls, func(short inspect.Shortfall) bool { return short.Kind == inspect.ShortOfMinimum })
	// A duplicate that lists every machine loses none yet.
	isAtRisk := slices.ContainsFunc(f.Machines, func(m inspect.MachineForecast) bool { return m.IsAtRisk() && m.HasVM() }) ||
		slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return s.Harm(c) == inspect.HarmLoss })
	mayBeMoving := !s.Stage().IsIdle() && !f.CopyOnly
	switch {
	case len(f.MisplacedControllers) > 0, mayBeMoving && len(f.With(inspect.FateLost, inspect.FateReplaced)) > 0:
		return riskDanger
	case !mayBeMoving && (f.Loses() || isAtRisk):
		return riskIfMoved
	case f.Loses(), f.Saved && f.Copy != nil && f.Copy.Format == inspect.FormatUnreadable && !f.Copy.PastLimit():
		return riskStuck
	case mayBeMoving && isBelowMinimum:
		return riskDanger
	case f.GaveUp:
		return riskStuck
	case isAtRisk:
		return riskAtRisk
	case !f.Clean(), f.CopyOnly, s.FailedGap() != nil, s.Stage().UnderWay() && !knowsControllers:
		return riskUnknown
	default:
		return riskNone
	}
}

// worstFirst puts the marked shoots first, and of those the ones that are moving, which cannot wait.
func worstFirst(shoots []shownShoot) []shownShoot {
	rank := func(s shownShoot) int {
		if s.Risk != riskNone && (s.Risk == riskDanger || s.Stage().IsBound()) {
			return s.Risk.rank() - len(marks)
		}
		return s.Risk.rank()
	}
	return slices.SortedStableFunc(slices.Values(shoots), func(a, b shownShoot) int { return cmp.Compare(rank(a), rank(b)) })
}

const commandsShown = 3

// printNextSteps explains each mark that the shoots have, and says what to run.
func printNextSteps(c *output.Console, shoots []shownShoot) {
	shoots = worstFirst(shoots)
	for _, m := range marks[:riskNone.rank()] {
		var commands []string
		for _, s := range shoots {
			if s.Risk == m.risk {
				commands = append(commands, s.Advisor.Check())
			}
		}
		if len(commands) == 0 {
			continue
		}
		c.ToStderr(func(p *output.Printer) {
			p.Blank()
			p.Paragraph(m.style.Text(m.cell+": "), m.meaning+". To see what to do:")
			for _, command := range output.Folded(commands, commandsShown) {
				p.Styled(output.Bold, "  %s", command)
			}
		})
	}
}
