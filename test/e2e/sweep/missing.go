package sweep

import (
	"context"
	"slices"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// missingMachines returns the Machines of the joined VMs that the destination lacks, and that no seed and no saved
// state has, or that a duplicate keeps from the restore. It does not use the product's code.
func (r *run) missingMachines(ctx context.Context) (missing []string) {
	var isDamaged bool
	if r.record(func() { isDamaged = len(r.Damage) > 0 }); !isDamaged {
		return nil
	}
	recorded := r.machinesIn(ctx, r.lane.source)
	if saved, err := r.shoot.SavedState(ctx); err == nil {
		recorded = append(recorded, machinesOf(saved)...)
	}
	switch r.duplicate(ctx) {
	case Older:
		recorded = machinesOf(r.older)
	case Empty, Foreign, OlderPlain:
		recorded = nil
	}
	for _, vm := range r.shoot.Cloud.VMsWithout(append(recorded, r.machinesIn(ctx, r.lane.destination)...)) {
		if vm.Joined {
			missing = append(missing, vm.Machine)
		}
	}
	return missing
}

func (r *run) machinesIn(ctx context.Context, seed *landscape.Cluster) []machinev1alpha1.Machine {
	machines := &machinev1alpha1.MachineList{}
	if err := seed.Client.List(ctx, machines, client.InNamespace(r.shoot.Namespace)); err != nil {
		r.abort(err)
	}
	return machines.Items
}

func machinesOf(state *fixture.State) (machines []machinev1alpha1.Machine) {
	for i := range state.Names() {
		machines = append(machines, state.Entry(i).Machines...)
	}
	return machines
}

// duplicate returns the content that an event has left in the Worker or in the ShootState's entry for it, or "".
func (r *run) duplicate(ctx context.Context) Content {
	var states []*runtime.RawExtension
	if worker, err := r.shoot.Worker(ctx); err == nil {
		states = append(states, worker.Status.State)
	}
	if shootState, err := r.shoot.ShootState(ctx); err == nil {
		for _, entry := range shootState.Spec.Extensions {
			if entry.Kind == extensionsv1alpha1.WorkerResource {
				states = append(states, entry.State)
			}
		}
	}
	for _, content := range []Content{Older, OlderPlain, Empty, Foreign} {
		if slices.ContainsFunc(states, func(state *runtime.RawExtension) bool {
			return state != nil && apijson.Same(state.Raw, r.encode(content))
		}) {
			return content
		}
	}
	return ""
}
