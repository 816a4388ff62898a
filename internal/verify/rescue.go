package verify

import (
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// shutdownTime is how long a VM may keep running after its deletion was asked for.
const shutdownTime = time.Minute

// isRescue reports whether the export is the one that a rescue has written.
func (in Input) isRescue() bool { return in.Export.Recreated != nil }

// rescuedAt returns when a rescue last created Machines in the migration that is verified, or zero.
func (in Input) rescuedAt() (at time.Time) {
	if len(in.Export.Recreated) > 0 {
		at = in.Export.Time
	}
	if c := in.Shoot.Confirmation(); c != nil && c.RescuedAt.After(at) && in.HasMoved(in.Shoot) {
		at = c.RescuedAt
	}
	return at
}

// unsettledRescue counts the Machines whose VM has shown no life since a rescue. A ready Node is no sign of life:
// after the loss of many VMs, dependency-watchdog stops the controller that would mark it.
func (c *comparison) unsettledRescue() []string {
	rescuedAt := c.rescuedAt()
	if rescuedAt.IsZero() {
		return nil
	}
	reportedAt := map[string]time.Time{}
	for _, node := range c.Shoot.Nodes {
		reportedAt[node.Name] = node.ReportedAt
	}
	silent := 0
	for _, m := range c.forecast.Machines {
		if m.InSeed && m.HasNode && !c.live[m.Name].IsCreatedByController() && reportedAt[m.Node].Sub(rescuedAt) <= shutdownTime {
			silent++
		}
	}
	if silent == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d whose Node has not reported since the rescue", silent)}
}

// wasRecreatedInVain reports whether a rescue has created the Machine, and its Node has gone since.
func (c *comparison) wasRecreatedInVain(m *inspect.Machine) bool {
	known := c.forecast.Machine(m.Identity)
	return c.Shoot.AllNodes && !known.HasNode && slices.Contains(c.Export.Recreated, m.Name)
}
