package landscape

import (
	"context"
	"fmt"
	"net/url"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/secrets"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// startSimulation runs the simulated gardenlet of both seeds.
func (s *RunningShoot) startSimulation(context.Context) error {
	seeds := map[string]gardenlet.Seed{}
	for seed, isManaged := range map[*Cluster]bool{s.Source: !s.options.UnmanagedSource, s.Destination: s.options.ManagedDestination} {
		asGardenlet, err := s.clusterFor(ActorGardenlet, seed)
		if err != nil {
			return err
		}
		seeds[seed.Name] = gardenlet.Seed{Client: asGardenlet.Client, MCMRunning: s.runners[seed.Name].Running, FinalizeNamespace: seed.finalizeNamespace, IsManaged: isManaged}
	}
	garden, err := s.clusterFor(ActorGardenlet, s.l.Garden)
	if err != nil {
		return err
	}
	s.Gardenlet = gardenlet.New(gardenlet.Config{
		Shoot: s.Key, Garden: garden.Client, Seeds: seeds, APIServer: s.endpoint, ClusterIdentity: ClusterIdentity(s.Namespace),
		NamespaceLabels: map[string]string{LabelProject: s.options.Project},
		ProgressPeriod:  s.options.ProgressPeriod, Shuffle: s.options.Shuffle,
		Log: funcr.New(func(_, line string) {
			_, _ = fmt.Fprintln(&s.Log, time.Now().Format("15:04:05.000"), line)
		}, funcr.Options{LogInfoLevel: new("")}),
	})
	s.supervise(s.ctx, string(ActorGardenlet), func(ctx context.Context) error {
		s.Gardenlet.Run(ctx)
		return nil
	})
	return nil
}

// advertise gives the shoot's API server the identity, the address and the CAs that the real gardenlet would.
func (s *RunningShoot) advertise(ctx context.Context) error {
	if err := s.Cluster.SetIdentity(ctx, ClusterIdentity(s.Namespace)); err != nil {
		return err
	}

	config := s.Cluster.Config
	server, err := url.Parse(config.Host)
	if err != nil {
		return err
	}
	if s.endpoint, err = newEndpoint(s.ctx, server.Host); err != nil {
		return err
	}
	s.onStop(s.endpoint.close)
	public := rest.CopyConfig(config)
	public.Host = s.endpoint.URL()
	if s.Kubeconfig, err = s.l.WriteKubeconfig(s.Key.Name, map[string]*rest.Config{s.Key.Name: public}); err != nil {
		return err
	}
	return s.publishCAs(ctx)
}

// publishCAs creates the CAs that gardener-apiserver needs for shoots/viewerkubeconfig.
func (s *RunningShoot) publishCAs(ctx context.Context) error {
	meta := func(suffix string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: gardenerutils.ComputeShootProjectResourceName(s.Key.Name, suffix)}
	}
	clientCA := &gardencorev1beta1.InternalSecret{ObjectMeta: meta(gardenerutils.ShootProjectSecretSuffixCAClient), Data: s.Cluster.clientCA.SecretData()}
	if err := s.l.Garden.Client.Create(ctx, clientCA); err != nil {
		return err
	}
	return s.l.Garden.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: meta(gardenerutils.ShootProjectConfigMapSuffixCACluster),
		Data:       map[string]string{secrets.DataKeyCertificateCA: string(s.Cluster.Config.CAData)},
	})
}
