package inspect

import (
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// destinationDeployment describes a MachineDeployment as it will be in the destination seed.
type destinationDeployment struct {
	// class is the deployment's only MachineClass in the destination. It is empty if unknown.
	class string
	// replacedSets are the selectors of the sets whose template differs from the deployment's by an annotation.
	replacedSets []labels.Selector
	// removable is how many more machines than replicas were saved.
	removable int
	// hasSurplus is true if there are still more machines than replicas.
	hasSurplus     bool
	tooFewReplicas bool
	// aboveMaximum is true if the pool does not allow the deployment as many machines as were saved.
	aboveMaximum bool
	// preservesAll is true if the pool's autoPreserveFailedMachineMax has room for each machine that fails unannotated.
	preservesAll bool
}

func (f *forecaster) assignFates() {
	deployments := map[string]*destinationDeployment{}
	shared := map[string]bool{}
	for _, pair := range f.Restored.SharedIdentities() {
		shared[pair.First.Name], shared[pair.Second.Name] = true, true
	}
	fails := f.restoreFails()
	for i := range f.Machines {
		m := &f.Machines[i]
		if deployments[m.Deployment] == nil {
			deployments[m.Deployment] = f.forecastDeployment(m.Deployment)
		}
		restored := m.KnownFrom != SourceNodes && f.Restored.findMachine(m.Identity) != nil
		switch {
		case f.shoot.MovesLive() && m.InSeed && m.HasVM():
			m.Fate, m.Cause = FateLost, CauseLiveMigration
		case f.Copy == nil && f.Unseen != nil:
			m.Fate, m.Cause = f.fateWithoutCopy(m)
		case shared[m.Name] && restored:
			m.Fate, m.Cause = FateLost, CauseSharedIdentity
		case f.inDestination && m.InSeed:
			m.Fate, m.Cause = f.fateInDestination(m, deployments[m.Deployment])
		case !restored:
			m.Fate, m.Cause = f.fateOfMissing(m)
		case f.ControllerHasRun:
			m.Fate, m.Cause = f.fateIfAbsentFromDestination(m, deployments[m.Deployment])
		case f.isRestoredWithoutVM(m):
			m.Fate, m.Cause = FateGone, CauseMissing
		default:
			m.Fate, m.Cause = f.fateOfRestored(m, deployments[m.Deployment])
		}
		// A failing restore never starts machine-controller-manager, so the VMs keep running.
		if fails && m.Fate != FateGone && m.Fate != FateUnknown {
			m.Fate, m.Cause = FateStuck, CauseUnrestorable
		}
	}
}

func (f *forecaster) restoreFails() bool {
	if f.restoreCopy == nil || f.ControllerHasRun {
		return false
	}
	return (f.restoreCopy.Format == FormatUnreadable && !f.restoreCopy.PastLimit()) ||
		slices.ContainsFunc(f.restoreCopy.State.Deployments, func(d Deployment) bool { return d.Null })
}

func (f *forecaster) forecastDeployment(deployment string) *destinationDeployment {
	dest := &destinationDeployment{}
	inSeed := f.shoot.Objects.Deployment(deployment)
	var entry *Deployment
	if f.restoreCopy != nil {
		entry = f.restoreCopy.State.Deployment(deployment)
	}
	// The restore keeps the template annotations of a deployment that already exists.
	var annotations map[string]string
	if inSeed != nil {
		dest.class = inSeed.Spec.Template.Spec.Class.Name
		if f.inDestination {
			annotations = inSeed.Spec.Template.Annotations
		}
	}
	if entry == nil {
		dest.hasSurplus = f.inDestination && inSeed != nil && f.hasSurplusInSeed(deployment)
		return dest
	}

	newest := -1
	for _, set := range entry.Sets {
		if inSeed == nil && set.revision > newest {
			dest.class = set.Class
			newest = set.revision
		}
		if selector, err := metav1.LabelSelectorAsSelector(set.Selector); err == nil &&
			!maps.Equal(f.templateAnnotations(&set), annotations) {
			dest.replacedSets = append(dest.replacedSets, selector)
		}
	}
	dest.preservesAll = f.hasRoomToPreserve(entry)
	machines := entry.Counted()
	dest.removable = entry.Surplus(len(machines))
	dest.tooFewReplicas = f.inDestination && f.shoot.hasTooFewReplicas(f.Forecast, entry, len(machines))
	if f.ControllerHasRun {
		machines = slices.DeleteFunc(machines, func(m *Machine) bool { return f.isLeaving(f.find(m.Identity)) })
	}
	dest.hasSurplus = entry.Surplus(len(machines)) > 0
	if maximum, known := f.shoot.Maximum(entry); known {
		dest.aboveMaximum = min(len(machines), entry.KeptMachines()) > maximum
	}
	return dest
}

func (f *forecaster) hasSurplusInSeed(deployment string) bool {
	if f.liveDeployments == nil {
		f.liveDeployments = f.shoot.Objects.ByDeployment()
	}
	return slices.ContainsFunc(f.liveDeployments, func(d *LiveDeployment) bool {
		return d.Name == deployment && d.Surplus() > 0
	})
}

// templateAnnotations returns those of the set in the destination if it exists, because the restore does not update it.
func (f *forecaster) templateAnnotations(set *MachineSet) map[string]string {
	if existing := f.shoot.Objects.Set(set.Name); existing != nil && f.inDestination {
		return existing.Spec.Template.Annotations
	}
	return set.templateAnnotations
}

// fateWithoutCopy judges a machine when the copy that the restore reads is unknown.
func (f *forecaster) fateWithoutCopy(m *MachineForecast) (Fate, Cause) {
	switch {
	case m.ScaledDown && !m.InSeed && f.shoot.Gap(InputObjects) == nil && !f.restoreIsPending():
		return FateGone, CauseScaledDown
	case f.inDestination && m.KnownFrom == SourceWorker && !m.HasNode && m.machineIn(f.handOver()) == nil:
		return FateUnknown, CauseOnlyInDuplicate
	case f.ControllerHasRun && f.shoot.Gap(InputObjects) == nil && !m.InSeed && m.HasVM():
		return FateLost, CauseControllerRuns
	default:
		return FateUnknown, ""
	}
}

// fateInDestination judges a Machine that exists in the destination.
func (f *forecaster) fateInDestination(m *MachineForecast, dest *destinationDeployment) (Fate, Cause) {
	fate, cause := f.fateOfRestored(m, dest)
	switch {
	case f.inSeed[m.Name].Phase() != machinev1alpha1.MachineTerminating || fate == FateStuck || fate == FateReplaced:
		return fate, cause
	case !m.HasVM():
		return FateGone, CauseNoVM
	case dest.tooFewReplicas:
		return FateLost, CauseTooFewReplicas
	default:
		return dest.fateOfRemoved(m, CauseTerminating)
	}
}

// fateIfAbsentFromDestination judges a saved Machine that is absent from the destination although
// machine-controller-manager has started there.
func (f *forecaster) fateIfAbsentFromDestination(m *MachineForecast, dest *destinationDeployment) (Fate, Cause) {
	switch {
	case f.shoot.Gap(InputObjects) != nil:
		return FateUnknown, ""
	case f.shoot.Hibernated():
		return FateGone, CauseHibernated
	case m.HasNode || f.shoot.Objects.Deployment(m.Deployment) == nil:
		return FateLost, CauseControllerRuns
	default:
		return dest.fateOfRemoved(m, CauseControllerRuns)
	}
}

// fateOfRemoved treats a removed machine as lost, unless a scale-down or a surplus explains the removal.
func (dest *destinationDeployment) fateOfRemoved(m *MachineForecast, otherwise Cause) (Fate, Cause) {
	dest.removable--
	switch {
	case m.ScaledDown:
		return FateGone, CauseScaledDown
	case dest.removable >= 0:
		return FateGone, CauseSurplus
	default:
		return FateLost, otherwise
	}
}

// isRestoredWithoutVM reports whether the restore creates the Machine from an outdated entry, after its VM was deleted.
func (f *forecaster) isRestoredWithoutVM(m *MachineForecast) bool {
	if m.InSeed || m.HasNode || f.restoreCopy.Source == SourceLive {
		return false
	}
	onlyInDuplicate := m.KnownFrom == SourceWorker || m.KnownFrom == SourceShootStateWorker
	if f.Saved {
		return f.shoot.Hibernated() || (onlyInDuplicate && f.NodesComplete && !f.isCurrent(m))
	}
	return f.shoot.Hibernated() || f.isGoneFromSeed(m)
}

// fateOfRestored judges a Machine that will exist in the destination when machine-controller-manager starts.
func (f *forecaster) fateOfRestored(m *MachineForecast, dest *destinationDeployment) (Fate, Cause) {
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
	case m.template.Class == UnknownClass, dest.class != "" && m.template.Class != "" && m.template.Class != dest.class:
		return FateStuck, CauseStaleClass
	case f.inReplacedSet(m, dest):
		return FateReplaced, CauseTemplateAnnotation
	case dest.tooFewReplicas:
		return FateUnknown, CauseTooFewReplicas
	case f.shoot.Hibernated():
		return FateComesBack, CauseHibernated
	case phase == machinev1alpha1.MachineTerminating:
		return FateComesBack, CauseTerminating
	case f.staysPending(m) && !f.willBePreserved(m, dest):
		return FateComesBack, CauseUnhealthy
	case dest.aboveMaximum:
		return FateComesBack, CauseAboveMaximum
	case dest.hasSurplus:
		return FateComesBack, CauseSurplus
	default:
		return FateComesBack, ""
	}
}

func (f *forecaster) inReplacedSet(m *MachineForecast, dest *destinationDeployment) bool {
	saved := m.machineIn(f.restoreCopy)
	if saved == nil || len(dest.replacedSets) == 0 {
		return false
	}
	machineLabels := labels.Set(saved.Labels())
	return slices.ContainsFunc(dest.replacedSets, func(selector labels.Selector) bool { return selector.Matches(machineLabels) })
}
