package verify

import (
	"cmp"
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Compare reports what has happened to each machine since the export.
func Compare(in Input) *Report {
	if in.Nodes != nil {
		before, vanished := in.Nodes.expected(in.Shoot)
		in.Before, in.Shoot = before, in.Shoot.WithEarlierNodes(vanished...)
	}
	r := newReport(in)
	if in.safetyCopyIsOutdated() && !in.hibernatedSinceSafetyCopy() {
		r.Notes = append(r.Notes, "The shoot has been reconciled since its migration, "+
			"so a machine may have been replaced for another reason.")
	}
	switch shootGap, objectsGap := in.Shoot.Gap(inspect.InputShoot), in.Shoot.Gap(inspect.InputObjects); {
	case in.hibernatedSinceSafetyCopy():
		r.setUnknown(&unknown{
			"the shoot has been hibernated since its migration, which has deleted its VMs", advice.Step{Text: "Nothing is left to verify."},
		})
	// What was read may belong to two stages.
	case shootGap != nil && shootGap.Failed:
		r.setUnknown(in.unread(shootGap))
	case objectsGap != nil && (objectsGap.Failed || in.expectsMachines()):
		r.setUnknown(in.unread(objectsGap))
		r.Notes = []string{"The machines could not be read: " + objectsGap.Reason + "."}
	default:
		c := newComparison(in, !r.Stayed())
		r.addMachines(c)
		r.judge(c)
	}
	return r
}

func newReport(in Input) *Report {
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
	return r
}

// addMachines sets the machines' fates, and what has yet to settle.
func (r *Report) addMachines(c *comparison) {
	r.Unsettled = append(r.Unsettled, slices.Concat(c.unsettled(), c.unsettledRescue())...)
	if c.Nodes != nil || c.inDestination() {
		r.Unsettled = append(r.Unsettled, c.unsettledNodes()...)
	}
	r.Notes = append(r.Notes, c.rescueNotes()...)
	if c.Nodes != nil {
		r.Machines = append(r.Machines, c.fatesByNodes()...)
		r.Notes = append(r.Notes, r.notesOnNodes(c.Input)...)
	} else {
		r.Machines = append(r.Machines, c.fates()...)
	}
	slices.SortStableFunc(r.Machines, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(slices.Index(Fates, a.Fate), slices.Index(Fates, b.Fate)), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range r.Machines {
		r.Counts[m.Fate]++
	}
}

// judge adds the problems, and sets the result.
func (r *Report) judge(c *comparison) {
	problems, notes := c.problems()
	newlyPreserved, preservedUnknown := c.checkPreserved()
	r.Problems = append(r.Problems, slices.Concat(problems, newlyPreserved)...)
	if c.forecast.GaveUp {
		r.Notes = append(r.Notes, "gardenlet has stopped retrying, so the migration does not continue. For details, run: "+
			c.advisor().Check())
	}
	if r.Stayed() && c.Nodes == nil {
		r.Notes = append(r.Notes, "The shoot is still on "+r.Seed+", where it was exported.")
	}
	r.Notes = append(r.Notes, slices.Concat(r.notesOnControllers(c.Shoot), notes)...)

	open := cmp.Or(r.whyUnknown(c.Input), preservedUnknown)
	switch {
	case len(r.Problems) > 0 || len(r.Affected()) > 0:
		r.Result = Failed
		if open != nil && c.isRescue() {
			r.Notes = append(r.Notes, "There may be more: "+open.reason+".")
		}
	case open != nil:
		r.setUnknown(open)
	case !r.Stage.IsIdle() || len(r.Unsettled) > 0:
		r.Result = Unfinished
	default:
		r.Result = OK
	}
}

// safetyCopyIsOutdated reports whether the shoot has been reconciled since the migration that the safety copy is of.
func (in Input) safetyCopyIsOutdated() bool {
	return in.IsSafetyCopy && in.Shoot.ReconciledSinceRestore()
}

func (in Input) hibernatedSinceSafetyCopy() bool {
	hibernates, _ := in.Shoot.Hibernation()
	return in.safetyCopyIsOutdated() && hibernates && !in.exportIsEmpty()
}

func (in Input) expectsMachines() bool {
	return !in.exportIsEmpty() || (in.Nodes != nil && len(in.Shoot.Nodes) > 0)
}

func (in Input) exportIsEmpty() bool {
	return len(in.Before.State.Machines) == 0 && len(in.Before.LeftOut) == 0
}

func (r *Report) setUnknown(open *unknown) {
	r.Result, r.Unknown, r.Remedy, r.Command = Unknown, open.reason, open.step.String(), open.step.Command
}
