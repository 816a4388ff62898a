package inspect

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
)

// FieldChange is one field with two values. A value is nil where the field is absent.
type FieldChange struct {
	// Path is like spec.class.name or metadata.labels["a.b/c"].
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old"`
	New  json.RawMessage `json:"new"`
	// Effect is set where the change has a known consequence.
	Effect Effect `json:"effect,omitempty"`
}

func (f FieldChange) String() string {
	format := func(value json.RawMessage) string { return cmp.Or(string(value), "(none)") }
	return f.Path + ": " + format(f.Old) + " -> " + format(f.New)
}

// Effect is the consequence of a changed field.
type Effect string

// The effects.
const (
	// EffectIdentity means that the Machine points at another VM or node.
	EffectIdentity Effect = "identity"
	// EffectRollout means that machine-controller-manager replaces the set's machines.
	EffectRollout Effect = "rollout"
)

func compareTrees(path string, left, right tree) []FieldChange {
	var changes []FieldChange
	for key, before := range left {
		after, kept := right[key]
		changes = append(changes, compareValues(path, key, before, after, true, kept)...)
	}
	for key, after := range right {
		if _, existed := left[key]; !existed {
			changes = append(changes, compareValues(path, key, nil, after, false, true)...)
		}
	}
	slices.SortFunc(changes, func(a, b FieldChange) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

func compareValues(parent, key string, before, after any, existed, exists bool) []FieldChange {
	if existed == exists && reflect.DeepEqual(before, after) {
		return nil
	}
	path := strings.TrimPrefix(parent+"."+key, ".")
	if key == "" || strings.ContainsAny(key, `./"[ `) {
		path = parent + "[" + strconv.Quote(key) + "]"
	}
	left, leftIsTree := before.(tree)
	right, rightIsTree := after.(tree)
	if (leftIsTree || !existed) && (rightIsTree || !exists) && len(left)+len(right) > 0 {
		return compareTrees(path, left, right)
	}
	change := FieldChange{Path: path}
	if existed {
		change.Old, _ = json.Marshal(before)
	}
	if exists {
		change.New, _ = json.Marshal(after)
	}
	return []FieldChange{change}
}

func effectOf(kind, path string) Effect {
	switch {
	case kind == KindMachine && (path == "spec.providerID" || path == "metadata.labels.node"):
		return EffectIdentity
	case kind == KindMachineSet && causesRollout(path):
		return EffectRollout
	default:
		return ""
	}
}

// causesRollout reports whether machine-controller-manager replaces machines when that field changes. It copies
// the other fields of a template, such as the node template and the timeouts, into the existing machines.
func causesRollout(path string) bool {
	field, ok := strings.CutPrefix(path, "spec.template.")
	if !ok || field == "metadata.labels.machine-template-hash" {
		return false
	}
	return field == "spec.class.name" || field == "spec.class.apiGroup" || field == "spec.providerID" ||
		strings.HasPrefix(field, "metadata.labels") || strings.HasPrefix(field, "metadata.annotations")
}

// RolloutCauses returns the differences between two templates that make machine-controller-manager
// replace machines. The value of a last-applied annotation is hidden.
func RolloutCauses(from, to *machinev1alpha1.MachineTemplateSpec) []FieldChange {
	asTree := func(template *machinev1alpha1.MachineTemplateSpec) tree {
		data, _ := json.Marshal(template)
		return decodeTree(data)
	}
	before, after := asTree(from), asTree(to)
	hideLastApplied(before, after)
	return slices.DeleteFunc(compareTrees("spec.template", before, after), func(f FieldChange) bool { return !causesRollout(f.Path) })
}
