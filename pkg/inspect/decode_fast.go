package inspect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

const (
	// slowBudget is how much the fast path hands to encoding/json before it leaves the whole state to
	// decodeGeneral, which is preceded by a check of the limits.
	slowBudget = 16 << 20
	maxMemos   = 32
)

// fastDecoder reads state in the shape that Gardener writes, and gives up on any other.
//
// Machines differ from their neighbours in name, node and providerID. It reads those three itself. Every
// other member is decoded once by encoding/json into MCM's type, and after that recognised by its bytes.
type fastDecoder struct {
	jsonscan.Scanner
	objectsLeft int
	slowLeft    int
	memos       []memo
	machines    []Machine
	nameLabel   string
}

// memo is the last value seen for one member of a Machine, and what it says about the Machine.
type memo struct {
	parent     string
	key, value []byte
	says       Machine
}

func decodeFast(plain []byte, maxObjects int) (*State, bool) {
	d := &fastDecoder{Scanner: jsonscan.Scanner{Data: plain}, objectsLeft: maxObjects, slowLeft: slowBudget}
	state, names := &State{}, map[string]bool{}
	var seen keySet
	ok := d.Object(func(key []byte) bool {
		return string(key) == keyDeployments && seen.add(0) && d.Object(func(key []byte) bool {
			entry := Deployment{Name: string(key)}
			if names[entry.Name] || !d.count() || !d.entry(&entry) {
				return false
			}
			names[entry.Name] = true
			state.Deployments = append(state.Deployments, entry)
			return true
		})
	})
	return state, ok && d.AtEnd()
}

// keySet notices a repeated key.
type keySet uint8

func (k *keySet) add(bit int) bool {
	first := *k&(1<<bit) == 0
	*k |= 1 << bit
	return first
}

func (d *fastDecoder) count() bool {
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
				ok = ok && d.count() && set.UnmarshalJSON(raw) == nil
				entry.Sets = append(entry.Sets, set.set)
				return ok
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

// slowValue consumes a value that encoding/json is to decode, if the limits allow it.
func (d *fastDecoder) slowValue(surrounding int) ([]byte, bool) {
	raw, depth := d.Value()
	d.slowLeft -= len(raw)
	return raw, d.slowLeft >= 0 && len(raw) <= MaxObjectBytes && surrounding+depth <= MaxDepth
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
	if d.usualMachine(&m) {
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
	return d.count() && len(m.raw) <= MaxObjectBytes
}

func (d *fastDecoder) usualMachine(m *Machine) bool {
	var seen keySet
	return d.Object(func(key []byte) bool {
		switch string(key) {
		case "metadata":
			return seen.add(0) && d.Object(func(key []byte) bool {
				switch string(key) {
				case "name":
					return d.text(&m.Name)
				case "labels":
					return d.labels(m)
				}
				return !foldsTo(key, "name", "labels") && d.remembered("metadata", key) != nil
			})
		case "spec":
			return seen.add(1) && d.spec(m)
		case "status":
			// A node in the status is rare, and counts only without the label.
			says := d.remembered("", key)
			return says != nil && says.Node == ""
		case "kind", "apiVersion":
			return d.remembered("", key) != nil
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
			return d.text(&m.ProviderID)
		}
		says := d.remembered("spec", key)
		switch {
		case says == nil:
			return false
		case string(key) == "class":
			m.Class = says.Class
			return seen.add(0)
		case string(key) == "nodeTemplate":
			m.Pool, m.Zone = says.Pool, says.Zone
			return seen.add(1)
		}
		return !foldsTo(key, "providerID", "class", "nodeTemplate")
	})
}

func (d *fastDecoder) text(into *string) bool {
	value, ok := d.PlainString()
	*into = string(value)
	return ok
}

func foldsTo(key []byte, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(key) == len(name) && bytes.EqualFold(key, []byte(name)) })
}

// remembered consumes a member's value, and returns what a Machine with only that member decodes to.
// It returns nil if that fails.
func (d *fastDecoder) remembered(parent string, key []byte) *Machine {
	i := 0
	for i < len(d.memos) && (d.memos[i].parent != parent || !bytes.Equal(d.memos[i].key, key)) {
		i++
	}
	d.Peek()
	// If the old value is only the start of a longer number, the caller fails on the digit that follows.
	if i < len(d.memos) && bytes.HasPrefix(d.Data[d.Pos:], d.memos[i].value) {
		d.Pos += len(d.memos[i].value)
		return &d.memos[i].says
	}

	value, ok := d.slowValue(objectDepth + 2)
	if !ok || i == maxMemos {
		return nil
	}
	alone := slices.Concat([]byte(`{"`), key, []byte(`":`), value, []byte(`}`))
	if parent != "" {
		alone = slices.Concat([]byte(`{"`+parent+`":`), alone, []byte(`}`))
	}
	var machine machinev1alpha1.Machine
	if json.Unmarshal(alone, &machine) != nil {
		return nil
	}
	if i == len(d.memos) {
		d.memos = append(d.memos, memo{})
	}
	d.memos[i] = memo{parent: parent, key: key, value: value, says: machineOf(&machine, alone)}
	return &d.memos[i].says
}
