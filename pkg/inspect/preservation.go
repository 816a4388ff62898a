package inspect

import (
	"cmp"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

const (
	annotationPreserve = "node.machine.sapcloud.io/preserve"
	// annotationNodePreserve takes the place of annotationPreserve if that is set on the Node.
	annotationNodePreserve = "node.machine.sapcloud.io/last-applied-node-preserve-value"

	preserveNow           = "now"
	preserveWhenFailed    = "when-failed"
	preserveAutomatically = "auto-preserved"
	preserveNever         = "false"
)

// AsksForPreservation reports whether a Machine with these annotations is preserved when it has failed.
func AsksForPreservation(annotations map[string]string) bool {
	return userRequestsPreservation(annotations) || preserveValue(annotations) == preserveAutomatically
}

// userRequestsPreservation reports whether a user has asked for it. That needs no room in the pool.
func userRequestsPreservation(annotations map[string]string) bool {
	return slices.Contains([]string{preserveNow, preserveWhenFailed}, preserveValue(annotations))
}

func preserveValue(annotations map[string]string) string {
	return cmp.Or(annotations[annotationNodePreserve], annotations[annotationPreserve])
}

// WasPreservedAfterFailure reports whether the annotations show that the Machine had failed. A healthy one can have any other value.
func WasPreservedAfterFailure(annotations map[string]string) bool {
	return annotations[annotationPreserve] == preserveAutomatically
}

func (o *Objects) preservedAndUnhealthy() []string {
	names := []string{}
	for _, m := range o.Machines {
		if m.IsPreserved() && m.Phase() != machinev1alpha1.MachineRunning {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return names
}
