package verify

import (
	"cmp"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// comparison uses the forecast to find out what has happened to each machine since the export.
type comparison struct {
	Input
	// witnessed is the shoot with every record from before the migration, and forecast is its own.
	witnessed *inspect.Snapshot
	forecast  *inspect.Forecast
	// migrated is false for a shoot that has not been bound since its export. Its machines are only compared.
	migrated    bool
	live        map[string]*inspect.LiveMachine
	deployments map[string]*machinev1alpha1.MachineDeployment
	// replacements are, by deployment, the new Machines that are not yet counted as the replacement of a missing one.
	replacements map[string][]string
}

func newComparison(in Input, migrated bool) *comparison {
	witnessed := in.Shoot.WithWitnesses(in.Before)
	if in.IsSafetyCopy {
		witnessed = in.Shoot.WithWitnesses()
		witnessed.SetSafetyCopy(in.Export)
	}
	if migrated {
		witnessed = witnessed.WithWitnesses(in.savedStates()...)
	}
	c := &comparison{
		Input: in, witnessed: witnessed, forecast: witnessed.Forecast(), migrated: migrated, live: in.Shoot.Objects.MachinesByName(),
		deployments: map[string]*machinev1alpha1.MachineDeployment{}, replacements: map[string][]string{},
	}
	if in.Shoot.Objects != nil {
		for _, d := range in.Shoot.Objects.Deployments {
			c.deployments[d.Name] = d
		}
	}
	return c
}

var witnessSources = []inspect.Source{inspect.SourceExport, inspect.SourceSafetyCopy, inspect.SourceEarlierRead}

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
	detail := "it is not in the export, but it has a Node or is in the saved state"
	if c.Nodes != nil {
		detail = "it has no Machine"
	}
	for _, m := range c.forecast.Machines {
		goneSinceSaved := slices.Contains(witnessSources, m.KnownFrom) && m.Cause == inspect.CauseMissing
		if !expected[m.Name] && !m.InSeed && (m.Fate == inspect.FateLost || goneSinceSaved) {
			machines = append(machines, Machine{Identity: m.Identity, Fate: Lost, Detail: detail})
		}
	}
	return machines
}

// present returns the result for a machine of the export that exists in the seed.
func (c *comparison) present(before *inspect.Machine, now *inspect.LiveMachine) Machine {
	m := Machine{Identity: before.Identity, Phase: string(now.Phase()), NotAdopted: !isAdopted(now)}
	m.Fate, m.Detail = c.presentFate(before, now)
	class := now.Spec.Class.Name
	if d := c.deployments[before.Deployment]; d != nil && class == before.Class {
		class = d.Spec.Template.Spec.Class.Name
	}
	if before.Class != "" && class != before.Class {
		m.NewClass = class
	}
	return m
}

func (c *comparison) presentFate(before *inspect.Machine, now *inspect.LiveMachine) (fate Fate, detail string) {
	id := now.Identity()
	terminating := now.Phase() == machinev1alpha1.MachineTerminating
	migratedWithVM := c.inDestination() && before.HasVM()
	awaitsProviderID := id.IsRebuiltFrom(before.Identity) && now.Phase() != machinev1alpha1.MachineRunning
	switch {
	case before.ProviderID != "" && id.ProviderID != before.ProviderID && !awaitsProviderID:
		return Replaced, "its providerID is now " + cmp.Or(id.ProviderID, "empty")
	case before.Node != "" && id.Node != "" && id.Node != before.Node:
		return Replaced, "its node is now " + id.Node
	case c.wasRecreatedInVain(before) && !terminating:
		return Lost, "its Node is gone, so its VM was deleted before the rescue"
	case terminating && c.forecast.Machine(before.Identity).ScaledDown:
		return ScaledDown, "the autoscaler is removing it"
	case terminating && migratedWithVM:
		return Lost, "it is being deleted"
	case terminating:
		return Kept, "it is being deleted"
	case c.isPreserved(now):
		return Kept, "it has failed, and is preserved"
	case now.Phase() == machinev1alpha1.MachineFailed && migratedWithVM && !c.awaitsPreservation(now):
		return Replaced, "it has failed, and a new machine will replace it"
	default:
		return Kept, ""
	}
}

// inDestination reports whether the Machines were read from the destination of a migration.
func (c *comparison) inDestination() bool {
	return c.migrated && !c.Shoot.Stage().InSource()
}

func isAdopted(m *inspect.LiveMachine) bool { return len(m.OwnerReferences) > 0 && m.Phase() != "" }

// unexpected returns the result for a Machine in the seed that is not in the export.
func (c *comparison) unexpected(now *inspect.LiveMachine) Machine {
	m := Machine{Identity: now.Identity(), Fate: New, Phase: string(now.Phase())}
	restored := c.inDestination() && !now.IsCreatedByController() && m.HasVM()
	if restored && c.Nodes == nil && c.isFromStaleEntry(now) {
		m.Fate = BroughtBack
		m.Detail = "it was deleted before the export, unless it was created just after it"
		return m
	}
	c.replacements[m.Deployment] = append(c.replacements[m.Deployment], m.Name)
	return m
}

// isFromStaleEntry reports whether a restored Machine comes from an outdated entry. The alternative is that it was created
// between the export and the migration. Then the export has its deployment, and it is Running within its creation timeout.
func (c *comparison) isFromStaleEntry(now *inspect.LiveMachine) bool {
	if now.Phase() == machinev1alpha1.MachineRunning {
		return false
	}
	if c.Before.State.Deployment(now.Identity().Deployment) == nil && len(c.Before.State.Machines) == 0 {
		return true
	}
	return now.Phase() == machinev1alpha1.MachineFailed || c.Now.Sub(now.CreationTimestamp.Time) > now.CreationTimeout()
}

// absent returns the result for a machine of the export that does not exist in the seed.
func (c *comparison) absent(before *inspect.Machine) Machine {
	m := Machine{Identity: before.Identity, Fate: Lost}
	known := c.forecast.Machine(before.Identity)
	replacements := c.replacements[m.Deployment]
	switch {
	case known.Cause == inspect.CauseScaledDown:
		m.Fate = ScaledDown
		m.Detail = "the autoscaler removed it"
		if c.Nodes == nil {
			m.Detail += " after the export"
		}
	case c.isRescue() && c.Before.State.Machine(m.Name) == nil:
		m.Detail = "the rescue could not keep its VM"
	case c.isInTransit(known):
		m.Fate = InTransit
	case known.Cause == inspect.CauseControllerRuns:
		m.Detail = "machine-controller-manager started before it was restored"
	case len(replacements) > 0:
		m.Fate = Replaced
		m.Detail = "it was replaced by " + words.Short(replacements[0], c.Shoot.ControlPlaneNamespace)
		c.replacements[m.Deployment] = replacements[1:]
	case c.Before.State.Machine(m.Name) == nil:
		m.Detail = "gardenlet did not save it"
	case known.Cause == inspect.CauseDuplicate:
		m.Detail = "it is not in the duplicate that the restore reads"
	case c.Shoot.Stage().UnderWay() && known.Cause != inspect.CauseSurplus:
		m.Detail = "it is not in the saved state"
	case c.wasSurplus(before):
		m.Detail = "its deployment had more machines than replicas"
	}
	return m
}

// isInTransit reports whether the restore is still expected to create the Machine.
func (c *comparison) isInTransit(known *inspect.MachineForecast) bool {
	if !c.Shoot.Stage().UnderWay() {
		return false
	}
	copyNotRead := known.Fate == inspect.FateUnknown && c.forecast.Copy == nil
	restored := known.Fate != inspect.FateLost && known.Fate != inspect.FateGone && c.forecast.Restored.Machine(known.Name) != nil
	return copyNotRead || restored || known.Fate == inspect.FateStuck
}

func (c *comparison) wasSurplus(before *inspect.Machine) bool {
	d := c.Before.State.Deployment(before.Deployment)
	return d.Surplus(len(d.Counted())) > 0
}
