package landscape

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gardener/gardener/pkg/controllermanager/controller/shoot/migration"
	shootstatecontroller "github.com/gardener/gardener/pkg/controllermanager/controller/shootstate"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/machinestate/machinestate/test/e2e/landscape/mcm"
	"github.com/machinestate/machinestate/test/e2e/landscape/mcm/model"
)

// newManager returns a manager that watches only what the cache options select, and listens on no port.
// Its client reads from the API server.
func newManager(cluster *Cluster, watched cache.Options) (manager.Manager, error) {
	return manager.New(cluster.Config, manager.Options{
		Scheme: Scheme, Cache: watched,
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		MapperProvider: func(*rest.Config, *http.Client) (apimeta.RESTMapper, error) { return cluster.Client.RESTMapper(), nil },
		NewClient:      func(*rest.Config, client.Options) (client.Client, error) { return cluster.Client, nil },
	})
}

func (s *RunningShoot) startControllers(context.Context) error {
	if err := s.startControllerManager(); err != nil {
		return err
	}
	s.onStop(func() error { return s.stopControllerManager() })
	for _, seed := range []*Cluster{s.Source, s.Destination} {
		if err := s.startMCMRunner(seed); err != nil {
			return err
		}
		asExtension, err := s.clusterFor(ActorExtension, seed)
		if err != nil {
			return err
		}
		s.supervise(s.ctx, string(ActorExtension), func(ctx context.Context) error { return s.runExtension(ctx, asExtension) })
	}
	return nil
}

// newGardenManager returns a manager that watches only the Shoot and its ShootState.
func (s *RunningShoot) newGardenManager() (manager.Manager, error) {
	return newManager(s.l.Garden, cache.Options{
		DefaultNamespaces:    map[string]cache.Config{s.Key.Namespace: {}},
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", s.Key.Name),
	})
}

// startControllerManager runs two controllers of gardener-controller-manager.
func (s *RunningShoot) startControllerManager() error {
	mgr, err := s.newGardenManager()
	if err != nil {
		return err
	}
	if err := (&migration.Reconciler{}).AddToManager(mgr); err != nil {
		return err
	}
	if err := (&shootstatecontroller.Reconciler{}).AddToManager(mgr); err != nil {
		return err
	}
	s.stopControllerManager = runInBackground(s.ctx, mgr.Start)
	return nil
}

// RestartControllerManager restarts gardener-controller-manager for this shoot. Its migration controller stops
// checking a shoot once it has set ReadyForMigration to True. After a restart it checks every five seconds.
func (s *RunningShoot) RestartControllerManager(context.Context) error {
	if err := s.stopControllerManager(); err != nil {
		return err
	}
	return s.startControllerManager()
}

// runExtension runs the extension in one seed, until ctx ends.
func (s *RunningShoot) runExtension(ctx context.Context, seed *Cluster) error {
	mgr, err := s.newSeedManager(seed)
	if err != nil {
		return err
	}
	// The extension uses only the API reader of this manager, so the manager is never started.
	garden, err := s.newGardenManager()
	if err != nil {
		return err
	}
	if err := s.Extension.AddToManager(ctx, mgr, garden); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (s *RunningShoot) newSeedManager(seed *Cluster) (manager.Manager, error) {
	return newManager(seed, cache.Options{DefaultNamespaces: map[string]cache.Config{s.Namespace: {}}})
}

// startMCMRunner starts and stops machine-controller-manager in one seed, as its Deployment says, and collects garbage there.
func (s *RunningShoot) startMCMRunner(seed *Cluster) error {
	run, err := s.newMCM(seed)
	if err != nil {
		return err
	}
	hasKubeControllerManager := s.l.real != nil
	runner := &mcm.Runner{Client: seed.Client, Log: &s.MCMLog, WritesStatus: !hasKubeControllerManager, Run: func(ctx context.Context) error {
		if s.options.OnMCMStart != nil {
			s.options.OnMCMStart(ctx, seed)
		}
		return run(ctx)
	}}
	s.runners[seed.Name] = runner
	s.onStop(func() error {
		runner.Stop()
		return nil
	})
	mgr, err := s.newSeedManager(seed)
	if err != nil {
		return err
	}
	if err := runner.AddToManager(mgr); err != nil {
		return err
	}
	if !hasKubeControllerManager {
		if err := addCollector(mgr, seed.Client); err != nil {
			return err
		}
	}
	s.onStop(runInBackground(s.ctx, mgr.Start))
	return nil
}

func (s *RunningShoot) newMCM(seed *Cluster) (run func(context.Context) error, err error) {
	if s.options.MCM == ModelMCM {
		return (&model.Model{Seed: seed.polled(), Shoot: s.Cluster.polled(), Namespace: s.Namespace, Cloud: s.Cloud, Log: &s.MCMLog}).Run, nil
	}
	if err := s.l.buildMCM(); err != nil {
		return nil, err
	}
	control, err := s.l.WriteKubeconfig(seed.Name, map[string]*rest.Config{seed.Name: seed.Config})
	if err != nil {
		return nil, err
	}
	target, err := s.l.WriteKubeconfig(s.Cluster.Name, map[string]*rest.Config{s.Cluster.Name: s.Cluster.Config})
	return program(s.l.Bin("mcm"), &s.MCMLog, "-control-kubeconfig", control, "-target-kubeconfig", target, "-namespace", s.Namespace,
		"-cloud", s.Cloud.URL(), "-v", "2", fmt.Sprintf("-ordered=%t", s.options.MCM == OrderedMCM)), err
}

// MCMRunning reports whether the shoot's machine-controller-manager has a process in that seed.
func (s *RunningShoot) MCMRunning(seed *Cluster) bool { return s.runners[seed.Name].Running() }
