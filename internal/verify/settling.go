package verify

import (
	"fmt"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// unsettled lists what machine-controller-manager still has to do in the seed. Until it is done, any machine
// can still be deleted. A Machine that exists but is not Running is not yet known to be kept.
func (c *comparison) unsettled() []string {
	if !c.inDestination() || c.Shoot.Objects == nil {
		return nil
	}
	byState := map[string]int{}
	inDeployment := map[string]int{}
	inSet := map[string]int{}
	for _, m := range c.live {
		if state := unsettledState(m); state != "" && !c.isPreserved(m) {
			byState[state]++
		}
		if d := c.deployments[m.Identity().Deployment]; d != nil && d.DeletionTimestamp != nil {
			byState["in a deployment that is being deleted"]++
		}
		if m.Phase() != machinev1alpha1.MachineTerminating {
			inDeployment[m.Identity().Deployment]++
			if len(m.OwnerReferences) > 0 {
				inSet[m.OwnerReferences[0].Name]++
			}
		}
	}
	var pending []string
	for _, state := range slices.Sorted(maps.Keys(byState)) {
		pending = append(pending, fmt.Sprintf("%d %s", byState[state], state))
	}

	surplus := map[string]int{}
	outdated, inPlace := 0, 0
	for name, d := range c.deployments {
		surplus[name] = max(inDeployment[name]-int(d.Spec.Replicas), 0)
	}
	for _, set := range c.Shoot.Objects.Sets {
		if d := c.deployments[set.Labels["name"]]; d != nil {
			surplus[d.Name] = max(surplus[d.Name], inSet[set.Name]-int(set.Spec.Replicas))
			switch {
			case len(inspect.RolloutCauses(&set.Spec.Template, &d.Spec.Template)) == 0:
			case !inspect.RolloutKeepsVMs(d, c.Shoot.Objects.Sets):
				outdated += inSet[set.Name]
			case !inspect.IsUpdatedManually(d):
				inPlace += inSet[set.Name]
			}
		}
	}
	total := 0
	for _, count := range surplus {
		total += count
	}
	if total > 0 {
		pending = append(pending, fmt.Sprintf("%d surplus", total))
	}
	if outdated > 0 {
		pending = append(pending, fmt.Sprintf("%d to be replaced by a rollout", outdated))
	}
	if inPlace > 0 {
		pending = append(pending, fmt.Sprintf("%d to be updated in place", inPlace))
	}
	return pending
}

// unsettledState returns the state in which a Machine has to be waited for, or "".
func unsettledState(m *inspect.LiveMachine) string {
	switch phase := m.Phase(); {
	case phase == machinev1alpha1.MachineCrashLoopBackOff && !m.Identity().HasVM():
		return "" // The provider refuses a new VM. That can take any time, and no existing VM is lost.
	case phase != machinev1alpha1.MachineTerminating && !isAdopted(m):
		return "not adopted"
	case phase == machinev1alpha1.MachineRunning:
		return ""
	default:
		return string(phase)
	}
}
