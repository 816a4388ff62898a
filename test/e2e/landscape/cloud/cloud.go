// Package cloud is the infrastructure of one shoot: its VMs, their Nodes, and a log of what was created
// and deleted.
package cloud

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// Provider says how a cloud names its VMs, and what its driver can do.
type Provider int

// The providers.
const (
	// LikeAWS gives a Node another providerID than its Machine, and finds a VM by the Machine's name.
	LikeAWS Provider = iota
	// LikeOpenStack has other providerIDs too, and cannot look a VM up. Its creation adopts a VM of that name, and
	// deletes it on any error.
	LikeOpenStack
	// Unknown is a provider that the plugin does not know. A Node has its Machine's providerID.
	Unknown
)

// VM is a virtual machine.
type VM struct {
	// Machine is the name of the Machine that it was created for.
	Machine          string
	ProviderID, Node string
	NodeProviderID   string
	Pool, Zone       string
	// Initialized is set once machine-controller-manager has started the VM, and Joined once it has a Node.
	Initialized, Joined bool
}

// Cloud holds the VMs of one shoot.
type Cloud struct {
	provider Provider
	shoot    client.Client
	server   *httptest.Server
	// ctx ends with the cloud. A VM joins whether or not the request that started it is still open.
	ctx context.Context

	creation, joining, deletion gate
	failsAdoption               atomic.Bool

	mutex sync.Mutex
	vms   []*VM
	log   Log
}

// Start serves a cloud on loopback until ctx ends. Its VMs register their Nodes through the client.
func Start(ctx context.Context, provider Provider, shoot client.Client) *Cloud {
	c := &Cloud{provider: provider, shoot: shoot, ctx: ctx}
	c.server = httptest.NewServer(c.handler())
	context.AfterFunc(ctx, func() {
		c.server.CloseClientConnections()
		c.server.Close()
	})
	return c
}

// URL is where a Driver reaches the cloud.
func (c *Cloud) URL() string { return c.server.URL }

// VMs returns the VMs that are alive, oldest first.
func (c *Cloud) VMs() []VM {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var vms []VM
	for _, vm := range c.vms {
		vms = append(vms, *vm)
	}
	return vms
}

// Machines returns the names of the Machines whose VMs are alive, sorted.
func (c *Cloud) Machines() []string {
	var names []string
	for _, vm := range c.VMs() {
		names = append(names, vm.Machine)
	}
	slices.Sort(names)
	return names
}

// VMsWithout returns the VMs that none of the Machines stands for, which the orphan collector deletes.
func (c *Cloud) VMsWithout(machines []machinev1alpha1.Machine) []VM {
	return slices.DeleteFunc(c.VMs(), func(vm VM) bool {
		return slices.ContainsFunc(machines, func(m machinev1alpha1.Machine) bool {
			return m.Name == vm.Machine && (m.Spec.ProviderID == "" || m.Spec.ProviderID == vm.ProviderID)
		})
	})
}

// Log returns all events so far. Events are only appended, so Log()[n:] is what happened after a Log of length n.
func (c *Cloud) Log() Log {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.log)
}

// Record returns a function that returns the events from this point on.
func (c *Cloud) Record() func() Log {
	before := len(c.Log())
	return func() Log { return c.Log()[before:] }
}

// HoldCreation makes requests for new VMs wait, so that new Machines have no providerID.
func (c *Cloud) HoldCreation() (release func()) { return c.creation.hold() }

// HoldJoining keeps new VMs from registering their Nodes, so that their Machines stay Pending.
func (c *Cloud) HoldJoining() (release func()) { return c.joining.hold() }

// HoldDeletion makes requests to delete VMs wait, so that Machines stay Terminating after their drain.
func (c *Cloud) HoldDeletion() (release func()) { return c.deletion.hold() }

// HoldsCreation reports whether a request for a new VM would wait.
func (c *Cloud) HoldsCreation() bool { return c.creation.isHeld() }

// HoldsDeletion reports whether a request to delete a VM would wait.
func (c *Cloud) HoldsDeletion() bool { return c.deletion.isHeld() }

// HeldDeletions returns how many requests wait because of HoldDeletion. One whose client has gone is dropped.
func (c *Cloud) HeldDeletions() int { return int(c.deletion.waiting.Load()) }

// PassHeldDeletions carries out the requests that wait because of HoldDeletion. Later ones wait again.
func (c *Cloud) PassHeldDeletions() { c.deletion.pass() }

// FailAdoption makes a cloud LikeOpenStack answer with an error when its driver adopts a VM.
func (c *Cloud) FailAdoption() { c.failsAdoption.Store(true) }

func (c *Cloud) newVM(request createRequest) VM {
	id := strings.ToLower(rand.Text()[:12])
	vm := VM{Machine: request.Machine, Pool: request.Pool, Zone: request.Zone, Node: "node-" + id}
	switch c.provider {
	case LikeAWS:
		vm.ProviderID, vm.NodeProviderID = "aws:///"+fixture.Region+"/i-"+id, "aws:///"+vm.Zone+"/i-"+id
	case LikeOpenStack:
		vm.ProviderID, vm.NodeProviderID, vm.Node = "openstack:///"+fixture.Region+"/"+id, "openstack:///"+id, vm.Machine
	case Unknown:
		vm.ProviderID = "cloud:///" + vm.Zone + "/vm-" + id
		vm.NodeProviderID = vm.ProviderID
	}
	return vm
}

func (c *Cloud) create(ctx context.Context, request createRequest) (VM, error) {
	if err := c.creation.wait(ctx); err != nil {
		return VM{}, err
	}
	name := reference{Machine: request.Machine}
	if existing, err := c.get(ctx, name); err == nil && c.provider == LikeOpenStack {
		if !c.failsAdoption.Load() {
			return existing, nil
		}
		_, err := c.delete(ctx, deleteRequest{VM: name})
		return VM{}, errors.Join(errors.New("the ports of the server cannot be listed"), err)
	}
	vm := c.newVM(request)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.vms = append(c.vms, new(vm))
	c.log = append(c.log, Event{Time: time.Now(), Action: Created, VM: vm})
	return vm, nil
}

func (c *Cloud) status(ctx context.Context, ref reference) (VM, error) {
	if c.provider == LikeOpenStack {
		return VM{}, errors.ErrUnsupported
	}
	return c.get(ctx, ref)
}

// initialize starts a VM. If it joined on creation, its Node could appear so early that
// machine-controller-manager would treat it as stale.
func (c *Cloud) initialize(_ context.Context, ref reference) (VM, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	vm := c.find(ref)
	if vm == nil {
		return VM{}, errNotFound
	}
	if !vm.Initialized {
		vm.Initialized = true
		go c.boot(vm.ProviderID)
	}
	return *vm, nil
}

func (c *Cloud) get(_ context.Context, ref reference) (VM, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	vm := c.find(ref)
	if vm == nil {
		return VM{}, errNotFound
	}
	return *vm, nil
}

func (c *Cloud) delete(ctx context.Context, request deleteRequest) (VM, error) {
	if err := c.deletion.wait(ctx); err != nil {
		return VM{}, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	vm := c.find(request.VM)
	if vm == nil {
		return VM{}, errNotFound
	}
	drained, err := c.isDrained(ctx, vm)
	if err != nil {
		return VM{}, err
	}
	c.vms = slices.DeleteFunc(c.vms, func(other *VM) bool { return other == vm })
	c.log = append(c.log, Event{Time: time.Now(), Action: Deleted, VM: *vm, Drained: drained, Orphan: request.Orphan})
	return *vm, nil
}

// find looks up a VM by providerID or, if that is empty, by Machine name. The caller must hold the mutex.
func (c *Cloud) find(ref reference) *VM {
	for _, vm := range c.vms {
		if vm.ProviderID == ref.ProviderID || ref.ProviderID == "" && vm.Machine == ref.Machine {
			return vm
		}
	}
	return nil
}
