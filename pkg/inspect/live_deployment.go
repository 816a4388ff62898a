package inspect

import (
	"cmp"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LiveDeployment is a MachineDeployment in the seed, with the MachineSets and Machines that machine-controller-manager
// counts for it. gardenlet groups them in another way when it saves them: see Objects.Copy.
type LiveDeployment struct {
	*machinev1alpha1.MachineDeployment
	Sets     []*LiveSet
	Machines []*LiveMachine
	// SetOf has no entry for a Machine whose set is missing.
	SetOf map[*LiveMachine]*LiveSet
	// NonEmptySets are the sets that have machines.
	NonEmptySets []*LiveSet
}

// SetsOf returns the MachineSets of a deployment, which need not exist.
func (o *Objects) SetsOf(deployment string) []*LiveSet {
	return slices.DeleteFunc(slices.Clone(o.Sets), func(set *LiveSet) bool { return set.deployment() != deployment })
}

// deployment goes by the label until the set is adopted.
func (s *LiveSet) deployment() string { return cmp.Or(ownerName(&s.ObjectMeta), s.Labels[labelName]) }

// ByDeployment groups the objects, sorted by name. o may be nil.
func (o *Objects) ByDeployment() (all []*LiveDeployment) {
	if o == nil {
		return nil
	}
	byName, bySet := map[string]*LiveDeployment{}, map[string]*LiveDeployment{}
	for _, d := range o.Deployments {
		byName[d.Name] = &LiveDeployment{MachineDeployment: d, SetOf: map[*LiveMachine]*LiveSet{}}
		all = append(all, byName[d.Name])
	}
	for _, set := range o.Sets {
		if d := byName[set.deployment()]; d != nil {
			d.Sets = append(d.Sets, set)
			bySet[set.Name] = d
		}
	}
	for _, m := range o.Machines {
		if d := cmp.Or(bySet[ownerName(&m.ObjectMeta)], byName[m.Identity().Deployment]); d != nil {
			d.add(m)
		}
	}
	slices.SortFunc(all, func(a, b *LiveDeployment) int { return cmp.Compare(a.Name, b.Name) })
	for _, d := range all {
		slices.SortFunc(d.Machines, func(a, b *LiveMachine) int { return cmp.Compare(a.Name, b.Name) })
		slices.SortFunc(d.NonEmptySets, func(a, b *LiveSet) int { return cmp.Compare(a.Name, b.Name) })
	}
	return all
}

func (d *LiveDeployment) add(m *LiveMachine) {
	d.Machines = append(d.Machines, m)
	owner := ownerName(&m.ObjectMeta)
	for _, set := range d.Sets {
		if set.Name == owner || (owner == "" && set.wouldAdopt(m)) {
			d.SetOf[m] = set
			if !slices.Contains(d.NonEmptySets, set) {
				d.NonEmptySets = append(d.NonEmptySets, set)
			}
			return
		}
	}
}

func (s *LiveSet) wouldAdopt(m *LiveMachine) bool {
	selector, err := metav1.LabelSelectorAsSelector(s.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(m.Labels))
}

func ownerName(meta *metav1.ObjectMeta) string {
	if len(meta.OwnerReferences) == 0 {
		return ""
	}
	return meta.OwnerReferences[0].Name
}

// StayingIn counts the set's Machines that are not being deleted. A nil set stands for those whose set is missing.
func (d *LiveDeployment) StayingIn(set *LiveSet) (count int) {
	for _, m := range d.Machines {
		if d.SetOf[m] == set && m.Phase() != machinev1alpha1.MachineTerminating {
			count++
		}
	}
	return count
}

// Surplus returns how many Machines machine-controller-manager has yet to delete, at the least.
func (d *LiveDeployment) Surplus() (surplus int) {
	machines, replicasOfSets := d.StayingIn(nil), 0
	for _, set := range d.Sets {
		staying := d.StayingIn(set)
		surplus = max(surplus, staying-int(set.Spec.Replicas))
		machines, replicasOfSets = machines+staying, replicasOfSets+int(set.Spec.Replicas)
	}
	return max(surplus, machines-keptMachines(d.Spec.Replicas, replicasOfSets))
}

// IsRolling reports whether more than one set has machines.
func (d *LiveDeployment) IsRolling() bool { return len(d.NonEmptySets) > 1 }

// IsOutdated reports whether a rollout replaces the set.
func (d *LiveDeployment) IsOutdated(set *LiveSet) bool {
	return len(RolloutCauses(&set.Spec.Template, &d.Spec.Template)) > 0
}

// IsFrozen reports whether the safety controller has frozen the deployment or one of its sets.
func (d *LiveDeployment) IsFrozen() bool {
	isFrozenCondition := func(c machinev1alpha1.MachineDeploymentCondition) bool {
		return c.Type == machinev1alpha1.MachineDeploymentFrozen && c.Status == machinev1alpha1.ConditionTrue
	}
	return hasFreezeLabel(d.Labels) || slices.ContainsFunc(d.Status.Conditions, isFrozenCondition) ||
		slices.ContainsFunc(d.Sets, func(s *LiveSet) bool { return hasFreezeLabel(s.Labels) })
}

func hasFreezeLabel(labels map[string]string) bool { return labels["freeze"] == "True" }

// IsUpdatedManually reports whether a rollout of the deployment updates a Node in place when a user selects it, and does nothing else.
func IsUpdatedManually(d *machinev1alpha1.MachineDeployment) bool {
	inPlace := d.Spec.Strategy.InPlaceUpdate
	return inPlace != nil && inPlace.OrchestrationType == machinev1alpha1.OrchestrationTypeManual
}

// RolloutKeepsVMs reports whether a rollout of the deployment updates all its machines in place. A surge replaces
// some, and so does a scale-down that its sets have yet to follow.
func RolloutKeepsVMs(d *machinev1alpha1.MachineDeployment, sets []*LiveSet) bool {
	inPlace := d.Spec.Strategy.InPlaceUpdate
	if inPlace == nil {
		return false
	}
	var replicas int32
	for _, set := range sets {
		if set.deployment() == d.Name {
			replicas += set.Spec.Replicas
		}
	}
	if replicas > d.Spec.Replicas {
		return false
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(inPlace.MaxSurge, int(d.Spec.Replicas), true)
	return IsUpdatedManually(d) || (err == nil && surge == 0)
}
