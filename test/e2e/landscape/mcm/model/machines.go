package model

import (
	"context"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// creationTimeout is how long a Machine whose VM is gone stays before it is replaced.
const creationTimeout = 3 * time.Second

func (p *pass) reconcileMachine(ctx context.Context, m *machinev1alpha1.Machine) error {
	if m.DeletionTimestamp == nil {
		if err := p.update(ctx, m, func() { m.Finalizers = []string{finalizerManager} }); err != nil {
			return err
		}
	}
	// Nothing can be done for a Machine without its class.
	i := slices.IndexFunc(p.classes.Items, func(class machinev1alpha1.MachineClass) bool { return class.Name == m.Spec.Class.Name })
	switch {
	case i < 0:
		return nil
	case m.DeletionTimestamp != nil:
		return p.terminate(ctx, m)
	case m.Spec.ProviderID == "":
		return p.provide(ctx, m, &p.classes.Items[i])
	default:
		return p.follow(ctx, m)
	}
}

func (p *pass) findVM(m *machinev1alpha1.Machine) (cloud.VM, bool) {
	for _, vm := range p.Cloud.VMs() {
		if vm.Machine == m.Name {
			return vm, true
		}
	}
	return cloud.VM{}, false
}

// provide creates the Machine's VM, unless that exists.
func (p *pass) provide(ctx context.Context, m *machinev1alpha1.Machine, class *machinev1alpha1.MachineClass) error {
	if _, exists := p.findVM(m); !exists {
		if p.Cloud.HoldsCreation() {
			return nil
		}
		if _, err := p.driver.CreateMachine(ctx, &driver.CreateMachineRequest{Machine: m, MachineClass: class}); err != nil {
			return err
		}
	}
	vm, _ := p.findVM(m)
	return p.update(ctx, m, func() {
		m.Spec.ProviderID = vm.ProviderID
		metav1.SetMetaDataLabel(&m.ObjectMeta, machinev1alpha1.NodeLabelKey, vm.Node)
	})
}

// follow starts the VM, and sets the phase that its Node shows.
func (p *pass) follow(ctx context.Context, m *machinev1alpha1.Machine) error {
	vm, exists := p.findVM(m)
	if exists && !vm.Initialized {
		if _, err := p.driver.InitializeMachine(ctx, &driver.InitializeMachineRequest{Machine: m}); err != nil {
			return err
		}
	}
	i := slices.IndexFunc(p.nodes.Items, func(node corev1.Node) bool { return node.Name == m.Labels[machinev1alpha1.NodeLabelKey] })
	if i >= 0 && p.nodes.Items[i].Status.Conditions[0].Status != corev1.ConditionTrue {
		i = -1
	}
	switch {
	case i < 0 && !exists && time.Since(m.CreationTimestamp.Time) > creationTimeout:
		return p.delete(ctx, m)
	case i < 0:
		return p.setPhase(ctx, m, machinev1alpha1.MachinePending)
	}
	node := &p.nodes.Items[i]
	if p.changes(node, func() { metav1.SetMetaDataLabel(&node.ObjectMeta, machineutils.MachineLabelKey, m.Name) }) {
		if err := p.Shoot.Update(ctx, node); err != nil {
			return err
		}
	}
	return p.setPhase(ctx, m, machinev1alpha1.MachineRunning)
}

func (p *pass) setPhase(ctx context.Context, m *machinev1alpha1.Machine, phase machinev1alpha1.MachinePhase) error {
	if m.Status.CurrentStatus.Phase == phase {
		return nil
	}
	return p.updateStatus(ctx, m, func() {
		m.Status.CurrentStatus = machinev1alpha1.CurrentStatus{Phase: phase, LastUpdateTime: metav1.Now()}
		m.Status.LastOperation.LastUpdateTime = metav1.Now()
	})
}

// terminate drains the Node, and deletes the VM, the Node and the Machine.
func (p *pass) terminate(ctx context.Context, m *machinev1alpha1.Machine) error {
	if err := p.setPhase(ctx, m, machinev1alpha1.MachineTerminating); err != nil {
		return err
	}
	if vm, exists := p.findVM(m); exists {
		if err := cloud.Drain(ctx, p.Shoot, vm.Node); err != nil || p.Cloud.HoldsDeletion() {
			return err
		}
		if _, err := p.driver.DeleteMachine(ctx, &driver.DeleteMachineRequest{Machine: m}); err != nil {
			return err
		}
	}
	if node := m.Labels[machinev1alpha1.NodeLabelKey]; node != "" {
		if err := cloud.RemoveNode(ctx, p.Shoot, node); err != nil {
			return err
		}
	}
	return p.update(ctx, m, func() { m.Finalizers = nil })
}
