package landscape

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	druidcrds "github.com/gardener/etcd-druid/api/core/v1alpha1/crds"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/test/e2e/landscape/standin"
	"github.com/machinestate/machinestate/test/fixture"
)

// realLandscape is what all RealSeeds share.
type realLandscape struct {
	// kubernetes is the version of the API servers.
	kubernetes string
	ingress    *standin.Ingress
	// seeds has a cached client for each seed's API server.
	seeds []client.Client
}

// PrepareRealSeeds builds the real gardenlet, and gives the garden and the seeds what it needs. The seeds then run
// kube-controller-manager, which would remove the objects of a Shoot that has no controllers.
func (l *Landscape) PrepareRealSeeds(ctx context.Context) error {
	l.real = &realLandscape{ingress: standin.StartIngress()}
	l.onStop(l.real.ingress.Close)
	err := Steps(ctx, func(ctx context.Context) error { return l.buildActor(ctx, "gardenlet") }, l.offerServerVersion, l.registerExtensions)
	for _, seed := range l.Seeds {
		if err != nil {
			break
		}
		err = Steps(ctx, seed.addCRDs, seed.addSystemComponents,
			func(ctx context.Context) error { return l.startKubeControllerManager(ctx, seed) },
			func(ctx context.Context) error { return l.startStandIns(ctx, seed) })
	}
	return err
}

func (l *Landscape) offerServerVersion(ctx context.Context) error {
	version, err := discovery.NewDiscoveryClientForConfigOrDie(l.Garden.Config).ServerVersion()
	if err != nil {
		return err
	}
	l.real.kubernetes = strings.TrimPrefix(version.GitVersion, "v")
	if l.real.kubernetes == fixture.Kubernetes {
		return nil
	}
	return edit(ctx, l.Garden.Client, client.ObjectKey{Name: fixture.Provider}, func(profile *gardencorev1beta1.CloudProfile) {
		profile.Spec.Kubernetes.Versions = append(profile.Spec.Kubernetes.Versions, gardencorev1beta1.ExpirableVersion{Version: l.real.kubernetes})
	})
}

// registration is the name of the one ControllerRegistration.
const registration = "extensions"

func (l *Landscape) registerExtensions(ctx context.Context) error {
	resources := []gardencorev1beta1.ControllerResource{
		{Kind: extensionsv1alpha1.NetworkResource, Type: "calico"}, {Kind: extensionsv1alpha1.OperatingSystemConfigResource, Type: fixture.Image},
	}
	for _, kind := range []string{
		extensionsv1alpha1.BackupBucketResource, extensionsv1alpha1.BackupEntryResource, extensionsv1alpha1.ControlPlaneResource,
		extensionsv1alpha1.DNSRecordResource, extensionsv1alpha1.InfrastructureResource, extensionsv1alpha1.WorkerResource,
	} {
		resources = append(resources, gardencorev1beta1.ControllerResource{Kind: kind, Type: fixture.Provider})
	}
	return errors.Join(
		// The Seeds name this project's credentials.
		l.AddProject(ctx, v1beta1constants.GardenNamespace),
		l.Garden.Client.Create(ctx, &gardencorev1beta1.ControllerRegistration{
			ObjectMeta: metav1.ObjectMeta{Name: registration}, Spec: gardencorev1beta1.ControllerRegistrationSpec{Resources: resources},
		}),
	)
}

// unreadKinds are those that gardenlet writes or deletes, and that nothing here acts on.
var unreadKinds = map[string][]string{
	"autoscaling.gardener.cloud":   {"PersistentVolumeClaimAutoscaler"},
	"monitoring.coreos.com":        {"Alertmanager", "Prometheus", "ScrapeConfig"},
	"networking.istio.io":          {"DestinationRule", "EnvoyFilter", "Gateway", "ServiceEntry", "VirtualService"},
	"opentelemetry.io":             {"OpenTelemetryCollector"},
	"operator.victoriametrics.com": {"VLSingle"},
	"perses.dev":                   {"Perses"},
}

func (c *Cluster) addCRDs(context.Context) error {
	manifests, err := druidcrds.GetAll(fixture.Kubernetes)
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, manifest := range manifests {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		crds, err = append(crds, crd), errors.Join(err, yaml.Unmarshal([]byte(manifest), crd))
	}
	if err != nil {
		return err
	}
	for group, kinds := range unreadKinds {
		for _, kind := range kinds {
			crds = append(crds, schemalessCRD(schema.GroupKind{Group: group, Kind: kind}))
		}
	}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: startTimeout})
	return err
}

// schemalessCRD spares the API server megabytes of schemas.
func schemalessCRD(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	plural, _ := apimeta.UnsafeGuessKindToResource(kind.WithVersion(""))
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural.GroupResource().String(), Annotations: map[string]string{}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
		},
	}
	for i, version := range Scheme.VersionsForGroupKind(kind) {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version.Version, Served: true, Storage: i == 0,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		})
	}
	return crd
}

// addSystemComponents creates the parts of a reconciled seed that a shoot's flow reads.
func (c *Cluster) addSystemComponents(ctx context.Context) error {
	err := c.EnsureNamespace(ctx, v1beta1constants.GardenNamespace, nil)
	for priority := int32(100); priority <= 500; priority += 100 {
		err = errors.Join(err, c.Client.Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("gardener-system-", priority)}, Value: priority}))
	}
	// A control plane is pinned to one zone, and is reached through that zone's load balancer.
	for _, zone := range fixture.Zones {
		gateway := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: v1beta1constants.DefaultSNIIngressNamespace + "--" + zone, Name: v1beta1constants.DefaultSNIIngressServiceName},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 443}}},
		}
		err = errors.Join(err, c.EnsureNamespace(ctx, gateway.Namespace, nil), c.Client.Create(ctx, gateway))
		gateway.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "127.0.0.1"}}
		err = errors.Join(err, c.Client.Status().Update(ctx, gateway))
	}
	return err
}

func (l *Landscape) startKubeControllerManager(ctx context.Context, seed *Cluster) error {
	path, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-controller-manager"))
	if err != nil {
		return fmt.Errorf("the real gardenlet needs kube-controller-manager, which make fetches if micromamba is installed: %w", err)
	}
	kubeconfig, err := l.WriteKubeconfig(seed.Name, map[string]*rest.Config{seed.Name: seed.Config})
	if err != nil {
		return err
	}
	l.supervise(context.WithoutCancel(ctx), seed.Name, program(path, io.Discard, "--kubeconfig="+kubeconfig,
		"--controllers=namespace,garbagecollector,deployment,replicaset", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=300"))
	return nil
}

func (l *Landscape) startStandIns(ctx context.Context, seed *Cluster) error {
	mgr, err := manager.New(seed.Config, manager.Options{
		Scheme: Scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	if err := standin.AddToSeed(mgr); err != nil {
		return err
	}
	l.real.seeds = append(l.real.seeds, mgr.GetClient())
	l.onStop(runInBackground(context.WithoutCancel(ctx), mgr.Start))
	return nil
}
