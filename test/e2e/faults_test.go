package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// faultyProxy sits between the plugin and one real API server. It records requests and injects faults.
type faultyProxy struct {
	cluster *landscape.Cluster
	url     string

	mutex    sync.Mutex
	fault    func(http.ResponseWriter, *http.Request) (handled bool)
	requests []string
}

func newFaultyProxy(t *testing.T, cluster *landscape.Cluster) *faultyProxy {
	t.Helper()
	target, err := url.Parse(cluster.Config.Host)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(cluster.Config)
	must(t, err)
	p := &faultyProxy{cluster: cluster}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mutex.Lock()
		fault := p.fault
		p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
		p.mutex.Unlock()
		if fault == nil || !fault(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *faultyProxy) setFault(fault func(http.ResponseWriter, *http.Request) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fault = fault
}

func (p *faultyProxy) matching(pattern string) []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	expression := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool { return !expression.MatchString(request) })
}

// kubeconfig writes the landscape's kubeconfig, with this cluster behind the proxy.
func (p *faultyProxy) kubeconfig(t *testing.T) string {
	t.Helper()
	contexts := map[string]*rest.Config{}
	for _, cluster := range land().Clusters() {
		contexts[cluster.Name] = cluster.Config
	}
	contexts[p.cluster.Name] = &rest.Config{Host: p.url}
	path, err := land().WriteKubeconfig(land().Garden.Name, contexts)
	must(t, err)
	return path
}

func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) bool {
	status := err.Status()
	status.APIVersion = "v1"
	status.Kind = "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_, _ = w.Write(fixture.JSON(status))
	return true
}

func TestAPIFaults(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, s.Backup)
	machines := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/machines") }

	t.Run("overload and temporary errors", func(t *testing.T) {
		t.Parallel()
		proxy := newFaultyProxy(t, s.Seed())
		var calls atomic.Int32
		faults := []*apierrors.StatusError{apierrors.NewTooManyRequests("later", 0), apierrors.NewInternalError(errors.New("etcd")), apierrors.NewServiceUnavailable("restart")}
		proxy.setFault(func(w http.ResponseWriter, r *http.Request) bool {
			return machines(r) && int(calls.Load()) < len(faults) && writeStatus(w, faults[calls.Add(1)-1])
		})
		contains(t, on(t, s, 0, "diff", "--kubeconfig", proxy.kubeconfig(t)).stdout, "+++ live (12 machines)")
	})

	t.Run("a permanent error", func(t *testing.T) {
		t.Parallel()
		proxy := newFaultyProxy(t, s.Seed())
		proxy.setFault(func(w http.ResponseWriter, r *http.Request) bool {
			return machines(r) && writeStatus(w, apierrors.NewInternalError(errors.New("etcd is down")))
		})
		r := on(t, s, 2, "check", "--kubeconfig", proxy.kubeconfig(t))
		contains(t, r.all(), "UNKNOWN:", "cannot list machines.machine.sapcloud.io", "etcd is down")
	})

	t.Run("a gateway without a route", func(t *testing.T) {
		t.Parallel()
		for _, path := range []string{"/workers", "/machine.sapcloud.io/"} {
			proxy := newFaultyProxy(t, s.Seed())
			proxy.setFault(func(w http.ResponseWriter, r *http.Request) bool {
				isUnrouted := strings.Contains(r.URL.Path, path)
				if isUnrouted {
					http.NotFound(w, r)
				}
				return isUnrouted
			})
			contains(t, on(t, s, 2, "check", "--kubeconfig", proxy.kubeconfig(t)).all(), "UNKNOWN:", "a 404 that names no object")
		}
	})

	t.Run("pages and an expired token", func(t *testing.T) {
		t.Parallel()
		proxy := newFaultyProxy(t, s.Seed())
		var continued atomic.Int32
		proxy.setFault(func(w http.ResponseWriter, r *http.Request) bool {
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=5", 1)
			return machines(r) && r.URL.Query().Has("continue") && continued.Add(1) == 2 && writeStatus(w, apierrors.NewResourceExpired("too old"))
		})
		contains(t, on(t, s, 0, "diff", "--show-noise", "--kubeconfig", proxy.kubeconfig(t)).stdout, "+++ live (12 machines)")
		if pages := proxy.matching(`/machines\?`); len(pages) != 6 {
			t.Fatalf("want three pages, twice: %v", pages)
		}
	})

	t.Run("a seed that hangs", func(t *testing.T) {
		t.Parallel()
		proxy := newFaultyProxy(t, s.Seed())
		proxy.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		})
		r := on(t, s, 2, "get", "--kubeconfig", proxy.kubeconfig(t), "--request-timeout", "3s")
		contains(t, r.all(), "Machines in shootstate", "seed seed-a did not answer in time")
	})

	t.Run("no Machine API", func(t *testing.T) {
		t.Parallel()
		proxy := newFaultyProxy(t, s.Seed())
		proxy.setFault(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/apis" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write([]byte(`{"kind":"APIGroupList","groups":[{"name":"extensions.gardener.cloud"}]}`))
				return true
			}
			r.URL.Path = strings.Replace(r.URL.Path, "machine.sapcloud.io", "absent.example.com", 1)
			return false
		})
		contains(t, on(t, s, 2, "get", "--kubeconfig", proxy.kubeconfig(t)).stderr, "seed seed-a does not serve the API machine.sapcloud.io")

		// For a self-hosted shoot, that is not an error.
		selfHosted := newWorld(landscape.OpenProject)
		selfHosted.Shoot.Spec.Provider.Workers[0].ControlPlane = &gardencorev1beta1.WorkerControlPlane{}
		selfHosted.Shoot.Spec.SeedName = nil
		selfHosted.Shoot.Status.SeedName = nil
		must(t, gardenerextensions.SyncClusterResourceToSeed(t.Context(), s.Seed().Client, "kube-system", selfHosted.Shoot, &gardencorev1beta1.CloudProfile{}, nil))
		r := plugin(t, 0, "check", "--kubeconfig", proxy.kubeconfig(t), "--context", fixture.Source, "-n", "kube-system")
		contains(t, r.stdout, "none (self-hosted)", "does not serve the API machine.sapcloud.io", "GO: ")
	})
}

func TestFleetIsReadWithOneListPerKind(t *testing.T) {
	t.Parallel()
	const project = "fleet"
	must(t, land().AddProject(t.Context(), project))
	for i := range 4 {
		w := newWorld(project)
		w.Shoot.Labels = map[string]string{"suite": "fleet"}
		s := create(t, w)
		if i == 0 {
			do(t, s.MigrateAndRestore)
		}
	}
	proxy := newFaultyProxy(t, land().Seeds[fixture.Source])
	args := []string{"check", "-A", "-l", "suite=fleet", "--kubeconfig", proxy.kubeconfig(t)}
	contains(t, plugin(t, 0, args...).stdout, "GO: 4 shoots: 4 go.")
	lists := slices.DeleteFunc(proxy.matching("."), func(request string) bool { return strings.Contains(request, "continue=") })
	slices.Sort(lists)
	// Workers are listed for their state, and again among the extensions for its size.
	secrets := proxy.matching("/secrets")
	if len(lists)-len(slices.Compact(slices.Clone(lists))) > 1 || len(secrets) != 3 ||
		!slices.Equal(secrets, proxy.matching("/namespaces/shoot--fleet--")) || !slices.Equal(secrets, proxy.matching("/namespaces/shoot-")) {
		t.Fatalf("want one cluster-wide list per kind, and the Secrets of the selected shoots:\n%s", strings.Join(lists, "\n"))
	}
	contains(t, plugin(t, 0, append(args, "--skip-secrets", "-o", "json")...).stdout, "no Secrets were read")
	if len(proxy.matching("/secrets")) != len(secrets) {
		t.Fatal("--skip-secrets has read Secrets")
	}

	proxy.setFault(func(w http.ResponseWriter, _ *http.Request) bool {
		return writeStatus(w, apierrors.NewUnauthorized("expired"))
	})
	contains(t, plugin(t, 2, args...).all(), "UNKNOWN: 4 shoots: 3 unknown, 1 go.", "seed seed-a does not accept your credentials")
}

func TestCheckChangesNothing(t *testing.T) {
	t.Parallel()
	isKubeconfigRequest := func(request string) bool { return strings.Contains(request, "/viewerkubeconfig") }
	s := newShoot(t, landscape.GuardedProject)
	proxy := newFaultyProxy(t, land().Garden)
	if item := check(t, s, 0, "--to", fixture.Destination, "--kubeconfig", proxy.kubeconfig(t)); len(item.Skipped) > 0 {
		t.Fatalf("skipped: %v", item.Skipped)
	}
	if writes := slices.DeleteFunc(proxy.matching("^[^G]"), isKubeconfigRequest); len(writes) != 1 || !strings.Contains(writes[0], "/binding?dryRun=All") {
		t.Fatalf("want only the dry run: %v", writes)
	}
}
