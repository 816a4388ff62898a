package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Shoots writes a row per shoot or, if wide, a row per machine.
func (p *Printer) Shoots(shoots []Shown, wide bool) {
	if wide {
		p.table(machineTable(shoots, true))
		return
	}
	t := newTable("NAMESPACE", "NAME", "STAGE", "SEED", "COPY", "MACHINES", "NOTE")
	t.wrapLast = true
	for _, s := range shoots {
		source, machines := "-", "-"
		if s.Used != nil {
			source = string(s.Used.Source)
			machines = strconv.Itoa(len(s.Used.State.Machines))
		}
		t.add(plain, orDash(s.Namespace), s.Name, string(s.Stage()), orDash(s.SeedName()), source, machines, s.notes())
		t.paint(6, yellow)
	}
	p.table(t)
}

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

func machineTable(shoots []Shown, withShoot bool) *table {
	// The first two columns are needed only for several shoots.
	skip := 2
	if withShoot {
		skip = 0
	}
	t := newTable([]string{"SHOOT", "COPY", "NAME", "DEPLOYMENT", "ZONE", "PHASE", "NODE", "PROVIDER-ID"}[skip:]...)
	for _, s := range shoots {
		if s.Used == nil {
			continue
		}
		id := s.ID()
		live := s.liveMachines(s.Used)
		for _, m := range s.Used.State.Machines {
			phase := ""
			if object := live[m.Name]; object != nil {
				phase = string(object.Phase())
			}
			t.add(plain, []string{
				id, string(s.Used.Source), m.Name, words.Short(m.Deployment, s.ControlPlaneNamespace),
				orDash(m.Zone), orDash(phase), orDash(m.Node), orDash(m.ProviderID),
			}[skip:]...)
		}
	}
	return t
}

// MachineNames writes the machines as kubectl's -o name does.
func (p *Printer) MachineNames(shoots []Shown) {
	for _, s := range shoots {
		if s.Used != nil {
			for _, m := range s.Used.State.Machines {
				p.Line("machine.machine.sapcloud.io/" + m.Name)
			}
		}
	}
}
