package landscape

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// Install holds the options for installing the chart.
type Install struct {
	// Cluster is the guarded cluster. For the garden, the chart's runtime part goes to the source seed.
	Cluster *Cluster
	// Project limits the webhook to the shoots of that project. Without one, the objects have the chart's names.
	Project string
	// AsCharted leaves the registration as the chart has rendered it. Project then only has the probe of Active.
	AsCharted bool
	Values    Values
	// CompareWithGarden gives a seed's webhook a kubeconfig of the garden.
	CompareWithGarden bool
	// OnlyGate gives the seed role's other webhooks a selector that no object matches.
	OnlyGate bool
}

// Webhook is an installed chart. No kubelet runs here, so Start runs the Deployment's container as a process.
type Webhook struct {
	Name, Namespace string
	Deployment      *appsv1.Deployment
	Configuration   *admissionregistrationv1.ValidatingWebhookConfiguration

	l       *Landscape
	install Install
	service *service
	// mounts maps the container's paths to this machine's.
	mounts map[string]string
}

// Install applies the chart, and starts no replica.
func (l *Landscape) Install(ctx context.Context, install Install) (*Webhook, error) {
	w := &Webhook{l: l, install: install, Name: "guard-" + install.Project, Namespace: "webhooks", mounts: map[string]string{}}
	if install.Project == "" {
		w.Name = "machinestate-webhook"
	}
	var err error
	if w.service, err = newService(ctx); err != nil {
		return nil, err
	}
	l.onStop(w.service.listener.Close)

	values := Values{"name": w.Name, "service": Values{"port": w.service.port()}}
	parts := map[*Cluster]Values{install.Cluster: {}}
	if install.Cluster == l.Garden {
		values = Values{"name": w.Name + "-garden", "role": "garden", "kubeconfigSecret": "virtual-garden", "url": fmt.Sprintf("https://localhost:%d", w.service.port())}
		parts = map[*Cluster]Values{l.Garden: {"runtime": false}, l.Seeds[fixture.Source]: {"registration": false}}
		w.Name += "-garden"
	} else if install.Project == "" {
		w.Name += "-seed"
		values["name"] = w.Name
	}
	if install.CompareWithGarden {
		values["gardenKubeconfigSecret"] = "garden"
		w.mounts["/var/run/machinestate/garden/kubeconfig"] = l.Kubeconfig
	}
	if install.OnlyGate {
		values["objectSelector"] = Values{"matchLabels": Values{"landscape/none": "true"}}
	}
	maps.Copy(values, install.Values)
	for cluster, part := range parts {
		values["parts"] = part
		if err := w.apply(ctx, cluster, values); err != nil {
			return nil, err
		}
	}

	config, err := install.Cluster.AsServiceAccount(ctx, w.Namespace, w.Name)
	if err != nil {
		return nil, err
	}
	w.mounts[guardedKubeconfig], err = l.WriteKubeconfig("guarded", map[string]*rest.Config{"guarded": config})
	return w, err
}

const guardedKubeconfig = "/var/run/machinestate/guarded/kubeconfig"

func (w *Webhook) apply(ctx context.Context, cluster *Cluster, values Values) error {
	objects, err := w.l.Render(w.Namespace, values)
	if err != nil {
		return err
	}
	w.Deployment = cmp.Or(Find[appsv1.Deployment](objects, "Deployment"), w.Deployment)
	w.Configuration = cmp.Or(Find[admissionregistrationv1.ValidatingWebhookConfiguration](objects, "ValidatingWebhookConfiguration"), w.Configuration)
	// cert-manager does not run. A test mounts what it would issue.
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == "cert-manager.io" })
	for _, object := range objects {
		// There is no cluster network. The API server still expects the Service's name in the certificate.
		if object.GetKind() == "Service" {
			object.Object["spec"] = Values{"type": "ExternalName", "externalName": "localhost"}
		}
	}
	if err := cluster.EnsureNamespace(ctx, w.Namespace, nil); err != nil {
		return err
	}
	if w.install.AsCharted {
		return cluster.Apply(ctx, "", objects)
	}
	return cluster.Apply(ctx, w.install.Project, objects)
}

// Mount maps a path in the container to a local path.
func (w *Webhook) Mount(containerPath, path string) { w.mounts[containerPath] = path }

// Kubeconfig returns the path of the replicas' kubeconfig for the guarded cluster.
func (w *Webhook) Kubeconfig() string { return w.mounts[guardedKubeconfig] }

// Start runs a replica with the Deployment's arguments and the ServiceAccount's token, and waits until it
// is ready. Only the addresses, the interval of certificate checks and the extra arguments differ.
func (w *Webhook) Start(ctx context.Context, extra ...string) (*Replica, error) {
	args := []string{"--kubeconfig=" + guardedKubeconfig}
	args = append(args, w.Deployment.Spec.Template.Spec.Containers[0].Args...)
	for i, arg := range args {
		if flag, value, _ := strings.Cut(arg, "="); w.mounts[value] != "" {
			args[i] = flag + "=" + w.mounts[value]
		}
	}
	replica, err := StartReplica(ctx, w.l.Bin("webhook"), slices.Concat(args, []string{"--cert-check-interval=1s"}, extra)...)
	if err != nil {
		return nil, err
	}
	w.l.onStop(replica.Kill)
	w.l.replicas.Store(replica, w.Name+" of "+w.install.Cluster.Name)
	w.service.watch(replica)
	return replica, nil
}

// Guard installs and starts the webhook in the garden and in both seeds, for one project. It returns the
// replicas by cluster.
func (l *Landscape) Guard(ctx context.Context, project string) (map[string]*Replica, error) {
	replicas := map[string]*Replica{}
	for _, cluster := range l.Clusters() {
		replica, err := l.Activate(ctx, Install{Cluster: cluster, Project: project, CompareWithGarden: cluster != l.Garden})
		if err != nil {
			return nil, err
		}
		replicas[cluster.Name] = replica
	}
	return replicas, nil
}

// GuardAll installs and starts the webhook as the chart has it, for every shoot, and waits until status says so.
func (l *Landscape) GuardAll(ctx context.Context) error {
	for _, cluster := range l.Clusters() {
		w, err := l.Install(ctx, Install{Cluster: cluster, AsCharted: true, CompareWithGarden: cluster != l.Garden})
		if err != nil {
			return err
		}
		if _, err := w.Start(ctx); err != nil {
			return err
		}
	}
	return Await(ctx, func() error {
		output, err := l.Kubectl(ctx, "machinestate", "status", fixture.Source, fixture.Destination).CombinedOutput()
		if err != nil {
			time.Sleep(time.Second)
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
}

// Activate installs the chart, starts a replica, and waits until the API server calls it.
func (l *Landscape) Activate(ctx context.Context, install Install) (*Replica, error) {
	w, err := l.Install(ctx, install)
	if err != nil {
		return nil, err
	}
	replica, err := w.Start(ctx)
	if err != nil {
		return nil, err
	}
	return replica, w.Active(ctx)
}

// Warnings collects the warnings of API servers.
type Warnings struct{ Buffer }

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (w *Warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	_, _ = w.Write([]byte(text + "\n"))
}

// WithWarnings returns a client that reports warnings.
func (c *Cluster) WithWarnings(warnings *Warnings) (client.Client, error) {
	config := rest.CopyConfig(c.Config)
	config.WarningHandlerWithContext = warnings
	return client.New(config, client.Options{Scheme: Scheme, Mapper: c.Client.RESTMapper()})
}
