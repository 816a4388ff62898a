package main

import (
	"context"
	"errors"

	"github.com/gardener/gardener/pkg/api/indexer"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/gardenlet/controller/backupentry"
	"github.com/gardener/gardener/pkg/gardenlet/controller/shoot/shoot"
	"github.com/gardener/gardener/pkg/gardenlet/controller/shoot/state"
	"github.com/gardener/gardener/pkg/gardenlet/controller/shoot/status"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	simulated "github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

type gardenlet struct {
	seedName, kubeconfig string
	shoots               shootClients

	garden cluster.Cluster
	seed   manager.Manager
}

func (g *gardenlet) run(ctx context.Context) error {
	if err := g.connect(ctx); err != nil {
		return err
	}
	if err := errors.Join(stayOnLoopback(ctx, g.seed.GetAPIReader()), g.abortOperations(ctx), g.addControllers(ctx)); err != nil {
		return err
	}
	return g.seed.Start(ctx)
}

func loadContext(path, name string) (*rest.Config, error) {
	kubeconfig, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	// The same limits as in Gardener's chart.
	config.QPS, config.Burst = 100, 130
	// The tests read the responses to writes.
	config.ContentType = "application/json"
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return config, nil
}

// ownShoots selects the Shoots that name the seed in their spec or their status.
func (g *gardenlet) ownShoots() labels.Selector {
	return labels.SelectorFromSet(labels.Set{v1beta1constants.LabelPrefixSeedName + g.seedName: "true"})
}

func (g *gardenlet) connect(ctx context.Context) error {
	gardenConfig, gardenErr := loadContext(g.kubeconfig, "garden")
	seedConfig, seedErr := loadContext(g.kubeconfig, g.seedName)
	err := errors.Join(gardenErr, seedErr)
	if err != nil {
		return err
	}
	if g.seed, err = manager.New(seedConfig, manager.Options{Scheme: kubernetes.SeedScheme, Metrics: metricsserver.Options{BindAddress: "0"}}); err != nil {
		return err
	}
	if g.garden, err = cluster.New(gardenConfig, func(options *cluster.Options) {
		options.Scheme = kubernetes.GardenScheme
		// So the destination sees a Shoot appear at the binding, and takes a backup.
		options.Cache.ByObject = map[client.Object]cache.ByObject{&gardencorev1beta1.Shoot{}: {Label: g.ownShoots()}}
	}); err != nil {
		return err
	}
	fields := g.garden.GetFieldIndexer()
	return errors.Join(
		indexer.AddBackupEntryBucketName(ctx, fields), indexer.AddBastionShootName(ctx, fields),
		indexer.AddManagedSeedShootName(ctx, fields), indexer.AddControllerInstallationSeedRefName(ctx, fields),
		g.seed.Add(g.garden),
	)
}

// abortOperations does what gardenlet's main function does, which cannot be imported.
func (g *gardenlet) abortOperations(ctx context.Context) error {
	shoots := &gardencorev1beta1.ShootList{}
	err := g.garden.GetAPIReader().List(ctx, shoots, client.MatchingLabelsSelector{Selector: g.ownShoots()})
	for _, shoot := range shoots.Items {
		err = errors.Join(err, simulated.AbortOperation(ctx, g.garden.GetClient(), &shoot))
	}
	return err
}

func (g *gardenlet) addControllers(ctx context.Context) error {
	seed := &gardencorev1beta1.Seed{}
	if err := g.garden.GetAPIReader().Get(ctx, client.ObjectKey{Name: g.seedName}, seed); err != nil {
		return err
	}
	isManaged, err := gardenerutils.ClusterIsManagedByManagedSeed(ctx, g.garden.GetAPIReader(), g.seedName)
	if err != nil {
		return err
	}
	seedClients, err := kubernetes.NewWithConfig(kubernetes.WithRESTConfig(g.seed.GetConfig()), kubernetes.WithRuntimeAPIReader(g.seed.GetAPIReader()),
		kubernetes.WithRuntimeClient(g.seed.GetClient()), kubernetes.WithRuntimeCache(g.seed.GetCache()))
	if err != nil {
		return err
	}
	config := newConfig(seed)
	err = errors.Join(
		(&shoot.Reconciler{
			SeedClientSet: seedClients, ShootClientMap: g.shoots, Config: config, Identity: seed.Status.Gardener,
			GardenClusterIdentity: "garden", ShootStateControllerEnabled: !isManaged,
		}).AddToManager(g.seed, g.garden),
		(&status.Reconciler{Config: gardenletconfigv1alpha1.ShootStatusControllerConfiguration{ConcurrentSyncs: new(int32(5))}, SeedName: g.seedName}).AddToManager(g.seed, g.garden, g.seed),
		(&backupentry.Reconciler{Config: *config.Controllers.BackupEntry, SeedName: g.seedName}).AddToManager(g.seed, g.garden, g.seed),
	)
	if err != nil || isManaged {
		return err
	}
	return (&state.Reconciler{Config: *config.Controllers.ShootState, SeedName: g.seedName}).AddToManager(g.seed, g.garden, g.seed)
}

// newConfig returns Gardener's defaults, without monitoring and logging.
func newConfig(seed *gardencorev1beta1.Seed) gardenletconfigv1alpha1.GardenletConfiguration {
	config := gardenletconfigv1alpha1.GardenletConfiguration{
		SeedConfig: &gardenletconfigv1alpha1.SeedConfig{SeedTemplate: gardencorev1beta1.SeedTemplate{ObjectMeta: seed.ObjectMeta, Spec: seed.Spec}},
		Monitoring: &gardenletconfigv1alpha1.MonitoringConfig{Shoot: &gardenletconfigv1alpha1.ShootMonitoringConfig{Enabled: new(false)}},
		Logging:    &gardenletconfigv1alpha1.Logging{Enabled: new(false)},
	}
	gardenletconfigv1alpha1.SetObjectDefaults_GardenletConfiguration(&config)
	return config
}
