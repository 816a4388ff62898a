package verify

import (
	"cmp"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

type comparison struct {
	Input
	live        map[string]*inspect.LiveMachine
	deployments map[string]*machinev1alpha1.MachineDeployment
	// saved is what the migration has saved, or empty if the ShootState is gone or was not read.
	saved *inspect.State
	// newcomers and scaledDown are, by deployment, how many absent machines each can still account for.
	newcomers  map[string][]string
	scaledDown map[string]int
}

func newComparison(in Input) *comparison {
	c := &comparison{
		Input: in, live: in.Shoot.Objects.MachinesByName(), saved: &inspect.State{},
		deployments: map[string]*machinev1alpha1.MachineDeployment{}, newcomers: map[string][]string{}, scaledDown: map[string]int{},
	}
	if saved := in.Shoot.Copy(inspect.SourceShootState); saved != nil {
		c.saved = saved.State
	}
	if in.Shoot.Objects == nil {
		return c
	}
	for _, d := range in.Shoot.Objects.Deployments {
		c.deployments[d.Name] = d
		// Fewer replicas alone prove nothing: an old copy that was restored has fewer too.
		if before := in.Before.State.Deployment(d.Name); before != nil && inspect.LastScaled(d).After(in.Before.Time) {
			c.scaledDown[d.Name] = int(before.Replicas - d.Spec.Replicas)
		}
	}
	return c
}

func (c *comparison) fates() []Machine {
	expected := map[string]bool{}
	var before []*inspect.Machine
	before = append(before, c.Before.State.Machines...)
	for _, m := range c.Before.LeftOut {
		before = append(before, &inspect.Machine{Identity: m.Identity})
	}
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
	return machines
}

func (c *comparison) present(before *inspect.Machine, now *inspect.LiveMachine) Machine {
	m := Machine{Identity: before.Identity, Fate: Kept, NotAdopted: len(now.OwnerReferences) == 0 || now.Phase() == ""}
	id := now.Identity()
	switch {
	case before.ProviderID != "" && id.ProviderID != before.ProviderID:
		m.Fate, m.Detail = Replaced, "its VM is now "+cmp.Or(id.ProviderID, "none")
	case before.Node != "" && id.Node != "" && id.Node != before.Node:
		m.Fate, m.Detail = Replaced, "its node is now "+id.Node
	case now.Phase() == machinev1alpha1.MachineTerminating:
		m.Detail = "it is being deleted"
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

func (c *comparison) unexpected(now *inspect.LiveMachine) Machine {
	m := Machine{Identity: now.Identity(), Fate: New}
	// A restore drops the generateName that machine-controller-manager gives its own Machines.
	restored := now.GenerateName == "" && m.HasVM() && (c.saved.Machine(m.Name) != nil || len(now.OwnerReferences) == 0)
	moved := c.Export.Shoot.Seed == "" || c.Export.Shoot.Seed != c.Shoot.SeedName()
	// One that runs, in a deployment that the export knows, was created between the export and the migration.
	if restored && moved && (now.Phase() != machinev1alpha1.MachineRunning || c.Before.State.Deployment(m.Deployment) == nil) {
		m.Fate, m.Detail = BroughtBack, "it was gone at the time of the export, unless it was created just after"
		return m
	}
	c.newcomers[m.Deployment] = append(c.newcomers[m.Deployment], m.Name)
	return m
}

func (c *comparison) absent(before *inspect.Machine) Machine {
	m := Machine{Identity: before.Identity, Fate: Lost}
	saved, d := c.saved.Machine(m.Name), c.deployments[m.Deployment]
	switch {
	case before.MarkedForDeletion() || (saved != nil && saved.MarkedForDeletion()) || (d != nil && slices.Contains(inspect.MarkedByAutoscaler(d), m.Name)):
		m.Fate, m.Detail = ScaledDown, "the autoscaler had marked it for deletion"
		c.scaledDown[m.Deployment]--
	case c.restoreIsAhead() && (saved != nil || c.Shoot.Gap(inspect.InputShootState) != nil):
		m.Fate = InTransit
	case c.scaledDown[m.Deployment] > 0:
		m.Fate, m.Detail = ScaledDown, "the autoscaler has lowered the replicas since the export"
		c.scaledDown[m.Deployment]--
	case len(c.newcomers[m.Deployment]) > 0:
		m.Fate, m.Detail = Replaced, "in its place is "+c.newcomers[m.Deployment][0]
		c.newcomers[m.Deployment] = c.newcomers[m.Deployment][1:]
	case c.Before.State.Machine(m.Name) == nil:
		m.Detail = "gardenlet left it out"
	case c.restoreIsAhead():
		m.Detail = "it is not in the saved state"
	}
	return m
}

// restoreIsAhead reports whether the extension has yet to create the saved Machines.
func (c *comparison) restoreIsAhead() bool {
	return c.Shoot.Stage() == inspect.StageMigrating || (c.Shoot.Stage().InDestination() && !c.Shoot.Worker.Restored())
}
