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
func (p *planner) addNodes(d *draft) {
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
		stored := p.storedMachine(m)
		switch node := nodes[m.Node]; {
		case !m.HasNode, m.InSeed && p.seed != nil:
		case m.KnownFrom != inspect.SourceNodes && d.base.Machine(m.Name) != nil:
		case m.NodeNotReady && !p.mayRecreate(m):
			p.notReady = append(p.notReady, m.Node)
		case stored != nil:
			p.addMachine(d, stored.Deployment, p.lowerIfNotReady(decodeMachine(stored)))
			extended[stored.Deployment] = true
		case node != nil:
			name := p.machineNameOf(node)
			deployment := parentName(parentName(name))
			recorded := d.base.Machine(name)
			if recorded != nil && recorded.Node == node.Name {
				continue
			}
			isTaken := recorded != nil || (p.seed != nil && inSeed[name] != nil)
			if deployment == "" || isTaken || !p.current.WantsDeployment(deployment, node.Pool) {
				p.unprotected = append(p.unprotected, node.Name)
				continue
			}
			providerID, isKnown := providerIDOf(node)
			if !isKnown {
				p.withoutProviderID = append(p.withoutProviderID, name)
			}
			p.addNode(d.entry(deployment), name, node, providerID)
			extended[deployment] = true
		}
	}
	for deployment := range extended {
		p.fitToNodes(d.entry(deployment))
	}
}

// mayRecreate reports whether a machine gets a Machine although its Node is not ready. That Node is most likely what
// is left of a deleted VM, unless the migration is still under way and has saved the machine.
func (p *planner) mayRecreate(m *inspect.MachineForecast) bool {
	s := p.current
	isListed := func(c *inspect.Copy) bool { return stateOf(c).Machine(m.Name) != nil }
	return p.From == inspect.SourceNodes || (s.Saved() && (isListed(s.SavedByMigration()) || isListed(s.SafetyCopy())))
}

// storedMachine returns a copy's record of the machine, or nil.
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
	if node.Machine == "" && strings.HasPrefix(node.Name, p.current.ControlPlaneNamespace+"-"+node.Pool+"-") && !strings.Contains(node.Name, ".") {
		return node.Name
	}
	return node.Machine
}

// addNode rebuilds a Node's Machine.
func (p *planner) addNode(e *entry, name string, node *inspect.Node, providerID string) {
	set := p.setOfNode(e, parentName(name), node)
	m := machinev1alpha1.Machine{
		TypeMeta:   typeMeta(inspect.KindMachine),
		ObjectMeta: metav1.ObjectMeta{Namespace: p.current.ControlPlaneNamespace, Name: name, Labels: map[string]string{machinev1alpha1.NodeLabelKey: node.Name}},
		Spec:       *set.Spec.Template.Spec.DeepCopy(),
	}
	join(&m, set)
	m.Spec.ProviderID = providerID
	if node.NotReady {
		lower(&m)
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
	saved := stateOf(p.current.Copy(inspect.SourceShootState))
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
