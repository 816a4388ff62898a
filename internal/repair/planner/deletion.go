package planner

import (
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// finishDeletion unblocks a Migrate that was interrupted while it emptied the source seed. Each retry would
// overwrite the complete state with the remaining objects. With no deployment left, gardenlet does not save again.
func (p *planner) finishDeletion() error {
	s := p.current
	saved := p.after.Copy(inspect.SourceShootState)
	live := s.Copy(inspect.SourceLive)
	if !s.Stage().EmptiesSource() || live == nil || s.Gap(inspect.InputObjects) != nil {
		return nil
	}
	objects := s.Objects
	if !s.Saved() || len(objects.Deployments)+len(objects.Sets)+len(objects.Machines) == 0 || len(live.State.Lacks(stateOf(saved))) == 0 {
		return nil
	}
	if err := p.checkDeletionIsSafe(saved.State); err != nil {
		return err
	}

	source := newSeed(s)
	addDeletion := func(kind string) {
		if count := len(source.writes); count > 0 {
			p.Deletions = append(p.Deletions, Change{Summary: "Delete " + words.Count(count, kind) + " from " + s.SeedName(), Writes: source.writes})
		}
		source.writes = nil
	}
	// Deployments go first: once they are gone, a retry can no longer save a partial state.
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
	p.addNote("This finishes gardenlet's deletion in %s. The VMs stay, and the saved state has every one of these Machines.", s.SeedName())

	backup, err := inspect.NewExport(s, saved, p.Now)
	if err != nil {
		return err
	}
	if !p.journal.isOpen && len(p.Edits) == 0 && !s.DeletionHasFailed() {
		p.Plan.watched = &watchedState{machines: len(saved.State.Machines), backup: backup}
	}
	p.journal.Machines = len(saved.State.Machines)
	p.journal.Digest = backup.Digest
	p.addBackup(saved)
	p.addBackup(live)
	p.after.Objects = &inspect.Objects{}
	p.replaceCopy(inspect.SourceLive, p.after.Objects.Copy())
	return source.err
}

// watchedState stands in for the journal while a repair has written nothing.
type watchedState struct {
	machines int
	backup   *inspect.Export
}

// MayBeRoutine reports whether the plan only finishes a deletion that gardenlet may still be carrying out.
func (p *Plan) MayBeRoutine() bool { return p.watched != nil }

// Watching returns the options for the plan that follows one that is routine, and was not applied. If a retry
// overwrites the saved state meanwhile, that plan puts it back.
func (o Options) Watching(plan *Plan) Options {
	o.watched = plan.watched
	return o
}

func (p *planner) checkDeletionIsSafe(saved *inspect.State) error {
	s := p.current
	const prefix = "the source seed is partly emptied, but its deletion cannot be finished: "
	if gap := s.Gap(inspect.InputController); gap != nil {
		return &RefusalError{Reason: prefix + "it is not known whether machine-controller-manager is gone, because " + gap.Reason}
	}
	if s.Controller != nil {
		deleteController := p.advisor.Kubectl(s.SeedName(), "delete deployment", v1beta1constants.DeploymentNameMachineControllerManager, "--cascade=foreground")
		return &RefusalError{
			Reason: prefix + "machine-controller-manager still exists there, and would delete the VMs with their Machines",
			Steps:  []Step{{"Delete it in " + s.SeedName() + ", as gardenlet does, and run repair again", deleteController}},
		}
	}
	var unsaved []string
	for _, m := range s.Objects.Machines {
		id := m.Identity()
		if kept := saved.Machine(m.Name); id.HasVM() && (kept == nil || kept.ProviderID != id.ProviderID) {
			unsaved = append(unsaved, m.Name)
		}
	}
	if len(unsaved) > 0 {
		return &RefusalError{
			Reason: prefix + "the saved state lacks " + p.shortNames(unsaved),
			Steps:  []Step{{"Add the Machines that are still in the source seed", p.advisor.Repair(inspect.SourceLive)}},
		}
	}
	return nil
}

// deleteWithoutVM removes machine-controller-manager's finalizers and no others, and then the object.
func (s *seed) deleteWithoutVM(kind string, object metav1.Object) {
	s.patch(kind, object, "", func() {
		object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(finalizer string) bool {
			return finalizer == "machine.sapcloud.io/machine-controller-manager" || finalizer == "machine.sapcloud.io/machine-controller"
		}))
	})
	s.writes[len(s.writes)-1].Delete = object.GetUID()
}
