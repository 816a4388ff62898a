package main

import (
	"context"
	"path/filepath"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/client/kubernetes/clientmap"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// shootClients implements clientmap.ClientMap for the shoots' bare API servers. Gardener's own would connect to a Service.
type shootClients struct{ dir string }

func (s shootClients) GetClient(_ context.Context, key clientmap.ClientSetKey) (kubernetes.Interface, error) {
	config, err := loadContext(filepath.Join(s.dir, key.Key()), "")
	if err != nil {
		return nil, err
	}
	return kubernetes.NewWithConfig(kubernetes.WithRESTConfig(config), kubernetes.WithDisabledCachedClient(),
		kubernetes.WithClientOptions(client.Options{Scheme: kubernetes.ShootScheme}))
}

func (shootClients) InvalidateClient(clientmap.ClientSetKey) error { return nil }
func (shootClients) Start(context.Context) error                   { return nil }
