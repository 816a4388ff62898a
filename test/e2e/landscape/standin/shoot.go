package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	nodeagentconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/nodeagent/v1alpha1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/nodeops"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Shoot stands in for what runs inside one shoot's cluster.
type Shoot struct {
	// Namespace is the control plane namespace, in any of the Seeds. Their clients should read from a cache.
	Namespace string
	Seeds     []client.Client
	// Config and Client are for the shoot's bare API server.
	Config *rest.Config
	Client client.Client
}

// ErrNoAPIServer says that no seed runs the shoot's kube-apiserver.
var ErrNoAPIServer = errors.New("the shoot has no kube-apiserver")

// Seed returns the seed in which the shoot's kube-apiserver has a replica.
func (s *Shoot) Seed(ctx context.Context) (client.Client, error) {
	for _, seed := range s.Seeds {
		server := &appsv1.Deployment{}
		err := seed.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: v1beta1constants.DeploymentNameKubeAPIServer}, server)
		if err == nil && server.Status.AvailableReplicas > 0 {
			return seed, nil
		}
	}
	return nil, ErrNoAPIServer
}

// Sync brings the cluster up to date once.
func (s *Shoot) Sync(ctx context.Context) error {
	seed, err := s.Seed(ctx)
	if err != nil {
		return err
	}
	nodes := &corev1.NodeList{}
	if err := s.Client.List(ctx, nodes); err != nil {
		return err
	}
	err = errors.Join(s.applyIdentity(ctx, seed), s.electController(ctx), s.endPods(ctx), s.configureNodes(ctx, seed, nodes.Items), s.runTunnel(ctx, len(nodes.Items) > 0))
	for _, node := range nodes.Items {
		err = errors.Join(err, s.updateInPlace(ctx, &node))
	}
	return err
}

// updateInPlace reports the update of a drained Node, as gardener-node-agent does. It also removes the start-up taint
// that follows, as gardener-resource-manager does.
func (s *Shoot) updateInPlace(ctx context.Context, node *corev1.Node) error {
	before := node.DeepCopy()
	if condition := nodeops.GetCondition(node, machinev1alpha1.NodeInPlaceUpdate); condition != nil && condition.Reason == machinev1alpha1.ReadyForUpdate {
		node.Labels[machinev1alpha1.LabelKeyNodeUpdateResult] = machinev1alpha1.LabelValueNodeUpdateSuccessful
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1beta1constants.TaintNodeCriticalComponentsNotReady })
	if equality.Semantic.DeepEqual(node, before) {
		return nil
	}
	return s.Client.Update(ctx, node)
}

func (s *Shoot) applyIdentity(ctx context.Context, seed client.Client) error {
	objects, err := managedresources.GetObjects(ctx, seed, s.Namespace, "shoot-core-"+v1beta1constants.ClusterIdentity)
	for _, object := range objects {
		err = errors.Join(err, client.IgnoreAlreadyExists(s.Client.Create(ctx, object)))
	}
	return err
}

// electController shows kube-controller-manager as active, which a deletion waits for.
func (s *Shoot) electController(ctx context.Context) error {
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.DeploymentNameKubeControllerManager},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(time.Now().Add(24 * time.Hour)))},
	}))
}

// endPods removes the Pods that wait for their kubelet. The deletion of a shoot gives them five minutes.
func (s *Shoot) endPods(ctx context.Context) error {
	pods := &corev1.PodList{}
	err := s.Client.List(ctx, pods)
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil {
			err = errors.Join(err, s.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0)))
		}
	}
	return err
}

// configureNodes copies the metadata of each pool's configuration into the cluster, and reports it as applied on the pool's Nodes.
func (s *Shoot) configureNodes(ctx context.Context, seed client.Client, nodes []corev1.Node) error {
	const applied = nodeagentconfigv1alpha1.AnnotationKeyChecksumAppliedOperatingSystemConfig
	objects, err := managedresources.GetObjects(ctx, seed, s.Namespace, "shoot-gardener-node-agent")
	for _, object := range objects {
		pool := object.GetLabels()[v1beta1constants.LabelWorkerPool]
		if pool == "" {
			continue
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
		_, putErr := controllerutil.CreateOrUpdate(ctx, s.Client, secret, func() error {
			secret.Labels, secret.Annotations = object.GetLabels(), object.GetAnnotations()
			return nil
		})
		err = errors.Join(err, putErr)
		checksum := secret.Annotations[nodeagentconfigv1alpha1.AnnotationKeyChecksumDownloadedOperatingSystemConfig]
		for _, node := range nodes {
			if node.Labels[v1beta1constants.LabelWorkerPool] == pool && node.Annotations[applied] != checksum && health.CheckNode(&node) == nil {
				patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, applied, checksum)
				err = errors.Join(err, s.Client.Patch(ctx, &node, client.RawPatch(types.MergePatchType, patch)))
			}
		}
	}
	return err
}

// runTunnel removes the tunnel's Pod with the last Node, since hibernation waits until no Pod runs.
func (s *Shoot) runTunnel(ctx context.Context, hasNodes bool) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.VPNTunnel, Labels: map[string]string{
			"app": v1beta1constants.VPNTunnel, v1beta1constants.ShootNoCleanup: "true",
		}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "tunnel", Image: "tunnel"}}},
	}
	if !hasNodes {
		return client.IgnoreNotFound(s.Client.Delete(ctx, pod))
	}
	if _, err := controllerutil.CreateOrUpdate(ctx, s.Client, pod, func() error { return nil }); err != nil {
		return err
	}
	return runPod(ctx, s.Client, pod)
}
