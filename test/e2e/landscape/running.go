package landscape

import (
	"context"
	"errors"
	"fmt"

	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/extension"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/e2e/landscape/mcm"
)

// ShootOptions describes a running shoot.
type ShootOptions struct {
	Project, Name string
	// Pools are made with Pool. A shoot without any is workerless.
	Pools []gardencorev1beta1.Worker
	// OwnSeeds gives the shoot two Seed objects that no other shoot uses, so that a test may change them.
	// They use the same API servers as the shared seeds, and the landscape's kubeconfig gets contexts with their names.
	OwnSeeds bool
	// DeleteShootState deletes the ShootState after a restore, as on a ManagedSeed.
	DeleteShootState bool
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
	stopper

	// Key is the key of the Shoot and of its ShootState.
	Key client.ObjectKey
	// Namespace is the control plane namespace.
	Namespace string
	// Source is the seed that the shoot is created on, and Destination the other one.
	Source, Destination *Cluster
	// Cluster is the shoot's API server. Its Config and Client work even when Kubeconfig does not.
	Cluster *Cluster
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
		Source:    l.Seeds[fixture.Source], Destination: l.Seeds[fixture.Destination],
		Extension: &extension.Extension{}, l: l, options: options, runners: map[string]*mcm.Runner{},
	}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.onStop(func() error {
		cancel()
		return nil
	})
	l.onStop(s.Stop)
	if err := Steps(ctx, s.addOwnSeeds, s.startCluster, s.createShoot, s.startControllers, s.AwaitSettled); err != nil {
		return nil, errors.Join(fmt.Errorf("starting shoot %s: %w\n%s", s.Key, err, s.Describe()), s.Stop())
	}
	return s, nil
}

func (s *RunningShoot) addOwnSeeds(ctx context.Context) (err error) {
	if !s.options.OwnSeeds {
		return nil
	}
	if s.Source, err = s.l.addSeedAlias(ctx, s.options.Name+"-a", s.Source); err != nil {
		return err
	}
	s.Destination, err = s.l.addSeedAlias(ctx, s.options.Name+"-b", s.Destination)
	return err
}

// addSeedAlias registers a seed's API server as a second Seed with another name.
func (l *Landscape) addSeedAlias(ctx context.Context, name string, seed *Cluster) (*Cluster, error) {
	if err := l.AddSeed(ctx, fixture.NewSeed(name)); err != nil {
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
	if len(s.options.Pools) == 0 {
		shoot.Spec.CredentialsBindingName = nil
		shoot.Spec.Networking = &gardencorev1beta1.Networking{Services: shoot.Spec.Networking.Services}
	}
	if s.options.Edit != nil {
		s.options.Edit(shoot)
	}
	return Eventually(ctx, func() error { return s.l.Garden.Client.Create(ctx, shoot) })
}
