package verify

import (
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// unsettled lists what machine-controller-manager still has to do in the seed. Until it is done, any machine
// can still be deleted. A Machine that exists but is not Running is not yet known to be kept.
func (c *comparison) unsettled() []string {
	if !c.inDestination() || c.Shoot.Objects == nil {
		return nil
	}
	byState := map[string]int{}
	for _, m := range c.live {
		if state := unsettledState(m); state != "" && !c.isPreserved(m) {
			byState[state]++
		}
	}
	var surplus, outdated, inPlace int
	for _, d := range c.Shoot.Objects.ByDeployment() {
		if d.DeletionTimestamp != nil {
			byState["in a deployment that is being deleted"] += len(d.Machines)
		}
		surplus += d.Surplus()
		for _, set := range d.Sets {
			switch {
			case !d.IsOutdated(set):
			case !inspect.RolloutKeepsVMs(d.MachineDeployment, d.Sets):
				outdated += d.StayingIn(set)
			case !inspect.IsUpdatedManually(d.MachineDeployment):
				inPlace += d.StayingIn(set)
			}
		}
	}
	var pending words.Tally
	for _, state := range slices.Sorted(maps.Keys(byState)) {
		pending.Add(byState[state], state)
	}
	pending.Add(surplus, "surplus")
	pending.Add(outdated, "to be replaced by a rollout")
	pending.Add(inPlace, "to be updated in place")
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
