package inspect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

const (
	// maxSlowBytes limits how much the fast decoder passes to encoding/json. Beyond that it stops, and the
	// state goes through checkLimits and decodeGeneral.
	maxSlowBytes     = 16 << 20
	maxCachedMembers = 32
)

// fastDecoder decodes state in the form that Gardener writes. Its methods return false for any other form.
//
// Consecutive Machines usually differ only in name, node and providerID, so it reads those three itself. It
// decodes every other member once with encoding/json, and reuses the result while the bytes stay the same.
type fastDecoder struct {
	jsonscan.Scanner
	objectsLeft   int
	slowBytesLeft int
	cache         []cachedMember
	machines      []Machine
	nameLabel     string
}

// cachedMember is the last value seen for one member of a Machine, and the fields decoded from it.
type cachedMember struct {
	parent     string
	key, value []byte
	decoded    Machine
}

func decodeFast(plain []byte, maxObjects int) (*State, bool) {
	d := &fastDecoder{Scanner: jsonscan.Scanner{Data: plain}, objectsLeft: maxObjects, slowBytesLeft: maxSlowBytes}
	state := &State{}
	names := map[string]bool{}
	var seen keySet
	ok := d.Object(func(key []byte) bool {
		return string(key) == keyDeployments && seen.add(0) && d.Object(func(key []byte) bool {
			entry := Deployment{Name: string(key)}
			if names[entry.Name] || !d.countObject() || !d.entry(&entry) {
				return false
			}
			names[entry.Name] = true
			state.Deployments = append(state.Deployments, entry)
			return true
		})
	})
	return state, ok && d.AtEnd()
}

// keySet detects repeated keys. Each key has one bit.
type keySet uint8

// add records a key, and reports whether it is new.
func (k *keySet) add(bit int) bool {
	first := *k&(1<<bit) == 0
	*k |= 1 << bit
	return first
}

// countObject counts one object, and reports whether the state is still within the limit.
func (d *fastDecoder) countObject() bool {
	d.objectsLeft--
	return d.objectsLeft >= 0
}

func (d *fastDecoder) entry(entry *Deployment) bool {
	var seen keySet
	return d.Object(func(key []byte) bool {
		switch string(key) {
		case keyReplicas:
			value, _ := d.Value()
			replicas, err := strconv.ParseInt(string(value), 10, 32)
			entry.Replicas = int32(replicas)
			return err == nil && json.Valid(value)
		case keySets:
			return seen.add(0) && d.Array(func() bool {
				raw, ok := d.slowObject()
				set := storedSet{}
				if !ok || !d.countObject() || set.UnmarshalJSON(raw) != nil {
					return false
				}
				entry.Sets = append(entry.Sets, set.set)
				return true
			})
		case keyMachines:
			d.machines = d.machines[:0]
			ok := seen.add(1) && d.Array(d.machine)
			entry.Machines = slices.Clone(d.machines)
			return ok
		}
		return false
	})
}

// slowValue consumes a value for encoding/json to decode, and reports whether it is within the limits.
func (d *fastDecoder) slowValue(outerDepth int) ([]byte, bool) {
	raw, depth := d.Value()
	d.slowBytesLeft -= len(raw)
	return raw, d.slowBytesLeft >= 0 && len(raw) <= MaxObjectBytes && outerDepth+depth <= MaxDepth
}

func (d *fastDecoder) slowObject() ([]byte, bool) {
	if d.Peek() != '{' {
		return nil, false
	}
	return d.slowValue(objectDepth)
}

func (d *fastDecoder) machine() bool {
	d.Peek()
	start := d.Pos
	var m Machine
	if d.machineFast(&m) {
		m.raw = d.Data[start:d.Pos]
	} else {
		d.Pos = start
		raw, ok := d.slowObject()
		var stored storedMachine
		if !ok || stored.UnmarshalJSON(raw) != nil {
			return false
		}
		m = stored.machine
	}
	d.machines = append(d.machines, m)
	return d.countObject() && len(m.raw) <= MaxObjectBytes
}

func (d *fastDecoder) machineFast(m *Machine) bool {
	var seen keySet
	return d.Object(func(key []byte) bool {
		switch string(key) {
		case "metadata":
			return seen.add(0) && d.Object(func(key []byte) bool {
				switch string(key) {
				case "name":
					return d.plainText(&m.Name)
				case "labels":
					return d.labels(m)
				}
				return !equalsAnyFold(key, "name", "labels") && d.cachedValue("metadata", key) != nil
			})
		case "spec":
			return seen.add(1) && d.spec(m)
		case "status":
			// A node name in the status is rare, so it is left to encoding/json.
			decoded := d.cachedValue("", key)
			return decoded != nil && decoded.Node == ""
		case "kind", "apiVersion":
			return d.cachedValue("", key) != nil
		}
		return false
	})
}

func (d *fastDecoder) labels(m *Machine) bool {
	return d.Object(func(key []byte) bool {
		value, ok := d.PlainString()
		switch string(key) {
		case labelNode:
			m.Node = string(value)
		case labelName:
			if d.nameLabel != string(value) {
				d.nameLabel = string(value)
			}
			m.nameLabel = d.nameLabel
		}
		return ok
	})
}

func (d *fastDecoder) spec(m *Machine) bool {
	var seen keySet
	return d.Object(func(key []byte) bool {
		if string(key) == "providerID" {
			return d.plainText(&m.ProviderID)
		}
		decoded := d.cachedValue("spec", key)
		switch {
		case decoded == nil:
			return false
		case string(key) == "class":
			m.Class = decoded.Class
			return seen.add(0)
		case string(key) == "nodeTemplate":
			m.Pool, m.Zone = decoded.Pool, decoded.Zone
			return seen.add(1)
		}
		return !equalsAnyFold(key, "providerID", "class", "nodeTemplate")
	})
}

func (d *fastDecoder) plainText(into *string) bool {
	value, ok := d.PlainString()
	*into = string(value)
	return ok
}

func equalsAnyFold(key []byte, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(key) == len(name) && bytes.EqualFold(key, []byte(name)) })
}

// cachedValue consumes a member's value, and returns a Machine decoded from that member alone.
// It returns nil if the value is invalid or exceeds a limit.
func (d *fastDecoder) cachedValue(parent string, key []byte) *Machine {
	i := 0
	for i < len(d.cache) && (d.cache[i].parent != parent || !bytes.Equal(d.cache[i].key, key)) {
		i++
	}
	d.Peek()
	// If the cached value is only the start of a longer number, the caller fails on the next digit.
	if i < len(d.cache) && bytes.HasPrefix(d.Data[d.Pos:], d.cache[i].value) {
		d.Pos += len(d.cache[i].value)
		return &d.cache[i].decoded
	}

	value, ok := d.slowValue(objectDepth + 2)
	if !ok || i == maxCachedMembers {
		return nil
	}
	document := slices.Concat([]byte(`{"`), key, []byte(`":`), value, []byte(`}`))
	if parent != "" {
		document = slices.Concat([]byte(`{"`+parent+`":`), document, []byte(`}`))
	}
	var machine machinev1alpha1.Machine
	if json.Unmarshal(document, &machine) != nil {
		return nil
	}
	if i == len(d.cache) {
		d.cache = append(d.cache, cachedMember{})
	}
	d.cache[i] = cachedMember{parent: parent, key: key, value: value, decoded: machineOf(&machine, document)}
	return &d.cache[i].decoded
}
