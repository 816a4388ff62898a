// Package verify compares a shoot with an export from before its migration. It is pure.
package verify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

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
	// Unfinished means that nothing is wrong so far, but the migration is under way or the machines have not settled.
	Unfinished Result = "unfinished"
	// Unknown means that something which the answer needs is not known.
	Unknown Result = "unknown"
)

// Report is the verification of one shoot.
type Report struct {
	Namespace             string        `json:"namespace"`
	Name                  string        `json:"name"`
	ControlPlaneNamespace string        `json:"controlPlaneNamespace"`
	Stage                 inspect.Stage `json:"stage"`
	// From is the seed at the time of the export, and Seed the one now.
	From       string    `json:"from,omitempty"`
	Seed       string    `json:"seed"`
	ExportedAt time.Time `json:"exportedAt"`
	// Moved says that the shoot has been bound to another seed since the export.
	Moved  bool   `json:"moved"`
	Result Result `json:"result"`
	// Unknown is the reason for the result Unknown.
	Unknown string `json:"unknown,omitempty"`
	// Unsettled counts the machines that machine-controller-manager is not done with, as in "2 Pending".
	Unsettled []string     `json:"unsettled"`
	Counts    map[Fate]int `json:"counts"`
	// Machines are sorted worst first.
	Machines []Machine `json:"machines"`
	// Problems fail the verification, and Notes do not.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

// Input is what Compare judges.
type Input struct {
	Export *inspect.Export
	// Before is Export.Copy(), and Path the export's file.
	Before *inspect.Copy
	Path   string
	Shoot  *inspect.Snapshot
	Now    time.Time
	Seen   Seen
}

// Moved reports whether the shoot has been bound since the export, or was migrating then.
func Moved(export *inspect.Export, s *inspect.Snapshot) bool {
	from, stage, op := export.Shoot.Seed, s.Stage(), s.LastOperation()
	restored := op.Type == gardencorev1beta1.LastOperationTypeRestore
	switch {
	case stage == inspect.StagePending || stage.UnderWay() || export.Shoot.Stage.UnderWay():
		return true
	case from == "":
		// An export from a bare ShootState names no seed.
		return restored || s.BoundAt().After(export.Time)
	default:
		// It may have gone to another seed and come back.
		return (s.Shoot != nil && from != s.SeedName()) || (restored && op.LastUpdateTime.After(export.Time))
	}
}

// Compare tells what has become of each machine.
func Compare(in Input) *Report {
	s := in.Shoot
	r := &Report{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace, Stage: s.Stage(),
		From: in.Export.Shoot.Seed, Seed: s.SeedName(), ExportedAt: in.Export.Time, Moved: Moved(in.Export, s),
		Counts: map[Fate]int{}, Machines: []Machine{}, Problems: []string{}, Notes: []string{}, Unsettled: []string{},
	}
	exported := len(in.Before.State.Machines) + len(in.Before.LeftOut)
	if gap := s.Gap(inspect.InputObjects); gap != nil && (gap.Failed || exported > 0) {
		r.Result, r.Unknown, r.Notes = Unknown, gap.Reason, []string{"The machines are not known: " + gap.Reason + "."}
		return r
	}

	c := newComparison(in, !r.Stayed())
	r.Machines = append(r.Machines, c.fates()...)
	slices.SortStableFunc(r.Machines, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(slices.Index(Fates, a.Fate), slices.Index(Fates, b.Fate)), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range r.Machines {
		r.Counts[m.Fate]++
	}
	r.Unsettled = append(r.Unsettled, c.unsettled()...)
	if doom := c.doom(); doom != "" {
		r.Problems = append(r.Problems, doom)
	}
	r.checkSurroundings(s, c.forecast)

	switch unknown := r.whyUnknown(in); {
	case len(r.Problems) > 0 || (len(r.Machines) > 0 && r.Machines[0].Fate.Bad()):
		r.Result = Failed
	case unknown != "":
		r.Result, r.Unknown = Unknown, unknown
	case r.Stage == inspect.StagePending || r.Stage.UnderWay() || len(r.Unsettled) > 0:
		r.Result = Unfinished
	default:
		r.Result = OK
	}
	return r
}

// Stayed reports whether the shoot is known not to have been bound since the export.
func (r *Report) Stayed() bool { return !r.Moved && r.From != "" && r.Seed != "" }

func (r *Report) whyUnknown(in Input) string {
	s := in.Shoot
	if len(in.Before.State.Machines)+len(in.Before.LeftOut) == 0 && len(s.PoolMinimums()) > 0 {
		return "the export holds no machine, though the shoot needs some, so it cannot show that they were kept"
	}
	if gap := Unread(s); gap != nil {
		return gap.Reason
	}
	if r.Stayed() || r.Stage != inspect.StageIdle {
		return ""
	}
	// The export cannot vouch for machines that were missing when it was made, and the Nodes of deleted VMs are gone.
	exported := *in.Before
	exported.Source = inspect.SourceLive
	for _, short := range (&inspect.Snapshot{Shoot: s.Shoot, Copies: []*inspect.Copy{&exported}}).Forecast().Shortfalls {
		switch {
		case short.Kind == inspect.ShortOfReplicas:
			return fmt.Sprintf("the export has %d of the %d machines of %s, so it cannot show that the others had no VM",
				short.Have, short.Want, words.Short(short.Name, s.ControlPlaneNamespace))
		case short.Have > 0: // A pool that the export lacks wholly was added later.
			return fmt.Sprintf("the export has %d of the %d zones of pool %s, so it cannot show that the others had no VM", short.Have, short.Want, short.Name)
		}
	}
	return in.unvouchedAddition()
}

// Unread returns the first input that the verification needs and that could not be read, or nil.
func Unread(s *inspect.Snapshot) *inspect.Gap {
	for i, gap := range s.Gaps {
		// The ShootState only refines the answer, and project members may not read it. The shoot's API server is down while it moves.
		optional := gap.Input == inspect.InputShootState || (gap.Input == inspect.InputNodes && s.Stage().UnderWay() && !gap.Permanent)
		if gap.Failed && !optional {
			return &s.Gaps[i]
		}
	}
	return nil
}

func (r *Report) checkSurroundings(s *inspect.Snapshot, forecast *inspect.Forecast) {
	if forecast.GaveUp {
		r.Notes = append(r.Notes, "gardenlet has stopped retrying, so nothing goes on by itself. See: "+words.Command("check", s.Namespace, s.Name))
	}
	if r.Stayed() {
		r.Notes = append(r.Notes, "The shoot is still on "+r.Seed+", where it was exported.")
	}
	if gap := s.Gap(inspect.InputOtherSeeds); gap != nil && r.From != "" && r.From != r.Seed {
		r.Notes = append(r.Notes, fmt.Sprintf("Whether machine-controller-manager is gone from %s is not known: %s.", r.From, gap.Reason))
	}
	for _, seed := range forecast.MisplacedControllers {
		where := "still runs in " + seed
		if forecast.ControllerRuns && seed != r.Seed {
			where = "runs in both " + seed + " and " + r.Seed
		}
		r.Problems = append(r.Problems, fmt.Sprintf("machine-controller-manager %s. Each deletes the VMs that it has no Machine for. Stop the one in %s at once.", where, seed))
	}
	if gap := s.Gap(inspect.InputController); gap != nil && s.Stage().InDestination() {
		r.Notes = append(r.Notes, fmt.Sprintf("Whether machine-controller-manager runs in %s is not known: %s.", r.Seed, gap.Reason))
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
