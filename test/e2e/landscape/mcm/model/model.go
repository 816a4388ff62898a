// Package model does what machine-controller-manager does to VMs, without its waits. At its start it counts the
// Machines, and deletes every VM that has none. It has no freezing, no health checks and no in-place updates.
package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

const (
	// startTime is how long the real one takes from its start to its first deletion.
	startTime    = 1200 * time.Millisecond
	pollInterval = 150 * time.Millisecond

	labelDeployment  = "name"
	finalizerManager = "machine.sapcloud.io/machine-controller-manager"
)

// Model stands in for the machine-controller-manager of one control plane namespace.
type Model struct {
	Seed, Shoot client.Client
	Namespace   string
	Cloud       *cloud.Cloud
	Log         io.Writer
}

// pass is one reconciliation of all objects.
type pass struct {
	*Model
	driver      cloud.Driver
	deployments machinev1alpha1.MachineDeploymentList
	sets        machinev1alpha1.MachineSetList
	machines    machinev1alpha1.MachineList
	classes     machinev1alpha1.MachineClassList
	nodes       corev1.NodeList
	wrote       bool
}

// Run reconciles until ctx ends.
func (m *Model) Run(ctx context.Context) error {
	var previous *pass
	for delay := startTime; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
		delay = pollInterval
		p := &pass{Model: m, driver: cloud.Driver{URL: m.Cloud.URL()}}
		err := p.read(ctx)
		// Like the real one, it looks for orphans when it starts, and when a Machine has gone.
		if err == nil && (previous == nil || p.lacksMachineOf(previous)) {
			err = p.collectOrphans(ctx)
		}
		if err == nil {
			previous = p
			err = p.reconcile(ctx)
		}
		if err != nil && ctx.Err() == nil {
			_, _ = fmt.Fprintln(m.Log, time.Now().Format("15:04:05.000"), err)
		} else if p.wrote {
			delay = 0
		}
	}
}

func (p *pass) read(ctx context.Context) error {
	in := client.InNamespace(p.Namespace)
	return errors.Join(p.Seed.List(ctx, &p.deployments, in), p.Seed.List(ctx, &p.sets, in), p.Seed.List(ctx, &p.machines, in),
		p.Seed.List(ctx, &p.classes, in), p.Shoot.List(ctx, &p.nodes))
}

func (p *pass) lacksMachineOf(previous *pass) bool {
	return slices.ContainsFunc(previous.machines.Items, func(before machinev1alpha1.Machine) bool {
		return !slices.ContainsFunc(p.machines.Items, func(m machinev1alpha1.Machine) bool { return m.UID == before.UID })
	})
}

func (p *pass) collectOrphans(ctx context.Context) error {
	for _, vm := range p.Cloud.VMsWithout(p.machines.Items) {
		orphan := &machinev1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: vm.Machine}, Spec: machinev1alpha1.MachineSpec{ProviderID: vm.ProviderID}}
		if _, err := p.driver.DeleteMachine(ctx, &driver.DeleteMachineRequest{Machine: orphan}); err != nil {
			return err
		}
	}
	return nil
}

// reconcile begins with the Machines, so that each has its finalizer before a set can delete it.
func (p *pass) reconcile(ctx context.Context) error {
	var err error
	for i := range p.machines.Items {
		err = errors.Join(err, p.reconcileMachine(ctx, &p.machines.Items[i]))
	}
	if err != nil {
		return err
	}
	for i := range p.deployments.Items {
		err = errors.Join(err, p.reconcileDeployment(ctx, &p.deployments.Items[i]))
	}
	for i := range p.sets.Items {
		err = errors.Join(err, p.reconcileSet(ctx, &p.sets.Items[i]))
	}
	return err
}

// update writes what change does to the object, if it does anything.
func (p *pass) update(ctx context.Context, object client.Object, change func()) error {
	if !p.changes(object, change) {
		return nil
	}
	return p.Seed.Update(ctx, object)
}

func (p *pass) updateStatus(ctx context.Context, object client.Object, change func()) error {
	if !p.changes(object, change) {
		return nil
	}
	return p.Seed.Status().Update(ctx, object)
}

func (p *pass) changes(object client.Object, change func()) bool {
	before := object.DeepCopyObject()
	change()
	changed := !equality.Semantic.DeepEqual(before, object)
	p.wrote = p.wrote || changed
	return changed
}

func (p *pass) create(ctx context.Context, object client.Object) error {
	p.wrote = true
	return p.Seed.Create(ctx, object)
}

func (p *pass) delete(ctx context.Context, object client.Object) error {
	p.wrote = true
	return client.IgnoreNotFound(p.Seed.Delete(ctx, object))
}

func ownedBy(kind string, owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, machinev1alpha1.SchemeGroupVersion.WithKind(kind))}
}
