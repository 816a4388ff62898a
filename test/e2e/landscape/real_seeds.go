package landscape

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/standin"
	"github.com/machinestate/machinestate/test/fixture"
)

// RealSeedOptions describes two seeds with the real gardenlet.
type RealSeedOptions struct {
	// Name is that of AddSeedPair.
	Name string
	// A ManagedSeed takes no backups, and deletes the ShootState after a restore.
	ManagedSource, ManagedDestination bool
	// OnWrite, if set, gets every write of both gardenlets.
	OnWrite WriteHook
	// Log gets the output of both gardenlets.
	Log io.Writer
}

// RealSeeds are two Seed objects on the shared API servers. Each has a process with the real gardenlet's controllers.
type RealSeeds struct {
	supervisor

	Source, Destination *Cluster

	// shootKubeconfigs is the folder in which the gardenlets find their shoots' API servers.
	shootKubeconfigs string
}

// StartRealSeeds needs PrepareRealSeeds. The gardenlets run until Stop, or until the landscape stops.
func (l *Landscape) StartRealSeeds(ctx context.Context, options RealSeedOptions) (_ *RealSeeds, err error) {
	r := &RealSeeds{shootKubeconfigs: filepath.Join(l.Dir, "shoots")}
	l.onStop(r.Stop)
	if r.Source, r.Destination, err = l.AddSeedPair(ctx, options.Name); err != nil {
		return nil, err
	}
	hooked := User{}
	for _, cluster := range []*Cluster{l.Garden, r.Source, r.Destination} {
		hooked[cluster.Name] = cluster.hookedConfig(ActorGardenlet, options.OnWrite)
	}
	proxy, err := l.StartProxy(hooked, func(context.Context, Request) error { return nil })
	if err != nil {
		return nil, err
	}
	r.onStop(proxy.Stop)
	for seed, isManaged := range map[string]bool{r.Source.Name: options.ManagedSource, r.Destination.Name: options.ManagedDestination} {
		if err := l.completeSeed(ctx, seed, isManaged); err != nil {
			return nil, err
		}
		r.supervise(context.WithoutCancel(ctx), seed, func(ctx context.Context) error {
			var output Buffer
			err := program(l.Bin("gardenlet"), io.MultiWriter(options.Log, &output), "-seed", seed, "-contexts", proxy.Kubeconfig, "-shoots", r.shootKubeconfigs)(ctx)
			if ctx.Err() == nil {
				// A test notices only when its wait ends.
				_, _ = fmt.Fprintf(os.Stderr, "The gardenlet of %s has exited: %v\n%s\n", seed, err, lastLines(output.String(), 30))
			}
			return err
		})
	}
	return r, nil
}

// Restart kills a seed's gardenlet, and starts it again. It does not wait for either.
func (r *RealSeeds) Restart(seed *Cluster) { r.restart(seed.Name) }

// completeSeed creates what Gardener's other controllers would for a Seed: its extensions, and its bucket.
func (l *Landscape) completeSeed(ctx context.Context, name string, isManaged bool) error {
	garden := l.Garden.Client
	seed := &gardencorev1beta1.Seed{}
	if err := garden.Get(ctx, client.ObjectKey{Name: name}, seed); err != nil {
		return err
	}
	installation := &gardencorev1beta1.ControllerInstallation{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       gardencorev1beta1.ControllerInstallationSpec{RegistrationRef: corev1.ObjectReference{Name: registration}, SeedRef: &corev1.ObjectReference{Name: name}},
	}
	bucket := &gardencorev1beta1.BackupBucket{
		ObjectMeta: metav1.ObjectMeta{Name: string(seed.UID)},
		Spec: gardencorev1beta1.BackupBucketSpec{
			Provider: gardencorev1beta1.BackupBucketProvider{Type: fixture.Provider, Region: fixture.Region}, SeedName: &name, CredentialsRef: seed.Spec.Backup.CredentialsRef,
		},
	}
	err := errors.Join(garden.Create(ctx, installation), Eventually(ctx, func() error { return garden.Create(ctx, bucket) }))
	installation.Status.Conditions = []gardencorev1beta1.Condition{
		standin.Condition(gardencorev1beta1.ControllerInstallationInstalled, gardencorev1beta1.ConditionTrue),
		standin.Condition(gardencorev1beta1.ControllerInstallationHealthy, gardencorev1beta1.ConditionTrue),
		standin.Condition(gardencorev1beta1.ControllerInstallationProgressing, gardencorev1beta1.ConditionFalse),
	}
	bucket.Status.ObservedGeneration = bucket.Generation
	bucket.Status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded, time.Now())
	err = errors.Join(err, garden.Status().Update(ctx, installation), garden.Status().Update(ctx, bucket))
	if err != nil || !isManaged {
		return err
	}
	return garden.Create(ctx, NewManagedSeed(name, name))
}

// joinRealSeeds lets the real gardenlets and the plugin reach the shoot's API server, and runs the stand-ins inside it.
func (s *RunningShoot) joinRealSeeds(context.Context) error {
	kubeconfig, err := s.l.WriteKubeconfig(s.Key.Name, map[string]*rest.Config{s.Key.Name: s.Cluster.Config})
	if err != nil {
		return err
	}
	link := filepath.Join(s.options.RealSeeds.shootKubeconfigs, s.Key.String())
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(kubeconfig, link)); err != nil {
		return err
	}
	inside := &standin.Shoot{Namespace: s.Namespace, Seeds: s.l.real.seeds, Config: s.Cluster.Config, Client: s.Cluster.Client}
	domain := gardenerutils.ConstructInternalClusterDomain(s.Key.Name, s.options.Project, &gardenerutils.Domain{Domain: fixture.NewSeed("").Spec.DNS.Internal.Domain})
	s.l.real.ingress.Add(v1beta1helper.GetAPIServerDomain(*domain), inside)
	s.onStop(runInBackground(s.ctx, func(ctx context.Context) error {
		// Sync fails until gardenlet has deployed what it reads.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = inside.Sync(ctx) }, time.Second)
		return nil
	}))
	return nil
}
