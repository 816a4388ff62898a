package inspect

import (
	"fmt"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

// The kinds of object in a machine state.
const (
	KindMachineDeployment = "MachineDeployment"
	KindMachineSet        = "MachineSet"
	KindMachine           = "Machine"
)

// Objects are the machine objects of one control plane namespace.
type Objects struct {
	Deployments []*machinev1alpha1.MachineDeployment
	Sets        []*LiveSet
	Machines    []*LiveMachine
}

// LiveSet is a MachineSet in a seed.
type LiveSet struct {
	machinev1alpha1.MachineSet
	// rawSpec keeps fields that are newer than the imported types.
	rawSpec []byte
}

// LiveMachine is a Machine in a seed.
type LiveMachine struct {
	machinev1alpha1.Machine
	rawSpec []byte
}

// Identity returns the Machine's identity. The deployment is taken from its name label.
func (m *LiveMachine) Identity() Identity {
	return Identity{Name: m.Name, Deployment: m.Labels[labelName], Node: m.Labels[labelNode], ProviderID: m.Spec.ProviderID}
}

// Phase returns the Machine's phase. It is empty until machine-controller-manager has seen the Machine.
func (m *LiveMachine) Phase() machinev1alpha1.MachinePhase {
	if m.DeletionTimestamp != nil {
		return machinev1alpha1.MachineTerminating
	}
	return m.Status.CurrentStatus.Phase
}

// IsCreatedByController tells a new Machine from one that a restore or a repair has created, which drop the
// generateName. m may be nil.
func (m *LiveMachine) IsCreatedByController() bool { return m != nil && m.GenerateName != "" }

// IsPreserved reports whether machine-controller-manager keeps the Machine although it has failed, or will if it fails.
func (m *LiveMachine) IsPreserved() bool {
	return m.Status.CurrentStatus.PreserveExpiryTime != nil && m.DeletionTimestamp == nil
}

// CreationTimeout returns how long machine-controller-manager waits for the Machine to become Running.
func (m *LiveMachine) CreationTimeout() time.Duration {
	if config := m.Spec.MachineConfiguration; config != nil && config.MachineCreationTimeout != nil {
		return config.MachineCreationTimeout.Duration
	}
	return 20 * time.Minute
}

// MachinesByName returns the Machines by name. o may be nil.
func (o *Objects) MachinesByName() map[string]*LiveMachine {
	if o == nil {
		return nil
	}
	byName := make(map[string]*LiveMachine, len(o.Machines))
	for _, m := range o.Machines {
		byName[m.Name] = m
	}
	return byName
}

// Deployment returns the MachineDeployment of that name, or nil. o may be nil.
func (o *Objects) Deployment(name string) *machinev1alpha1.MachineDeployment {
	if o == nil {
		return nil
	}
	if i := slices.IndexFunc(o.Deployments, func(d *machinev1alpha1.MachineDeployment) bool { return d.Name == name }); i >= 0 {
		return o.Deployments[i]
	}
	return nil
}

// Set returns the MachineSet of that name, or nil. o may be nil.
func (o *Objects) Set(name string) *LiveSet {
	if o == nil {
		return nil
	}
	if i := slices.IndexFunc(o.Sets, func(set *LiveSet) bool { return set.Name == name }); i >= 0 {
		return o.Sets[i]
	}
	return nil
}

// Add decodes the JSON of a MachineDeployment, MachineSet or Machine, and adds it.
func (o *Objects) Add(kind string, data []byte) error {
	switch kind {
	case KindMachineDeployment:
		d := &machinev1alpha1.MachineDeployment{}
		if err := apijson.Unmarshal(data, d); err != nil {
			return err
		}
		d.ManagedFields = nil
		o.Deployments = append(o.Deployments, d)
	case KindMachineSet:
		s := &LiveSet{rawSpec: compactSpec(data)}
		if err := apijson.Unmarshal(data, &s.MachineSet); err != nil {
			return err
		}
		s.ManagedFields = nil
		o.Sets = append(o.Sets, s)
	case KindMachine:
		m := &LiveMachine{rawSpec: compactSpec(data)}
		if err := apijson.Unmarshal(data, &m.Machine); err != nil {
			return err
		}
		m.ManagedFields = nil
		m.Status.Conditions = nil
		o.Machines = append(o.Machines, m)
	default:
		return fmt.Errorf("%q is not a kind of machine object", kind)
	}
	return nil
}
