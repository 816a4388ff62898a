package kube

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
)

// GardenName is the garden's name in messages and errors.
const GardenName = "the garden"

// AccessOptions say how to reach seeds and shoots.
type AccessOptions struct {
	// SeedContexts and SeedKubeconfigs are the values of the flags, each [SEED=]VALUE.
	SeedContexts, SeedKubeconfigs []string
	// DefaultContexts and DefaultKubeconfigs are by seed, and are used where no flag applies.
	DefaultContexts, DefaultKubeconfigs map[string]string
	// ShootContext and ShootKubeconfig point to one shoot's own cluster.
	ShootContext, ShootKubeconfig string
	// Impersonates says that flags such as --as have set the current context's impersonation. It then holds in every
	// cluster that a context reaches. A kubeconfig that the garden issues is already that user's.
	Impersonates bool
	// Admin requests write access to a ManagedSeed.
	Admin bool
	// WrapTransport, if set, sees the requests to every cluster.
	WrapTransport transport.WrapperFunc
}

// NamesShoot reports whether a flag points to a shoot's own cluster.
func (o AccessOptions) NamesShoot() bool { return o.ShootContext != "" || o.ShootKubeconfig != "" }

// HasUnnamedSeed reports whether a flag for seeds is given without SEED=.
func (o AccessOptions) HasUnnamedSeed() bool {
	return flagValue(o.SeedContexts, "") != "" || flagValue(o.SeedKubeconfigs, "") != ""
}

// Access holds the connections of one run. It is safe for concurrent use.
type Access struct {
	AccessOptions
	// Garden is nil if the current context is a seed, and CurrentSeed is nil if it is a garden.
	Garden      *Client
	CurrentSeed *Seed

	kubeconfig    clientcmd.ClientConfig
	timeout       time.Duration
	impersonation rest.ImpersonationConfig
	current       *Client
	seeds         cache[seedKey, *Seed]
	shoots        cache[types.NamespacedName, *Client]
}

// Connect finds out whether config, the current context of kubeconfig, is a garden or a seed.
func Connect(ctx context.Context, config *rest.Config, kubeconfig clientcmd.ClientConfig, options AccessOptions) (*Access, error) {
	a := &Access{AccessOptions: options, kubeconfig: kubeconfig, timeout: config.Timeout, impersonation: config.Impersonate}
	config.Wrap(options.WrapTransport)
	current, err := New("the cluster of the current context", config)
	if err != nil {
		return nil, err
	}
	a.current = current
	isGarden, err := current.Serves(ctx, Shoots)
	if err != nil {
		return nil, err
	}
	if isGarden {
		current.Name = GardenName
		a.Garden = current
		return a, nil
	}
	isSeed, err := current.Serves(ctx, Clusters)
	if err != nil {
		return nil, err
	}
	if !isSeed {
		return nil, errNotGardenOrSeed
	}
	current.Name = "the seed"
	a.CurrentSeed = &Seed{Client: current}
	return a, nil
}

// Shoot returns a client for a shoot's own cluster.
func (a *Access) Shoot(ctx context.Context, shoot types.NamespacedName) (*Client, error) {
	return a.shoots.get(shoot, func() (*Client, time.Duration, error) {
		config, lifetime, err := a.shootConfig(ctx, shoot)
		if err != nil {
			return nil, 0, err
		}
		client, err := a.newClient("the shoot's cluster", config)
		return client, lifetime, err
	})
}

func (a *Access) shootConfig(ctx context.Context, shoot types.NamespacedName) (config *rest.Config, lifetime time.Duration, err error) {
	switch {
	case a.NamesShoot():
		config, err = a.loadKubeconfig(a.ShootKubeconfig, a.ShootContext, "the shoot")
		return config, kubeconfigLifetime, err
	case a.Garden == nil:
		return nil, 0, &NoAccessError{
			Cluster: "the shoot's cluster", Reason: "a viewerkubeconfig needs the garden", Flag: "--shoot-context or --shoot-kubeconfig",
		}
	default:
		return a.requestKubeconfig(ctx, shoot, viewerKubeconfig)
	}
}

func (a *Access) newClient(name string, config *rest.Config) (*Client, error) {
	config.Timeout = a.timeout
	config.Wrap(a.WrapTransport)
	return New(name, config)
}

// cache keeps each connection for half the lifetime of its credentials. It does not keep errors.
type cache[K comparable, V any] struct{ entries sync.Map }

type cacheEntry[V any] struct {
	sync.Mutex
	value   V
	expires time.Time
}

func (c *cache[K, V]) get(key K, connect func() (value V, lifetime time.Duration, err error)) (V, error) {
	stored, _ := c.entries.LoadOrStore(key, &cacheEntry[V]{})
	entry := stored.(*cacheEntry[V])
	entry.Lock()
	defer entry.Unlock()
	if time.Now().Before(entry.expires) {
		return entry.value, nil
	}
	value, lifetime, err := connect()
	if err == nil {
		entry.value = value
		entry.expires = time.Now().Add(lifetime / 2)
	}
	return value, err
}
