package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	annotationRevision = "deployment.kubernetes.io/revision"
	annotationPriority = "machinepriority.machine.sapcloud.io"
	// lowPriority is below the default of 3, and above the 1 that the autoscaler takes as its own.
	lowPriority = "2"
)

func revisionOf(set *machinev1alpha1.MachineSet) int {
	revision, _ := strconv.Atoi(set.Annotations[annotationRevision])
	return revision
}

func describeReplicas(from, to int32) string { return fmt.Sprintf("replicas %d → %d", from, to) }

// stayingMachines returns a set's Machines without those that the autoscaler is removing.
func (p *planner) stayingMachines(set *inspect.LiveSet) []*inspect.LiveMachine {
	var marked []string
	if d := p.seed.Deployment(set.Labels[labelName]); d != nil {
		marked = inspect.MarkedByAutoscaler(d)
	}
	return slices.DeleteFunc(p.seed.machinesOf(set), func(m *inspect.LiveMachine) bool { return slices.Contains(marked, m.Name) })
}

// neededReplicas counts a deployment's Machines. In a rollout that would include the surge. stored may be nil.
func (p *planner) neededReplicas(deployment string, stored *inspect.Deployment) int32 {
	switch sets := p.seed.activeSetsOf(deployment); {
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
	return slices.ContainsFunc(p.record.Deployments, func(stored inspect.Deployment) bool {
		needed := p.expectedMachines(&stored)
		if maximum, known := p.current.Maximum(&stored); known {
			needed = min(needed, replicas(maximum))
		}
		var onlySet *inspect.LiveSet
		if sets := p.seed.SetsOf(stored.Name); len(sets) == 1 && len(stored.Sets) == 1 {
			onlySet = sets[0]
		}
		d := p.seed.Deployment(stored.Name)
		return inspect.LacksReplicas(d, int(needed)) || p.forecast.SetLacksReplicas(d, onlySet, int(needed))
	})
}

// hasSurplus reports whether a deployment has fewer replicas than Machines, and its pool allows more. While the
// controller runs, that is a scale-down unless more replicas were saved.
func (p *planner) hasSurplus() bool {
	return slices.ContainsFunc(p.seed.Deployments, func(d *machinev1alpha1.MachineDeployment) bool {
		if saved := p.record.Deployment(d.Name); p.forecast.ControllerRuns && (saved == nil || saved.Replicas <= d.Spec.Replicas) {
			return false
		}
		needed := p.neededReplicas(d.Name, nil)
		if maximum, known := p.current.Worker.Maximum(d.Name); known {
			needed = min(needed, maximum)
		}
		return inspect.LacksReplicas(d, int(needed))
	})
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
	// These are from another copy.
	for _, m := range p.seed.Machines {
		if m.Labels[labelName] == stored.Name && p.record.Machine(m.Name) == nil {
			count++
		}
	}
	return count
}

// findSurplusOverMaximum makes sure that the right Machines go if a rescue leaves a pool above its maximum, which
// the extension enforces. By itself, machine-controller-manager would delete the rescued ones first.
func (p *planner) findSurplusOverMaximum() {
	for _, d := range p.seed.Deployments {
		maximum, known := p.current.Worker.Maximum(d.Name)
		sets := p.seed.activeSetsOf(d.Name)
		if !known || len(sets) != 1 {
			continue
		}
		machines := p.stayingMachines(sets[0])
		isLowered := func(m *inspect.LiveMachine) bool { return m.Annotations[annotationPriority] == lowPriority }
		if len(machines) <= int(maximum) || (!p.followsSeed && !slices.ContainsFunc(machines, isLowered)) {
			continue
		}
		slices.SortStableFunc(machines, func(a, b *inspect.LiveMachine) int {
			return cmp.Or(cmp.Compare(p.worth(a), p.worth(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
		})
		for _, m := range machines[:len(machines)-int(maximum)] {
			p.Drained = append(p.Drained, m.Name)
			if !isLowered(m) && p.followsSeed {
				p.seed.patchMachine(m, "priority "+lowPriority, func() { lower(&m.Machine) })
			}
		}
		p.addNote("%s has %s, but its pool allows %d. Gardener removes the surplus when it next reconciles the Worker, unless the pool's maximum is raised first.",
			p.shortName(d.Name), words.Count(len(machines), "machine"), maximum)
	}
	p.addChange("Choose the machines that go first, because a pool is above its maximum", false)
}

// lower makes machine-controller-manager delete the Machine before the others.
func lower(m *machinev1alpha1.Machine) {
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, annotationPriority, lowPriority)
}

// lowerIfNotReady keeps a Machine whose VM may be gone from pushing out a healthy one.
func (p *planner) lowerIfNotReady(m *machineObject) *machineObject {
	if known := p.forecast.Machine(inspect.Identity{Name: m.Value.Name}); known != nil && known.NodeNotReady {
		lower(&m.Value)
	}
	return m
}

// worth is lowest for the Machine that is best deleted. One that nothing shows to have a VM goes before a Running one.
func (p *planner) worth(m *inspect.LiveMachine) int {
	known := ptr.Deref(p.forecast.Machine(inspect.Identity{Name: m.Name}), inspect.MachineForecast{})
	isReplacement, isRunning := m.IsCreatedByController(), m.Phase() == machinev1alpha1.MachineRunning
	switch {
	case m.Annotations[annotationPriority] == lowPriority:
		return 0
	case known.NodeNotReady || (p.forecast.NodesComplete && !known.HasNode):
		return 1
	case isReplacement && !isRunning:
		return 2
	case !isRunning && !known.HasNode && p.controllerActs():
		return 3
	case isReplacement:
		return 4
	case p.record.Machine(m.Name) == nil && !slices.Contains(p.Recreated, m.Name):
		return 5
	default:
		return 6
	}
}
