package inspect

import (
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// arrival is what a deployment's machines meet in the destination.
type arrival struct {
	// class is the only MachineClass that exists there. It is empty if that is not known.
	class string
	// replacedSets are the selectors of the sets whose template differs from the deployment's by an annotation.
	replacedSets []labels.Selector
	// removable is how many more machines than replicas were saved, and hasSurplus says that some of those are left.
	removable      int
	hasSurplus     bool
	tooFewReplicas bool
}

func (f *forecaster) judgeMachines() {
	arrivals := map[string]*arrival{}
	shared := f.sharedIdentities()
	fails := f.restoreFails()
	for i := range f.Machines {
		m := &f.Machines[i]
		if arrivals[m.Deployment] == nil {
			arrivals[m.Deployment] = f.arrivalOf(m.Deployment)
		}
		restored := m.KnownFrom != SourceNodes && f.Restored.withVM(m.Identity) != nil
		switch {
		case f.Copy == nil && f.Unseen != "":
			m.Fate, m.Cause = f.judgeUnseen(m)
		case shared[m.Name] && restored:
			m.Fate, m.Cause = FateLost, CauseSharedIdentity
		case f.arrived && m.InSeed:
			m.Fate, m.Cause = f.judgeArrived(m, arrivals[m.Deployment])
		case !restored:
			m.Fate, m.Cause = f.judgeMissing(m)
		case f.controllerHasRun:
			m.Fate, m.Cause = f.judgeTooLate(m, arrivals[m.Deployment])
		case f.isGhost(m):
			m.Fate, m.Cause = FateGone, CauseMissing
		default:
			m.Fate, m.Cause = f.judgeReturning(m, arrivals[m.Deployment])
		}
		// A restore that fails never starts machine-controller-manager, so the VMs wait.
		if fails && m.Fate != FateGone && m.Fate != FateUnknown {
			m.Fate, m.Cause = FateStuck, CauseUnrestorable
		}
	}
}

func (f *forecaster) restoreFails() bool {
	if f.read == nil || f.controllerHasRun {
		return false
	}
	return (f.read.Format == FormatUnreadable && !f.read.PastLimit()) || slices.ContainsFunc(f.read.State.Deployments, func(d Deployment) bool { return d.Null })
}

// sharedIdentities names the restored Machines that have the providerID or the node of another.
func (f *forecaster) sharedIdentities() map[string]bool {
	shared := map[string]bool{}
	for _, valueOf := range []func(*Machine) string{func(m *Machine) string { return m.ProviderID }, func(m *Machine) string { return m.Node }} {
		first := make(map[string]string, len(f.Restored.Machines))
		for _, m := range f.Restored.Machines {
			if other, taken := first[valueOf(m)]; taken {
				shared[other], shared[m.Name] = true, true
			} else if valueOf(m) != "" {
				first[valueOf(m)] = m.Name
			}
		}
	}
	return shared
}

func (f *forecaster) arrivalOf(deployment string) *arrival {
	a, inSeed := &arrival{}, f.deploymentInSeed(deployment)
	var entry *Deployment
	if f.read != nil {
		entry = f.read.State.Deployment(deployment)
	}
	// The restore keeps the template annotations of a deployment that is already there.
	var annotations map[string]string
	if inSeed != nil {
		a.class = inSeed.Spec.Template.Spec.Class.Name
		if f.arrived {
			annotations = inSeed.Spec.Template.Annotations
		}
	}
	if entry == nil {
		return a
	}

	newest := -1
	for _, set := range entry.Sets {
		if inSeed == nil && set.revision > newest {
			a.class, newest = set.Class, set.revision
		}
		if selector, err := metav1.LabelSelectorAsSelector(set.Selector); err == nil && !maps.Equal(f.templateAnnotations(&set), annotations) {
			a.replacedSets = append(a.replacedSets, selector)
		}
	}
	machines, replicas := entry.Counted(), min(int(entry.Replicas), entry.replicasOfSets())
	a.removable = len(machines) - replicas
	a.tooFewReplicas = f.arrived && f.hasTooFewReplicas(entry, len(machines))
	if f.controllerHasRun {
		machines = slices.DeleteFunc(machines, func(m *Machine) bool { return f.isLeaving(f.find(m.Identity)) })
	}
	a.hasSurplus = len(machines) > replicas
	return a
}

// templateAnnotations prefers the set in the destination, which the restore leaves as it is.
func (f *forecaster) templateAnnotations(set *MachineSet) map[string]string {
	if f.arrived && f.shoot.Objects != nil {
		if i := slices.IndexFunc(f.shoot.Objects.Sets, func(s *LiveSet) bool { return s.Name == set.Name }); i >= 0 {
			return f.shoot.Objects.Sets[i].Spec.Template.Annotations
		}
	}
	return set.templateAnnotations
}

// hasTooFewReplicas notices a deployment, or its one set, that an earlier try of the restore has created from another copy.
func (f *forecaster) hasTooFewReplicas(entry *Deployment, machines int) bool {
	d := f.deploymentInSeed(entry.Name)
	if d == nil || f.shoot.Hibernated() || !LastScaled(d).IsZero() {
		return false
	}
	needed := min(int(entry.Replicas), machines)
	if int(d.Spec.Replicas) < needed {
		return true
	}
	return len(entry.Sets) == 1 && slices.ContainsFunc(f.shoot.Objects.Sets, func(set *LiveSet) bool {
		return set.Name == entry.Sets[0].Name && !f.ControllerRuns && int(set.Spec.Replicas) < min(needed, int(entry.Sets[0].Replicas))
	})
}

// judgeUnseen says what holds whatever the copy is.
func (f *forecaster) judgeUnseen(m *MachineForecast) (Fate, Cause) {
	switch {
	case m.ScaledDown && !m.InSeed && f.shoot.Gap(InputObjects) == nil && !f.restoreIsAhead():
		return FateGone, CauseScaledDown
	case f.controllerHasRun && f.shoot.Gap(InputObjects) == nil && !m.InSeed && m.HasVM():
		return FateLost, CauseControllerRuns
	default:
		return FateUnknown, ""
	}
}

// judgeArrived judges a Machine that is in the destination.
func (f *forecaster) judgeArrived(m *MachineForecast, a *arrival) (Fate, Cause) {
	fate, cause := f.judgeReturning(m, a)
	switch {
	case f.inSeed[m.Name].Phase() != machinev1alpha1.MachineTerminating || fate == FateStuck || fate == FateReplaced:
		return fate, cause
	case !m.HasVM():
		return FateGone, CauseNoVM
	case a.tooFewReplicas:
		return FateLost, CauseTooFewReplicas
	default:
		return a.judgeRemoved(m, CauseTerminating)
	}
}

// judgeTooLate judges a saved Machine that machine-controller-manager has not found in the destination.
func (f *forecaster) judgeTooLate(m *MachineForecast, a *arrival) (Fate, Cause) {
	switch {
	case f.shoot.Gap(InputObjects) != nil:
		return FateUnknown, ""
	case f.shoot.Hibernated():
		return FateGone, CauseHibernated
	case m.hasNode || f.deploymentInSeed(m.Deployment) == nil:
		return FateLost, CauseControllerRuns
	default:
		return a.judgeRemoved(m, CauseControllerRuns)
	}
}

// judgeRemoved takes a machine for lost unless a scale-down accounts for it.
func (a *arrival) judgeRemoved(m *MachineForecast, otherwise Cause) (Fate, Cause) {
	a.removable--
	switch {
	case m.ScaledDown:
		return FateGone, CauseScaledDown
	case a.removable >= 0:
		return FateGone, CauseSurplus
	default:
		return FateLost, otherwise
	}
}

// isGhost reports whether the restore creates a Machine whose VM is gone, from an entry that has outlived it.
func (f *forecaster) isGhost(m *MachineForecast) bool {
	if m.InSeed || m.hasNode || f.read.Source == SourceLive {
		return false
	}
	onlyInDuplicate := m.KnownFrom == SourceWorker || m.KnownFrom == SourceShootStateWorker
	if f.Saved {
		return f.shoot.Hibernated() || (onlyInDuplicate && f.nodesAgree && !f.isCurrent(m))
	}
	return f.shoot.Hibernated() || f.isGoneFromSeed(m)
}

// judgeReturning judges a machine whose Machine will be in the destination when machine-controller-manager starts.
func (f *forecaster) judgeReturning(m *MachineForecast, a *arrival) (Fate, Cause) {
	var phase machinev1alpha1.MachinePhase
	if m.InSeed {
		phase = f.inSeed[m.Name].Phase()
	}
	changes := slices.DeleteFunc(slices.Clone(f.PoolChanges), func(c PoolChange) bool { return c.Pool != m.template.Pool })
	switch {
	case slices.ContainsFunc(changes, func(c PoolChange) bool { return c.Field != fieldMaximum && c.Field != fieldZones }):
		return FateStuck, CausePoolChange
	case len(changes) > 0:
		return FateUnknown, CausePoolChange
	case a.class != "" && m.template.Class != "" && m.template.Class != a.class:
		return FateStuck, CauseStaleClass
	case f.inReplacedSet(m, a):
		return FateReplaced, CauseTemplateAnnotation
	case a.tooFewReplicas:
		return FateUnknown, CauseTooFewReplicas
	case f.shoot.Hibernated():
		return FateComesBack, CauseHibernated
	case phase == machinev1alpha1.MachineTerminating:
		return FateComesBack, CauseTerminating
	case phase == machinev1alpha1.MachineUnknown || phase == machinev1alpha1.MachineFailed:
		return FateComesBack, CauseUnhealthy
	case a.hasSurplus:
		return FateComesBack, CauseSurplus
	default:
		return FateComesBack, ""
	}
}

func (f *forecaster) inReplacedSet(m *MachineForecast, a *arrival) bool {
	saved := m.machineIn(f.read)
	if saved == nil || len(a.replacedSets) == 0 {
		return false
	}
	own := labels.Set(saved.Labels())
	return slices.ContainsFunc(a.replacedSets, func(selector labels.Selector) bool { return selector.Matches(own) })
}
