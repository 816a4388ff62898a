package planner

import (
	"encoding/json"
	"errors"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Change is a step that writes machine objects. Its writes can run at the same time.
type Change struct {
	// Summary says what the change does, as an imperative.
	Summary string
	Writes  []Write
	// Delayed says that machine-controller-manager must have seen the earlier changes first.
	Delayed bool
}

// Write creates an object, or patches it, or patches and then deletes it.
type Write struct {
	Kind, Name string
	// Detail says what a patch changes.
	Detail string
	Create []byte
	// Patch is a merge patch, which fails on another object of the same name.
	Patch  []byte
	Delete types.UID
}

// seed is a copy of a seed's machine objects, which turns changes into writes.
type seed struct {
	*inspect.Objects
	writes []Write
	err    error
}

func newSeed(s *inspect.Snapshot) *seed {
	objects := &inspect.Objects{}
	for _, d := range s.Objects.Deployments {
		objects.Deployments = append(objects.Deployments, d.DeepCopy())
	}
	for _, set := range s.Objects.Sets {
		copied := *set
		copied.MachineSet = *set.DeepCopy()
		objects.Sets = append(objects.Sets, &copied)
	}
	for _, m := range s.Objects.Machines {
		copied := *m
		copied.Machine = *m.DeepCopy()
		objects.Machines = append(objects.Machines, &copied)
	}
	return &seed{Objects: objects}
}

// addChange makes the writes since the last call a step of the plan, if there were any.
func (p *planner) addChange(summary string, delayed bool) {
	writes := p.seed.writes
	p.seed.writes = nil
	if len(writes) > 0 {
		p.Changes = append(p.Changes, Change{Summary: summary, Writes: writes, Delayed: delayed})
	}
}

func (s *seed) encode(object any) []byte {
	data, err := json.Marshal(object)
	s.err = errors.Join(s.err, err)
	return data
}

func (s *seed) create(kind, name string, data []byte) {
	s.writes = append(s.writes, Write{Kind: kind, Name: name, Create: data})
}

// patch records what change does to the object.
func (s *seed) patch(kind string, object metav1.Object, detail string, change func()) {
	// Without it in the old version, the UID becomes a part of the patch.
	uid := object.GetUID()
	object.SetUID("")
	before := s.encode(object)
	object.SetUID(uid)
	change()
	patch, err := jsonpatch.CreateMergePatch(before, s.encode(object))
	s.err = errors.Join(s.err, err)
	s.writes = append(s.writes, Write{Kind: kind, Name: object.GetName(), Detail: detail, Patch: patch})
}

// patchSet and patchMachine drop the stored spec, from which the live copy would be made.
func (s *seed) patchSet(set *inspect.LiveSet, detail string, change func()) {
	s.patch(inspect.KindMachineSet, &set.MachineSet, detail, change)
	*set = inspect.LiveSet{MachineSet: set.MachineSet}
}

func (s *seed) patchMachine(m *inspect.LiveMachine, detail string, change func()) {
	s.patch(inspect.KindMachine, &m.Machine, detail, change)
	*m = inspect.LiveMachine{Machine: m.Machine}
}

// activeSetsOf returns the sets that have or want Machines. There are several in a rollout.
func (s *seed) activeSetsOf(deployment string) []*inspect.LiveSet {
	return slices.DeleteFunc(s.SetsOf(deployment), func(set *inspect.LiveSet) bool { return set.Spec.Replicas == 0 && len(s.machinesOf(set)) == 0 })
}

// currentSet returns the set that machine-controller-manager rolls the others into, or nil.
func (s *seed) currentSet(d *machinev1alpha1.MachineDeployment) *inspect.LiveSet {
	sets := slices.DeleteFunc(s.SetsOf(d.Name), func(set *inspect.LiveSet) bool { return !isCurrent(&set.MachineSet, d) })
	if len(sets) == 0 {
		return nil
	}
	return slices.MinFunc(sets, func(a, b *inspect.LiveSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

func (s *seed) hasSetFor(m *machinev1alpha1.Machine) bool {
	return slices.ContainsFunc(s.Sets, func(set *inspect.LiveSet) bool { return selects(&set.MachineSet, m) })
}

// machinesOf returns the Machines that count for the set's replicas.
func (s *seed) machinesOf(set *inspect.LiveSet) []*inspect.LiveMachine {
	return slices.DeleteFunc(slices.Clone(s.Machines), func(m *inspect.LiveMachine) bool {
		return m.DeletionTimestamp != nil || m.Labels[labelName] != set.Labels[labelName] || !selects(&set.MachineSet, &m.Machine)
	})
}
