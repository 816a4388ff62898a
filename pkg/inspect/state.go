package inspect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

const (
	labelName = "name"
	labelNode = "node"
	labelPool = "worker.gardener.cloud/pool"

	annotationRevision = "deployment.kubernetes.io/revision"
)

// UnknownClass is the class of a Machine that a repair has rebuilt from a Node, until the destination shows the right one.
const UnknownClass = "machinestate-unknown-class"

// State is a decoded machine state. Treat it as read-only.
type State struct {
	// Deployments are the entries, sorted by name.
	Deployments []Deployment
	// Machines has each Machine once, sorted by name.
	Machines []*Machine

	unknown map[string]json.RawMessage
}

// Deployment is the entry of one MachineDeployment.
type Deployment struct {
	Name string
	// Null is true for an entry that is stored as null.
	Null     bool
	Replicas int32
	// Sets and Machines are sorted by name. Machines includes repeats.
	Sets     []MachineSet
	Machines []Machine

	// lastScaled is when the autoscaler last changed the replicas. It is set only for SourceLive.
	lastScaled time.Time
	unknown    map[string]json.RawMessage
}

// MachineSet is a saved MachineSet.
type MachineSet struct {
	Name     string
	Replicas int32
	Selector *metav1.LabelSelector
	Template

	// revision is highest for the deployment's current set.
	revision            int
	templateAnnotations map[string]string
	// scaledAt is when the autoscaler last changed the replicas. A migration keeps it on the set, but not on the deployment.
	scaledAt time.Time
	raw      []byte
}

// Identity is what ties a Machine to its VM and its node.
type Identity struct {
	Name       string `json:"name"`
	Deployment string `json:"deployment"`
	Node       string `json:"node"`
	ProviderID string `json:"providerID"`
}

// HasVM reports whether a VM was ever created for the Machine.
func (i Identity) HasVM() bool { return i.ProviderID != "" || i.Node != "" }

// IsRebuiltFrom reports whether this is the other machine as repair rebuilds it from its Node: with its name and node,
// and without the providerID, which machine-controller-manager then looks up.
func (i Identity) IsRebuiltFrom(other Identity) bool {
	return i.ProviderID == "" && i.Name == other.Name && i.Node != "" && i.Node == other.Node
}

// Template is what a Machine takes from its MachineSet.
type Template struct {
	Class string `json:"class,omitempty"`
	Pool  string `json:"pool,omitempty"`
	Zone  string `json:"zone,omitempty"`
}

// Machine is a saved Machine.
type Machine struct {
	Identity
	Template
	// Repeat is true for an extra occurrence of a Machine that is stored several times.
	Repeat bool

	// nodeInStatus is true if Node comes from .status.node, which Gardener drops when it encodes the state again.
	nodeInStatus bool
	nameLabel    string
	raw          []byte
}

// JSON returns the object as it is stored.
func (m *Machine) JSON() []byte { return objectOrEmpty(m.raw) }

// JSON returns the object as it is stored.
func (s *MachineSet) JSON() []byte { return objectOrEmpty(s.raw) }

func objectOrEmpty(raw []byte) []byte {
	if len(raw) == 0 {
		return []byte("{}")
	}
	return raw
}

// Deployment returns the entry with that name, or nil.
func (s *State) Deployment(name string) *Deployment {
	i, ok := slices.BinarySearchFunc(s.Deployments, name, func(d Deployment, name string) int { return cmp.Compare(d.Name, name) })
	if !ok {
		return nil
	}
	return &s.Deployments[i]
}

// Machine returns the Machine with that name, or nil.
func (s *State) Machine(name string) *Machine {
	i, ok := slices.BinarySearchFunc(s.Machines, name, func(m *Machine, name string) int { return cmp.Compare(m.Name, name) })
	if !ok {
		return nil
	}
	return s.Machines[i]
}

// Counted returns the entry's Machines without the repeats.
func (d *Deployment) Counted() []*Machine {
	var machines []*Machine
	for i := range d.Machines {
		if !d.Machines[i].Repeat {
			machines = append(machines, &d.Machines[i])
		}
	}
	return machines
}

// Repeats returns the extra occurrences of Machines that are stored several times.
func (s *State) Repeats() []*Machine {
	var repeats []*Machine
	for _, d := range s.Deployments {
		for i := range d.Machines {
			if d.Machines[i].Repeat {
				repeats = append(repeats, &d.Machines[i])
			}
		}
	}
	return repeats
}

// Lacks returns the Machines of other that s does not have, or has with another VM.
func (s *State) Lacks(other *State) []*Machine {
	var missing []*Machine
	for _, m := range other.Machines {
		if found := s.Machine(m.Name); found == nil || (m.ProviderID != "" && found.ProviderID != m.ProviderID) {
			missing = append(missing, m)
		}
	}
	return missing
}

// Agrees reports whether both states have the same deployments, machine names, providerIDs and nodes.
func (s *State) Agrees(other *State) bool {
	return slices.EqualFunc(s.Deployments, other.Deployments, func(a, b Deployment) bool {
		return a.Name == b.Name && a.Null == b.Null
	}) && slices.EqualFunc(s.Machines, other.Machines, func(a, b *Machine) bool { return a.restoredIdentity() == b.restoredIdentity() })
}

func (m *Machine) restoredIdentity() Identity {
	id := m.Identity
	if m.nodeInStatus {
		id.Node = ""
	}
	return id
}

// Tidied returns the state without null entries and repeats.
func (s *State) Tidied() *State {
	result := &State{unknown: s.unknown}
	for _, d := range s.Deployments {
		if !d.Null {
			d.Machines = slices.DeleteFunc(slices.Clone(d.Machines), func(m Machine) bool { return m.Repeat })
			result.Deployments = append(result.Deployments, d)
		}
	}
	return result.index()
}

// index sorts the state, so that nothing depends on the stored order. It fills Machines and marks the repeats.
func (s *State) index() *State {
	slices.SortFunc(s.Deployments, func(a, b Deployment) int { return cmp.Compare(a.Name, b.Name) })
	total := 0
	for _, d := range s.Deployments {
		total += len(d.Machines)
	}
	all := make([]*Machine, 0, total)
	for _, d := range s.Deployments {
		slices.SortFunc(d.Sets, func(a, b MachineSet) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), bytes.Compare(a.raw, b.raw))
		})
		for i := range d.Machines {
			d.Machines[i].Deployment = d.Name
			d.Machines[i].Repeat = false
		}
		slices.SortFunc(d.Machines, func(a, b Machine) int { return compareMachines(&a, &b) })
		for i := range d.Machines {
			all = append(all, &d.Machines[i])
		}
	}
	slices.SortFunc(all, compareMachines)
	for i := 1; i < len(all); i++ {
		all[i].Repeat = all[i].Name == all[i-1].Name
	}
	s.Machines = slices.DeleteFunc(all, func(m *Machine) bool { return m.Repeat })
	return s
}

// compareMachines orders by name. Among repeats, the one stored under its own deployment comes first.
func compareMachines(a, b *Machine) int {
	if a.Name != b.Name {
		return cmp.Compare(a.Name, b.Name)
	}
	aMatchesLabel := a.nameLabel == a.Deployment
	bMatchesLabel := b.nameLabel == b.Deployment
	if aMatchesLabel != bMatchesLabel {
		if aMatchesLabel {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Deployment, b.Deployment), cmp.Compare(a.ProviderID, b.ProviderID),
		cmp.Compare(a.Node, b.Node), bytes.Compare(a.raw, b.raw))
}

func templateOf(spec *machinev1alpha1.MachineSpec) Template {
	labels := spec.NodeTemplateSpec.Labels
	return Template{Class: spec.Class.Name, Pool: labels[labelPool], Zone: ZoneOf(labels)}
}

// nodeFromStatus returns .status.node, where Gardener up to 1.50 stored the node name. Gardener ignores that
// field today, so a value of the wrong type is not an error.
func nodeFromStatus(raw []byte) string {
	var machine struct {
		Status struct {
			Node string `json:"node"`
		} `json:"status"`
	}
	if apijson.Unmarshal(raw, &machine) != nil {
		return ""
	}
	return machine.Status.Node
}

func machineOf(m *machinev1alpha1.Machine, raw []byte) Machine {
	node, labelled := m.Labels[labelNode]
	if !labelled {
		node = nodeFromStatus(raw)
	}
	return Machine{
		Identity:     Identity{Name: m.Name, Node: node, ProviderID: m.Spec.ProviderID},
		Template:     templateOf(&m.Spec),
		nodeInStatus: !labelled && node != "",
		nameLabel:    m.Labels[labelName],
		raw:          raw,
	}
}

func machineSetOf(s *machinev1alpha1.MachineSet, raw []byte) MachineSet {
	revision, _ := strconv.Atoi(s.Annotations[annotationRevision])
	return MachineSet{
		Name: s.Name, Replicas: s.Spec.Replicas, Selector: s.Spec.Selector, Template: templateOf(&s.Spec.Template.Spec),
		revision: revision, templateAnnotations: s.Spec.Template.Annotations, scaledAt: parseLastScaled(s.Annotations), raw: raw,
	}
}

// SharedIdentity is two machines with the same providerID or node.
type SharedIdentity struct {
	// Field is "providerID" or "node".
	Field, Value  string
	First, Second *Machine
}

// SharedIdentities pairs each machine that repeats a providerID or a node with the first that has it.
func (s *State) SharedIdentities() (shared []SharedIdentity) {
	find := func(field string, valueOf func(*Machine) string) {
		first := make(map[string]*Machine, len(s.Machines))
		for _, m := range s.Machines {
			value := valueOf(m)
			if other := first[value]; other != nil {
				shared = append(shared, SharedIdentity{field, value, other, m})
			} else if value != "" {
				first[value] = m
			}
		}
	}
	find("providerID", func(m *Machine) string { return m.ProviderID })
	find("node", func(m *Machine) string { return m.Node })
	return shared
}
