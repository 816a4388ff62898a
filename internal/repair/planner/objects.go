package planner

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"maps"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	labelName = "name"
	labelHash = machinev1alpha1.DefaultMachineDeploymentUniqueLabelKey
)

// object is a MachineSet or a Machine that can be changed without losing the fields that are newer than its type.
type object[T any] struct {
	Value T
	// stored is the JSON that Value was decoded from, or nil.
	stored []byte
}

type (
	setObject     = object[machinev1alpha1.MachineSet]
	machineObject = object[machinev1alpha1.Machine]
)

func decodeObject[T any](stored []byte) *object[T] {
	o := &object[T]{stored: stored}
	// The state's decoder has accepted this object.
	_ = apijson.Unmarshal(stored, &o.Value)
	return o
}

func decodeSet(set *inspect.MachineSet) *setObject {
	return decodeObject[machinev1alpha1.MachineSet](set.JSON())
}

func decodeMachine(m *inspect.Machine) *machineObject {
	return decodeObject[machinev1alpha1.Machine](m.JSON())
}

// MarshalJSON applies the changes of Value to the stored JSON.
func (o *object[T]) MarshalJSON() ([]byte, error) {
	changed, err := json.Marshal(&o.Value)
	if err != nil || o.stored == nil {
		return changed, err
	}
	original, err := json.Marshal(&decodeObject[T](o.stored).Value)
	if err != nil || bytes.Equal(original, changed) {
		return o.stored, err
	}
	patch, err := jsonpatch.CreateMergePatch(original, changed)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(o.stored, patch)
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: machinev1alpha1.SchemeGroupVersion.String(), Kind: kind}
}

// savedMeta returns the metadata that gardenlet saves.
func savedMeta(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations),
	}
}

func savedSet(set *machinev1alpha1.MachineSet) *setObject {
	return &setObject{Value: machinev1alpha1.MachineSet{
		TypeMeta: typeMeta(inspect.KindMachineSet), ObjectMeta: savedMeta(&set.ObjectMeta), Spec: *set.Spec.DeepCopy(),
	}}
}

func savedMachine(m *machinev1alpha1.Machine) *machineObject {
	return &machineObject{Value: machinev1alpha1.Machine{
		TypeMeta: typeMeta(inspect.KindMachine), ObjectMeta: savedMeta(&m.ObjectMeta), Spec: *m.Spec.DeepCopy(),
	}}
}

// newSet returns a MachineSet without replicas. machine-controller-manager never computes a set's hash again,
// so any will do if the template has none.
func newSet(namespace, name string, template *machinev1alpha1.MachineTemplateSpec) *setObject {
	set := machinev1alpha1.MachineSet{TypeMeta: typeMeta(inspect.KindMachineSet)}
	set.Namespace, set.Name = namespace, name
	set.Spec.Template = *template.DeepCopy()
	if template.Labels[labelHash] == "" {
		metav1.SetMetaDataLabel(&set.Spec.Template.ObjectMeta, labelHash, strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(name))), 10))
	}
	set.Labels = maps.Clone(set.Spec.Template.Labels)
	set.Spec.Selector = &metav1.LabelSelector{
		MatchLabels: map[string]string{labelName: set.Labels[labelName], labelHash: set.Labels[labelHash]},
	}
	return &setObject{Value: set}
}

// templateFor returns a deployment's template with the hash of one of its sets.
func templateFor(d *machinev1alpha1.MachineDeployment, set *machinev1alpha1.MachineSet) *machinev1alpha1.MachineTemplateSpec {
	template := d.Spec.Template.DeepCopy()
	metav1.SetMetaDataLabel(&template.ObjectMeta, labelHash, set.Spec.Template.Labels[labelHash])
	return template
}

// parentName returns the name of a Machine's set, or of a set's deployment.
func parentName(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }

func selects(set *machinev1alpha1.MachineSet, m *machinev1alpha1.Machine) bool {
	selector := set.Spec.Selector
	if selector == nil || len(selector.MatchLabels) == 0 {
		return false
	}
	return labels.SelectorFromValidatedSet(selector.MatchLabels).Matches(labels.Set(m.Labels))
}

// join makes a Machine one of the set's.
func join(m *machinev1alpha1.Machine, set *machinev1alpha1.MachineSet) {
	m.Labels = labels.Merge(m.Labels, set.Spec.Template.Labels)
	takeClass(m, &set.Spec.Template.Spec)
}

// takeClass gives a Machine the template's class. A Machine that was rebuilt from a Node takes the node template
// too, or machine-controller-manager would remove the Node's labels and taints.
func takeClass(m *machinev1alpha1.Machine, template *machinev1alpha1.MachineSpec) {
	if m.Spec.Class.Name == inspect.UnknownClass {
		m.Spec.NodeTemplateSpec = *template.NodeTemplateSpec.DeepCopy()
		m.Spec.MachineConfiguration = template.MachineConfiguration.DeepCopy()
	}
	m.Spec.Class = template.Class
}

func classOf(template *machinev1alpha1.MachineTemplateSpec) string { return template.Spec.Class.Name }

// isCurrent reports whether the deployment keeps the set's Machines, rather than rolling them.
func isCurrent(set *machinev1alpha1.MachineSet, d *machinev1alpha1.MachineDeployment) bool {
	have, want := &set.Spec.Template, &d.Spec.Template
	return classOf(have) == classOf(want) && maps.Equal(have.Annotations, want.Annotations)
}

func replicas(count int) int32 { return int32(count) } //nolint:gosec // The decoder's limits are far lower.
