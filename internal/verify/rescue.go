package verify

import (
	"fmt"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// defaultNodeGrace is how long Gardener lets a Node be silent before it counts as not ready.
	defaultNodeGrace = 40 * time.Second
	// shutdownTime is how long a VM may keep running after its deletion was asked for.
	shutdownTime = time.Minute
)

// isRescue reports whether the export is the one that a rescue has written.
func (in Input) isRescue() bool { return in.Export.Recreated != nil }

// unsettledRescue counts the Machines of a rescue until the Node of a deleted VM can no longer be ready.
func (c *comparison) unsettledRescue() []string {
	if len(c.Export.Recreated) == 0 || c.Shoot.Shoot == nil {
		return nil
	}
	grace := defaultNodeGrace
	if config := ptr.Deref(c.Shoot.Shoot.Spec.Kubernetes.KubeControllerManager, gardencorev1beta1.KubeControllerManagerConfig{}); config.NodeMonitorGracePeriod != nil {
		grace = config.NodeMonitorGracePeriod.Duration
	}
	if c.Now.Sub(c.Export.Time) > grace+shutdownTime {
		return nil
	}
	return []string{fmt.Sprintf("%d created too recently for a deleted VM to show", len(c.Export.Recreated))}
}

// wasRecreatedInVain reports whether a rescue has created the Machine, and its Node has gone since.
func (c *comparison) wasRecreatedInVain(m *inspect.Machine) bool {
	known := c.forecast.Machine(m.Identity)
	return c.Shoot.AllNodes && !known.HasNode && slices.Contains(c.Export.Recreated, m.Name)
}
