package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gardencorev1 "github.com/gardener/gardener/pkg/apis/core/v1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operatorv1alpha1 "github.com/gardener/gardener/pkg/apis/operator/v1alpha1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	gardenerkubernetes "github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/operator/controller/extension/extension/admission"
	"github.com/gardener/gardener/pkg/operator/controller/extension/extension/controllerregistration"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// localChart stands in for the OCI registry.
type localChart struct{}

func (localChart) Pull(context.Context, *gardencorev1.OCIRepository) ([]byte, error) {
	return land().PackageChart()
}

// healthyResources stands in for gardener-resource-manager's reports, which gardener-operator waits for.
type healthyResources struct{ client.Client }

func (c healthyResources) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, options...)
	if resource, ok := object.(*resourcesv1alpha1.ManagedResource); ok && err == nil {
		resource.Status.ObservedGeneration = resource.Generation
		resource.Status.Conditions = []gardencorev1beta1.Condition{
			{Type: resourcesv1alpha1.ResourcesApplied, Status: gardencorev1beta1.ConditionTrue},
			{Type: resourcesv1alpha1.ResourcesHealthy, Status: gardencorev1beta1.ConditionTrue},
			{Type: resourcesv1alpha1.ResourcesProgressing, Status: gardencorev1beta1.ConditionFalse},
		}
	}
	return err
}

type runtimeCluster struct{ gardenerkubernetes.Interface }

func (r runtimeCluster) Client() client.Client { return healthyResources{r.Interface.Client()} }

func clientSetOf(t *testing.T, cluster *landscape.Cluster) gardenerkubernetes.Interface {
	t.Helper()
	set, err := gardenerkubernetes.NewWithConfig(gardenerkubernetes.WithRESTConfig(cluster.Config),
		gardenerkubernetes.WithClientOptions(client.Options{Scheme: landscape.Scheme}), gardenerkubernetes.WithDisabledCachedClient())
	must(t, err)
	return set
}

// managedObjects returns the objects that gardener-operator has put into a ManagedResource.
func managedObjects(t *testing.T, runtime *landscape.Cluster, name string) (objects []*unstructured.Unstructured) {
	t.Helper()
	typed, err := managedresources.GetObjects(t.Context(), runtime.Client, "garden", name)
	must(t, err)
	for _, object := range typed {
		parsed, err := landscape.ParseObjects(fixture.JSON(object))
		must(t, err)
		objects = append(objects, parsed...)
	}
	// Namespaces come first, as gardener-resource-manager applies them.
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetNamespace(), b.GetNamespace()) })
	return objects
}

// This runs gardener-operator's own code on the shipped Extension, with a seed as the runtime cluster.
func TestOperatorInstallsBothRoles(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	runtime := land().Seeds[fixture.Source]
	must(t, runtime.EnsureNamespace(ctx, "garden", nil))
	file := filepath.Join(land().Root, "deploy", "gardener", "extension.yaml")
	execute(t, land().Kubectl(ctx, "create", "--dry-run=server", "--validate=strict", "--context", runtime.Name, "-f", file), 0)
	manifest, err := os.ReadFile(file)
	must(t, err)
	parsed, err := landscape.ParseObjects(manifest)
	must(t, err)
	extension := landscape.Find[operatorv1alpha1.Extension](parsed, "Extension")
	recorder := events.NewFakeRecorder(10)

	must(t, controllerregistration.New(runtime.Client, recorder, "garden").Reconcile(ctx, logr.Discard(), extension))
	seedRole := landscape.Find[gardencorev1.ControllerDeployment](managedObjects(t, runtime, "extension-registration-"+extension.Name), "ControllerDeployment")
	values := landscape.Values{"gardener": gardenerValues}
	must(t, json.Unmarshal(seedRole.Helm.Values.Raw, &values))
	if !*seedRole.InjectGardenKubeconfig {
		t.Fatal("the seed role gets no kubeconfig of the garden")
	}
	contains(t, string(fixture.JSON(renderChart(t, values))), "--role=seed", "--mode=enforce", "--garden-kubeconfig=", "/validate-controller", `"prometheus":"aggregate"`)

	deployer := admission.New(runtimeCluster{clientSetOf(t, runtime)}, recorder, "garden", localChart{})
	must(t, deployer.Reconcile(ctx, logr.Discard(), clientSetOf(t, land().Garden), "generic-token-kubeconfig", extension))
	inGarden := managedObjects(t, runtime, "extension-admission-virtual-"+extension.Name)
	inRuntime := managedObjects(t, runtime, "extension-admission-runtime-"+extension.Name)
	must(t, land().Garden.Apply(ctx, "nobody", inGarden))
	must(t, runtime.Apply(ctx, "nobody", inRuntime))

	// The token requestor creates the ServiceAccount that the access Secret names.
	pod := landscape.Find[appsv1.Deployment](inRuntime, "Deployment").Spec.Template.Spec
	access := &corev1.Secret{}
	must(t, runtime.Client.Get(ctx, client.ObjectKey{Namespace: "garden", Name: pod.Volumes[0].Projected.Sources[1].Secret.Name}, access))
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: access.Annotations[resourcesv1alpha1.ServiceAccountNamespace], Name: access.Annotations[resourcesv1alpha1.ServiceAccountName],
	}}
	must(t, land().Garden.Client.Create(ctx, account))
	config, err := land().Garden.AsServiceAccount(ctx, account.Namespace, account.Name)
	must(t, err)
	kubeconfig, err := land().WriteKubeconfig("garden", map[string]*rest.Config{"garden": config})
	must(t, err)

	container := pod.Containers[0]
	if len(pod.Volumes) != 1 || container.VolumeMounts[0].MountPath != gardenerutils.VolumeMountPathGenericKubeconfig {
		t.Fatalf("want only the injected volume: %+v", pod)
	}
	contains(t, strings.Join(container.Args, " "), "--role=garden", "--mode=enforce", "--safety-copies", "--kubeconfig="+gardenerutils.PathGenericKubeconfig)
	replica, err := landscape.StartReplica(ctx, land().Bin("webhook"), append(container.Args, "--kubeconfig="+kubeconfig)...)
	must(t, err)
	defer func() { must(t, replica.Kill()) }()

	// The replica is ready, so it has issued its certificate. It must have found the other part's configuration too.
	configuration := landscape.Find[admissionregistrationv1.ValidatingWebhookConfiguration](inGarden, "ValidatingWebhookConfiguration")
	must(t, land().Garden.Client.Get(ctx, client.ObjectKeyFromObject(configuration), configuration))
	service := landscape.Find[corev1.Service](inRuntime, "Service")
	target := configuration.Webhooks[0].ClientConfig
	served, err := servedCertificate(ctx, replica)
	must(t, err)
	host := service.Name + "." + service.Namespace
	if len(target.CABundle) == 0 || !strings.HasPrefix(*target.URL, "https://"+host+"/") || !bytes.Contains(served, []byte(host)) {
		t.Fatalf("the garden would call %s with a caBundle of %d bytes", *target.URL, len(target.CABundle))
	}
	if strings.Contains(replica.Log.String(), `"level":"ERROR"`) {
		t.Fatalf("the replica lacks a permission:\n%s", &replica.Log)
	}
}
