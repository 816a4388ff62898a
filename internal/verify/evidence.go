package verify

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// unknown is the reason for the result Unknown, with the step that settles it.
type unknown struct {
	reason string
	step   advice.Step
}

// lacksSavedRecord reports whether the ShootState cannot show which VMs the shoot's latest migration has found.
// The safety copy may.
func lacksSavedRecord(s *inspect.Snapshot) bool {
	return (s.Saved() || s.Stage().IsIdle()) && (s.SavedEvidence().Record != inspect.SourceShootState || wasRepairedAfterLoss(s))
}

func wasRepairedAfterLoss(s *inspect.Snapshot) bool {
	confirmation := s.Confirmation()
	return confirmation != nil && confirmation.AfterLoss
}

// savedStates returns what a finished migration has saved. These copies also have the machines that were added after the export.
func (in Input) savedStates() []*inspect.Copy {
	if !in.Shoot.Stage().IsIdle() {
		return nil
	}
	return slices.DeleteFunc([]*inspect.Copy{in.Seen.complete, in.savedState()}, func(c *inspect.Copy) bool { return c == nil })
}

// savedState returns the state that the restore has read, or nil if it is gone or has been overwritten.
func (in Input) savedState() *inspect.Copy { return cmp.Or(in.Shoot.SavedByMigration(), in.Seen.saved) }

func (r *Report) whyUnknown(in Input) *unknown {
	s := in.Shoot
	switch gap := cmp.Or(unreadInput(s), stageGap(s)); {
	case gap != nil:
		return in.unread(gap)
	case !r.Stage.IsIdle():
		return nil
	case s.Gap(inspect.InputNodes) != nil && !in.rescuedAt().IsZero():
		reason := "only the Nodes show whether the VMs of a rescue are alive, and " + s.Gap(inspect.InputNodes).Reason
		return &unknown{reason, in.advisor().ToSettle(inspect.DoubtNoCopy, "verify", in.againstFlag()...)}
	case in.Nodes != nil && s.Nodes == nil && len(r.Machines) > 0:
		reason := "the shoot is hibernated or workerless, so its Nodes were not read, but it has " + words.Count(len(r.Machines), "machine")
		return &unknown{reason, advice.Step{Text: "Pass an export with --against."}}
	case len(s.PoolMinimums()) > 0 && in.Nodes != nil && len(r.Machines) == 0:
		return &unknown{
			"the shoot has no Node and no Machine although it needs some, so it is not known whether VMs were deleted",
			advice.AskProvider(),
		}
	case len(s.PoolMinimums()) > 0 && in.Nodes == nil && in.exportIsEmpty() && !ptr.Deref(in.Export.Complete, false):
		return &unknown{
			"the export holds no machines although the shoot needs some, so it is not known whether they were kept", in.withoutExport(),
		}
	case r.Stayed() || (in.Nodes != nil && !r.Moved):
		return nil
	default:
		return in.whyRecordsAreIncomplete()
	}
}

func stageGap(s *inspect.Snapshot) *inspect.Gap {
	if reason := s.WhyStageIsUnknown(); reason != "" {
		return &inspect.Gap{Input: inspect.InputShoot, Reason: reason}
	}
	return nil
}

func (in Input) unread(gap *inspect.Gap) *unknown {
	return &unknown{gap.Reason, in.advisor().ToRead(gap, "verify", in.againstFlag()...)}
}

func (in Input) againstFlag() []string {
	if in.Nodes != nil {
		return words.Flag("--against", string(inspect.SourceNodes))
	}
	return words.Flag("--against", in.Path)
}

func (in Input) withoutExport() advice.Step {
	return advice.Step{Text: "Verify against the safety copy or the Nodes instead", Command: in.advisor().OnSameInput("verify")}
}

// whyRecordsAreIncomplete returns nil if the records of a finished migration list every VM that it has found.
func (in Input) whyRecordsAreIncomplete() *unknown {
	s := in.Shoot
	safetyCopy := s.SafetyCopy()
	if in.IsSafetyCopy {
		safetyCopy = in.Before
	}
	saved := s.SavedEvidence()
	if saved.Doubt == inspect.DoubtNoCopy {
		saved.Doubt = in.Seen.doubt
	}
	hasSafetyCopy := safetyCopy != nil && len(s.Shortfalls(safetyCopy)) == 0
	var reason string
	switch {
	case in.isRescue() && !ptr.Deref(in.Export.Complete, true) && !hasSafetyCopy:
		reason = "no record was complete before the rescue, so a VM may have been deleted that nothing lists"
	case in.isRescue():
	case !ptr.Deref(in.Export.Complete, true):
		return &unknown{"when the export was made, there was a VM that it does not list", advice.AskProvider()}
	case in.Seen.complete != nil, in.Nodes != nil && in.Nodes.early, hasSafetyCopy:
	case wasRepairedAfterLoss(s):
		return &unknown{
			"a rescue has replaced the saved state after VMs may have been deleted",
			advice.Step{Text: "Pass the file with rescue in its name, from that repair's --backup-dir, with --against."},
		}
	case saved.Record != "", in.needsNoRecord():
	case saved.Doubt == inspect.DoubtEdited:
		reason = string(saved.Doubt) + ", so it may have lacked machines"
	case in.Nodes != nil:
		return &unknown{
			"the Nodes were not read before machine-controller-manager started, and those of deleted VMs are gone",
			advice.Step{Text: "Pass --against an export from before the migration, or safety-copy if the webhook has kept one. " +
				"Without either, only the provider's log of deletions can tell."},
		}
	default:
		reason = cmp.Or(in.whyExportIsIncomplete(), in.whySaveIsIncomplete())
	}
	switch gap := s.Gap(inspect.InputSafetyCopy); {
	case reason == "":
		return nil
	case gap != nil && gap.Err != nil && !in.isRescue():
		return &unknown{reason + ", and the safety copy was not read: " + gap.Reason, in.unread(gap).step}
	default:
		return &unknown{reason, advice.AskProvider()}
	}
}

// needsNoRecord reports whether the shoot was migrated without VMs. A later reconcile may have removed some.
func (in Input) needsNoRecord() bool {
	s := in.Shoot
	return (s.Hibernated() || s.Workerless()) && in.exportIsEmpty() && s.RestoreEnded()
}

// whyExportIsIncomplete returns "" for an export that was complete when it was made, or is of live and has counts that agree.
func (in Input) whyExportIsIncomplete() string {
	if ptr.Deref(in.Export.Complete, false) {
		return ""
	}
	const effect = ", so it is not known whether the others had VMs"
	if shortfalls := in.Shoot.Shortfalls(in.Before); len(shortfalls) > 0 {
		return "in the export, " + in.Shoot.DescribeShortfall(shortfalls[0]) + effect
	}
	if in.Before.Source != inspect.SourceLive && !in.Shoot.Hibernated() && !in.Shoot.Workerless() {
		return fmt.Sprintf("the export is of the %s copy, which may be older than a machine", in.Before.Source)
	}
	return ""
}

// whySaveIsIncomplete describes a deployment that was saved with fewer machines than replicas, unless the export or
// the source seed has shown that the others had no VM.
func (in Input) whySaveIsIncomplete() string {
	saved := in.savedState()
	if saved == nil {
		return ""
	}
	for _, d := range saved.State.Deployments {
		inSource := machinesIn(in.Seen.source, d.Name)
		known := max(len(machinesIn(in.Before, d.Name)), len(inSource))
		if exported := in.Before.State.Deployment(d.Name); exported != nil {
			known = max(known, int(exported.Replicas))
			// machine-controller-manager was deleted before it could pass the new replicas on to a set.
			if len(d.Sets) > 0 && slices.EqualFunc(d.Sets, exported.Sets, isSameSet) {
				known = max(known, int(d.Replicas))
			}
		}
		dropsVM := slices.ContainsFunc(inSource, func(m *inspect.Machine) bool { return m.HasVM() && saved.State.Machine(m.Name) == nil })
		if have, want := len(d.Counted()), int(d.Replicas); have < want && (known < want || dropsVM) {
			return fmt.Sprintf("%s grew after the export, and the migration saved only %d of its %d machines, "+
				"so it is not known whether the others had VMs",
				words.Short(d.Name, in.Shoot.ControlPlaneNamespace), have, want)
		}
	}
	return ""
}

func isSameSet(a, b inspect.MachineSet) bool { return a.Name == b.Name && a.Replicas == b.Replicas }
