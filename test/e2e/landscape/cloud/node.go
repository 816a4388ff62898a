package cloud

import (
	"context"
	"fmt"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// boot tries to join until it succeeds, as a kubelet does.
func (c *Cloud) boot(providerID string) {
	if c.joining.wait(c.ctx) != nil {
		return
	}
	_ = wait.PollUntilContextCancel(c.ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		return c.join(ctx, providerID) == nil, nil
	})
}

// join registers a Ready Node with one Pod. machine-controller-manager adds the label with the Machine's name.
func (c *Cloud) join(ctx context.Context, providerID string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	vm := c.find(reference{ProviderID: providerID})
	if vm == nil {
		return nil
	}
	// Without a grace period an eviction needs no kubelet.
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: vm.Node},
		Spec: corev1.PodSpec{
			NodeName: vm.Node, TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{Name: "workload", Image: "workload"}},
		},
	}
	for _, object := range []client.Object{pod, NewNode(*vm)} {
		if err := c.shoot.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	vm.Joined = true
	return nil
}

// NewNode returns the Node that a VM registers.
func NewNode(vm VM) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: vm.Node, Labels: map[string]string{
			corev1.LabelHostname: vm.Node, corev1.LabelTopologyZone: vm.Zone, v1beta1constants.LabelWorkerPool: vm.Pool,
		}},
		Spec:   corev1.NodeSpec{ProviderID: vm.NodeProviderID},
		Status: corev1.NodeStatus{Conditions: readyCondition(corev1.ConditionTrue, "KubeletReady")},
	}
}

// StaleNode returns the Node that a deleted VM can leave behind.
func StaleNode(vm VM) *corev1.Node {
	node := NewNode(vm)
	node.Labels[machineutils.MachineLabelKey] = vm.Machine
	node.Status.Conditions = readyCondition(corev1.ConditionUnknown, "NodeStatusUnknown")
	return node
}

func readyCondition(status corev1.ConditionStatus, reason string) []corev1.NodeCondition {
	now := metav1.Now()
	return []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now}}
}

func (c *Cloud) isDrained(ctx context.Context, vm *VM) (bool, error) {
	if !vm.Joined {
		return false, nil
	}
	err := c.shoot.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: vm.Node}, &corev1.Pod{})
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

// SetNotReady makes the Node of a Machine's VM NotReady.
func (c *Cloud) SetNotReady(ctx context.Context, machine string) error {
	vm, err := c.get(ctx, reference{Machine: machine})
	if err != nil {
		return fmt.Errorf("machine %s: %w", machine, err)
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.Node}}
	patch := client.StrategicMergeFrom(node.DeepCopy())
	node.Status.Conditions = readyCondition(corev1.ConditionFalse, "KubeletNotReady")
	return c.shoot.Status().Patch(ctx, node, patch)
}

// ReportNodes sends now the status that the kubelet of each living VM would report in five minutes.
func (c *Cloud) ReportNodes(ctx context.Context) error {
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`,
		time.Now().Add(5*time.Minute).UTC().Format(time.RFC3339)))
	for _, vm := range c.VMs() {
		if err := c.shoot.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.Node}}, patch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// RemoveStaleNodes removes the Nodes of VMs that are gone. The orphan collector leaves them Ready, and a real
// cluster takes minutes to notice.
func (c *Cloud) RemoveStaleNodes(ctx context.Context) error {
	for _, event := range c.Log().Deleted() {
		if err := RemoveNode(ctx, c.shoot, event.VM.Node); err != nil {
			return err
		}
	}
	return nil
}

// RemoveNode deletes a Node, whatever finalizers it has.
func RemoveNode(ctx context.Context, shoot client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := shoot.Delete(ctx, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(shoot.Patch(ctx, node, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
}

// Drain deletes a Node's Pod.
func Drain(ctx context.Context, shoot client.Client, node string) error {
	return client.IgnoreNotFound(shoot.Delete(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: node}}))
}
