package inspect

import (
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// ignoreDeletionsAfterTheSave hides that gardenlet and the garbage collector delete the source's Machines, which costs
// no VM. A deletion that machine-controller-manager has begun still shows in the phase.
func (f *forecaster) ignoreDeletionsAfterTheSave() {
	if !f.Saved || f.inDestination {
		return
	}
	for name, m := range f.inSeed {
		if m.DeletionTimestamp != nil {
			kept := *m
			kept.DeletionTimestamp = nil
			f.inSeed[name] = &kept
		}
	}
}

// collectMachines lists every machine once. It reads the sources from the most reliable to the least.
func (f *forecaster) collectMachines() {
	s := f.shoot
	size := max(len(f.inSeed), len(f.Restored.Machines))
	f.Machines = make([]MachineForecast, 0, size)
	f.byName = make(map[string][]int, size)
	if s.Objects != nil {
		for _, m := range s.Objects.Machines {
			f.add(m.Identity(), templateOf(&m.Spec), SourceLive).InSeed = true
		}
	}
	// The ShootState's entry is current after the save. Before that it is an old backup.
	if f.Saved {
		f.addCopy(s.Copy(SourceShootState), SourceShootState)
		f.addCopy(f.restoreCopy, s.RestoreSource())
	}
	if live := s.Copy(SourceLive); live != nil && live.Detached && !f.Saved {
		f.addCopy(live, SourceLive)
	}
	f.addCopy(s.SafetyCopy(), SourceSafetyCopy)
	for _, witness := range f.witnesses() {
		source := SourceExport
		if witness.Source == SourceEarlierRead {
			source = SourceEarlierRead
		}
		f.addCopy(witness, source)
	}
	for _, source := range []Source{SourceShootState, SourceWorker, SourceShootStateWorker} {
		f.addCopy(s.Copy(source), source)
	}
	f.addNodes()
}

// witnesses returns the Snapshot's Witnesses. After the save, an export of live in the input is one too.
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
	// Only a witness can be older than a repair. In a stored copy, another providerID is another machine.
	isWitness := source == SourceExport || source == SourceSafetyCopy || source == SourceEarlierRead
	if known := f.find(id); known != nil && (isWitness || known.matches(id)) {
		return known
	}
	f.byName[id.Name] = append(f.byName[id.Name], len(f.Machines))
	f.Machines = append(f.Machines, MachineForecast{Identity: id, KnownFrom: source, template: template})
	return &f.Machines[len(f.Machines)-1]
}

// find is like Forecast.Machine, but works before the list is sorted.
func (f *forecaster) find(id Identity) (rebuilt *MachineForecast) {
	for _, i := range f.byName[id.Name] {
		switch m := &f.Machines[i]; {
		case m.matches(id):
			return m
		case m.IsRebuiltFrom(id):
			rebuilt = m
		}
	}
	return rebuilt
}

// matches reports whether this is the machine of that name that id means.
func (i Identity) matches(id Identity) bool {
	return id.ProviderID == "" || id.ProviderID == i.ProviderID
}

// addNodes marks the machines that have a Node, and adds the Nodes that have no machine.
func (f *forecaster) addNodes() {
	nodes := f.shoot.Nodes
	if nodes == nil {
		return
	}
	machines := make([]Identity, len(f.Machines))
	for i := range f.Machines {
		machines[i] = f.Machines[i].Identity
	}
	for i, match := range MatchNodes(machines, nodes) {
		node := &nodes[i]
		if match >= 0 {
			m := &f.Machines[match]
			m.HasNode, m.HasStartupTaint, m.NodeNotReady = true, node.HasStartupTaint, node.NotReady
			continue
		}
		f.Machines = append(f.Machines, MachineForecast{
			Identity: node.identity(), KnownFrom: SourceNodes, template: Template{Pool: node.Pool, Zone: node.Zone},
			HasNode: true, NodeNotReady: node.NotReady,
		})
	}
	f.NodesComplete = f.shoot.AllNodes || (f.everyMachineHasANode() && !f.nodesPredateTheSave())
}

// everyMachineHasANode is false if a file may have only some of the Nodes.
func (f *forecaster) everyMachineHasANode() bool {
	return !slices.ContainsFunc(f.Restored.Machines, func(m *Machine) bool {
		object, known := f.inSeed[m.Name], f.find(m.Identity)
		joining := object != nil && object.Phase() != machinev1alpha1.MachineRunning
		return m.Node != "" && !joining && (known == nil || !known.HasNode)
	})
}

// nodeReportPeriod is the longest time between two status reports of a kubelet with default settings.
const nodeReportPeriod = 5 * time.Minute

// nodesPredateTheSave reports whether a file's Nodes are too old to show the VMs that the migration has found.
func (f *forecaster) nodesPredateTheSave() bool {
	saved := f.shoot.Copy(SourceShootState)
	return f.Saved && saved != nil && len(f.shoot.Nodes) > 0 && !slices.ContainsFunc(f.shoot.Nodes, func(n Node) bool {
		return n.ReportedAt.IsZero() || saved.Time.Sub(n.ReportedAt) <= nodeReportPeriod
	})
}

// findMachine returns the Machine with that name, or nil if there is none or it has a different VM.
func (s *State) findMachine(id Identity) *Machine {
	if m := s.Machine(id.Name); m != nil && m.matches(id) {
		return m
	}
	return nil
}

// machineIn returns the copy's record of the machine, or nil. c may be nil.
func (m *MachineForecast) machineIn(c *Copy) *Machine {
	if c == nil || m.KnownFrom == SourceNodes {
		return nil
	}
	return c.State.findMachine(m.Identity)
}
