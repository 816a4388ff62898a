package planner

import (
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// addNodes adds a Machine for each Node that has none in the draft, and none that the seed keeps.
func (p *planner) addNodes(d *stateDraft) {
	s := p.current
	p.addMissingSets(d)
	nodes := map[string]*inspect.Node{}
	for i := range s.Nodes {
		nodes[s.Nodes[i].Name] = &s.Nodes[i]
	}
	providerIDOf := p.providerIDs(nodes)
	inSeed := s.Objects.MachinesByName()
	extended := map[string]bool{}
	for i := range p.forecast.Machines {
		m := &p.forecast.Machines[i]
		if !p.lacksMachine(d, m) {
			continue
		}
		if m.NodeNotReady && !p.mayRecreate(m) {
			p.notReadyNodes = append(p.notReadyNodes, m.Node)
			continue
		}
		if stored := p.storedMachine(m); stored != nil {
			p.addMachine(d, stored.Deployment, p.lowerIfNotReady(decodeMachine(stored)))
			extended[stored.Deployment] = true
			continue
		}
		node := nodes[m.Node]
		if node == nil {
			continue
		}
		name := p.machineNameOf(node)
		deployment := parentName(parentName(name))
		listed := d.base.Machine(name)
		if listed != nil && listed.Node == node.Name {
			continue
		}
		isNameTaken := listed != nil || (p.objects != nil && inSeed[name] != nil)
		if deployment == "" || isNameTaken || !s.WantsDeployment(deployment, node.Pool) {
			p.unprotectedNodes = append(p.unprotectedNodes, node.Name)
			continue
		}
		providerID, isKnown := providerIDOf(node)
		if !isKnown {
			p.withoutProviderID = append(p.withoutProviderID, name)
		}
		p.addNode(d.entry(deployment), name, node, providerID)
		extended[deployment] = true
	}
	for deployment := range extended {
		p.fitToNodes(d.entry(deployment))
	}
}

// lacksMachine reports whether the machine has a Node, and neither the draft nor a seed that keeps its objects has its Machine.
func (p *planner) lacksMachine(d *stateDraft, m *inspect.MachineForecast) bool {
	isInSeed := m.InSeed && p.objects != nil
	isInDraft := m.KnownFrom != inspect.SourceNodes && d.base.Machine(m.Name) != nil
	return m.HasNode && !isInSeed && !isInDraft
}

// mayRecreate reports whether a machine gets a Machine although its Node is not ready. That Node is most likely what
// is left of a deleted VM, unless the migration is still under way and has saved the machine.
func (p *planner) mayRecreate(m *inspect.MachineForecast) bool {
	s := p.current
	isListed := func(c *inspect.Copy) bool { return stateOf(c).Machine(m.Name) != nil }
	return p.options.From == inspect.SourceNodes || (s.Saved() && (isListed(s.SavedByMigration()) || isListed(s.SafetyCopy())))
}

// storedMachine returns the machine as a copy has it, or nil.
func (p *planner) storedMachine(m *inspect.MachineForecast) *inspect.Machine {
	if m.KnownFrom == inspect.SourceNodes {
		return nil
	}
	for _, c := range slices.Concat(p.current.Copies, p.current.Witnesses) {
		if stored := c.State.Machine(m.Name); stored != nil && stored.ProviderID == m.ProviderID {
			return stored
		}
	}
	return nil
}

// machineNameOf returns "" if the name is not known. A guessed one would not protect the VM. Some providers name
// the Node after the Machine.
func (p *planner) machineNameOf(node *inspect.Node) string {
	poolPrefix := p.current.ControlPlaneNamespace + "-" + node.Pool + "-"
	if node.Machine == "" && strings.HasPrefix(node.Name, poolPrefix) && !strings.Contains(node.Name, ".") {
		return node.Name
	}
	return node.Machine
}

// addNode rebuilds a Node's Machine.
func (p *planner) addNode(e *entry, name string, node *inspect.Node, providerID string) {
	set := p.setOfNode(e, parentName(name), node)
	m := machinev1alpha1.Machine{
		TypeMeta: typeMeta(inspect.KindMachine),
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.current.ControlPlaneNamespace, Name: name, Labels: map[string]string{machinev1alpha1.NodeLabelKey: node.Name},
		},
		Spec: *set.Spec.Template.Spec.DeepCopy(),
	}
	join(&m, set)
	m.Spec.ProviderID = providerID
	if node.NotReady {
		lowerPriority(&m)
	}
	e.Machines = append(e.Machines, &machineObject{Value: m})
}

// setOfNode returns the set of that name, and adds it to the entry if it is not there. A set of another name
// may have an outdated class, so only the seed's deployment can stand in for it.
func (p *planner) setOfNode(e *entry, name string, node *inspect.Node) *machinev1alpha1.MachineSet {
	hasName := func(set *machinev1alpha1.MachineSet) bool { return set.Name == name }
	if set := findSet(e.Sets, hasName); set != nil {
		return &set.Value
	}
	deployment := parentName(name)
	set := findSet(p.knownSets(deployment), hasName)
	if set == nil {
		template := &machinev1alpha1.MachineTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{labelName: deployment}}}
		template.Spec.Class = machinev1alpha1.ClassSpec{Kind: "MachineClass", Name: inspect.UnknownClass}
		template.Spec.NodeTemplateSpec.Labels = map[string]string{v1beta1constants.LabelWorkerPool: node.Pool}
		if d := p.current.Objects.Deployment(deployment); d != nil {
			template = &d.Spec.Template
		}
		set = newSet(p.current.ControlPlaneNamespace, name, template)
	}
	e.Sets = append(e.Sets, set)
	return &set.Value
}

// fitToNodes tidies an entry that the Nodes have shown to be outdated.
func (p *planner) fitToNodes(e *entry) {
	// Two sets with the same template would be rolled into one, so all machines share the newest.
	unknown := findSet(e.Sets, func(set *machinev1alpha1.MachineSet) bool { return classOf(&set.Spec.Template) == inspect.UnknownClass })
	for _, set := range slices.Clone(e.Sets) {
		target := unknown
		if target == nil {
			target = findSet(e.Sets, func(other *machinev1alpha1.MachineSet) bool {
				return classOf(&other.Spec.Template) == classOf(&set.Value.Spec.Template)
			})
		}
		if target != set {
			e.merge(set, target)
		}
	}
	if !p.forecast.NodesComplete {
		e.grow()
		return
	}
	saved := stateOf(p.saved())
	e.Machines = slices.DeleteFunc(e.Machines, func(m *machineObject) bool {
		known := p.forecast.Machine(inspect.Identity{Name: m.Value.Name})
		return known != nil && !known.HasNode && !known.InSeed && saved.Machine(known.Name) == nil
	})
	e.fit()
}

// merge moves the Machines of one set to another, and drops the first.
func (e *entry) merge(from, to *setObject) {
	for _, m := range e.Machines {
		if selects(&from.Value, &m.Value) {
			join(&m.Value, &to.Value)
		}
	}
	e.Sets = slices.DeleteFunc(e.Sets, func(set *setObject) bool { return set == from })
}
