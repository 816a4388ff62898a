package dump

import (
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// noteGaps takes what the files lack as not known, since nothing says that it does not exist.
func (f *Files) noteGaps(s *inspect.Snapshot) {
	lackIf := func(absent bool, input inspect.Input, what string) {
		if absent {
			snapshot.Skip(s, "the input has no "+what, input)
		}
	}
	noMachines := s.Workerless()
	lackIf(s.Shoot == nil, inspect.InputShoot, "Shoot")
	lackIf(s.Seed == nil && !s.SelfHosted(), inspect.InputSeed, "Seed")
	lackIf(s.ShootState == nil, inspect.InputShootState, "ShootState")
	lackIf(s.Worker == nil && !noMachines, inspect.InputWorker, "Worker")
	lackIf(s.Objects == nil && !noMachines, inspect.InputObjects, "machine objects")
	lackIf(s.Controller == nil, inspect.InputController, "Deployment of machine-controller-manager")
	lackIf(len(f.bastions) == 0, inspect.InputBastions, "Bastions")
	snapshot.Skip(s, "the seed's secrets and extension states are not read from files", inspect.InputPersisted)
	snapshot.Skip(s, "files do not show other seeds", inspect.InputOtherSeeds)
	if kind := kindLeftOut(s); kind != "" {
		lackIf(true, inspect.InputObjects, kind+"s")
		f.note(s.ID() + ": the input has no " + kind + "s, so live is not whole; dump machinedeployments,machinesets,machines together")
	}
}

// kindLeftOut returns a kind of machine object that is wholly absent although the others show that there are some.
func kindLeftOut(s *inspect.Snapshot) string {
	o := s.Objects
	if o == nil {
		return ""
	}
	ownedSets := slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return len(set.OwnerReferences) > 0 })
	ownedMachines := slices.ContainsFunc(o.Machines, func(m *inspect.LiveMachine) bool { return len(m.OwnerReferences) > 0 })
	deploymentsCount := slices.ContainsFunc(o.Deployments, func(d *machinev1alpha1.MachineDeployment) bool { return d.Spec.Replicas+d.Status.Replicas > 0 })
	setsCount := slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return set.Spec.Replicas+set.Status.Replicas > 0 })
	switch {
	// A restore creates the sets and Machines, without owners, before their deployments.
	case len(o.Deployments) == 0 && (ownedSets || len(o.Sets) == 0 || len(o.Machines) == 0):
		return inspect.KindMachineDeployment
	case len(o.Sets) == 0 && (deploymentsCount || ownedMachines):
		return inspect.KindMachineSet
	case len(o.Machines) == 0 && setsCount:
		return inspect.KindMachine
	default:
		return ""
	}
}
