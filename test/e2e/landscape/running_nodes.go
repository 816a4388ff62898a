package landscape

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// LeaveStaleNode has a Machine replaced, and then puts its Node back as one that is not ready. It returns the deleted VM.
func (s *RunningShoot) LeaveStaleNode(ctx context.Context) (cloud.VM, error) {
	vm := s.Cloud.VMs()[0]
	if err := s.DeleteMachine(ctx, vm.Machine); err != nil {
		return vm, err
	}
	err := Await(ctx, func() error {
		if slices.Contains(s.Cloud.VMs(), vm) {
			return errors.New("the VM is not deleted")
		}
		return Steps(ctx, s.CheckMachinesSettled, func(ctx context.Context) error { return s.addOldNode(ctx, cloud.StaleNode(vm)) })
	})
	return vm, err
}

// JoinByHand registers a Node in the pool that is on no VM of the cloud. providerID may be empty.
func (s *RunningShoot) JoinByHand(ctx context.Context, pool, providerID string) error {
	return s.addOldNode(ctx, cloud.NewNode(cloud.VM{Node: "by-hand-" + rand.String(5), Pool: pool, NodeProviderID: providerID}))
}

// addOldNode waits until the Node is too old to have joined during a read. Kubernetes records times in whole seconds.
func (s *RunningShoot) addOldNode(ctx context.Context, node *corev1.Node) error {
	defer time.Sleep(2 * time.Second)
	return s.Cluster.Client.Create(ctx, node)
}

// FillTwin adds to another cluster the Nodes that a shoot of the same name has in another landscape, and returns its kubeconfig.
func (s *RunningShoot) FillTwin(ctx context.Context, twin *ShootCluster) (string, error) {
	kubeconfig, err := s.l.WriteKubeconfig("twin", map[string]*rest.Config{"twin": twin.Config})
	for _, vm := range s.Cloud.VMs() {
		vm.Node, vm.NodeProviderID = vm.Node+"t", vm.NodeProviderID+"t"
		node := cloud.NewNode(vm)
		node.Labels[machineutils.MachineLabelKey] = vm.Machine + "t"
		err = errors.Join(err, client.IgnoreAlreadyExists(twin.Client.Create(ctx, node)))
	}
	return kubeconfig, err
}
