package planner

import (
	"cmp"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	annotationPriority = "machinepriority.machine.sapcloud.io"
	// lowPriority is below the default of 3, and above the 1 that the autoscaler takes as its own.
	lowPriority = "2"
)

// findSurplusOverMaximum makes sure that the right Machines go if a rescue leaves a pool above its maximum, which
// the extension enforces. By itself, machine-controller-manager would delete the rescued ones first.
func (p *planner) findSurplusOverMaximum() {
	for _, d := range p.objects.Deployments {
		maximum, known := p.current.Worker.EnforcedMaximum(d.Name)
		sets := p.objects.activeSetsOf(d.Name)
		if !known || len(sets) != 1 {
			continue
		}
		machines := p.stayingMachines(sets[0])
		isRescued := p.followsSeed || slices.ContainsFunc(machines, hasLowPriority)
		if len(machines) <= int(maximum) || !isRescued {
			continue
		}
		slices.SortStableFunc(machines, func(a, b *inspect.LiveMachine) int {
			return cmp.Or(cmp.Compare(p.deletionRank(a), p.deletionRank(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
		})
		for _, m := range machines[:len(machines)-int(maximum)] {
			p.plan.Drained = append(p.plan.Drained, m.Name)
			if !hasLowPriority(m) && p.followsSeed {
				p.objects.patchMachine(m, "priority "+lowPriority, func() { lowerPriority(&m.Machine) })
			}
		}
		p.addNote("%s has %s, but its pool allows %d. "+
			"Gardener removes the surplus when it next reconciles the Worker, unless the pool's maximum is raised first.",
			p.shortName(d.Name), words.Count(len(machines), "machine"), maximum)
	}
	p.addChange(Change{Summary: "Choose the machines that go first, because a pool is above its maximum"})
}

// lowerPriority makes machine-controller-manager delete the Machine before the others.
func lowerPriority(m *machinev1alpha1.Machine) {
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, annotationPriority, lowPriority)
}

// lowerIfNotReady keeps a Machine whose VM may be gone from pushing out a healthy one.
func (p *planner) lowerIfNotReady(m *machineObject) *machineObject {
	if known := p.forecast.Machine(inspect.Identity{Name: m.Value.Name}); known != nil && known.NodeNotReady {
		lowerPriority(&m.Value)
	}
	return m
}

func hasLowPriority(m *inspect.LiveMachine) bool {
	return m.Annotations[annotationPriority] == lowPriority
}

// deletionRank orders the Machines of a pool that is above its maximum. The lowest goes first.
type deletionRank int

const (
	rankAlreadyChosen deletionRank = iota
	rankWithoutReadyNode
	rankStartingReplacement
	rankWithoutSignOfVM
	rankRunningReplacement
	rankNotInTarget
	rankInTarget
)

func (p *planner) deletionRank(m *inspect.LiveMachine) deletionRank {
	known := ptr.Deref(p.forecast.Machine(inspect.Identity{Name: m.Name}), inspect.MachineForecast{})
	isReplacement, isRunning := m.IsCreatedByController(), m.Phase() == machinev1alpha1.MachineRunning
	switch {
	case hasLowPriority(m):
		return rankAlreadyChosen
	case known.NodeNotReady || (p.forecast.NodesComplete && !known.HasNode):
		return rankWithoutReadyNode
	case isReplacement && !isRunning:
		return rankStartingReplacement
	case !isRunning && !known.HasNode && p.onlySeedCounts():
		return rankWithoutSignOfVM
	case isReplacement:
		return rankRunningReplacement
	case p.target.Machine(m.Name) == nil && !slices.Contains(p.plan.Recreated, m.Name):
		return rankNotInTarget
	default:
		return rankInTarget
	}
}
