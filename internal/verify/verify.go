// Package verify compares a shoot with an export from before its migration. It is pure.
package verify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Fate is what has become of a machine.
type Fate string

// The fates.
const (
	Kept Fate = "kept"
	Lost Fate = "lost"
	// Replaced is a machine whose VM or node is another now, or in whose place a new one has come.
	Replaced Fate = "replaced"
	// BroughtBack is a Machine that the restore created although the export knew it to be gone.
	BroughtBack Fate = "brought-back"
	// ScaledDown is a machine that the autoscaler has removed.
	ScaledDown Fate = "scaled-down"
	// New is a machine that has been added since the export.
	New Fate = "new"
	// InTransit is a machine that is in the saved state, and that the restore has yet to create.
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
	// NotAdopted and NewClass are notes on a machine that exists.
	NotAdopted bool   `json:"notAdopted,omitempty"`
	NewClass   string `json:"newClass,omitempty"`
}

// Result is the answer for one shoot.
type Result string

// The results.
const (
	OK     Result = "ok"
	Failed Result = "failed"
	// Unfinished means that nothing is wrong so far, but the migration is still under way.
	Unfinished Result = "unfinished"
	// Unknown means that the shoot's machines could not be read.
	Unknown Result = "unknown"
)

// Report is the verification of one shoot.
type Report struct {
	Namespace             string        `json:"namespace"`
	Name                  string        `json:"name"`
	ControlPlaneNamespace string        `json:"controlPlaneNamespace"`
	Stage                 inspect.Stage `json:"stage"`
	// From is the seed at the time of the export, and Seed the one now.
	From       string       `json:"from,omitempty"`
	Seed       string       `json:"seed"`
	ExportedAt time.Time    `json:"exportedAt"`
	Result     Result       `json:"result"`
	Counts     map[Fate]int `json:"counts"`
	// Machines are sorted worst first.
	Machines []Machine `json:"machines"`
	// Problems fail the verification, and Notes do not.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

// Input is what Compare judges.
type Input struct {
	Export *inspect.Export
	// Before is Export.Copy().
	Before *inspect.Copy
	Shoot  *inspect.Snapshot
	// SourceController is machine-controller-manager in the export's seed, if the shoot has left that.
	// SourceUnknown says why it was not read.
	SourceController *inspect.Controller
	SourceUnknown    string
}

// Compare tells what has become of each machine.
func Compare(in Input) *Report {
	s := in.Shoot
	r := &Report{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace, Stage: s.Stage(),
		From: in.Export.Shoot.Seed, Seed: s.SeedName(), ExportedAt: in.Export.Time,
		Counts: map[Fate]int{}, Machines: []Machine{}, Problems: []string{}, Notes: []string{},
	}
	if gap := s.Gap(inspect.InputObjects); gap != nil && (gap.Failed || len(in.Before.State.Machines)+len(in.Before.LeftOut) > 0) {
		r.Result, r.Notes = Unknown, []string{"The machines are not known: " + gap.Reason + "."}
		return r
	}
	r.Machines = append(r.Machines, newComparison(in).fates()...)
	slices.SortStableFunc(r.Machines, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(slices.Index(Fates, a.Fate), slices.Index(Fates, b.Fate)), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range r.Machines {
		r.Counts[m.Fate]++
	}
	r.checkSurroundings(in)

	switch {
	case len(r.Problems) > 0 || (len(r.Machines) > 0 && r.Machines[0].Fate.Bad()):
		r.Result = Failed
	case r.Counts[InTransit] > 0 || s.Stage() == inspect.StageMigrating:
		r.Result = Unfinished
	default:
		r.Result = OK
	}
	return r
}

func (r *Report) checkSurroundings(in Input) {
	s := in.Shoot
	moved := r.From != "" && r.From != r.Seed
	switch {
	case !moved && r.From != "" && !s.Stage().UnderWay() && !in.Export.Shoot.Stage.InDestination():
		r.Notes = append(r.Notes, "The shoot is still on "+r.Seed+", where it was exported.")
	case moved && in.SourceUnknown != "":
		r.Notes = append(r.Notes, fmt.Sprintf("Whether machine-controller-manager is gone from %s is not known: %s.", r.From, in.SourceUnknown))
	case moved && in.SourceController.Running():
		where := "still runs in " + r.From
		if s.Controller.Running() {
			where = "runs in both " + r.From + " and " + r.Seed
		}
		r.Problems = append(r.Problems, fmt.Sprintf("machine-controller-manager %s. Each deletes the VMs that it has no Machine for. Stop the one in %s at once.", where, r.From))
	}

	if gap := s.Gap(inspect.InputController); gap != nil && s.Stage().InDestination() {
		r.Notes = append(r.Notes, fmt.Sprintf("Whether machine-controller-manager runs in %s is not known: %s.", r.Seed, gap.Reason))
	}
	if missing := r.Counts[Lost] + r.Counts[InTransit]; s.Stage().InDestination() && s.Controller.Running() && missing > 0 {
		r.Problems = append(r.Problems, fmt.Sprintf("machine-controller-manager runs in %s before %s are back, and deletes their VMs. Scale it to 0 at once, then run: %s",
			r.Seed, words.Count(missing, "machine"), words.Command("repair", s.Namespace, s.Name)))
	}
	if c := s.Copy(inspect.SourceWorker); c != nil && s.Stage() == inspect.StageIdle {
		text := fmt.Sprintf("The Worker still holds %s, which the next restore would read. To remove it: %s", c.Describe(), words.Command("repair", s.Namespace, s.Name, "--apply"))
		if harm := s.Harm(c); harm == inspect.HarmLoss {
			r.Problems = append(r.Problems, text)
		} else if harm != inspect.HarmNone {
			r.Notes = append(r.Notes, fmt.Sprintf("The Worker still holds %s, which gardenlets from 1.134 would read.", c.Describe()))
		}
	}
}
