package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// stateDraft is a machine state that can be changed. Entries that are not asked for stay as they are stored.
type stateDraft struct {
	base    *inspect.State
	entries map[string]*entry
}

// entry is the entry of one deployment, as Gardener stores it.
type entry struct {
	Replicas int32            `json:"replicas"`
	Sets     []*setObject     `json:"machineSets"`
	Machines []*machineObject `json:"machines"`
}

func newStateDraft(base *inspect.State) *stateDraft {
	return &stateDraft{base: base, entries: map[string]*entry{}}
}

// entry returns a deployment's entry for changing, and adds it if there is none.
func (d *stateDraft) entry(name string) *entry {
	if e := d.entries[name]; e != nil {
		return e
	}
	e := &entry{}
	if stored := d.base.Deployment(name); stored != nil {
		e = decodeEntry(stored)
	}
	d.entries[name] = e
	return e
}

func decodeEntry(stored *inspect.Deployment) *entry {
	e := &entry{Replicas: stored.Replicas, Sets: decodeSets(stored)}
	for _, m := range stored.Counted() {
		e.Machines = append(e.Machines, decodeMachine(m))
	}
	return e
}

func decodeSets(stored *inspect.Deployment) (sets []*setObject) {
	for i := range stored.Sets {
		sets = append(sets, decodeSet(&stored.Sets[i]))
	}
	return sets
}

func (d *stateDraft) state() (*inspect.State, error) {
	if len(d.entries) == 0 {
		return d.base, nil
	}
	patch, err := json.Marshal(map[string]map[string]*entry{"machineDeployments": d.entries})
	if err != nil {
		return nil, err
	}
	plain, err := jsonpatch.MergePatch(d.base.Plain(), patch)
	if err != nil {
		return nil, err
	}
	c := inspect.Decode(inspect.SourceShootState, plain)
	if c.Err != nil {
		return nil, fmt.Errorf("the repaired state cannot be decoded: %w", c.Err)
	}
	return c.State, nil
}

func findSet(sets []*setObject, matches func(*machinev1alpha1.MachineSet) bool) *setObject {
	if i := slices.IndexFunc(sets, func(set *setObject) bool { return matches(&set.Value) }); i >= 0 {
		return sets[i]
	}
	return nil
}

func (e *entry) count(set *setObject) (count int32) {
	for _, m := range e.Machines {
		if selects(&set.Value, &m.Value) {
			count++
		}
	}
	return count
}

// grow raises the replicas to the machines. Replicas above them stay, as the sign that machines are missing.
func (e *entry) grow() {
	e.Replicas = max(e.Replicas, replicas(len(e.Machines)))
	for _, set := range e.Sets {
		set.Value.Spec.Replicas = max(set.Value.Spec.Replicas, e.count(set))
	}
}

// fit sets the replicas to the machines, and drops the empty sets of an entry that has others.
func (e *entry) fit() {
	e.Replicas = replicas(len(e.Machines))
	for _, set := range e.Sets {
		set.Value.Spec.Replicas = e.count(set)
	}
	if used := filter(e.Sets, func(set *setObject) bool { return set.Value.Spec.Replicas != 0 }); len(used) > 0 {
		e.Sets = used
	}
}
