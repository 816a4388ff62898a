package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Comparison is the result of diff, and what it prints as JSON.
type Comparison struct {
	Left    Side             `json:"left,omitzero"`
	Right   Side             `json:"right,omitzero"`
	Changes []inspect.Change `json:"changes"`
	// ControlPlaneNamespace is removed from the front of names in the summary.
	ControlPlaneNamespace string `json:"-"`
}

// Side is one operand of diff.
type Side struct {
	Source inspect.Source `json:"source"`
	// File is set if the operand was a path.
	File     string         `json:"file,omitempty"`
	Format   inspect.Format `json:"format"`
	Machines int            `json:"machines"`
}

// NewSide describes a copy.
func NewSide(c *inspect.Copy, file string) Side {
	return Side{Source: c.Source, File: file, Format: c.Format, Machines: len(c.State.Machines)}
}

func (s Side) name() string { return cmp.Or(s.File, string(s.Source)) }

func (s Side) String() string {
	if s.File != "" {
		return fmt.Sprintf("%s (%s, %s)", s.File, s.Source, words.Count(s.Machines, "machine"))
	}
	return fmt.Sprintf("%s (%s)", s.Source, words.Count(s.Machines, "machine"))
}

// Summary writes a comparison, with the most important changes first.
func (p *Printer) Summary(c *Comparison) {
	p.styled(red, "--- %s", c.Left)
	p.styled(green, "+++ %s", c.Right)
	if len(c.Changes) == 0 {
		p.Line("No differences.")
	}
	p.changes(c, "")
}

const changesShown = 20

func (p *Printer) changes(c *Comparison, indent string) {
	short := func(name string) string { return words.Short(name, c.ControlPlaneNamespace) }
	writeTitle := func(title string) {
		if indent == "" {
			p.blank()
		}
		p.styled(bold, "%s%s", indent, title)
	}
	section := func(s style, title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		writeTitle(title)
		for _, line := range aligned(folded(lines, changesShown)) {
			p.styled(s, "%s  %s", indent, line)
		}
	}
	objectSection := func(kind string, change inspect.ChangeType, s style, sign, verb string) {
		var lines []string
		for _, ch := range c.Changes {
			if ch.Kind == kind && ch.Type == change {
				lines = append(lines, strings.TrimSpace(sign+" "+short(ch.Name)+"  "+cmp.Or(ch.ProviderID, ch.Node)))
			}
		}
		noun := kind
		if kind == inspect.KindMachine {
			noun = "machine"
		}
		section(s, words.Count(len(lines), noun)+" "+verb+":", lines)
	}

	objectSection(inspect.KindMachine, inspect.Removed, red, "-", "lost")
	objectSection(inspect.KindMachine, inspect.Added, green, "+", "added")
	identityChanges, fields := groupFields(c.Changes, short)
	section(red, "Machines with a different VM or node:", identityChanges)
	for _, kind := range []string{inspect.KindMachineDeployment, inspect.KindMachineSet} {
		objectSection(kind, inspect.Removed, red, "-", "removed")
		objectSection(kind, inspect.Added, green, "+", "added")
	}
	if len(fields) > 0 {
		writeTitle("Changed fields:")
	}
	for _, f := range fields[:min(len(fields), changesShown)] {
		p.styled(yellow, "%s  ~ %s", indent, f.change)
		where := "in " + f.kind + " " + f.names[0]
		if len(f.names) > 1 {
			where = "in " + words.Count(len(f.names), f.kind) + ": " + words.List(f.names, 2)
		}
		if f.rollout {
			where += "; this causes a rollout"
		}
		p.paragraph(span{plain, indent + "    "}, where)
	}
	if more := len(fields) - changesShown; more > 0 {
		p.Line(fmt.Sprintf("%s  and %d more", indent, more))
	}
}

// fieldGroup is one change to one field, in all the objects that have it.
type fieldGroup struct {
	kind, change string
	names        []string
	rollout      bool
}

func groupFields(changes []inspect.Change, short func(string) string) (identityChanges []string, groups []*fieldGroup) {
	byChange := map[[2]string]*fieldGroup{}
	for _, change := range changes {
		for _, field := range change.Fields {
			if field.Effect == inspect.EffectIdentity {
				identityChanges = append(identityChanges, "! "+short(change.Name)+"  "+field.String())
				continue
			}
			key := [2]string{change.Kind, field.String()}
			if byChange[key] == nil {
				byChange[key] = &fieldGroup{kind: change.Kind, change: words.Clip(field.String(), 400), rollout: field.Effect == inspect.EffectRollout}
				groups = append(groups, byChange[key])
			}
			byChange[key].names = append(byChange[key].names, short(change.Name))
		}
	}
	return identityChanges, groups
}
