package verify

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Fate is what has happened to a machine.
type Fate string

// The fates.
const (
	Kept Fate = "kept"
	Lost Fate = "lost"
	// Replaced is a machine that has a different VM or node now, or that a new machine has replaced.
	Replaced Fate = "replaced"
	// BroughtBack is a Machine that the restore created although it no longer existed at the time of the export.
	BroughtBack Fate = "brought-back"
	// ScaledDown is a machine that the autoscaler has removed.
	ScaledDown Fate = "scaled-down"
	// New is a machine that has been added since the export.
	New Fate = "new"
	// InTransit is a machine that is in the saved state, and that the restore has not created yet.
	InTransit Fate = "in-transit"
)

// Fates lists the fates, worst first.
var Fates = []Fate{Lost, Replaced, BroughtBack, InTransit, ScaledDown, New, Kept}

// Bad reports whether the fate fails the verification.
func (f Fate) Bad() bool { return f == Lost || f == Replaced || f == BroughtBack }

// Machine is one machine's result.
type Machine struct {
	inspect.Identity
	Fate   Fate   `json:"status"`
	Detail string `json:"detail,omitempty"`
	// Phase, NotAdopted and NewClass are notes on a machine that exists.
	Phase      string `json:"phase,omitempty"`
	NotAdopted bool   `json:"notAdopted,omitempty"`
	NewClass   string `json:"newClass,omitempty"`
}

// Result is the answer for one shoot.
type Result string

// The results.
const (
	OK     Result = "ok"
	Failed Result = "failed"
	// Unfinished means that nothing is wrong so far, but the migration is in progress or the machines have not settled.
	Unfinished Result = "unfinished"
	// Unknown means that information that the result needs is missing.
	Unknown Result = "unknown"
)

// Report is the verification of one shoot.
type Report struct {
	Namespace             string        `json:"namespace"`
	Name                  string        `json:"name"`
	ControlPlaneNamespace string        `json:"controlPlaneNamespace"`
	Stage                 inspect.Stage `json:"stage"`
	// Against is "safety-copy" or "nodes" if there is no export. With the Nodes, From and ExportedAt describe their first read.
	Against inspect.Source `json:"against,omitempty"`
	// From is the seed at the time of the export, and Seed is the current seed.
	From       string    `json:"from,omitempty"`
	Seed       string    `json:"seed"`
	ExportedAt time.Time `json:"exportedAt"`
	// Moved says that the shoot has been bound to another seed since the export.
	Moved  bool   `json:"moved"`
	Result Result `json:"result"`
	// Unknown is the reason for the result Unknown.
	Unknown string `json:"unknown,omitempty"`
	// Remedy is the step that settles it. It ends with Command, if there is one.
	Remedy  string `json:"remedy,omitempty"`
	Command string `json:"command,omitempty"`
	// Unsettled counts the machines that machine-controller-manager is not done with, as in "2 Pending".
	Unsettled []string     `json:"unsettled"`
	Counts    map[Fate]int `json:"counts"`
	// Machines are sorted worst first.
	Machines []Machine `json:"machines"`
	// Problems fail the verification, and Notes do not.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

// Stayed reports whether the shoot is known not to have been bound since the export.
func (r *Report) Stayed() bool { return !r.Moved && r.From != "" && r.Seed != "" }

// Text returns the fate in words.
func (f Fate) Text() string { return strings.ReplaceAll(string(f), "-", " ") }

// Tally counts the machines by their fate. For the result Unknown it returns the reason.
func (r *Report) Tally() string {
	if r.Result == Unknown {
		return r.Unknown
	}
	var counts words.Tally
	for _, fate := range Fates {
		counts.Add(r.Counts[fate], fate.Text())
	}
	if len(r.Problems) > 0 {
		counts = append(counts, words.Count(len(r.Problems), "problem"))
	}
	tally := cmp.Or(counts.String(), "no machines")
	if len(r.Unsettled) == 0 {
		return tally
	}
	if r.Result == Unfinished {
		tally += " so far"
	}
	return tally + "; " + strings.Join(r.Unsettled, ", ")
}

// ID returns the shoot as namespace/name, or the name alone if the namespace is not known.
func (r *Report) ID() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// Affected returns the machines that fail the verification.
func (r *Report) Affected() (machines []Machine) {
	for _, m := range r.Machines {
		if m.Fate.Bad() {
			machines = append(machines, m)
		}
	}
	return machines
}

// String describes the result in one line.
func (m Machine) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s  %s  %s  %s", cmp.Or(m.Name, "Node "+m.Node), m.Fate.Text(), m.ProviderID, m.Detail))
}
