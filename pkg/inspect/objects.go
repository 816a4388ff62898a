package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"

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

// IsPreserved reports whether machine-controller-manager keeps the Machine although it has failed, or will if it fails.
func (m *LiveMachine) IsPreserved() bool {
	return m.Status.CurrentStatus.PreserveExpiryTime != nil && m.DeletionTimestamp == nil
}

const (
	annotationPreserve = "node.machine.sapcloud.io/preserve"
	// annotationNodePreserve takes the place of annotationPreserve if that is set on the Node.
	annotationNodePreserve = "node.machine.sapcloud.io/last-applied-node-preserve-value"

	preserveNow           = "now"
	preserveWhenFailed    = "when-failed"
	preserveAutomatically = "auto-preserved"
	preserveNever         = "false"
)

// AsksForPreservation reports whether a Machine with these annotations is preserved when it has failed.
func AsksForPreservation(annotations map[string]string) bool {
	return requestsPreservation(annotations) || preserveValue(annotations) == preserveAutomatically
}

// requestsPreservation reports whether a user has asked for it. That needs no room in the pool.
func requestsPreservation(annotations map[string]string) bool {
	return slices.Contains([]string{preserveNow, preserveWhenFailed}, preserveValue(annotations))
}

func preserveValue(annotations map[string]string) string {
	return cmp.Or(annotations[annotationNodePreserve], annotations[annotationPreserve])
}

// WasPreservedAfterFailure reports whether the annotations show that the Machine had failed. A healthy one can have any other value.
func WasPreservedAfterFailure(annotations map[string]string) bool {
	return annotations[annotationPreserve] == preserveAutomatically
}

// IsUpdatedManually reports whether a rollout of the deployment updates a Node in place when a user selects it, and does nothing else.
func IsUpdatedManually(d *machinev1alpha1.MachineDeployment) bool {
	inPlace := d.Spec.Strategy.InPlaceUpdate
	return inPlace != nil && inPlace.OrchestrationType == machinev1alpha1.OrchestrationTypeManual
}

// RolloutKeepsVMs reports whether a rollout of the deployment updates all its machines in place. A surge replaces
// some, and so does a scale-down that its sets have yet to follow.
func RolloutKeepsVMs(d *machinev1alpha1.MachineDeployment, sets []*LiveSet) bool {
	inPlace := d.Spec.Strategy.InPlaceUpdate
	if inPlace == nil {
		return false
	}
	var replicas int32
	for _, set := range sets {
		if set.Labels[labelName] == d.Name {
			replicas += set.Spec.Replicas
		}
	}
	if replicas > d.Spec.Replicas {
		return false
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(inPlace.MaxSurge, int(d.Spec.Replicas), true)
	return IsUpdatedManually(d) || (err == nil && surge == 0)
}

func (o *Objects) preservedAndUnhealthy() []string {
	names := []string{}
	for _, m := range o.Machines {
		if m.IsPreserved() && m.Phase() != machinev1alpha1.MachineRunning {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return names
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
