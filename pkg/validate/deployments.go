package validate

import (
	"cmp"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// liveDeployment is a MachineDeployment in the seed with its MachineSets and Machines.
type liveDeployment struct {
	*machinev1alpha1.MachineDeployment
	sets     []*inspect.LiveSet
	machines []*inspect.LiveMachine
	// setOf is nil for a Machine whose set is missing.
	setOf map[*inspect.LiveMachine]*inspect.LiveSet
	// nonEmptySets are the sets that have machines.
	nonEmptySets []*inspect.LiveSet
}

func groupByDeployment(objects *inspect.Objects) []*liveDeployment {
	if objects == nil {
		return nil
	}
	var all []*liveDeployment
	byName := map[string]*liveDeployment{}
	for _, d := range objects.Deployments {
		byName[d.Name] = &liveDeployment{MachineDeployment: d, setOf: map[*inspect.LiveMachine]*inspect.LiveSet{}}
		all = append(all, byName[d.Name])
	}
	bySet := map[string]*liveDeployment{}
	for _, set := range objects.Sets {
		if d := byName[cmp.Or(ownerName(&set.ObjectMeta), set.Labels["name"])]; d != nil {
			d.sets = append(d.sets, set)
			bySet[set.Name] = d
		}
	}
	for _, m := range objects.Machines {
		if d := cmp.Or(bySet[ownerName(&m.ObjectMeta)], byName[m.Identity().Deployment]); d != nil {
			d.add(m)
		}
	}
	slices.SortFunc(all, func(a, b *liveDeployment) int { return cmp.Compare(a.Name, b.Name) })
	for _, d := range all {
		slices.SortFunc(d.machines, func(a, b *inspect.LiveMachine) int { return cmp.Compare(a.Name, b.Name) })
		slices.SortFunc(d.nonEmptySets, func(a, b *inspect.LiveSet) int { return cmp.Compare(a.Name, b.Name) })
	}
	return all
}

func (d *liveDeployment) add(m *inspect.LiveMachine) {
	d.machines = append(d.machines, m)
	owner := ownerName(&m.ObjectMeta)
	for _, set := range d.sets {
		if set.Name == owner || (owner == "" && selector(set.Spec.Selector).Matches(labels.Set(m.Labels))) {
			d.setOf[m] = set
			if !slices.Contains(d.nonEmptySets, set) {
				d.nonEmptySets = append(d.nonEmptySets, set)
			}
			return
		}
	}
}

func ownerName(meta *metav1.ObjectMeta) string {
	if len(meta.OwnerReferences) == 0 {
		return ""
	}
	return meta.OwnerReferences[0].Name
}

func (d *liveDeployment) rolling() bool { return len(d.nonEmptySets) > 1 }

func (d *liveDeployment) outdated(set *inspect.LiveSet) bool {
	return len(inspect.RolloutCauses(&set.Spec.Template, &d.Spec.Template)) > 0
}

func isFrozen(meta *metav1.ObjectMeta) bool { return meta.Labels["freeze"] == "True" }

func (d *liveDeployment) frozen() bool {
	return isFrozen(&d.ObjectMeta) || slices.ContainsFunc(d.sets, func(s *inspect.LiveSet) bool { return isFrozen(&s.ObjectMeta) }) ||
		slices.ContainsFunc(d.Status.Conditions, func(c machinev1alpha1.MachineDeploymentCondition) bool {
			return c.Type == machinev1alpha1.MachineDeploymentFrozen && c.Status == machinev1alpha1.ConditionTrue
		})
}

// The timeouts that Gardener gives machine-controller-manager. They apply to a Machine that does not set its own.
const (
	defaultHealthTimeout  = 10 * time.Minute
	defaultInPlaceTimeout = 20 * time.Minute
	defaultDrainTimeout   = 2 * time.Hour
)

func configOf(m *inspect.LiveMachine) machinev1alpha1.MachineConfiguration {
	return ptr.Deref(m.Spec.MachineConfiguration, machinev1alpha1.MachineConfiguration{})
}

func timeout(own *metav1.Duration, fallback time.Duration) time.Duration {
	return ptr.Deref(own, metav1.Duration{Duration: fallback}).Duration
}

// overdue reports whether a timeout has passed and machine-controller-manager has had time to notice.
func (s *subject) overdue(since metav1.Time, timeout time.Duration) bool {
	const recheck = time.Minute
	return !since.IsZero() && s.Now.Sub(since.Time) > timeout+recheck
}

// selector parses a label selector. A missing or invalid one selects nothing.
func selector(spec *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
