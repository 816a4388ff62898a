// Package pods_test runs the image and the chart under a kubelet, in a cluster that the caller provides.
package pods_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var (
	contextName = flag.String("context", "", "the context of a throwaway cluster")
	loadCommand = flag.String("load", "", "a command that loads an image into the cluster; it gets the archive as its last argument")
	helmProgram = flag.String("helm", "helm", "the path of helm")
)

// cluster is the throwaway cluster.
type cluster struct {
	*landscape.Cluster
	clientSet kubernetes.Interface
	// root is the root of the repository, and arch is the architecture of the nodes.
	root, arch string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect fails unless the cluster is named and unused. It gets the CRDs of a seed until the test ends.
func connect(t testing.TB) *cluster {
	t.Helper()
	if *contextName == "" || *loadCommand == "" {
		t.Fatal("no cluster is named: run make test-pods CONTEXT=NAME LOAD=COMMAND")
	}
	crlog.SetLogger(logr.Discard())
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(),
		&clientcmd.ConfigOverrides{CurrentContext: *contextName}).ClientConfig()
	must(t, err)
	config.QPS = -1
	c := &cluster{Cluster: &landscape.Cluster{Name: *contextName, Config: config}}
	c.Client, err = client.NewWithWatch(config, client.Options{Scheme: landscape.Scheme})
	must(t, err)
	c.clientSet, err = kubernetes.NewForConfig(config)
	must(t, err)
	if err := c.checkUnused(t.Context()); err != nil {
		t.Fatalf("the context %s is not of a throwaway cluster: %v", c.Name, err)
	}

	nodes := &corev1.NodeList{}
	must(t, c.Client.List(t.Context(), nodes))
	if len(nodes.Items) == 0 {
		t.Fatalf("the cluster of context %s has no node", c.Name)
	}
	c.arch = nodes.Items[0].Status.NodeInfo.Architecture
	c.root, err = landscape.ModuleDir(t.Context(), "github.com/machinestate/machinestate")
	must(t, err)
	c.installCRDs(t)
	return c
}

func (c *cluster) checkUnused(ctx context.Context) error {
	groups, err := c.clientSet.Discovery().ServerGroups()
	if err != nil {
		return err
	}
	for _, group := range groups.Groups {
		if strings.HasSuffix(group.Name, ".gardener.cloud") || strings.HasSuffix(group.Name, ".sapcloud.io") {
			return fmt.Errorf("it serves %s", group.Name)
		}
	}
	// Gardener gives each of its clusters an identity, also a shoot.
	for _, used := range []struct {
		kind   string
		key    client.ObjectKey
		object client.Object
	}{
		{"ConfigMap", client.ObjectKey{Namespace: "kube-system", Name: "cluster-identity"}, &corev1.ConfigMap{}},
		{"namespace", client.ObjectKey{Name: "garden"}, &corev1.Namespace{}},
		{"namespace", client.ObjectKey{Name: namespace}, &corev1.Namespace{}},
	} {
		err := c.Client.Get(ctx, used.key, used.object)
		if err == nil {
			return fmt.Errorf("it has the %s %s", used.kind, used.key.Name)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	configurations := &admissionregistrationv1.ValidatingWebhookConfigurationList{}
	if err := c.Client.List(ctx, configurations, ofTheChart); err != nil {
		return err
	}
	if len(configurations.Items) > 0 {
		return errors.New("it has the webhook already")
	}
	return nil
}

func (c *cluster) installCRDs(t testing.TB) {
	t.Helper()
	gardener, err := landscape.ModuleDir(t.Context(), "github.com/gardener/gardener")
	must(t, err)
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true}
	for _, crd := range []string{
		"extensions.gardener.cloud_clusters", "extensions.gardener.cloud_workers",
		"machine.sapcloud.io_machinedeployments", "machine.sapcloud.io_machinesets", "machine.sapcloud.io_machines",
	} {
		options.Paths = append(options.Paths, filepath.Join(gardener, "example", "seed-crds", "10-crd-"+crd+".yaml"))
	}
	t.Cleanup(func() { must(t, envtest.UninstallCRDs(c.Config, options)) })
	_, err = envtest.InstallCRDs(c.Config, options)
	must(t, err)
}

// run runs a program in the root of the repository, and returns what it has printed.
func (c *cluster) run(t testing.TB, program string, args ...string) string {
	t.Helper()
	// It also runs in a cleanup, when the test's context has ended.
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
	cmd.Dir = c.root
	cmd.Env = append(os.Environ(), "HELM_KUBECONTEXT="+c.Name)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (c *cluster) load(t testing.TB, archive string) {
	t.Helper()
	c.run(t, "sh", "-c", *loadCommand+` "$1"`, "sh", archive)
}

// createNamespace creates a namespace until the test ends.
func (c *cluster) createNamespace(t testing.TB, name string, labels map[string]string) {
	t.Helper()
	object := &corev1.Namespace{}
	object.Name, object.Labels = name, labels
	must(t, c.Client.Create(t.Context(), object))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		must(t, client.IgnoreNotFound(c.Client.Delete(ctx, object)))
		must(t, landscape.Await(ctx, func() error {
			err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
			if err == nil {
				return fmt.Errorf("the namespace %s still exists", name)
			}
			return client.IgnoreNotFound(err)
		}))
	})
}
