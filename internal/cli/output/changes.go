package output

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ChangesShown is how many lines a list of changes or machines has.
const ChangesShown = 20

// Changes writes the differences between two states, the most important first.
func (p *Printer) Changes(changes []inspect.Change, controlPlane, indent string) {
	short := func(name string) string { return words.Short(name, controlPlane) }
	writeTitle := func(title string) {
		if indent == "" {
			p.Blank()
		}
		p.Styled(Bold, "%s%s", indent, title)
	}
	section := func(s Style, title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		writeTitle(title)
		for _, line := range Aligned(Folded(lines, ChangesShown)) {
			p.Styled(s, "%s  %s", indent, line)
		}
	}
	objectSection := func(kind string, change inspect.ChangeType, s Style, sign, verb string) {
		var lines []string
		for _, ch := range changes {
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

	objectSection(inspect.KindMachine, inspect.Removed, Red, "-", "lost")
	objectSection(inspect.KindMachine, inspect.Added, Green, "+", "added")
	identityChanges, fields := groupFields(changes, short)
	section(Red, "Machines with a different VM or node:", identityChanges)
	for _, kind := range []string{inspect.KindMachineDeployment, inspect.KindMachineSet} {
		objectSection(kind, inspect.Removed, Red, "-", "removed")
		objectSection(kind, inspect.Added, Green, "+", "added")
	}
	if len(fields) > 0 {
		writeTitle("Changed fields:")
	}
	for _, f := range fields[:min(len(fields), ChangesShown)] {
		p.Styled(Yellow, "%s  ~ %s", indent, f.change)
		where := "in " + f.kind + " " + f.names[0]
		if len(f.names) > 1 {
			where = "in " + words.Count(len(f.names), f.kind) + ": " + words.List(f.names, 2)
		}
		if f.rollout {
			where += "; this causes a rollout"
		}
		p.Paragraph(Plain.Text(indent+"    "), where)
	}
	if more := len(fields) - ChangesShown; more > 0 {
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
				byChange[key] = &fieldGroup{
					kind: change.Kind, change: words.Clip(field.String(), 400), rollout: field.Effect == inspect.EffectRollout,
				}
				groups = append(groups, byChange[key])
			}
			byChange[key].names = append(byChange[key].names, short(change.Name))
		}
	}
	return identityChanges, groups
}
