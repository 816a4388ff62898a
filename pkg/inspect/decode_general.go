package inspect

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	keyDeployments = "machineDeployments"
	keyReplicas    = "replicas"
	keySets        = "machineSets"
	keyMachines    = "machines"
)

// decodeGeneral decodes any plain state. Like Gardener, it uses encoding/json and machine-controller-manager's
// types, so it treats letter case, repeated keys and wrong types the same way.
func decodeGeneral(plain []byte) (*State, error) {
	var document *struct{ MachineDeployments map[string]*storedEntry }
	if err := json.Unmarshal(plain, &document); err != nil {
		return nil, err
	}
	if document == nil {
		return nil, errors.New("the document is null, which makes gardenlet's restore panic")
	}
	unknown, err := unknownMembers(plain, keyDeployments)
	if err != nil {
		return nil, err
	}
	state := &State{unknown: unknown}
	for name, entry := range document.MachineDeployments {
		d := Deployment{Null: true}
		if entry != nil {
			d = Deployment(*entry)
		}
		d.Name = name
		state.Deployments = append(state.Deployments, d)
	}
	return state, nil
}

type storedEntry Deployment

func (e *storedEntry) UnmarshalJSON(data []byte) error {
	var entry struct {
		Replicas    int32
		MachineSets []storedSet
		Machines    []storedMachine
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return err
	}
	unknown, err := unknownMembers(data, keyReplicas, keySets, keyMachines)
	if err != nil {
		return err
	}
	*e = storedEntry{Replicas: entry.Replicas, unknown: unknown}
	e.Sets = make([]MachineSet, len(entry.MachineSets))
	for i := range entry.MachineSets {
		e.Sets[i] = entry.MachineSets[i].set
	}
	e.Machines = make([]Machine, len(entry.Machines))
	for i := range entry.Machines {
		e.Machines[i] = entry.Machines[i].machine
	}
	return nil
}

type storedSet struct {
	mergedJSON
	set MachineSet
}

func (s *storedSet) UnmarshalJSON(data []byte) error {
	set, err := mergeAndDecode[machinev1alpha1.MachineSet](&s.mergedJSON, data)
	s.set = machineSetOf(set, s.raw)
	return err
}

type storedMachine struct {
	mergedJSON
	machine Machine
}

func (m *storedMachine) UnmarshalJSON(data []byte) error {
	machine, err := mergeAndDecode[machinev1alpha1.Machine](&m.mergedJSON, data)
	m.machine = machineOf(machine, m.raw)
	return err
}

// mergedJSON is all JSON that was decoded into one element of a list. If a list's key is repeated,
// encoding/json decodes the second list into the first, which has the same effect as merging their objects.
type mergedJSON struct {
	raw   []byte
	count int
}

// mergeAndDecode appends the members of data to merged, and decodes the result. It keeps data without a
// copy, which is safe because json.Unmarshal passes a slice of its input.
func mergeAndDecode[T machinev1alpha1.Machine | machinev1alpha1.MachineSet](merged *mergedJSON, data []byte) (*T, error) {
	object := new(T)
	merged.count++
	switch {
	case merged.count > maxRepeats:
		return object, limitf("%d repeats of a key", maxRepeats)
	case string(data) == "null" || isEmptyObject(data):
	case merged.raw != nil && data[0] == '{':
		merged.raw = slices.Concat(merged.raw[:len(merged.raw)-1], []byte(","), data[1:])
	default:
		merged.raw = data
	}
	if merged.raw == nil {
		return object, nil
	}
	return object, json.Unmarshal(merged.raw, object)
}

func isEmptyObject(data []byte) bool {
	rest, isObject := bytes.CutPrefix(data, []byte("{"))
	return isObject && string(bytes.TrimLeft(rest, " \t\r\n")) == "}"
}

// unknownMembers returns the members of an object whose keys are not known. Keys match in any letter case.
// It does not decode into a map, which would copy the large known members too.
func unknownMembers(object []byte, known ...string) (map[string]json.RawMessage, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var unknown map[string]json.RawMessage
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, key) }) {
			continue
		}
		if unknown == nil {
			unknown = map[string]json.RawMessage{}
		}
		unknown[key] = bytes.Clone(value)
	}
	return unknown, nil
}
