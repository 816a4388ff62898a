package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Seed is a connection to a seed, or to the cluster of a self-hosted shoot.
type Seed struct {
	*Client
	// Unverified is an *UnverifiedSeedError if nothing showed which seed this is, and else nil.
	Unverified error
	// ManagedShoot is the shoot whose kubeconfig the garden has issued, if the seed is reached that way.
	ManagedShoot *types.NamespacedName

	name string
	// origin describes the context or kubeconfig, for messages.
	origin string
	// named is true if the user tied the context or kubeconfig to this seed's name.
	named bool
	// identity is the Seed's cluster identity, if the Clusters are the only evidence of it.
	identity string
	// otherSeed is set if a sample of the Clusters names another seed.
	otherSeed string
}

type seedKey struct {
	name   string
	isHost bool
}

// HostSeed returns the seed that holds a shoot's machines. Only that seed uses the flags without SEED=.
// The name is empty for a self-hosted shoot.
func (a *Access) HostSeed(ctx context.Context, name string) (*Seed, error) {
	if a.CurrentSeed != nil {
		return a.CurrentSeed, nil
	}
	return a.seed(ctx, seedKey{name: name, isHost: true})
}

// OtherSeed returns a seed that does not hold the shoot, such as a destination. It needs the garden.
func (a *Access) OtherSeed(ctx context.Context, name string) (*Seed, error) {
	return a.seed(ctx, seedKey{name: name})
}

// IsConfigured reports whether a flag, a default or a context names the seed, so that the garden need not issue a kubeconfig.
func (a *Access) IsConfigured(seed string) bool {
	return flagValue(a.SeedContexts, seed) != "" || flagValue(a.SeedKubeconfigs, seed) != "" || a.hasDefault(seed) || a.hasContext(seed)
}

func (o AccessOptions) hasDefault(seed string) bool {
	return o.DefaultContexts[seed] != "" || o.DefaultKubeconfigs[seed] != ""
}

func (a *Access) seed(ctx context.Context, key seedKey) (*Seed, error) {
	return a.seeds.get(key, func() (*Seed, time.Duration, error) {
		connect := func(named bool, path, contextName string) (*Seed, time.Duration, error) {
			seed, err := a.connectSeed(ctx, &Seed{name: key.name, named: named}, path, contextName)
			return seed, kubeconfigLifetime, err
		}
		contextName := flagValue(a.SeedContexts, key.name)
		path := flagValue(a.SeedKubeconfigs, key.name)
		if contextName != "" || path != "" {
			return connect(true, path, contextName)
		}
		contextName = flagValue(a.SeedContexts, "")
		path = flagValue(a.SeedKubeconfigs, "")
		switch {
		case key.isHost && (contextName != "" || path != ""):
			return connect(contextName == key.name, path, contextName)
		case a.hasDefault(key.name):
			return connect(true, a.DefaultKubeconfigs[key.name], a.DefaultContexts[key.name])
		case a.hasContext(key.name):
			return connect(true, "", key.name)
		case key.name == "":
			return nil, 0, &NoAccessError{
				Cluster: "a self-hosted shoot's own cluster", Reason: "it has no seed", Flag: "--seed-context CONTEXT",
			}
		default:
			return a.connectManagedSeed(ctx, key.name)
		}
	})
}

func (a *Access) connectSeed(ctx context.Context, seed *Seed, path, contextName string) (*Seed, error) {
	seed.origin = fmt.Sprintf("context %q", contextName)
	if contextName == "" {
		seed.origin = fmt.Sprintf("kubeconfig %q", path)
	}
	clusterName := "seed " + seed.name
	if seed.name == "" {
		clusterName = "the shoot's own cluster"
	}
	config, err := a.loadKubeconfig(path, contextName, clusterName)
	if err != nil {
		return nil, err
	}
	if seed.Client, err = a.newClient(clusterName, config); err != nil {
		return nil, err
	}
	if seed.name != "" {
		if err := seed.verify(ctx, a.Garden); err != nil {
			return nil, err
		}
	}
	return seed, nil
}

// connectManagedSeed needs no verification, because the garden issues the kubeconfig for that very seed.
func (a *Access) connectManagedSeed(ctx context.Context, name string) (_ *Seed, lifetime time.Duration, _ error) {
	shoot, err := a.managedShoot(ctx, name)
	if err != nil {
		return nil, 0, err
	}
	kind := viewerKubeconfig
	if a.Admin {
		kind = adminKubeconfig
	}
	config, lifetime, err := a.requestKubeconfig(ctx, shoot, kind)
	if IsPermissionDenied(err) {
		return nil, 0, noSeedAccess(name, "you may not create shoots/"+kind.subresource+" for its ManagedSeed")
	}
	if err != nil {
		return nil, 0, err
	}
	client, err := a.newClient("seed "+name, config)
	if err != nil {
		return nil, 0, err
	}
	return &Seed{Client: client, ManagedShoot: &shoot, name: name, origin: "the shoot of ManagedSeed " + name}, lifetime, nil
}

// flagValue returns the last value for the seed. An empty seed selects the value without SEED=.
func flagValue(values []string, seed string) string {
	found := ""
	for _, value := range values {
		name, target, qualified := strings.Cut(value, "=")
		if !qualified || strings.ContainsAny(name, `/\:`) {
			name = ""
			target = value
		}
		if name == seed {
			found = target
		}
	}
	return found
}
