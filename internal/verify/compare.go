package verify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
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

// Input is what Compare compares.
type Input struct {
	Export *inspect.Export
	// Before is Export.Copy(), and Path is the export's file.
	Before *inspect.Copy
	Path   string
	// IsSafetyCopy says that Export is the shoot's safety copy, and has no file.
	IsSafetyCopy bool
	Shoot        *inspect.Snapshot
	Now          time.Time
	Seen         Seen
	// Nodes is set if there is no export. Export then only names the shoot, and Compare derives Before.
	Nodes *NodeRecord
	// Invocation is repeated by the commands in the report.
	Invocation advice.Invocation
}

func (in Input) advisor() advice.Advisor {
	in.Invocation.NamedExport = in.Path
	return in.Invocation.For(in.Shoot)
}

// Moved reports whether the shoot has been bound since the export, or was migrating or being rescued then.
func Moved(export *inspect.Export, s *inspect.Snapshot) bool {
	from := export.Shoot.Seed
	switch {
	case s.Stage().IsBound() || export.Shoot.Stage.UnderWay() || export.Recreated != nil:
		return true
	case from == "":
		// An export from a bare ShootState names no seed.
		return s.RestoreEnded() || s.BoundAt().After(export.Time)
	default:
		// The shoot may have been migrated to another seed and back.
		return (s.Shoot != nil && from != s.SeedName()) || (s.RestoreEnded() && s.LastOperation().LastUpdateTime.After(export.Time))
	}
}

// Compare reports what has happened to each machine since the export.
func Compare(in Input) *Report {
	if in.Nodes != nil {
		in.Before, in.Shoot = in.Nodes.expect(in.Shoot)
	}
	s := in.Shoot
	r := &Report{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace, Stage: s.Stage(),
		From: in.Export.Shoot.Seed, Seed: s.SeedName(), ExportedAt: in.Export.Time, Moved: in.HasMoved(s),
		Counts: map[Fate]int{}, Machines: []Machine{}, Problems: []string{}, Notes: []string{}, Unsettled: []string{},
	}
	if in.Nodes != nil {
		r.Against = inspect.SourceNodes
	} else if in.IsSafetyCopy {
		r.Against = inspect.SourceSafetyCopy
	}
	if in.IsSafetyCopy && r.Stage.IsIdle() && !s.RestoreEnded() {
		if hibernates, _ := s.Hibernation(); hibernates && !in.exportIsEmpty() {
			r.setUnknown(&unknown{"the shoot has been hibernated since its migration, which has deleted its VMs", advice.Step{Text: "Nothing is left to verify."}})
			return r
		}
		r.Notes = append(r.Notes, "The shoot has been reconciled since its migration, so a machine may have been replaced for another reason.")
	}
	// What was read may belong to two stages.
	if gap := s.Gap(inspect.InputShoot); gap != nil && gap.Failed {
		r.setUnknown(in.unread(gap))
		return r
	}
	gap := s.Gap(inspect.InputObjects)
	if gap != nil && (gap.Failed || !in.exportIsEmpty() || (in.Nodes != nil && len(s.Nodes) > 0)) {
		r.setUnknown(in.unread(gap))
		r.Notes = []string{"The machines could not be read: " + gap.Reason + "."}
		return r
	}

	c := newComparison(in, !r.Stayed())
	r.Unsettled = append(r.Unsettled, c.unsettled()...)
	r.Unsettled = append(r.Unsettled, c.unsettledRescue()...)
	if in.Nodes != nil || c.inDestination() {
		r.Unsettled = append(r.Unsettled, c.unsettledNodes()...)
	}
	r.Notes = append(r.Notes, c.rescueNotes()...)
	newlyPreserved, preservedUnknown := c.checkPreserved()
	if in.Nodes != nil {
		r.Machines = append(r.Machines, c.fatesByNodes()...)
		r.Notes = append(r.Notes, r.notesOnNodes(in)...)
		c = c.withoutExport()
	} else {
		r.Machines = append(r.Machines, c.fates()...)
	}
	slices.SortStableFunc(r.Machines, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(slices.Index(Fates, a.Fate), slices.Index(Fates, b.Fate)), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range r.Machines {
		r.Counts[m.Fate]++
	}
	for _, problem := range []string{c.deniedSave(), c.expectedFailure()} {
		if problem != "" {
			r.Problems = append(r.Problems, problem)
		}
	}
	r.Problems = append(r.Problems, newlyPreserved...)
	if c.forecast.GaveUp {
		r.Notes = append(r.Notes, "gardenlet has stopped retrying, so the migration does not continue. For details, run: "+c.advisor().Check())
	}
	if r.Stayed() && in.Nodes == nil {
		r.Notes = append(r.Notes, "The shoot is still on "+r.Seed+", where it was exported.")
	}
	r.checkControllers(s, c.forecast)
	r.checkWorkerState(in)

	open := cmp.Or(r.whyUnknown(in), preservedUnknown)
	switch {
	case len(r.Problems) > 0 || (len(r.Machines) > 0 && r.Machines[0].Fate.Bad()):
		r.Result = Failed
		if open != nil && in.isRescue() {
			r.Notes = append(r.Notes, "There may be more: "+open.reason+".")
		}
	case open != nil:
		r.setUnknown(open)
	case !r.Stage.IsIdle() || len(r.Unsettled) > 0:
		r.Result = Unfinished
	default:
		r.Result = OK
	}
	return r
}

// Stayed reports whether the shoot is known not to have been bound since the export.
func (r *Report) Stayed() bool { return !r.Moved && r.From != "" && r.Seed != "" }

func (in Input) exportIsEmpty() bool {
	return len(in.Before.State.Machines) == 0 && len(in.Before.LeftOut) == 0
}

func (r *Report) setUnknown(open *unknown) {
	r.Result, r.Unknown, r.Remedy, r.Command = Unknown, open.reason, open.step.String(), open.step.Command
}

// checkControllers reports a machine-controller-manager in the wrong seed, and the seeds that could not be checked.
func (r *Report) checkControllers(s *inspect.Snapshot, forecast *inspect.Forecast) {
	if gap := s.Gap(inspect.InputOtherSeeds); gap != nil && r.From != "" && r.From != r.Seed {
		r.Notes = append(r.Notes, fmt.Sprintf("It is not known whether machine-controller-manager was removed from %s: %s.", r.From, gap.Reason))
	}
	for _, seed := range forecast.MisplacedControllers {
		where := "is still running in " + seed
		if forecast.ControllerRuns && seed != r.Seed {
			where = "is running in both " + seed + " and " + r.Seed
		}
		r.Problems = append(r.Problems, fmt.Sprintf("machine-controller-manager %s. It deletes every VM that has no Machine in its seed. Stop it in %s immediately.", where, seed))
	}
	if gap := s.Gap(inspect.InputController); gap != nil && s.Stage().InDestination() {
		r.Notes = append(r.Notes, fmt.Sprintf("It is not known whether machine-controller-manager is running in %s: %s.", r.Seed, gap.Reason))
	}
}

// checkWorkerState reports state that is left in the Worker of an idle shoot.
func (r *Report) checkWorkerState(in Input) {
	s := in.Shoot
	c := s.Copy(inspect.SourceWorker)
	if c == nil || !s.Stage().IsIdle() {
		return
	}
	switch s.Harm(c) {
	case inspect.HarmNone:
	case inspect.HarmLoss:
		r.Problems = append(r.Problems, fmt.Sprintf("The Worker still holds %s, which the next restore would read. To remove it, run: %s",
			c.Describe(), in.advisor().Repair("")))
	default:
		r.Notes = append(r.Notes, fmt.Sprintf("The Worker still holds %s, which gardenlet 1.134 or later would read.", c.Describe()))
	}
}
