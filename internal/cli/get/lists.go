package get

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// listing is a table of get.
type listing struct {
	// headers is nil for a list of names.
	headers []string
	rows    []listRow
	// endsWithRisk and endsWithNote say what the last column is.
	endsWithRisk, endsWithNote bool
}

type listRow struct {
	id    rowID
	cells []string
	// style is that of the column RISK.
	style output.Style
}

// rowID is the same for the same shoot or machine in every read.
type rowID struct{ shoot, machine string }

func (l *listing) add(id rowID, cells ...string) {
	l.rows = append(l.rows, listRow{id: id, cells: cells})
}

const (
	riskHeader = "RISK"
	// ageHeader is the one column whose change does not make a watch print a row again.
	ageHeader = "FOR"
)

// widestStage is the most room that the column STAGE takes.
const widestStage = len("restoring:100%")

// sortShoots sorts by a field of what -o json prints of a shoot. The field may be nil.
func sortShoots(shoots []shownShoot, field *output.Field) error {
	return output.SortBy(field, shoots, shownShoot.item, "shoot")
}

// shootListing has a row per shoot. It fits 80 columns with a project of 10 characters, a shoot of 11 and a seed of 16.
func shootListing(shoots []shownShoot) *listing {
	l := &listing{headers: []string{"NAMESPACE", "NAME", "STAGE", "SEED", "VMS", riskHeader}, endsWithRisk: true}
	for _, s := range shoots {
		stage, vms := string(s.Stage()), "-"
		if progress := s.status().Progress; progress != nil && (s.Stage().EmptiesSource() || s.Stage().Restores()) {
			stage += fmt.Sprintf(":%d%%", *progress)
		}
		switch {
		case s.Used == nil:
		case s.Only:
			vms = strconv.Itoa(len(s.Used.State.Machines))
		default:
			vms = strconv.Itoa(s.VMs)
		}
		l.addShoot(s, stage, output.OrDash(s.SeedName()), vms, s.Risk.mark().cell)
	}
	return l
}

// longShootListing has a row per shoot, with every column.
func longShootListing(shoots []shownShoot, now time.Time) *listing {
	l := &listing{headers: []string{
		"NAMESPACE", "NAME", "STAGE", "SEED", riskHeader, "COPY", "MACHINES", "TO", "PROGRESS", ageHeader, "HIBERNATED", "NOTE",
	}, endsWithNote: true}
	for _, s := range shoots {
		source, machines := "-", "-"
		if s.Used != nil {
			source = string(s.Used.Source)
			machines = strconv.Itoa(len(s.Used.State.Machines))
		}
		status := s.status()
		progress, age, hibernated := "-", "-", "no"
		if status.Progress != nil {
			progress = fmt.Sprintf("%d%%", *status.Progress)
		}
		if !status.StageSince.IsZero() {
			age = words.Age(status.StageSince, now)
		}
		if s.Shoot == nil {
			hibernated = "-"
		} else if status.Hibernated {
			hibernated = "yes"
		}
		l.addShoot(s, string(s.Stage()), output.OrDash(s.SeedName()), s.Risk.mark().cell,
			source, machines, output.OrDash(status.Destination), progress, age, hibernated, s.notes())
	}
	return l
}

// addShoot adds a row that starts with the shoot's names.
func (l *listing) addShoot(s shownShoot, cells ...string) {
	cells = append([]string{output.OrDash(s.Namespace), s.Name}, cells...)
	l.rows = append(l.rows, listRow{id: rowID{shoot: s.key()}, cells: cells, style: s.Risk.mark().style})
}

func (s shownShoot) key() string { return s.ID() + "/" + s.ControlPlaneNamespace }

func (s shownShoot) notes() string {
	var notes []string
	add := func(applies bool, note string) {
		if applies && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, c := range s.copies() {
		add(s.Harm(c) != inspect.HarmNone, "duplicate")
		add(c.Format == inspect.FormatUnreadable, "unreadable")
		add(len(c.LeftOut) > 0, fmt.Sprintf("%d would not be saved", len(c.LeftOut)))
		add(s.Harm(c) == inspect.HarmNone && c.Format.IsMachineState() && !s.agrees(c), string(c.Source)+" differs")
	}
	add(s.FailedGap() != nil, "not fully read")
	return strings.Join(notes, ", ")
}

// columnListing has a row per shoot, with custom columns.
func columnListing(shoots []shownShoot, columns []output.Column) (*listing, error) {
	l := &listing{headers: words.Map(columns, func(c output.Column) string { return c.Header })}
	for _, s := range shoots {
		item, err := output.DecodeItem(s.item())
		if err != nil {
			return nil, err
		}
		cells := make([]string, len(columns))
		for i, column := range columns {
			if cells[i], err = column.Cell(item); err != nil {
				return nil, err
			}
		}
		l.add(rowID{shoot: s.key()}, cells...)
	}
	return l, nil
}

// shownMachine is a machine with its shoot.
type shownMachine struct {
	shoot *shownShoot
	id    rowID
	*MachineItem
}

func sortedMachines(shoots []shownShoot, field *output.Field) (machines []shownMachine, err error) {
	for i := range shoots {
		if s := &shoots[i]; s.Used != nil {
			key, items := s.key(), s.machineItems(s.Used)
			machines = slices.Grow(machines, len(items))
			for j := range items {
				m := &items[j]
				machines = append(machines, shownMachine{shoot: s, id: rowID{key, cmp.Or(m.Name, m.Node)}, MachineItem: m})
			}
		}
	}
	return machines, output.SortBy(field, machines, func(m shownMachine) MachineItem { return *m.MachineItem }, "machine")
}

// machineListing has a row per machine, sorted by a field of what -o json prints of it. The field may be nil.
func machineListing(shoots []shownShoot, withShoot bool, field *output.Field) (*listing, error) {
	// The first two columns are needed only for several shoots.
	skip := 2
	if withShoot {
		skip = 0
	}
	l := &listing{headers: []string{"SHOOT", "COPY", "NAME", "DEPLOYMENT", "ZONE", "PHASE", "NODE", "PROVIDER-ID"}[skip:]}
	machines, err := sortedMachines(shoots, field)
	l.rows = make([]listRow, 0, len(machines))
	for _, m := range machines {
		s := m.shoot
		l.add(m.id, []string{
			s.ID(), string(s.Used.Source), output.OrDash(m.Name), output.OrDash(words.Short(m.Deployment, s.ControlPlaneNamespace)),
			output.OrDash(m.Zone), output.OrDash(m.Phase), output.OrDash(m.Node), output.OrDash(m.ProviderID),
		}[skip:]...)
	}
	return l, err
}

// nameListing has the machines as kubectl's -o name prints them.
func nameListing(shoots []shownShoot, field *output.Field) (*listing, error) {
	l := &listing{}
	machines, err := sortedMachines(shoots, field)
	for _, m := range machines {
		if m.Name == "" && m.shoot.Used.Source == inspect.SourceNodes {
			l.add(m.id, "node/"+m.Node)
		} else {
			l.add(m.id, "machine.machine.sapcloud.io/"+m.Name)
		}
	}
	return l, err
}

func (l *listing) table(noHeaders bool) *output.Table {
	t := output.NewTable(l.headers...)
	t.HideHeaders = noHeaders || l.headers == nil
	t.WrapLast = l.endsWithNote
	for _, row := range l.rows {
		t.Add(output.Plain, row.cells...)
		if row.style != output.Plain {
			t.Paint(slices.Index(l.headers, riskHeader), row.style)
		}
		if l.endsWithNote {
			t.Paint(len(l.headers)-1, output.Yellow)
		}
	}
	return t
}

// printListing writes a table, unless it has no rows.
func printListing(p *output.Printer, l *listing, noHeaders bool) {
	if len(l.rows) > 0 {
		p.Table(l.table(noHeaders))
	}
}

// sortFields lists the simple paths of --sort-by, for shoots or for machines.
func sortFields(ofMachines bool) []string {
	if ofMachines {
		return output.ScalarFields[MachineItem]()
	}
	return output.ScalarFields[Item]()
}
