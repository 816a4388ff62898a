package verify

import (
	"fmt"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// isPreserved reports whether the Machine has failed, and machine-controller-manager keeps it with its VM.
func (c *comparison) isPreserved(m *inspect.LiveMachine) bool {
	return m.Phase() == machinev1alpha1.MachineFailed && m.IsPreserved() && m.Status.CurrentStatus.PreserveExpiryTime.After(c.Now)
}

// awaitsPreservation reports whether machine-controller-manager has yet to decide if it preserves a Failed Machine.
func (c *comparison) awaitsPreservation(m *inspect.LiveMachine) bool {
	d := c.deployments[m.Identity().Deployment]
	return !m.IsPreserved() && (inspect.AsksForPreservation(m.Annotations) || (d != nil && d.Spec.AutoPreserveFailedMachineMax > 0))
}

// failedAndPreserved reports the preserved machines that were not so before the migration. They keep their VMs,
// but no longer work.
func (c *comparison) failedAndPreserved() []string {
	if !c.inDestination() {
		return nil
	}
	var names []string
	for _, before := range c.Before.State.Machines {
		if now := c.live[before.Name]; now != nil && c.isPreserved(now) && !inspect.AsksForPreservation(before.Annotations()) {
			names = append(names, words.Short(before.Name, c.Shoot.ControlPlaneNamespace))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s failed since the migration began, and machine-controller-manager preserves their VMs: %s.",
		words.Count(len(names), "machine"), words.List(names, 3))}
}
