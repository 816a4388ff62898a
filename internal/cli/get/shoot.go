package get

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// printShoot writes a shoot's copies, and then the deployments of one of them, or its machines if those are given.
func printShoot(p *output.Printer, s shownShoot, machines *listing) {
	wide := machines != nil
	p.Heading(s.Snapshot)
	p.Blank()
	printCopies(p, s)
	if s.Used == nil || len(s.Used.State.Deployments)+len(s.Used.LeftOut) == 0 {
		return
	}
	p.Blank()
	p.Line(fmt.Sprintf("Machines in %s:", s.Used.Source))
	switch {
	case wide:
		p.Table(machines.table(false))
	case s.Used.Source == inspect.SourceNodes:
		printNodeCounts(p, s)
	default:
		printDeployments(p, s)
	}
	if leftOut := s.Used.LeftOut; len(leftOut) > 0 {
		p.Blank()
		p.Styled(output.Red, "A migration would not save %s:", words.Count(len(leftOut), "machine"))
		lines := words.Map(leftOut, func(m inspect.LeftOut) string {
			return words.Short(m.Name, s.ControlPlaneNamespace) + ": " + m.Reason
		})
		if !wide {
			lines = output.Folded(lines, machinesShown)
		}
		for _, line := range lines {
			p.Paragraph(output.Plain.Text("  "), line)
		}
	}
}

func printCopies(p *output.Printer, s shownShoot) {
	t := output.NewTable("COPY", "FORMAT", "MACHINES", "SIZE", "AGE", "AGREES", "NOTE")
	t.WrapLast = true
	for _, c := range s.copies() {
		size, age, agrees := "-", "-", "no"
		if n := s.storedSize(c); n > 0 {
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
		t.Add(output.Plain, string(c.Source), string(c.Format), strconv.Itoa(len(c.State.Machines)), size, age, agrees, note)
		t.Paint(6, noteStyle)
		if agrees == "no" {
			t.Paint(5, output.Yellow)
		}
	}
	if t.Len() > 1 {
		p.Table(t)
	} else {
		p.Line("There is no copy of the machine state.")
	}
	if s.Only {
		return
	}
	for _, from := range []inspect.Source{inspect.SourceLive, inspect.SourceShootState} {
		if s.Copy(from) == nil && !s.Workerless() {
			p.Paragraph(output.Faint.Text("No "+string(from)+" copy: "), s.WhyAbsent(from)+".")
		}
	}
}

func (s shownShoot) noteOn(c *inspect.Copy) (string, output.Style) {
	var notes []string
	noteStyle := output.Plain
	switch harm := s.Harm(c); {
	case harm == inspect.HarmLoss:
		notes = append(notes, "duplicate")
		noteStyle = output.Red
	case harm != inspect.HarmNone:
		notes = append(notes, "duplicate")
		noteStyle = output.Yellow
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
		noteStyle = output.Red
	}
	return strings.Join(notes, ", "), noteStyle
}

func printDeployments(p *output.Printer, s shownShoot) {
	t := output.NewTable("DEPLOYMENT", "POOL", "ZONE", "SETS", "MACHINES", "STATUS")
	live := s.liveMachines(s.Used)
	for i := range s.Used.State.Deployments {
		d := &s.Used.State.Deployments[i]
		item := deploymentItem(d)
		name := words.Short(d.Name, s.ControlPlaneNamespace)
		if d.Null {
			t.Add(output.Red, name, "-", "-", "-", "-", "null entry")
			continue
		}
		var problems []string
		notRunning := 0
		for _, m := range d.Counted() {
			if problem := machineProblems(p, m, live[m.Name], d); problem != "" {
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
		t.Add(output.Plain, name, output.OrDash(item.Pool), output.OrDash(item.Zone), strconv.Itoa(len(d.Sets)), fmt.Sprintf("%d/%d",
			item.Machines, d.Replicas), status)
		if item.Machines != int(d.Replicas) {
			t.Paint(4, output.Yellow)
		}
		for _, line := range output.Folded(problems, machinesShown) {
			t.AddFree(output.Yellow, "  "+line)
		}
	}
	p.Table(t)
}

func isNotRunning(m *inspect.LiveMachine) bool {
	return m != nil && m.Phase() != machinev1alpha1.MachineRunning
}

// machineProblems lists what is wrong with a machine, or returns "". object is nil for a stored copy.
func machineProblems(p *output.Printer, m *inspect.Machine, object *inspect.LiveMachine, d *inspect.Deployment) string {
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

const machinesShown = 5
