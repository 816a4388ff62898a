package inspect

import (
	"strings"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

const (
	annotationTriggerDeletion = "node.machine.sapcloud.io/trigger-deletion-by-mcm"
	annotationLastScaled      = "machine.sapcloud.io/last-deployment-replica-change-by-scaler-time"
	annotationMarked          = "machine.sapcloud.io/marked-for-deletion-time"
)

// MarkedByAutoscaler returns the names of the Machines that the cluster autoscaler has marked for deletion.
func MarkedByAutoscaler(d *machinev1alpha1.MachineDeployment) []string {
	var names []string
	// Each item is a name. Newer versions append ~ and a time.
	for item := range strings.SplitSeq(d.Annotations[annotationTriggerDeletion], ",") {
		if name, _, _ := strings.Cut(strings.TrimSpace(item), "~"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// LastScaled returns when the cluster autoscaler last changed the deployment's replicas, or zero.
func LastScaled(d *machinev1alpha1.MachineDeployment) time.Time {
	return parseLastScaled(d.Annotations)
}

func parseLastScaled(annotations map[string]string) time.Time {
	t, _ := time.Parse(time.RFC3339, annotations[annotationLastScaled])
	return t
}
