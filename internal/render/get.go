package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (p *Printer) heading(s *inspect.Snapshot) {
	h := headingOf(s)
	stage := string(h.Stage)
	if h.BoundTo != "" {
		stage += ", bound to " + h.BoundTo
	}
	if op := s.LastOperation(); op.Type != "" && op.State != gardencorev1beta1.LastOperationStateSucceeded {
		stage += fmt.Sprintf(" (%s %s)", op.Type, op.State)
	}
	seed := cmp.Or(h.Seed, "unknown")
	switch {
	case s.SelfHosted():
		seed = "none (self-hosted)"
	case s.Shoot != nil && h.Seed == "":
		seed = "none yet"
	}
	name := s.ID()
	if s.Hibernated() {
		name += " (hibernated)"
	} else if s.Workerless() {
		name += " (workerless)"
	}
	p.spans(span{plain, "Shoot:  "}, span{bold, name})
	p.Line("Stage:  " + stage)
	p.Line(fmt.Sprintf("Seed:   %s, gardenlet %s", seed, cmp.Or(h.Gardenlet, "unknown")))
}

// Shoot writes a shoot's copies, and then the deployments of one of them, or its machines if those are given.
func (p *Printer) Shoot(s Shown, machines *Listing) {
	wide := machines != nil
	p.heading(s.Snapshot)
	p.blank()
	p.copies(s)
	if s.Used == nil || len(s.Used.State.Deployments)+len(s.Used.LeftOut) == 0 {
		return
	}
	p.blank()
	p.Line(fmt.Sprintf("Machines in %s:", s.Used.Source))
	switch {
	case wide:
		p.table(machines.table(false))
	case s.Used.Source == inspect.SourceNodes:
		p.nodeCounts(s)
	default:
		p.deployments(s)
	}
	if leftOut := s.Used.LeftOut; len(leftOut) > 0 {
		p.blank()
		p.styled(red, "A migration would not save %s:", words.Count(len(leftOut), "machine"))
		lines := words.Map(leftOut, func(m inspect.LeftOut) string { return words.Short(m.Name, s.ControlPlaneNamespace) + ": " + m.Reason })
		if !wide {
			lines = folded(lines, machinesShown)
		}
		for _, line := range lines {
			p.paragraph(span{plain, "  "}, line)
		}
	}
}

func (p *Printer) copies(s Shown) {
	t := newTable("COPY", "FORMAT", "MACHINES", "SIZE", "AGE", "AGREES", "NOTE")
	t.wrapLast = true
	for _, c := range s.copies() {
		size, age, agrees := "-", "-", "no"
		if n := storedSize(c); n > 0 {
			size = words.Bytes(n)
		}
		if !c.Time.IsZero() {
			age = words.Age(c.Time, p.Now)
		}
		if c == s.Used {
			agrees = "-"
		} else if s.agrees(c) {
			agrees = "yes"
		}
		note, noteStyle := s.noteOn(c)
		t.add(plain, string(c.Source), string(c.Format), strconv.Itoa(len(c.State.Machines)), size, age, agrees, note)
		t.paint(6, noteStyle)
		if agrees == "no" {
			t.paint(5, yellow)
		}
	}
	if len(t.rows) > 1 {
		p.table(t)
	} else {
		p.Line("There is no copy of the machine state.")
	}
	if s.Only {
		return
	}
	for _, from := range []inspect.Source{inspect.SourceLive, inspect.SourceShootState} {
		if s.Copy(from) == nil && !s.Workerless() {
			p.paragraph(span{faint, "No " + string(from) + " copy: "}, s.WhyAbsent(from)+".")
		}
	}
}

func (s Shown) noteOn(c *inspect.Copy) (string, style) {
	var notes []string
	noteStyle := plain
	switch harm := s.Harm(c); {
	case harm == inspect.HarmLoss:
		notes = append(notes, "duplicate")
		noteStyle = red
	case harm != inspect.HarmNone:
		notes = append(notes, "duplicate")
		noteStyle = yellow
	case s.IsHandOver(c):
		notes = append(notes, "hand-over")
	}
	// If only one copy was read, the restore might prefer another one.
	if c.Source == s.RestoreSource() && !s.Only && !c.Detached {
		notes = append(notes, "restore reads it")
	}
	if c.Source == inspect.SourceLive && !s.Saved() && !c.Detached {
		notes = append(notes, "migration saves it")
	}
	if c.Detached && c.Source != inspect.SourceSafetyCopy {
		notes = append(notes, "from a file")
	}
	if c.Format == inspect.FormatUnreadable {
		noteStyle = red
	}
	return strings.Join(notes, ", "), noteStyle
}

const machinesShown = 5

// folded keeps the first lines, and counts the rest.
func folded(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

func (p *Printer) deployments(s Shown) {
	t := newTable("DEPLOYMENT", "POOL", "ZONE", "SETS", "MACHINES", "STATUS")
	live := s.liveMachines(s.Used)
	for i := range s.Used.State.Deployments {
		d := &s.Used.State.Deployments[i]
		item := deploymentItem(d)
		name := words.Short(d.Name, s.ControlPlaneNamespace)
		if d.Null {
			t.add(red, name, "-", "-", "-", "-", "null entry")
			continue
		}
		var problems []string
		notRunning := 0
		for _, m := range d.Counted() {
			if problem := p.machineProblems(m, live[m.Name], d); problem != "" {
				problems = append(problems, words.Short(m.Name, s.ControlPlaneNamespace)+": "+problem)
			}
			if isNotRunning(live[m.Name]) {
				notRunning++
			}
		}
		status := fmt.Sprintf("%d saved", item.Machines-len(problems))
		if live != nil {
			status = fmt.Sprintf("%d healthy", item.Machines-len(problems))
		}
		if notRunning > 0 {
			status += fmt.Sprintf(", %d not Running", notRunning)
		}
		if others := len(problems) - notRunning; others > 0 {
			status += fmt.Sprintf(", %d with problems", others)
		}
		t.add(plain, name, orDash(item.Pool), orDash(item.Zone), strconv.Itoa(len(d.Sets)), fmt.Sprintf("%d/%d", item.Machines, d.Replicas), status)
		if item.Machines != int(d.Replicas) {
			t.paint(4, yellow)
		}
		for _, line := range folded(problems, machinesShown) {
			t.addFree(yellow, "  "+line)
		}
	}
	p.table(t)
}

func isNotRunning(m *inspect.LiveMachine) bool {
	return m != nil && m.Phase() != machinev1alpha1.MachineRunning
}

// machineProblems lists what is wrong with a machine, or returns "". object is nil for a stored copy.
func (p *Printer) machineProblems(m *inspect.Machine, object *inspect.LiveMachine, d *inspect.Deployment) string {
	var problems []string
	if isNotRunning(object) {
		phase := cmp.Or(string(object.Phase()), "no phase yet")
		if since := cmp.Or(object.DeletionTimestamp, &object.Status.CurrentStatus.LastUpdateTime); !since.IsZero() {
			phase += " for " + words.Age(since.Time, p.Now)
		}
		problems = append(problems, phase)
	}
	if m.ProviderID == "" {
		problems = append(problems, "no providerID")
	}
	if m.Node == "" {
		problems = append(problems, "no node")
	}
	if !slices.ContainsFunc(d.Sets, func(set inspect.MachineSet) bool { return set.Class == m.Class }) {
		problems = append(problems, "no MachineSet uses its class")
	}
	return strings.Join(problems, ", ")
}
