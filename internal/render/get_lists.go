package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Listing is a table of get.
type Listing struct {
	// headers is nil for a list of names.
	headers []string
	rows    []listRow
	// hasNote says that the last column is a note.
	hasNote bool
}

type listRow struct {
	id    rowID
	cells []string
}

// rowID is the same for the same shoot or machine in every read.
type rowID struct{ shoot, machine string }

func (l *Listing) add(id rowID, cells ...string) {
	l.rows = append(l.rows, listRow{id: id, cells: cells})
}

// ageHeader is the one column whose change does not make a watch print a row again.
const ageHeader = "FOR"

// SortShoots sorts by a field of what -o json prints of a shoot. The field may be nil.
func SortShoots(shoots []Shown, field *Field) error {
	return sortBy(field, shoots, Shown.item, "shoot")
}

// ShootListing has a row per shoot.
func ShootListing(shoots []Shown, now time.Time) *Listing {
	l := &Listing{headers: []string{"NAMESPACE", "NAME", "STAGE", "SEED", "COPY", "MACHINES", "TO", "PROGRESS", ageHeader, "HIBERNATED", "NOTE"}, hasNote: true}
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
		l.add(rowID{shoot: s.key()}, orDash(s.Namespace), s.Name, string(s.Stage()), orDash(s.SeedName()), source, machines, orDash(status.Destination), progress, age, hibernated, s.notes())
	}
	return l
}

func (s Shown) key() string { return s.ID() + "/" + s.ControlPlaneNamespace }

func (s Shown) notes() string {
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
	add(len(headingOf(s.Snapshot).Unread) > 0, "not fully read")
	return strings.Join(notes, ", ")
}

// ColumnListing has a row per shoot, with custom columns.
func ColumnListing(shoots []Shown, columns []Column) (*Listing, error) {
	l := &Listing{headers: words.Map(columns, func(c Column) string { return c.header })}
	for _, s := range shoots {
		item, err := decodeItem(s.item())
		if err != nil {
			return nil, err
		}
		cells := make([]string, len(columns))
		for i, column := range columns {
			if cells[i], err = column.cell(item); err != nil {
				return nil, err
			}
		}
		l.add(rowID{shoot: s.key()}, cells...)
	}
	return l, nil
}

// shownMachine is a machine with its shoot.
type shownMachine struct {
	shoot *Shown
	id    rowID
	*MachineItem
}

func sortedMachines(shoots []Shown, field *Field) (machines []shownMachine, err error) {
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
	return machines, sortBy(field, machines, func(m shownMachine) MachineItem { return *m.MachineItem }, "machine")
}

// MachineListing has a row per machine, sorted by a field of what -o json prints of it. The field may be nil.
func MachineListing(shoots []Shown, withShoot bool, field *Field) (*Listing, error) {
	// The first two columns are needed only for several shoots.
	skip := 2
	if withShoot {
		skip = 0
	}
	l := &Listing{headers: []string{"SHOOT", "COPY", "NAME", "DEPLOYMENT", "ZONE", "PHASE", "NODE", "PROVIDER-ID"}[skip:]}
	machines, err := sortedMachines(shoots, field)
	l.rows = make([]listRow, 0, len(machines))
	for _, m := range machines {
		s := m.shoot
		l.add(m.id, []string{
			s.ID(), string(s.Used.Source), orDash(m.Name), orDash(words.Short(m.Deployment, s.ControlPlaneNamespace)),
			orDash(m.Zone), orDash(m.Phase), orDash(m.Node), orDash(m.ProviderID),
		}[skip:]...)
	}
	return l, err
}

// NameListing has the machines as kubectl's -o name prints them.
func NameListing(shoots []Shown, field *Field) (*Listing, error) {
	l := &Listing{}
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

func (l *Listing) table(noHeaders bool) *table {
	t := newTable(l.headers...)
	t.hideHeaders = noHeaders || l.headers == nil
	t.wrapLast = l.hasNote
	for _, row := range l.rows {
		t.add(plain, row.cells...)
		if l.hasNote {
			t.paint(len(l.headers)-1, yellow)
		}
	}
	return t
}

// Listing writes a table, unless it has no rows.
func (p *Printer) Listing(l *Listing, noHeaders bool) {
	if len(l.rows) > 0 {
		p.table(l.table(noHeaders))
	}
}
