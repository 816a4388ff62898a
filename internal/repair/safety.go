package repair

import (
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// mayExist returns the machines of a copy that the forecast does not know to be gone.
func (p *planner) mayExist(c *inspect.Copy) []*inspect.Machine {
	return slices.DeleteFunc(slices.Clone(stateOf(c).Machines), func(m *inspect.Machine) bool {
		return p.forecast.Machine(m.Identity).Fate == inspect.FateGone
	})
}

// seedKeeps reports whether the seed has the Machine and will keep it. Once the state is saved, the source
// seed's objects are about to be deleted.
func (p *planner) seedKeeps(m *inspect.Machine) bool {
	return p.forecast.Machine(m.Identity).InSeed && (!p.forecast.Saved || p.current.Stage().InDestination())
}

// checkNothingLost refuses a plan that removes the last record of a machine which may still exist.
func (p *planner) checkNothingLost() error {
	saved := stateOf(p.after.Copy(inspect.SourceShootState))
	for _, edit := range p.Edits {
		lost := slices.DeleteFunc(saved.Lacks(&inspect.State{Machines: p.mayExist(edit.Before)}), func(m *inspect.Machine) bool {
			staysInCopy := edit.Source != inspect.SourceShootState && stateOf(edit.After).Machine(m.Name) != nil
			return staysInCopy || p.seedKeeps(m)
		})
		switch {
		case len(lost) == 0:
		case p.DiscardMissing:
			p.addNote("Only the backup will record %s of %s. If they still exist, their VMs will be deleted: %s.", words.Count(len(lost), "machine"), edit.Source, p.shortNames(lost))
		default:
			return p.refuseLoss(edit.Source, lost)
		}
	}
	return nil
}

func (p *planner) refuseLoss(source inspect.Source, lost []*inspect.Machine) error {
	refusal := &RefusalError{Reason: fmt.Sprintf("%s holds the last record of %s, and it is not known whether they still exist: %s",
		source, words.Count(len(lost), "machine"), p.shortNames(lost))}
	add := func(text, command string) { refusal.Steps = append(refusal.Steps, Step{text, command}) }
	add("Look up their VMs at the provider. This lists the providerIDs", p.command("get", "--from", string(source), "-o", "wide"))
	if source != inspect.SourceShootState {
		add("If they exist, "+string(source)+" is right. Keep it", p.command("export", "--from", string(source), "--output-file", "FILE"))
		add("and make it the saved state", p.command("repair", "--from-export", "FILE"))
	}
	add("If they are gone, run this command again with --discard-missing.", "")
	return refusal
}

// checkNotTooLate refuses the plan if machine-controller-manager has already run in the destination
// without some of the machines.
func (p *planner) checkNotTooLate() error {
	s := p.current
	restored := s.Stage() == inspect.StageIdle && (s.LastOperation().Type == gardencorev1beta1.LastOperationTypeRestore || p.Export != nil)
	if (!s.Stage().InDestination() && !restored) || s.Objects == nil || s.Gap(inspect.InputObjects) != nil {
		return nil
	}
	wanted := stateOf(p.after.Copy(inspect.SourceShootState))
	if len(wanted.Machines) == 0 && !s.Hibernated() {
		wanted = stateOf(s.Copy(inspect.SourceShootState))
	}
	forecast := p.forecastWithOldState()
	missing := slices.DeleteFunc(slices.Clone(wanted.Machines), func(m *inspect.Machine) bool {
		known := forecast.Machine(m.Identity)
		return known.InSeed || known.Cause == inspect.CauseScaledDown || known.Cause == inspect.CauseSurplus
	})
	if len(missing) == 0 {
		return nil
	}
	if gap := s.Gap(inspect.InputController); gap != nil && !restored {
		p.addNote("If machine-controller-manager is already running in %s, it is too late for %s. That is not known: %s.", s.SeedName(), words.Count(len(missing), "machine"), gap.Reason)
		return nil
	}
	if !forecast.ControllerRuns && !restored {
		return nil
	}
	if restored && p.Export == nil && len(s.Objects.Machines) > 0 {
		// The autoscaler may have removed them since, and a duplicate still has to be removed.
		p.addNote("The restore has ended, and %s of the saved state are not in %s. If it lost them, it is too late for a repair: %s.",
			words.Count(len(missing), "machine"), s.SeedName(), p.shortNames(missing))
		return nil
	}
	return p.refuseTooLate(missing, restored)
}

func (p *planner) refuseTooLate(missing []*inspect.Machine, restored bool) error {
	why := "machine-controller-manager is already running in " + p.current.SeedName()
	if restored {
		why = "the restore has already ended in " + p.current.SeedName()
	}
	refusal := &RefusalError{
		Reason: fmt.Sprintf("too late: %s, and %s are not there: %s. machine-controller-manager deletes their VMs when it starts, and every 30 minutes",
			why, words.Count(len(missing), "machine"), p.shortNames(missing)),
		Steps: []Step{
			{"Stop it at once in that seed, and keep gardenlet from starting it again", words.StopController(p.current.ControlPlaneNamespace)},
			{"Ask the provider which VMs are left. A deleted one cannot be brought back, and is replaced by a new node.", ""},
			{"If any are left, run this command again. The restore's next retry creates their Machines.", ""},
		},
	}
	if restored {
		refusal.Steps[2] = Step{
			"If any are left, create their Machines in that seed from an export, and raise the replicas of their sets and deployments to match",
			"kubectl machinestate export -f FILE -o manifests | kubectl create -f -",
		}
	}
	return refusal
}

// forecastWithOldState is the forecast after the edits, with the replaced saved state as a witness.
func (p *planner) forecastWithOldState() *inspect.Forecast {
	both := *p.after
	if saved := p.current.Copy(inspect.SourceShootState); saved != nil {
		both.Witnesses = append(slices.Clip(both.Witnesses), saved)
	}
	return both.Forecast()
}
