package inspect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// ChangeType says whether an object was added, removed or changed.
type ChangeType string

// The types of change, from left to right.
const (
	Added   ChangeType = "added"
	Removed ChangeType = "removed"
	Changed ChangeType = "changed"
)

// Change is one object that differs between two states.
type Change struct {
	Type ChangeType `json:"change"`
	Kind string     `json:"kind"`
	Name string     `json:"name"`
	// Deployment is the entry that holds the object.
	Deployment string `json:"deployment"`
	// Node and ProviderID are set for a Machine that was added or removed.
	Node       string        `json:"node,omitempty"`
	ProviderID string        `json:"providerID,omitempty"`
	Fields     []FieldChange `json:"fields,omitempty"`

	left, right []byte
	keepNoise   bool
}

// DiffOptions configures Diff.
type DiffOptions struct {
	// KeepNoise also reports differences that depend on which program wrote the state: namespaces, type fields,
	// null and empty values, revision annotations and repeats.
	KeepNoise bool
}

// The paths of a FieldChange that are about where an object is stored.
const (
	pathEntry = "(entry)"
	pathTimes = "(times stored)"
)

// Diff compares two states by the names of their objects: deployments first, then sets, then machines.
// No Change shows the value of a last-applied annotation, which can hold secrets.
func Diff(left, right *State, options DiffOptions) []Change {
	changes := options.diffKind(KindMachineDeployment, left.entries(), right.entries())
	changes = append(changes, options.diffKind(KindMachineSet, left.sets(), right.sets())...)
	return append(changes, options.diffKind(KindMachine, left.machines(), right.machines())...)
}

// diffObject is an object of any kind. Lists of them are sorted by name and have each name once.
type diffObject struct {
	Identity
	json  []byte
	times int
}

func (s *State) entries() []diffObject {
	list := make([]diffObject, len(s.Deployments))
	for i := range s.Deployments {
		d := &s.Deployments[i]
		list[i] = diffObject{Identity: Identity{Name: d.Name, Deployment: d.Name}, json: d.appendJSON(nil, false), times: 1}
		if d.Null {
			list[i].json = []byte(`{"null":true}`)
		}
	}
	return list
}

func (s *State) sets() []diffObject {
	var list []diffObject
	for _, d := range s.Deployments {
		for i := range d.Sets {
			list = append(list, diffObject{Identity: Identity{Name: d.Sets[i].Name, Deployment: d.Name}, json: d.Sets[i].JSON(), times: 1})
		}
	}
	slices.SortStableFunc(list, func(a, b diffObject) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(list, func(a, b diffObject) bool { return a.Name == b.Name })
}

func (s *State) machines() []diffObject {
	repeats := map[string]int{}
	for _, m := range s.Repeats() {
		repeats[m.Name]++
	}
	list := make([]diffObject, len(s.Machines))
	for i, m := range s.Machines {
		list[i] = diffObject{Identity: m.Identity, json: m.JSON(), times: 1 + repeats[m.Name]}
	}
	return list
}

func (o DiffOptions) diffKind(kind string, left, right []diffObject) []Change {
	var changes []Change
	for len(left) > 0 || len(right) > 0 {
		change := Change{Kind: kind, keepNoise: o.KeepNoise}
		var subject Identity
		switch {
		case len(right) == 0 || (len(left) > 0 && left[0].Name < right[0].Name):
			change.Type = Removed
			change.left = left[0].json
			subject = left[0].Identity
			left = left[1:]
		case len(left) == 0 || right[0].Name < left[0].Name:
			change.Type = Added
			change.right = right[0].json
			subject = right[0].Identity
			right = right[1:]
		default:
			change.Type = Changed
			change.left, change.right = left[0].json, right[0].json
			change.Fields = o.fields(kind, &left[0], &right[0])
			subject = Identity{Name: right[0].Name, Deployment: right[0].Deployment}
			left, right = left[1:], right[1:]
		}
		if change.Type != Changed || len(change.Fields) > 0 {
			change.Name = subject.Name
			change.Deployment = subject.Deployment
			change.Node = subject.Node
			change.ProviderID = subject.ProviderID
			changes = append(changes, change)
		}
	}
	return changes
}

func (o DiffOptions) fields(kind string, left, right *diffObject) []FieldChange {
	var changes []FieldChange
	if !bytes.Equal(left.json, right.json) {
		before, after := comparedTrees(left.json, right.json, o.KeepNoise)
		changes = compareTrees("", before, after)
	}
	for i := range changes {
		changes[i].Effect = effectOf(kind, changes[i].Path)
	}
	if left.Deployment != right.Deployment {
		changes = append(changes, valueChange(pathEntry, left.Deployment, right.Deployment))
	}
	if o.KeepNoise && left.times != right.times {
		changes = append(changes, valueChange(pathTimes, left.times, right.times))
	}
	return changes
}

func valueChange[T string | int](path string, before, after T) FieldChange {
	change := FieldChange{Path: path}
	change.Old, _ = json.Marshal(before)
	change.New, _ = json.Marshal(after)
	return change
}

// comparedTrees is the only way from stored objects to what a Change shows.
func comparedTrees(left, right []byte, keepNoise bool) (before, after tree) {
	before, after = decodeTree(left), decodeTree(right)
	if !keepNoise {
		removeNoise(before)
		removeNoise(after)
	}
	hideLastApplied(before, after)
	return before, after
}

// Objects returns both sides as they were compared, with sorted keys. A side that does not exist is nil.
func (c *Change) Objects() (left, right []byte) {
	before, after := comparedTrees(c.left, c.right, c.keepNoise)
	if c.left != nil {
		left, _ = json.Marshal(before)
	}
	if c.right != nil {
		right, _ = json.Marshal(after)
	}
	return left, right
}

// MergePatch returns the JSON merge patch that turns the left object into the right one. It is the whole
// object for one that was added, and null for one that was removed.
func (c *Change) MergePatch() ([]byte, error) {
	left, right := c.Objects()
	switch c.Type {
	case Added:
		return right, nil
	case Removed:
		return []byte("null"), nil
	default:
		return jsonpatch.CreateMergePatch(left, right)
	}
}
