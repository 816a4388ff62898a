// Package landscape runs a garden and two seeds on loopback, with the real API servers. A test migrates a Shoot by
// calling each step. A RunningShoot has VMs and controllers, which migrate it: a simulated gardenlet, or on RealSeeds
// the real one.
package landscape

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"strings"
	"sync"
	"time"

	gardenerkubernetes "github.com/gardener/gardener/pkg/client/kubernetes"
	gardenerenvtest "github.com/gardener/gardener/test/envtest"
	"github.com/go-logr/logr"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/machinestate/machinestate/test/fixture"
)

// Landscape is a garden with the seeds fixture.Source and fixture.Destination.
type Landscape struct {
	supervisor

	Garden *Cluster
	Seeds  map[string]*Cluster
	// Kubeconfig has a context per cluster, with the cluster's name. The current context is the garden.
	Kubeconfig string
	// Dir is a temporary directory, and Root is the root of the repository.
	Dir, Root string

	kubeconfigMutex sync.Mutex
	// buildMCM builds cmd/mcm when the first running shoot needs it.
	buildMCM func() error
	// shootClusters has the API servers of StartShootCluster. Each takes several seconds to stop.
	shootClusters stopper
	// replicas has the name of each *Replica that a Webhook has started.
	replicas sync.Map
	// real is nil until PrepareRealSeeds.
	real *realLandscape
}

// Cluster is one API server.
type Cluster struct {
	Name   string
	Config *rest.Config
	Client client.WithWatch
	Env    *envtest.Environment
	// cache is nil until StartCache.
	cache cache.Cache
}

// Scheme has every type in use.
var Scheme = func() *k8sruntime.Scheme {
	scheme := k8sruntime.NewScheme()
	if err := errors.Join(gardenerkubernetes.AddGardenSchemeToScheme(scheme), gardenerkubernetes.AddSeedSchemeToScheme(scheme)); err != nil {
		panic(err)
	}
	return scheme
}()

const startTimeout = 3 * time.Minute

// Start builds both programs and starts the servers. It needs KUBEBUILDER_ASSETS.
func Start(ctx context.Context) (_ *Landscape, err error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS is not set: run this through make, which fetches the servers")
	}
	crlog.SetLogger(logr.Discard())
	l := &Landscape{Seeds: map[string]*Cluster{}}
	if l.Dir, err = os.MkdirTemp("", "machinestate-"); err != nil {
		return nil, err
	}
	l.onStop(func() error { return os.RemoveAll(l.Dir) })
	l.onStop(l.shootClusters.stopTogether)
	defer func() {
		if err != nil {
			err = errors.Join(err, l.Stop())
		}
	}()
	if err := Steps(ctx, l.build, l.startServers, l.writeKubeconfig, l.populateGarden); err != nil {
		return nil, err
	}
	return l, nil
}

// ModuleDir returns the directory of a Go module.
func ModuleDir(ctx context.Context, module string) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", module, err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (l *Landscape) build(ctx context.Context) (err error) {
	if l.Root, err = ModuleDir(ctx, "github.com/machinestate/machinestate"); err != nil {
		return err
	}
	l.buildMCM = sync.OnceValue(func() error {
		return l.buildActor(context.WithoutCancel(ctx), "mcm")
	})
	return l.goBuild(ctx, l.Root, "./cmd/...")
}

// buildActor builds a program of this module. Without its version, gardenlet would begin a new cycle of retries at each attempt.
func (l *Landscape) buildActor(ctx context.Context, name string) error {
	return l.goBuild(ctx, filepath.Join(l.Root, "test", "e2e"), "-ldflags=-s -w -X k8s.io/component-base/version.gitVersion="+fixture.Version, "./cmd/"+name)
}

func (l *Landscape) goBuild(ctx context.Context, dir string, args ...string) error {
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-o", l.Bin("") + string(filepath.Separator)}, args...)...)
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, out)
	}
	return nil
}

// Bin returns the path of one of the project's programs.
func (l *Landscape) Bin(name string) string { return filepath.Join(l.Dir, "bin", name) }

func newEnvironment(crds ...string) *envtest.Environment {
	// UseExistingCluster is set so that no environment variable can point the tests at the user's cluster.
	return &envtest.Environment{
		UseExistingCluster: new(false), CRDDirectoryPaths: crds, ErrorIfCRDPathMissing: true,
		ControlPlaneStartTimeout: startTimeout, ControlPlaneStopTimeout: time.Minute,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
}

func (l *Landscape) startServers(ctx context.Context) error {
	gardener, err := ModuleDir(ctx, "github.com/gardener/gardener")
	if err != nil {
		return err
	}
	var crds []string
	for _, group := range []string{"extensions.gardener.cloud", "machine.sapcloud.io", "resources.gardener.cloud", "autoscaling.k8s.io_verticalpodautoscalers", "monitoring.coreos.com_prometheusrules", "monitoring.coreos.com_servicemonitors", "monitoring.coreos.com_scrapeconfigs"} {
		files, _ := filepath.Glob(filepath.Join(gardener, "example", "seed-crds", "*-crd-"+group+"*"))
		crds = append(crds, files...)
	}

	crds = append(crds, filepath.Join(gardener, "example", "operator", "10-crd-operator.gardener.cloud_extensions.yaml"))

	garden := &gardenerenvtest.GardenerTestEnvironment{
		Environment: newEnvironment(), UseExistingGardener: new(false),
		GardenerAPIServer: &gardenerenvtest.GardenerAPIServer{Args: []string{
			// These plugins need objects that are unrelated to a migration. ShootValidator stays enabled.
			"--disable-admission-plugins=DeletionConfirmation,ResourceReferenceManager,ExtensionValidator,ShootQuotaValidator,SeedValidator,ShootDNS,ManagedSeed,ManagedSeedShoot",
			"--feature-gates=LiveControlPlaneMigration=true,InPlaceNodeUpdates=true",
		}},
	}
	// gardener-apiserver runs in this process, and logs to whatever os.Stderr is when it starts.
	logFile, err := os.Create(filepath.Join(l.Dir, "gardener-apiserver.log"))
	if err != nil {
		return err
	}
	stderr := os.Stderr
	os.Stderr = logFile
	l.Garden, err = l.startCluster("garden", garden.Environment, garden.Start, garden.Stop)
	os.Stderr = stderr
	if err != nil {
		logged, _ := os.ReadFile(logFile.Name())
		return fmt.Errorf("%w\n%s", err, logged)
	}
	for _, name := range []string{fixture.Source, fixture.Destination} {
		env := newEnvironment(crds...)
		if l.Seeds[name], err = l.startCluster(name, env, env.Start, env.Stop); err != nil {
			return err
		}
	}
	return nil
}

func (l *Landscape) startCluster(name string, env *envtest.Environment, start func() (*rest.Config, error), stop func() error) (*Cluster, error) {
	config, err := start()
	if env.ControlPlane.Etcd != nil && env.Config != nil {
		l.onStop(stop)
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return newCluster(name, config, env)
}

func newCluster(name string, config *rest.Config, env *envtest.Environment) (*Cluster, error) {
	config.WarningHandlerWithContext = rest.NoWarnings{}
	c, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	return &Cluster{Name: name, Config: config, Client: c, Env: env}, err
}

// Clusters returns the garden and the seeds.
func (l *Landscape) Clusters() []*Cluster {
	return []*Cluster{l.Garden, l.Seeds[fixture.Source], l.Seeds[fixture.Destination]}
}
