package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// The fleet comes first, so that no other benchmark's objects are in its lists.
func BenchmarkCheckFleet(b *testing.B) {
	var creating errgroup.Group
	creating.SetLimit(4)
	for i := range 1000 {
		creating.Go(func() error {
			w := fixture.NewShoot(landscape.OpenProject, fmt.Sprintf("f%d", i), fixture.Size{Pools: 1, Zones: 2, PerZone: 5}, time.Now().Truncate(time.Second))
			if i%2 == 1 {
				w.Shoot.Spec.SeedName, w.Shoot.Status.SeedName = new(fixture.Destination), new(fixture.Destination)
			}
			s, err := land().Create(b.Context(), w)
			if err != nil {
				return err
			}
			return s.Backup(b.Context())
		})
	}
	must(b, creating.Wait())

	// The peer lists side by side as well, and throws the bytes away.
	rawLists := func() {
		var group errgroup.Group
		list := func(cluster *landscape.Cluster, resource kube.Resource, query string) {
			group.Go(func() error { return rawList(b.Context(), cluster, resource, query) })
		}
		for _, resource := range []kube.Resource{kube.Shoots, kube.ShootStates, kube.Seeds} {
			list(land().Garden, resource, "")
		}
		for _, seed := range land().Seeds {
			for _, resource := range []kube.Resource{kube.Clusters, kube.Workers, kube.MachineDeployments, kube.MachineSets, kube.Machines, kube.Deployments} {
				list(seed, resource, "")
			}
			list(seed, kube.Secrets, "&labelSelector=persist%3Dtrue")
		}
		must(b, group.Wait())
	}
	race(b, 5, runs(b, 0, pluginPath(), "check", "-A", "--skip-nodes"), rawLists)
	b.ReportMetric(memoryOf(b, pluginPath(), "check", "-A", "--skip-nodes"), "MiB")
	// One run is enough: the garden's rate of kubeconfigs sets this time.
	start := time.Now()
	b.ReportMetric(memoryOf(b, pluginPath(), "check", "-A"), "MiB-with-nodes")
	b.ReportMetric(time.Since(start).Seconds(), "s-with-nodes")
}

func rawList(ctx context.Context, cluster *landscape.Cluster, resource kube.Resource, query string) error {
	httpClient, err := rest.HTTPClientFor(cluster.Config)
	if err != nil {
		return err
	}
	path := strings.Replace("apis/"+resource.GroupVersion, "apis/v1", "api/v1", 1)
	for token := ""; ; {
		address := fmt.Sprintf("%s/%s/%s?limit=%d&continue=%s%s", strings.TrimSuffix(cluster.Config.Host, "/"), path, resource.Plural, resource.PageSize, url.QueryEscape(token), query)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
		if err != nil {
			return err
		}
		response, err := httpClient.Do(request)
		if err != nil {
			return err
		}
		page, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s: %w", address, response.Status, err)
		}
		_, after, _ := bytes.Cut(page, []byte(`"continue":"`))
		next, _, _ := bytes.Cut(after, []byte(`"`))
		if token = string(next); token == "" {
			return nil
		}
	}
}

func BenchmarkGetFromSeed(b *testing.B) {
	s := create(b, largeWorld())
	where := []string{"--context", fixture.Source, "-n", s.Namespace(), "-o", "json"}
	kubectl := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl")
	ours, peer := append([]string{"get"}, where...), append([]string{"get", "mc,mcs,mcd"}, where...)
	race(b, 5, runs(b, 0, pluginPath(), ours...), runs(b, 0, kubectl, peer...))
	b.ReportMetric(memoryOf(b, pluginPath(), ours...), "MiB")
	b.ReportMetric(memoryOf(b, kubectl, peer...), "peer-MiB")
}
