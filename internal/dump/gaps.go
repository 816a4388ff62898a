package dump

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// addGaps marks what the files lack as unknown, since it may exist in the clusters.
func (x *shootIndex) addGaps(s *inspect.Snapshot) {
	addGapIf := func(missing bool, input inspect.Input, what string) {
		if missing {
			snapshot.Skip(s, "the input has no "+what, input)
		}
	}
	addGapIf(s.Shoot == nil, inspect.InputShoot, "Shoot")
	addGapIf(s.Seed == nil && !s.SelfHosted(), inspect.InputSeed, "Seed")
	addGapIf(s.ShootState == nil, inspect.InputShootState, "ShootState")
	addGapIf(s.Worker == nil && !s.Workerless(), inspect.InputWorker, "Worker")
	addGapIf(s.Objects == nil && !s.Workerless(), inspect.InputObjects, "machine objects")
	addGapIf(s.Controller == nil, inspect.InputController, "Deployment of machine-controller-manager")
	addGapIf(len(x.input.bastions) == 0, inspect.InputBastions, "Bastions")
	snapshot.Skip(s, "the seed's secrets and extension states are not read from files", inspect.InputPersisted)
	snapshot.Skip(s, "files do not show other seeds", inspect.InputOtherSeeds)
	if kind := missingKind(s.Objects); kind != "" {
		snapshot.Skip(s, "the input has no "+kind+"s", inspect.InputObjects)
		x.warn("%s: the input has no %ss, so the live copy is incomplete; dump machinedeployments,machinesets,machines together", s.ID(), kind)
	}
}

// requireNodes adds a gap if the shoot should have Nodes and the files have none.
func requireNodes(s *inspect.Snapshot, isFailure bool) {
	if s.Nodes == nil && !s.Hibernated() && !s.Workerless() {
		reason := fmt.Sprintf("the input has no Nodes of %s: save them with 'kubectl get nodes -o yaml', and pass that file with -f too", s.ID())
		snapshot.AddGap(s, inspect.Gap{Input: inspect.InputNodes, Reason: reason, Failed: isFailure})
	}
}

// missingKind returns a kind of which there is no object, although the other kinds show that some exist.
func missingKind(o *inspect.Objects) string {
	if o == nil {
		return ""
	}
	setsHaveOwners := slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return len(set.OwnerReferences) > 0 })
	machinesHaveOwners := slices.ContainsFunc(o.Machines, func(m *inspect.LiveMachine) bool { return len(m.OwnerReferences) > 0 })
	deploymentsHaveReplicas := slices.ContainsFunc(o.Deployments, func(d *machinev1alpha1.MachineDeployment) bool { return d.Spec.Replicas+d.Status.Replicas > 0 })
	setsHaveReplicas := slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return set.Spec.Replicas+set.Status.Replicas > 0 })
	switch {
	// A restore creates the sets and Machines, without owners, before their deployments.
	case len(o.Deployments) == 0 && (setsHaveOwners || len(o.Sets) == 0 || len(o.Machines) == 0):
		return inspect.KindMachineDeployment
	case len(o.Sets) == 0 && (deploymentsHaveReplicas || machinesHaveOwners):
		return inspect.KindMachineSet
	case len(o.Machines) == 0 && setsHaveReplicas:
		return inspect.KindMachine
	default:
		return ""
	}
}
