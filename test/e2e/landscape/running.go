package landscape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/extension"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/e2e/landscape/mcm"
	"github.com/machinestate/machinestate/test/fixture"
)

// MCMKind says what runs as machine-controller-manager.
type MCMKind int

// The kinds.
const (
	// OrderedMCM is the real one, whose Machine controller starts first. That rules out one race.
	OrderedMCM MCMKind = iota
	// RacingMCM is the real one, whose controllers start together, as in a pod.
	RacingMCM
	// ModelMCM is the much faster model.Model.
	ModelMCM
)

// ShootOptions describes a running shoot.
type ShootOptions struct {
	Project, Name string
	// Pools are made with Pool. A shoot without any is workerless.
	Pools []gardencorev1beta1.Worker
	// OwnSeeds gives the shoot two Seed objects that no other shoot uses, so that a test may change them.
	// They use the same API servers as the shared seeds, and the landscape's kubeconfig gets contexts with their names.
	OwnSeeds bool
	// Source and Destination, if set, replace the shared seeds.
	Source, Destination *Cluster
	// RealSeeds, if set, replaces the shared seeds and the simulated gardenlet. The shoot then has no Gardenlet and no
	// Kubeconfig, and only the options for the other controllers apply.
	RealSeeds *RealSeeds
	// Cluster, if set, is used instead of a new API server. The Nodes and Pods of an earlier shoot are removed.
	Cluster  *ShootCluster
	MCM      MCMKind
	Provider cloud.Provider
	// ProgressPeriod and Shuffle are those of gardenlet.Config.
	ProgressPeriod time.Duration
	Shuffle        uint64
	// OnMCMStart, if set, runs before each start of machine-controller-manager. The context ends when it is stopped.
	OnMCMStart func(ctx context.Context, seed *Cluster)
	// OnWrite, if set, gets every write of gardenlet and the extension.
	OnWrite WriteHook
	// Only a seed that is no ManagedSeed takes backups. By default that is the destination alone, so the shoot
	// starts without a ShootState, and gets an empty one at the binding.
	UnmanagedSource, ManagedDestination bool
	// Edit changes the Shoot before it is created.
	Edit func(*gardencorev1beta1.Shoot)
}

// Pool returns a worker pool in that many zones, with a surge of one machine in each. It starts at its minimum.
func Pool(name string, zones, minimum, maximum int32) gardencorev1beta1.Worker {
	return gardencorev1beta1.Worker{
		Name: name, Zones: fixture.Zones[:zones], Minimum: minimum, Maximum: maximum, MaxSurge: new(intstr.FromInt32(zones)),
		Machine: gardencorev1beta1.Machine{
			Type: fixture.MachineType, Image: &gardencorev1beta1.ShootMachineImage{Name: fixture.Image, Version: new(fixture.ImageTag)},
		},
	}
}

// RunningShoot is a shoot with VMs, its own API server, and running controllers that watch only this shoot.
// Stop stops them, and leaves the shoot's objects in the garden and the seeds.
type RunningShoot struct {
	supervisor

	// Key is the key of the Shoot and of its ShootState.
	Key client.ObjectKey
	// Namespace is the control plane namespace.
	Namespace string
	// Source is the seed that the shoot is created on, and Destination the other one.
	Source, Destination *Cluster
	// Cluster is the shoot's API server. Its Config and Client work even when Kubeconfig does not.
	Cluster *ShootCluster
	// Kubeconfig is an admin kubeconfig for Cluster. Like a viewerkubeconfig, it does not work while the shoot
	// is hibernated, nor from gardenlet.DeleteAPIServer until gardenlet.DeployAPIServer.
	Kubeconfig string

	Cloud     *cloud.Cloud
	Gardenlet *gardenlet.Gardenlet
	Extension *extension.Extension

	// Log has gardenlet's steps and errors, and MCMLog the output of machine-controller-manager.
	Log, MCMLog Buffer

	l        *Landscape
	options  ShootOptions
	endpoint *endpoint
	runners  map[string]*mcm.Runner
	// ctx ends when the shoot is stopped.
	ctx                   context.Context
	stopControllerManager func() error
}

// StartShoot creates a shoot on the source seed, and waits until it has settled. It runs until Stop, or
// until the landscape stops.
func (l *Landscape) StartShoot(ctx context.Context, options ShootOptions) (*RunningShoot, error) {
	s := &RunningShoot{
		Key:       client.ObjectKey{Namespace: ProjectNamespace(options.Project), Name: options.Name},
		Namespace: "shoot--" + options.Project + "--" + options.Name,
		Source:    cmp.Or(options.Source, l.Seeds[fixture.Source]), Destination: cmp.Or(options.Destination, l.Seeds[fixture.Destination]),
		Extension: &extension.Extension{}, l: l, options: options, runners: map[string]*mcm.Runner{},
	}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.onStop(func() error {
		cancel()
		return nil
	})
	l.onStop(s.Stop)
	steps := []func(context.Context) error{s.addOwnSeeds, s.startCluster, s.advertise, s.createShoot, s.startControllers, s.startSimulation, s.AwaitSettled}
	if seeds := options.RealSeeds; seeds != nil {
		s.Source, s.Destination = seeds.Source, seeds.Destination
		steps = []func(context.Context) error{s.startCluster, s.joinRealSeeds, s.startControllers, s.createShoot, s.AwaitSettled}
	}
	if err := Steps(ctx, steps...); err != nil {
		return nil, errors.Join(fmt.Errorf("starting shoot %s: %w\n%s", s.Key, err, s.Describe()), s.Stop())
	}
	return s, nil
}

func (s *RunningShoot) addOwnSeeds(ctx context.Context) (err error) {
	if s.options.OwnSeeds {
		s.Source, s.Destination, err = s.l.AddSeedPair(ctx, s.options.Name)
	}
	return err
}

// AddSeedPair registers both seeds once more, as NAME-a and NAME-b.
func (l *Landscape) AddSeedPair(ctx context.Context, name string) (source, destination *Cluster, err error) {
	if source, err = l.addSeedAlias(ctx, name+"-a", l.Seeds[fixture.Source]); err != nil {
		return nil, nil, err
	}
	destination, err = l.addSeedAlias(ctx, name+"-b", l.Seeds[fixture.Destination])
	return source, destination, err
}

// addSeedAlias registers a seed's API server as a second Seed with another name.
func (l *Landscape) addSeedAlias(ctx context.Context, name string, seed *Cluster) (*Cluster, error) {
	alias := fixture.NewSeed(name)
	alias.Status.ClusterIdentity = new(ClusterIdentity(seed.Name))
	if err := l.AddSeed(ctx, alias); err != nil {
		return nil, err
	}
	renamed := *seed
	renamed.Name = name
	return &renamed, l.addContext(name, seed.Name)
}

func (s *RunningShoot) createShoot(ctx context.Context) error {
	shoot := &gardencorev1beta1.Shoot{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name},
		Spec:       fixture.NewShoot(s.options.Project, s.options.Name, fixture.Size{}, time.Now()).Shoot.Spec,
	}
	shoot.Spec.SeedName = &s.Source.Name
	shoot.Spec.Provider.Workers = s.options.Pools
	shoot.Spec.Maintenance = distantMaintenance()
	if len(s.options.Pools) == 0 {
		shoot.Spec.CredentialsBindingName = nil
		shoot.Spec.Networking = &gardencorev1beta1.Networking{Services: shoot.Spec.Networking.Services}
	}
	if s.options.RealSeeds != nil {
		// The real gardenlet insists on the API server's version. Testing needs the fewest components.
		shoot.Spec.Kubernetes.Version, shoot.Spec.Purpose = s.l.real.kubernetes, new(gardencorev1beta1.ShootPurposeTesting)
	}
	if s.options.Edit != nil {
		s.options.Edit(shoot)
	}
	return Eventually(ctx, func() error { return s.l.Garden.Client.Create(ctx, shoot) })
}
