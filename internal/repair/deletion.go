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

// finishDeletion frees a Migrate that was interrupted while it emptied the source. Each retry would save
// the rest over the whole state. With no deployment left, gardenlet leaves the saved state alone.
func (p *planner) finishDeletion() error {
	saved, live := stateOf(p.after.Copy(inspect.SourceShootState)), p.now.Copy(inspect.SourceLive)
	if p.now.Stage() != inspect.StageMigrating || live == nil || p.now.Gap(inspect.InputObjects) != nil {
		return nil
	}
	objects := p.now.Objects
	if !p.now.Saved() || len(objects.Deployments)+len(objects.Sets)+len(objects.Machines) == 0 || len(live.State.Lacks(saved)) == 0 {
		return nil
	}

	const halfEmptied = "the source seed is half emptied, but its deletion cannot be finished: "
	if gap := p.now.Gap(inspect.InputController); gap != nil {
		return &RefusalError{Reason: halfEmptied + "nothing shows that machine-controller-manager is gone, because " + gap.Reason}
	}
	if p.now.Controller != nil {
		return &RefusalError{
			Reason: halfEmptied + "machine-controller-manager still exists there, and would delete the VMs with their Machines",
			Steps:  []Step{{"Delete it in " + p.now.SeedName() + ", as gardenlet does, and run repair again", p.deleteControllerCommand()}},
		}
	}
	var uncovered []string
	for _, m := range objects.Machines {
		if id, kept := m.Identity(), saved.Machine(m.Name); id.HasVM() && (kept == nil || kept.ProviderID != id.ProviderID) {
			uncovered = append(uncovered, m.Name)
		}
	}
	if len(uncovered) > 0 {
		return &RefusalError{
			Reason: halfEmptied + "the saved state lacks " + words.List(uncovered, 4),
			Steps:  []Step{{"Put back an export that has every machine", p.command("repair", "--from-export", "FILE")}},
		}
	}

	// Deployments go first: once they are gone, a retry can no longer save a part.
	for _, d := range objects.Deployments {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachineDeployment, &d.ObjectMeta})
	}
	for _, set := range objects.Sets {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachineSet, &set.ObjectMeta})
	}
	for _, m := range objects.Machines {
		p.Leftovers = append(p.Leftovers, Leftover{inspect.KindMachine, &m.ObjectMeta})
	}
	p.backUp(p.now.Copy(inspect.SourceShootState))
	p.backUp(live)
	return nil
}

func (p *planner) deleteControllerCommand() string {
	return fmt.Sprintf("kubectl delete deployment %s -n %s --cascade=foreground", v1beta1constants.DeploymentNameMachineControllerManager,
		words.ShellQuote(p.now.ControlPlaneNamespace))
}
