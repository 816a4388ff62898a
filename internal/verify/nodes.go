package verify

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// fatesByNodes returns the fates, with what the Nodes add to them.
func (c *comparison) fatesByNodes() []Machine {
	otherVM := map[string]string{}
	if nodes, live := c.Shoot.NodesCopy(), c.Shoot.Copy(inspect.SourceLive); nodes != nil && live != nil {
		for _, change := range inspect.DiffCopies(live, nodes, inspect.DiffOptions{}) {
			for _, field := range change.Fields {
				if field.Effect == inspect.EffectIdentity {
					otherVM[change.Name] = "the Machine and its Node differ in " + field.String()
				}
			}
		}
	}

	machines := c.fates()
	failed := map[string]bool{}
	for i := range machines {
		switch m := &machines[i]; {
		case m.Fate.Bad():
		case otherVM[m.Name] != "":
			m.Fate, m.Detail = Replaced, otherVM[m.Name]
		case m.Fate == Kept && c.inDestination() && c.live[m.Name].IsCreatedByController():
			m.Fate = New
		}
		failed[machines[i].Name] = machines[i].Fate.Bad()
	}
	for _, m := range c.forecast.With(inspect.FateLost) {
		if m.KnownFrom == inspect.SourceNodes && !failed[m.Name] {
			machines = append(machines, Machine{Identity: m.Identity, Fate: Lost, Detail: "its Machine has another VM"})
		}
	}
	return machines
}

// unsettledNodes counts the Running Machines that their Nodes do not confirm. A Machine whose VM is gone stays
// Running for a while.
func (c *comparison) unsettledNodes() []string {
	s := c.Shoot
	if s.Nodes == nil || s.Gap(inspect.InputNodes) != nil {
		return nil
	}
	isNotReady := map[string]bool{}
	for _, node := range s.Nodes {
		isNotReady[node.Name] = node.NotReady
	}
	missing, notReady := 0, 0
	for _, m := range c.forecast.Machines {
		switch {
		case !m.InSeed || c.live[m.Name].Phase() != machinev1alpha1.MachineRunning:
		case !m.HasNode:
			missing++
		case isNotReady[m.Node]:
			notReady++
		}
	}
	var pending []string
	if missing > 0 {
		pending = append(pending, fmt.Sprintf("%d without a Node", missing))
	}
	if notReady > 0 {
		pending = append(pending, fmt.Sprintf("%d on a Node that is not ready", notReady))
	}
	return pending
}

// rescueNotes names the repair for an idle shoot with Nodes that have no Machine. In a migration it is among the problems.
func (c *comparison) rescueNotes() []string {
	isOrphan := (*inspect.MachineForecast).IsNodeWithoutMachine
	if !c.Shoot.Stage().IsIdle() || !slices.ContainsFunc(c.forecast.With(inspect.FateLost), isOrphan) {
		return nil
	}
	return []string{"machine-controller-manager deletes every VM that has no Machine. To rescue those that are left, run immediately: " +
		c.advisor().Repair("")}
}

// notesOnNodes says what the Nodes cannot show.
func (r *Report) notesOnNodes(in Input) []string {
	switch gap := in.Shoot.Gap(inspect.InputNodes); {
	case gap != nil && r.Stage.UnderWay():
		return []string{"The Nodes are not known: " + gap.Reason + "."}
	case !r.Moved:
		return []string{"The shoot shows no sign of a recent migration, so its Machines were only compared with the Nodes that it has now."}
	default:
		return nil
	}
}
