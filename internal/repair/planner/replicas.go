package planner

import (
	"fmt"
	"slices"
	"strconv"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

const annotationRevision = "deployment.kubernetes.io/revision"

func revisionOf(set *machinev1alpha1.MachineSet) int {
	revision, _ := strconv.Atoi(set.Annotations[annotationRevision])
	return revision
}

func describeReplicas(from, to int32) string { return fmt.Sprintf("replicas %d → %d", from, to) }

// stayingMachines returns a set's Machines without those that the autoscaler is removing.
func (p *planner) stayingMachines(set *inspect.LiveSet) []*inspect.LiveMachine {
	var marked []string
	if d := p.objects.Deployment(set.Labels[labelName]); d != nil {
		marked = inspect.MarkedByAutoscaler(d)
	}
	return slices.DeleteFunc(p.objects.machinesOf(set), func(m *inspect.LiveMachine) bool { return slices.Contains(marked, m.Name) })
}

// neededReplicas counts a deployment's Machines. In a rollout that would include the surge. stored may be nil.
func (p *planner) neededReplicas(deployment string, stored *inspect.Deployment) int32 {
	switch sets := p.objects.activeSetsOf(deployment); {
	case len(sets) == 1:
		return replicas(len(p.stayingMachines(sets[0])))
	case len(sets) > 1 && stored != nil:
		return stored.Replicas
	default:
		return 0
	}
}

// hasTooFewReplicas reports whether an earlier attempt has left a set or a deployment that is too small for the
// Machines that it will have. The restore does not change the replicas of either.
func (p *planner) hasTooFewReplicas() bool {
	return slices.ContainsFunc(p.target.Deployments, func(stored inspect.Deployment) bool {
		needed := p.current.WithinMaximum(&stored, int(p.expectedMachines(&stored)))
		var onlySet *inspect.LiveSet
		if sets := p.objects.SetsOf(stored.Name); len(sets) == 1 && len(stored.Sets) == 1 {
			onlySet = sets[0]
		}
		d := p.objects.Deployment(stored.Name)
		return inspect.LacksReplicas(d, needed) || p.forecast.SetLacksReplicas(d, onlySet, needed)
	})
}

// hasMoreMachinesThanReplicas reports whether a deployment or its only set has fewer replicas than Machines, and its
// pool allows more. While the controller runs, that is a scale-down unless more replicas were saved.
func (p *planner) hasMoreMachinesThanReplicas(d *machinev1alpha1.MachineDeployment) bool {
	if saved := p.target.Deployment(d.Name); p.forecast.ControllerRuns && (saved == nil || saved.Replicas <= d.Spec.Replicas) {
		return false
	}
	needed := p.neededReplicas(d.Name, nil)
	if maximum, known := p.current.Worker.EnforcedMaximum(d.Name); known {
		needed = min(needed, maximum)
	}
	var onlySet *inspect.LiveSet
	if sets := p.objects.activeSetsOf(d.Name); len(sets) == 1 {
		onlySet = sets[0]
	}
	return inspect.LacksReplicas(d, int(needed)) || p.forecast.SetLacksReplicas(d, onlySet, int(needed))
}

// isUnsavedAndTooSmall is for a deployment in the destination that the target does not tell the replicas of.
func (p *planner) isUnsavedAndTooSmall(d *machinev1alpha1.MachineDeployment) bool {
	return p.target.Deployment(d.Name) == nil && p.hasMoreMachinesThanReplicas(d)
}

// expectedMachines counts the Machines that an entry's deployment has to keep.
func (p *planner) expectedMachines(stored *inspect.Deployment) int32 {
	machines := slices.DeleteFunc(stored.Counted(), func(m *inspect.Machine) bool {
		known := p.forecast.Machine(m.Identity)
		return p.forecast.ControllerHasRun && known != nil && (!known.InSeed || known.ScaledDown)
	})
	count := min(stored.Replicas, replicas(len(machines)))
	if p.forecast.ControllerHasRun {
		return count
	}
	// An earlier attempt may have restored Machines that the target lacks, and they need replicas too.
	for _, m := range p.objects.Machines {
		if m.Labels[labelName] == stored.Name && p.target.Machine(m.Name) == nil {
			count++
		}
	}
	return count
}
