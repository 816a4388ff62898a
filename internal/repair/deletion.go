package repair

import (
	"fmt"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Leftover is a machine object that gardenlet's interrupted deletion has left in the source seed.
type Leftover struct {
	Kind string
	Meta *metav1.ObjectMeta
}

// finishDeletion unblocks a Migrate that was interrupted while it emptied the source seed. Each retry would
// overwrite the complete state with the remaining objects. With no deployment left, gardenlet does not save again.
func (p *planner) finishDeletion() error {
	saved := stateOf(p.after.Copy(inspect.SourceShootState))
	live := p.current.Copy(inspect.SourceLive)
	if p.current.Stage() != inspect.StageMigrating || live == nil || p.current.Gap(inspect.InputObjects) != nil {
		return nil
	}
	objects := p.current.Objects
	if !p.current.Saved() || len(objects.Deployments)+len(objects.Sets)+len(objects.Machines) == 0 || len(live.State.Lacks(saved)) == 0 {
		return nil
	}

	const prefix = "the source seed is partly emptied, but its deletion cannot be finished: "
	if gap := p.current.Gap(inspect.InputController); gap != nil {
		return &RefusalError{Reason: prefix + "it is not known whether machine-controller-manager is gone, because " + gap.Reason}
	}
	if p.current.Controller != nil {
		return &RefusalError{
			Reason: prefix + "machine-controller-manager still exists there, and would delete the VMs with their Machines",
			Steps:  []Step{{"Delete it in " + p.current.SeedName() + ", as gardenlet does, and run repair again", p.deleteControllerCommand()}},
		}
	}
	var unsaved []string
	for _, m := range objects.Machines {
		id := m.Identity()
		if kept := saved.Machine(m.Name); id.HasVM() && (kept == nil || kept.ProviderID != id.ProviderID) {
			unsaved = append(unsaved, m.Name)
		}
	}
	if len(unsaved) > 0 {
		return &RefusalError{
			Reason: prefix + "the saved state lacks " + words.List(unsaved, 4),
			Steps:  []Step{{"Put back an export that has every machine", p.command("repair", "--from-export", "FILE")}},
		}
	}

	// Deployments go first: once they are gone, a retry can no longer save a partial state.
	for _, d := range objects.Deployments {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachineDeployment, &d.ObjectMeta})
	}
	for _, set := range objects.Sets {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachineSet, &set.ObjectMeta})
	}
	for _, m := range objects.Machines {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachine, &m.ObjectMeta})
	}
	p.addBackup(p.current.Copy(inspect.SourceShootState))
	p.addBackup(live)
	return nil
}

func (p *planner) deleteControllerCommand() string {
	return fmt.Sprintf("kubectl delete deployment %s -n %s --cascade=foreground", v1beta1constants.DeploymentNameMachineControllerManager,
		words.ShellQuote(p.current.ControlPlaneNamespace))
}
