package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// BenchmarkStatus asks 40 seeds. Each has a connection of its own to the one API server that stands for them all.
func BenchmarkStatus(b *testing.B) {
	l, source := land(), land().Seeds[fixture.Source]
	contexts := l.Admin()
	var names []string
	for i := range 40 {
		seed := fixture.NewSeed(fmt.Sprintf("many-%d", i))
		seed.Status.ClusterIdentity = new(landscape.ClusterIdentity(source.Name))
		must(b, l.AddSeed(b.Context(), seed))
		b.Cleanup(func() { must(b, l.Garden.Client.Delete(context.WithoutCancel(b.Context()), seed)) })
		config := rest.CopyConfig(source.Config)
		// client-go shares a connection between equal configurations.
		config.CAData = append(slices.Clone(config.CAData), strings.Repeat("\n", i+1)...)
		contexts[seed.Name], names = config, append(names, seed.Name)
	}
	kubeconfig, err := l.WriteKubeconfig(l.Garden.Name, contexts)
	must(b, err)
	// The landscape's webhooks guard only one project.
	status := runs(b, 1, pluginPath(), append([]string{"status", "--kubeconfig", kubeconfig}, names...)...)
	for b.Loop() {
		status()
	}
}
