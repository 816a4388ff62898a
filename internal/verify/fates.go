package verify

import (
	"cmp"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// comparison puts the forecast in terms of the export: what has become of each machine since then.
type comparison struct {
	Input
	forecast *inspect.Forecast
	// strict is false for a shoot that has not been bound since its export, which is only compared.
	strict      bool
	live        map[string]*inspect.LiveMachine
	deployments map[string]*machinev1alpha1.MachineDeployment
	// newcomers are, by deployment, the new Machines that can still stand for a replaced one.
	newcomers map[string][]string
}

func newComparison(in Input, strict bool) *comparison {
	witnessed := *in.Shoot
	witnessed.Witnesses = []*inspect.Copy{in.Before}
	// What the migration saved also has the machines that were added after the export.
	if saved := in.Shoot.Copy(inspect.SourceShootState); strict && in.Shoot.Stage() == inspect.StageIdle && saved != nil && !saved.Time.Before(in.Export.Time) {
		witnessed.Witnesses = append(witnessed.Witnesses, saved)
	}
	c := &comparison{
		Input: in, forecast: witnessed.Forecast(), strict: strict, live: in.Shoot.Objects.MachinesByName(),
		deployments: map[string]*machinev1alpha1.MachineDeployment{}, newcomers: map[string][]string{},
	}
	if in.Shoot.Objects != nil {
		for _, d := range in.Shoot.Objects.Deployments {
			c.deployments[d.Name] = d
		}
	}
	return c
}

// allMachines includes those that gardenlet leaves out.
func allMachines(c *inspect.Copy) []*inspect.Machine {
	machines := slices.Clone(c.State.Machines)
	for _, m := range c.LeftOut {
		machines = append(machines, &inspect.Machine{Identity: m.Identity})
	}
	return machines
}

func (c *comparison) fates() []Machine {
	before := allMachines(c.Before)
	expected := map[string]bool{}
	for _, m := range before {
		expected[m.Name] = true
	}

	var machines []Machine
	for _, name := range slices.Sorted(maps.Keys(c.live)) {
		if !expected[name] {
			machines = append(machines, c.unexpected(c.live[name]))
		}
	}
	for _, m := range before {
		if now := c.live[m.Name]; now != nil {
			machines = append(machines, c.present(m, now))
		} else if m.HasVM() {
			machines = append(machines, c.absent(m))
		}
	}
	// A machine that was added after the export can be lost too.
	for _, m := range c.forecast.Machines {
		goneSinceSaved := m.KnownFrom == inspect.SourceExport && m.Cause == inspect.CauseMissing
		if !expected[m.Name] && !m.InSeed && (m.Fate == inspect.FateLost || goneSinceSaved) {
			machines = append(machines, Machine{Identity: m.Identity, Fate: Lost, Detail: "the export does not have it, but its Node or the saved state does"})
		}
	}
	return machines
}

func (c *comparison) present(before *inspect.Machine, now *inspect.LiveMachine) Machine {
	m := Machine{Identity: before.Identity, Fate: Kept, Phase: string(now.Phase()), NotAdopted: !isAdopted(now)}
	id, known := now.Identity(), c.forecast.Machine(before.Identity)
	terminating := now.Phase() == machinev1alpha1.MachineTerminating
	switch {
	case before.ProviderID != "" && id.ProviderID != before.ProviderID:
		m.Fate, m.Detail = Replaced, "its VM is now "+cmp.Or(id.ProviderID, "none")
	case before.Node != "" && id.Node != "" && id.Node != before.Node:
		m.Fate, m.Detail = Replaced, "its node is now "+id.Node
	case terminating && known.ScaledDown:
		m.Fate, m.Detail = ScaledDown, "the autoscaler is removing it"
	case terminating:
		m.Detail = "it is being deleted"
		if c.hasArrived() && before.HasVM() {
			m.Fate = Lost
		}
	case now.Phase() == machinev1alpha1.MachineFailed && c.hasArrived() && before.HasVM():
		m.Fate, m.Detail = Replaced, "it has failed, and a new machine takes its place"
	}
	class := now.Spec.Class.Name
	if d := c.deployments[before.Deployment]; d != nil && class == before.Class {
		class = d.Spec.Template.Spec.Class.Name
	}
	if before.Class != "" && class != before.Class {
		m.NewClass = class
	}
	return m
}

// hasArrived reports whether the seed's Machines are those after the move.
func (c *comparison) hasArrived() bool {
	stage := c.Shoot.Stage()
	return c.strict && stage != inspect.StagePending && stage != inspect.StageMigrating
}

func isAdopted(m *inspect.LiveMachine) bool { return len(m.OwnerReferences) > 0 && m.Phase() != "" }

func (c *comparison) unexpected(now *inspect.LiveMachine) Machine {
	m := Machine{Identity: now.Identity(), Fate: New, Phase: string(now.Phase())}
	// A restore drops the generateName that machine-controller-manager gives its own Machines.
	restored := c.hasArrived() && now.GenerateName == "" && m.HasVM()
	if restored && c.isGhost(now) {
		m.Fate, m.Detail = BroughtBack, "it was gone at the time of the export, unless it was created just after"
		return m
	}
	c.newcomers[m.Deployment] = append(c.newcomers[m.Deployment], m.Name)
	return m
}

// isGhost tells a Machine that an old entry has brought back from one that was created between the export
// and the migration. That one is in a deployment that the export knows, and runs within its creation timeout.
func (c *comparison) isGhost(now *inspect.LiveMachine) bool {
	if now.Phase() == machinev1alpha1.MachineRunning {
		return false
	}
	if c.Before.State.Deployment(now.Identity().Deployment) == nil && len(c.Before.State.Machines) == 0 {
		return true
	}
	return now.Phase() == machinev1alpha1.MachineFailed || c.Now.Sub(now.CreationTimestamp.Time) > now.CreationTimeout()
}

func (c *comparison) absent(before *inspect.Machine) Machine {
	m := Machine{Identity: before.Identity, Fate: Lost}
	known := c.forecast.Machine(before.Identity)
	switch {
	case known.Cause == inspect.CauseScaledDown:
		m.Fate, m.Detail = ScaledDown, "the autoscaler has removed it since the export"
	case c.isInTransit(known):
		m.Fate = InTransit
	case known.Cause == inspect.CauseControllerRuns:
		m.Detail = "machine-controller-manager has started without it"
	case len(c.newcomers[m.Deployment]) > 0:
		m.Fate, m.Detail = Replaced, "in its place is "+words.Short(c.newcomers[m.Deployment][0], c.Shoot.ControlPlaneNamespace)
		c.newcomers[m.Deployment] = c.newcomers[m.Deployment][1:]
	case c.Before.State.Machine(m.Name) == nil:
		m.Detail = "gardenlet left it out"
	case known.Cause == inspect.CauseDuplicate:
		m.Detail = "the restore reads a duplicate that lacks it"
	case c.Shoot.Stage().UnderWay() && known.Cause != inspect.CauseSurplus:
		m.Detail = "it is not in the saved state"
	case c.wasSurplus(before):
		m.Detail = "its deployment had more machines than replicas"
	}
	return m
}

// isInTransit reports whether the restore has yet to create the Machine, as far as anything tells.
func (c *comparison) isInTransit(known *inspect.MachineForecast) bool {
	if !c.Shoot.Stage().UnderWay() {
		return false
	}
	unseen := known.Fate == inspect.FateUnknown && c.forecast.Copy == nil
	restored := known.Fate != inspect.FateLost && known.Fate != inspect.FateGone && c.forecast.Restored.Machine(known.Name) != nil
	return unseen || restored || known.Fate == inspect.FateStuck
}

func (c *comparison) wasSurplus(before *inspect.Machine) bool {
	d := c.Before.State.Deployment(before.Deployment)
	return len(d.Counted()) > int(d.Replicas)
}
