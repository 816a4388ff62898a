package file

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// addGaps says why the inputs that the files lack are not known. They may exist in the clusters.
func (x *shootIndex) addGaps(s *shoot) {
	if s.SelfHosted() {
		s.MarkRead(inspect.InputSeed)
	}
	if s.Workerless() {
		s.MarkRead(inspect.InputWorker, inspect.InputObjects)
	}
	if !source.HasNodes(s.Snapshot) {
		s.MarkRead(inspect.InputNodes)
	}
	if kind := missingKind(s.Objects); kind != "" {
		source.Skip(s.Snapshot, "the input has no "+kind+"s", inspect.InputObjects)
		x.warn("%s: the input has no %ss, so the live copy is incomplete; 'kubectl machinestate dump' saves all three kinds",
			s.ID(), kind)
	}
	for _, input := range inspect.Inputs() {
		if s.Gap(input) != nil && (input != inspect.InputNodes || len(s.nodeSources) == 0) {
			source.Skip(s.Snapshot, "the input has no "+input.Noun(), input)
		}
	}
}

// requireNodes makes it a failure that the files have no Nodes of the shoot.
func requireNodes(s *inspect.Snapshot) {
	if gap := s.Gap(inspect.InputNodes); !gap.Failed {
		gap.Failed = true
		gap.Reason = fmt.Sprintf("the input has no Nodes of %s: use the output of 'kubectl machinestate dump', "+
			"or add that of 'kubectl get nodes -o yaml' with -f", s.ID())
	}
}

// missingKind returns a kind of which there is no object, although the other kinds show that some exist.
func missingKind(o *inspect.Objects) string {
	if o == nil {
		return ""
	}
	setsHaveOwners := slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return len(set.OwnerReferences) > 0 })
	machinesHaveOwners := slices.ContainsFunc(o.Machines, func(m *inspect.LiveMachine) bool { return len(m.OwnerReferences) > 0 })
	deploymentsHaveReplicas := slices.ContainsFunc(o.Deployments, func(d *machinev1alpha1.MachineDeployment) bool {
		return d.Spec.Replicas+d.Status.Replicas > 0
	})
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
