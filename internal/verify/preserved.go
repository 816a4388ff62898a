package verify

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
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

// checkPreserved looks at the preserved machines, which keep their VMs but do not work. One that worked before the
// migration is a problem. open is set if the record does not show whether it did.
func (c *comparison) checkPreserved() (problems []string, open *unknown) {
	if !c.inDestination() {
		return nil, nil
	}
	var names []string
	for name, now := range c.live {
		if !c.isPreserved(now) {
			continue
		}
		before := c.Before.State.Machine(name)
		isNew := before == nil && c.Nodes == nil
		wasPreserved := slices.Contains(c.Export.Preserved, name) ||
			(c.Export.Preserved == nil && before != nil && inspect.WasPreservedAfterFailure(before.Annotations()))
		if !isNew && !wasPreserved {
			names = append(names, words.Short(name, c.Shoot.ControlPlaneNamespace))
		}
	}
	slices.Sort(names)
	switch {
	case len(names) == 0:
		return nil, nil
	case c.Export.Preserved == nil:
		return nil, &unknown{
			"it is not known whether these preserved machines had already failed before the migration: " + words.List(names, 3),
			advice.Step{Text: "Look at when their Nodes stopped being ready. Their VMs still exist."},
		}
	default:
		return []string{fmt.Sprintf("%s failed since the export, and machine-controller-manager preserves their VMs: %s.",
			words.Count(len(names), "machine"), words.List(names, 3))}, nil
	}
}
