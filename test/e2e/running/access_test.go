package running

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

func listNodes(ctx context.Context, kubeconfig []byte) ([]corev1.Node, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := clients.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func expectNodePerVM(t *testing.T, s *landscape.RunningShoot, kubeconfig []byte) {
	t.Helper()
	nodes, err := listNodes(t.Context(), kubeconfig)
	must(t, err)
	vms := s.Cloud.VMs()
	if len(nodes) != len(vms) {
		t.Fatalf("%d Nodes for %d VMs", len(nodes), len(vms))
	}
	for _, node := range nodes {
		described := cloud.VM{
			Machine: node.Labels[machineutils.MachineLabelKey], NodeProviderID: node.Spec.ProviderID, Node: node.Name,
			Pool: node.Labels[v1beta1constants.LabelWorkerPool], Zone: node.Labels[corev1.LabelTopologyZone], Initialized: true, Joined: true,
		}
		described.ProviderID = strings.Replace(described.NodeProviderID, described.Zone, fixture.Region, 1)
		if !slices.Contains(vms, described) || described.Pool != pool || !slices.Contains(fixture.Zones, described.Zone) {
			t.Fatalf("no VM matches %+v: %+v", described, vms)
		}
	}
}

func TestNodesAreReachableExceptWhileTheAPIServerMoves(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	admin, err := os.ReadFile(s.Kubeconfig)
	must(t, err)
	request := &authenticationv1alpha1.ViewerKubeconfigRequest{}
	must(t, land().Garden.Client.SubResource("viewerkubeconfig").Create(t.Context(), readShoot(t, s), request))
	viewer := request.Status.Kubeconfig
	expectNodePerVM(t, s, admin)
	expectNodePerVM(t, s, viewer)

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployAPIServer)
	do(t, s.Bind, pause.Reached)
	if _, err := listNodes(t.Context(), viewer); err == nil {
		t.Fatal("the API server should be down")
	}
	pause.Resume()
	do(t, s.AwaitSettled)

	expectNodePerVM(t, s, viewer)
}
