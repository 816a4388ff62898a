package planner

import (
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// finishDeletion unblocks a Migrate that was interrupted while it emptied the source seed. Each retry would
// overwrite the complete state with the remaining objects. With no deployment left, gardenlet does not save again.
func (p *planner) finishDeletion() error {
	if !p.isSourcePartlyEmptied() {
		return nil
	}
	s, saved := p.current, p.savedAfter()
	if err := p.checkDeletionIsSafe(saved.State); err != nil {
		return err
	}
	if err := p.deleteObjects(); err != nil {
		return err
	}
	p.addNote("This finishes gardenlet's deletion in %s. The VMs stay, and the saved state has every one of these Machines.", s.SeedName())

	backup, err := inspect.NewExport(s, saved, p.options.Now)
	if err != nil {
		return err
	}
	gardenletMayGoOn := !p.journal.isOpen && len(p.plan.Edits) == 0 && !s.DeletionHasFailed()
	if gardenletMayGoOn {
		p.plan.watched = &WatchedState{Machines: len(saved.State.Machines), Backup: backup}
	}
	p.journal.Machines, p.journal.Digest = len(saved.State.Machines), backup.Digest
	p.addBackup(saved)
	p.addBackup(s.Copy(inspect.SourceLive))
	p.simulateEmptySeed()
	return nil
}

// isSourcePartlyEmptied reports whether the source seed has objects left, and lacks machines of the saved state.
func (p *planner) isSourcePartlyEmptied() bool {
	s := p.current
	live := s.Copy(inspect.SourceLive)
	if !s.Stage().EmptiesSource() || !s.Saved() || live == nil || s.Gap(inspect.InputObjects) != nil {
		return false
	}
	return CountObjects(s.Objects) > 0 && len(live.State.Lacks(stateOf(p.savedAfter()))) > 0
}

// deleteObjects takes the deployments first: once they are gone, a retry can no longer save a partial state.
func (p *planner) deleteObjects() error {
	source := newObjectsDraft(p.current)
	addDeletion := func(kind string) {
		if writes := source.takeWrites(); len(writes) > 0 {
			summary := "Delete " + words.Count(len(writes), kind) + " from " + p.current.SeedName()
			p.plan.Deletions = append(p.plan.Deletions, Change{Summary: summary, Writes: writes})
		}
	}
	for _, d := range source.Deployments {
		source.deleteWithoutVM(inspect.KindMachineDeployment, d)
	}
	addDeletion(inspect.KindMachineDeployment)
	for _, set := range source.Sets {
		source.deleteWithoutVM(inspect.KindMachineSet, &set.MachineSet)
	}
	addDeletion(inspect.KindMachineSet)
	for _, m := range source.Machines {
		source.deleteWithoutVM(inspect.KindMachine, &m.Machine)
	}
	addDeletion(inspect.KindMachine)
	return source.err
}

func (p *planner) checkDeletionIsSafe(saved *inspect.State) error {
	s := p.current
	const prefix = "the source seed is partly emptied, but its deletion cannot be finished: "
	if gap := s.Gap(inspect.InputController); gap != nil {
		return Refuse(prefix + "it is not known whether machine-controller-manager is gone, because " + gap.Reason)
	}
	if s.Controller != nil {
		const name = v1beta1constants.DeploymentNameMachineControllerManager
		return Refuse(prefix+"machine-controller-manager still exists there, and would delete the VMs with their Machines", advice.Step{
			Text:    "Delete it in " + s.SeedName() + ", as gardenlet does, and run repair again",
			Command: p.advisor.Kubectl(s.SeedName(), "delete deployment", name, "--cascade=foreground"),
		})
	}
	var unsaved []string
	for _, m := range s.Objects.Machines {
		id := m.Identity()
		if kept := saved.Machine(m.Name); id.HasVM() && (kept == nil || kept.ProviderID != id.ProviderID) {
			unsaved = append(unsaved, m.Name)
		}
	}
	if len(unsaved) > 0 {
		return Refuse(prefix+"the saved state lacks "+p.shortNames(unsaved),
			advice.Step{Text: "Add the Machines that are still in the source seed", Command: p.advisor.Repair(inspect.SourceLive)})
	}
	return nil
}

// deleteWithoutVM removes machine-controller-manager's finalizers and no others, and then the object.
func (o *objectsDraft) deleteWithoutVM(kind string, object metav1.Object) {
	o.patch(kind, object, "", func() {
		object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(finalizer string) bool {
			return finalizer == "machine.sapcloud.io/machine-controller-manager" || finalizer == "machine.sapcloud.io/machine-controller"
		}))
	})
	o.writes[len(o.writes)-1].Delete = object.GetUID()
}
