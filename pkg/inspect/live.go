package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Copy returns what gardenlet would save of the objects now, and the Machines that it would leave out.
func (o *Objects) Copy() *Copy {
	setsOf := map[string][]*LiveSet{}
	for _, set := range o.Sets {
		for _, owner := range ownerNames(&set.ObjectMeta, KindMachineDeployment) {
			setsOf[owner] = append(setsOf[owner], set)
		}
	}
	// Gardener uses one map for both set names and deployment names.
	machinesOf := map[string][]*LiveMachine{}
	for _, m := range o.Machines {
		if isProvisioned(m) {
			for _, owner := range ownerNames(&m.ObjectMeta, KindMachineSet) {
				machinesOf[owner] = append(machinesOf[owner], m)
			}
		}
	}

	state := &State{}
	for _, d := range o.Deployments {
		if len(setsOf[d.Name]) == 0 {
			continue
		}
		entry := Deployment{Name: d.Name, Replicas: d.Spec.Replicas, lastScaled: LastScaled(d)}
		machines := slices.Clone(machinesOf[d.Name])
		for _, set := range setsOf[d.Name] {
			entry.Sets = append(entry.Sets, machineSetOf(&set.MachineSet, set.savedJSON()))
			machines = append(machines, machinesOf[set.Name]...)
		}
		entry.Machines = make([]Machine, len(machines))
		for i, m := range machines {
			entry.Machines[i] = machineOf(&m.Machine, m.savedJSON())
		}
		state.Deployments = append(state.Deployments, entry)
	}

	live := &Copy{Source: SourceLive, Format: FormatObjects, State: state.index()}
	for _, m := range o.Machines {
		if state.Machine(m.Name) == nil {
			live.LeftOut = append(live.LeftOut, LeftOut{Identity: m.Identity(), Reason: o.leftOutReason(m)})
		}
	}
	slices.SortFunc(live.LeftOut, func(a, b LeftOut) int { return cmp.Compare(a.Name, b.Name) })
	return live
}

func isProvisioned(m *LiveMachine) bool {
	_, labelled := m.Labels[labelNode]
	return labelled || m.Spec.ProviderID != ""
}

// ownerNames returns the names that Gardener groups an object by: its owners of that kind or, if it has no
// owner at all, its name label.
func ownerNames(meta *metav1.ObjectMeta, ownerKind string) []string {
	if name, ok := meta.Labels[labelName]; ok && len(meta.OwnerReferences) == 0 {
		return []string{name}
	}
	var names []string
	for _, owner := range meta.OwnerReferences {
		if owner.Kind == ownerKind {
			names = append(names, owner.Name)
		}
	}
	return names
}

func (o *Objects) leftOutReason(m *LiveMachine) string {
	owners := ownerNames(&m.ObjectMeta, KindMachineSet)
	switch {
	case !isProvisioned(m):
		return "it has neither a node label nor a providerID"
	case len(owners) == 0 && len(m.OwnerReferences) > 0:
		return "its owner is not a MachineSet"
	case len(owners) == 0:
		return "it has neither an owner nor a name label"
	case len(m.OwnerReferences) > 0 && slices.ContainsFunc(o.Sets, func(s *LiveSet) bool { return s.Name == owners[0] }):
		return fmt.Sprintf("its MachineSet %s does not belong to an existing MachineDeployment", owners[0])
	case len(m.OwnerReferences) > 0:
		return fmt.Sprintf("its MachineSet %s does not exist", owners[0])
	case slices.ContainsFunc(o.Deployments, func(d *machinev1alpha1.MachineDeployment) bool { return d.Name == owners[0] }):
		return fmt.Sprintf("its MachineDeployment %s has no MachineSet", owners[0])
	default:
		return fmt.Sprintf("its MachineDeployment %s does not exist", owners[0])
	}
}

var (
	emptySetStatus, _     = json.Marshal(machinev1alpha1.MachineSetStatus{})
	emptyMachineStatus, _ = json.Marshal(machinev1alpha1.MachineStatus{})
)

// SpecJSON returns the spec, with the fields that are newer than the imported types.
func (s *LiveSet) SpecJSON() []byte {
	spec := s.rawSpec
	if spec == nil {
		spec, _ = json.Marshal(&s.Spec)
	}
	return spec
}

func (s *LiveSet) savedJSON() []byte {
	return savedObject(KindMachineSet, &s.ObjectMeta, s.SpecJSON(), emptySetStatus)
}

// SpecJSON returns the spec, with the fields that are newer than the imported types.
func (m *LiveMachine) SpecJSON() []byte {
	spec := m.rawSpec
	if spec == nil {
		spec, _ = json.Marshal(&m.Spec)
	}
	return spec
}

func (m *LiveMachine) savedJSON() []byte {
	return savedObject(KindMachine, &m.ObjectMeta, m.SpecJSON(), emptyMachineStatus)
}

// savedObject encodes an object as Gardener saves it: with an empty status and four fields of the metadata.
func savedObject(kind string, meta *metav1.ObjectMeta, spec, status []byte) []byte {
	savedMeta, _ := json.Marshal(&metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations,
	})
	typeFields := `,"kind":"` + kind + `","apiVersion":"` + machinev1alpha1.SchemeGroupVersion.String() + `","spec":`
	return slices.Concat([]byte(`{"metadata":`), savedMeta, []byte(typeFields), spec, []byte(`,"status":`), status, []byte(`}`))
}
