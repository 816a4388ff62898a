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

// objectsDraft is a copy of a seed's machine objects, which turns changes into writes.
type objectsDraft struct {
	*inspect.Objects
	writes []Write
	err    error
}

func newObjectsDraft(s *inspect.Snapshot) *objectsDraft {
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
	return &objectsDraft{Objects: objects}
}

// addChange makes the writes since the last call a step of the plan, if there were any.
func (p *planner) addChange(change Change) {
	change.Writes = p.objects.takeWrites()
	if len(change.Writes) > 0 {
		p.plan.Changes = append(p.plan.Changes, change)
	}
}

func (o *objectsDraft) takeWrites() []Write {
	writes := o.writes
	o.writes = nil
	return writes
}

// CountObjects returns the number of deployments, sets and Machines.
func CountObjects(o *inspect.Objects) int { return len(o.Deployments) + len(o.Sets) + len(o.Machines) }

func (o *objectsDraft) encode(object any) []byte {
	data, err := json.Marshal(object)
	o.err = errors.Join(o.err, err)
	return data
}

func (o *objectsDraft) create(kind, name string, data []byte) {
	o.writes = append(o.writes, Write{Kind: kind, Name: name, Create: data})
}

// patch calls change, and adds a write with what that has done to the object.
func (o *objectsDraft) patch(kind string, object metav1.Object, detail string, change func()) {
	// Without it in the old version, the UID becomes a part of the patch.
	uid := object.GetUID()
	object.SetUID("")
	before := o.encode(object)
	object.SetUID(uid)
	change()
	patch, err := jsonpatch.CreateMergePatch(before, o.encode(object))
	o.err = errors.Join(o.err, err)
	o.writes = append(o.writes, Write{Kind: kind, Name: object.GetName(), Detail: detail, Patch: patch})
}

// patchSet and patchMachine drop the stored spec, from which the live copy would be made.
func (o *objectsDraft) patchSet(set *inspect.LiveSet, detail string, change func()) {
	o.patch(inspect.KindMachineSet, &set.MachineSet, detail, change)
	*set = inspect.LiveSet{MachineSet: set.MachineSet}
}

func (o *objectsDraft) patchMachine(m *inspect.LiveMachine, detail string, change func()) {
	o.patch(inspect.KindMachine, &m.Machine, detail, change)
	*m = inspect.LiveMachine{Machine: m.Machine}
}

// activeSetsOf returns the sets that have or want Machines. There are several in a rollout.
func (o *objectsDraft) activeSetsOf(deployment string) []*inspect.LiveSet {
	return filter(o.SetsOf(deployment), func(set *inspect.LiveSet) bool { return set.Spec.Replicas != 0 || len(o.machinesOf(set)) > 0 })
}

// currentSet returns the set that machine-controller-manager rolls the others into, or nil.
func (o *objectsDraft) currentSet(d *machinev1alpha1.MachineDeployment) *inspect.LiveSet {
	sets := filter(o.SetsOf(d.Name), func(set *inspect.LiveSet) bool { return isCurrent(&set.MachineSet, d) })
	if len(sets) == 0 {
		return nil
	}
	return slices.MinFunc(sets, func(a, b *inspect.LiveSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

func (o *objectsDraft) hasSetFor(m *machinev1alpha1.Machine) bool {
	return slices.ContainsFunc(o.Sets, func(set *inspect.LiveSet) bool { return selects(&set.MachineSet, m) })
}

// machinesOf returns the Machines that count for the set's replicas.
func (o *objectsDraft) machinesOf(set *inspect.LiveSet) []*inspect.LiveMachine {
	return filter(o.Machines, func(m *inspect.LiveMachine) bool {
		return m.DeletionTimestamp == nil && m.Labels[labelName] == set.Labels[labelName] && selects(&set.MachineSet, &m.Machine)
	})
}
