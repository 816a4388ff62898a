package get

import (
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// machineSelector is a Machine's name, its node's name, its providerID, or the last part of that.
type machineSelector string

// Select returns the copy's machines that match, also among those that gardenlet would not save. The empty
// selector returns the machines of the copy's state.
func (m machineSelector) Select(s *inspect.Snapshot, c *inspect.Copy) []*inspect.Machine {
	if m == "" {
		return c.State.Machines
	}
	machines := slices.Clone(c.State.Machines)
	for _, leftOut := range c.LeftOut {
		machines = append(machines, &inspect.Machine{Identity: leftOut.Identity})
	}
	// kubectl writes an object as RESOURCE/NAME.
	name := string(m)
	for _, prefix := range []string{"node/", "machine/", "machine.machine.sapcloud.io/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return slices.DeleteFunc(machines, func(machine *inspect.Machine) bool {
		id := machine.ProviderID
		names := []string{
			machine.Name, words.Short(machine.Name, s.ControlPlaneNamespace), machine.Node, id, id[strings.LastIndex(id, "/")+1:],
		}
		return name == "" || !slices.Contains(names, name)
	})
}
