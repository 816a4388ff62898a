package fakeapi

import (
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// Landscape is a garden with the fixtures' two seeds.
type Landscape struct {
	Garden, Source, Destination *Server
	// Kubeconfig has the garden as its current context, and a context named like each seed.
	Kubeconfig *clientcmdapi.Config
}

// New starts a landscape that holds the shoots, on loopback.
func New(t *testing.T, worlds ...*fixture.World) *Landscape {
	seedGroups := []string{"", "apps", "extensions.gardener.cloud", "machine.sapcloud.io"}
	l := &Landscape{
		Garden: newServer(t, "", "core.gardener.cloud", "operations.gardener.cloud", "seedmanagement.gardener.cloud"),
		Source: newServer(t, seedGroups...), Destination: newServer(t, seedGroups...),
		Kubeconfig: clientcmdapi.NewConfig(),
	}
	l.Kubeconfig.CurrentContext = "garden"
	l.SetContext("garden", l.Garden)
	l.SetContext(fixture.Source, l.Source)
	l.SetContext(fixture.Destination, l.Destination)
	l.Set(worlds...)
	return l
}

// SetContext points a context to a server.
func (l *Landscape) SetContext(name string, server *Server) {
	l.Kubeconfig.Clusters[name] = &clientcmdapi.Cluster{Server: server.URL}
	l.Kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: name}
}

// Set replaces all objects by those of the shoots. As in Gardener, a shoot that is handed over has no Cluster.
func (l *Landscape) Set(worlds ...*fixture.World) {
	seeds := map[string]*Server{fixture.Source: l.Source, fixture.Destination: l.Destination}
	l.Garden.Clear()
	for name, seed := range seeds {
		seed.Clear()
		seed.SetIdentity(name)
	}
	for _, w := range worlds {
		for _, seed := range w.Seeds {
			seed.Status.ClusterIdentity = &seed.Name
		}
		handedOver := inspect.StageOf(w.Shoot) == inspect.StageHandedOver
		for _, item := range w.Items() {
			switch head := string(item[:80]); {
			case strings.Contains(head, "core.gardener.cloud"):
				l.Garden.Put(item)
			case !handedOver && !strings.Contains(head, `"ConfigMap"`):
				seeds[*w.Shoot.Status.SeedName].Put(item)
			}
		}
	}
}

// Connect connects to the current context.
func (l *Landscape) Connect(t *testing.T, options kube.AccessOptions) *kube.Access {
	t.Helper()
	kubeconfig := clientcmd.NewDefaultClientConfig(*l.Kubeconfig, nil)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		t.Fatal(err)
	}
	access, err := kube.Connect(t.Context(), config, kubeconfig, options)
	if err != nil {
		t.Fatal(err)
	}
	return access
}
