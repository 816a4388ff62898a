package inspect

import (
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// collectMachines lists every machine once, with the best record that has it.
func (f *forecaster) collectMachines() {
	s := f.shoot
	size := max(len(f.inSeed), len(f.Restored.Machines))
	f.Machines, f.byName = make([]MachineForecast, 0, size), make(map[string][]int, size)
	if s.Objects != nil {
		for _, m := range s.Objects.Machines {
			f.add(m.Identity(), templateOf(&m.Spec), SourceLive).InSeed = true
		}
	}
	// The ShootState's entry is a record of the present once it is saved, and else an old backup.
	saved, live := s.Copy(SourceShootState), s.Copy(SourceLive)
	if f.Saved {
		f.addCopy(saved, SourceShootState)
		f.addCopy(f.read, s.RestoreSource())
	}
	if live != nil && live.Detached && !f.Saved {
		f.addCopy(live, SourceLive)
	}
	for _, witness := range f.witnesses() {
		f.addCopy(witness, SourceExport)
	}
	for _, source := range []Source{SourceShootState, SourceWorker, SourceShootStateWorker} {
		f.addCopy(s.Copy(source), source)
	}
	f.addNodes()
}

// witnesses includes an export of live that is in the input, once live no longer decides.
func (f *forecaster) witnesses() []*Copy {
	if live := f.shoot.Copy(SourceLive); f.Saved && live != nil && live.Detached {
		return append(slices.Clip(f.shoot.Witnesses), live)
	}
	return f.shoot.Witnesses
}

func (f *forecaster) addCopy(c *Copy, source Source) {
	if c == nil {
		return
	}
	for _, m := range c.State.Machines {
		f.add(m.Identity, m.Template, source)
	}
	for _, m := range c.LeftOut {
		f.add(m.Identity, Template{}, source)
	}
}

func (f *forecaster) add(id Identity, template Template, source Source) *MachineForecast {
	if known := f.find(id); known != nil {
		return known
	}
	f.byName[id.Name] = append(f.byName[id.Name], len(f.Machines))
	f.Machines = append(f.Machines, MachineForecast{Identity: id, KnownFrom: source, template: template})
	return &f.Machines[len(f.Machines)-1]
}

// find is Forecast.Machine for the list that is not sorted yet.
func (f *forecaster) find(id Identity) *MachineForecast {
	for _, i := range f.byName[id.Name] {
		if id.ProviderID == "" || id.ProviderID == f.Machines[i].ProviderID {
			return &f.Machines[i]
		}
	}
	return nil
}

// addNodes marks the machines that have a Node, and adds the Nodes that have no machine.
func (f *forecaster) addNodes() {
	nodes := f.shoot.Nodes
	if nodes == nil {
		return
	}
	byVM := map[string][]int{}
	for i, m := range f.Machines {
		byVM[m.Node] = append(byVM[m.Node], i)
		byVM[m.ProviderID] = append(byVM[m.ProviderID], i)
	}
	delete(byVM, "")
	for i := range nodes {
		node := &nodes[i]
		if m := f.machineOn(node, slices.Concat(byVM[node.ProviderID], f.byName[node.Machine], byVM[node.Name])); m != nil {
			m.hasNode = true
			continue
		}
		f.Machines = append(f.Machines, MachineForecast{
			Identity: node.identity(), KnownFrom: SourceNodes, template: Template{Pool: node.Pool, Zone: node.Zone}, hasNode: true,
		})
	}
	f.nodesAgree = f.shoot.AllNodes || f.nodesCoverEveryDeployment()
}

// nodesCoverEveryDeployment notices a selection of the Nodes: it has none of a deployment whose machines have joined.
func (f *forecaster) nodesCoverEveryDeployment() bool {
	covered := map[string]bool{}
	for _, m := range f.Machines {
		covered[m.Deployment] = covered[m.Deployment] || m.hasNode
	}
	return !slices.ContainsFunc(f.Restored.Machines, func(m *Machine) bool {
		object := f.inSeed[m.Name]
		joining := object != nil && object.Phase() != machinev1alpha1.MachineRunning
		return m.Node != "" && !joining && !covered[m.Deployment]
	})
}

func (f *forecaster) machineOn(node *Node, candidates []int) *MachineForecast {
	for _, i := range candidates {
		if node.runsOn(f.Machines[i].Identity) {
			return &f.Machines[i]
		}
	}
	return nil
}

// withVM returns the state's Machine of that name, unless it has another VM.
func (s *State) withVM(id Identity) *Machine {
	if m := s.Machine(id.Name); m != nil && (id.ProviderID == "" || m.ProviderID == id.ProviderID) {
		return m
	}
	return nil
}

// machineIn returns the copy's record of the machine, or nil. c may be nil.
func (m *MachineForecast) machineIn(c *Copy) *Machine {
	if c == nil || m.KnownFrom == SourceNodes {
		return nil
	}
	return c.State.withVM(m.Identity)
}
