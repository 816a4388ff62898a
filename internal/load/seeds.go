package load

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
)

// SeedAccess finds the way into each seed.
type SeedAccess struct {
	// Contexts and Kubeconfigs are the flags' values, each [SEED=]VALUE.
	Contexts, Kubeconfigs []string
	// Loader is the user's kubeconfig.
	Loader  clientcmd.ClientConfig
	Timeout time.Duration
	// Admin asks for write access to a ManagedSeed.
	Admin bool

	mutex   sync.Mutex
	clients map[seedRole]*seedClient
}

// seedRole tells the seed that holds the machines from any other: only it takes flags without SEED=.
type seedRole struct {
	name    string
	hosting bool
}

type seedClient struct {
	sync.Mutex
	client *kube.Client
	since  time.Time
}

// kubeconfigLifetime is the shortest that Gardener grants.
const kubeconfigLifetime = 10 * time.Minute

// errNoAccess is wrapped by the error for a seed that no flag, context or ManagedSeed leads to.
var errNoAccess = errors.New("no way to reach")

func (a *SeedAccess) client(ctx context.Context, garden *kube.Client, role seedRole) (*kube.Client, error) {
	a.mutex.Lock()
	if a.clients == nil {
		a.clients = map[seedRole]*seedClient{}
	}
	if a.clients[role] == nil {
		a.clients[role] = &seedClient{}
	}
	cached := a.clients[role]
	a.mutex.Unlock()

	cached.Lock()
	defer cached.Unlock()
	if cached.client != nil && time.Since(cached.since) < kubeconfigLifetime/2 {
		return cached.client, nil
	}
	config, err := a.config(ctx, garden, role)
	if err != nil {
		return nil, err
	}
	config.Timeout = a.Timeout
	name := "seed " + role.name
	if role.name == "" {
		name = "the shoot's own cluster"
	}
	cached.client, err = kube.New(name, config)
	cached.since = time.Now()
	return cached.client, err
}

func (a *SeedAccess) config(ctx context.Context, garden *kube.Client, role seedRole) (*rest.Config, error) {
	contextName, path := flagFor(a.Contexts, role.name), flagFor(a.Kubeconfigs, role.name)
	if contextName == "" && path == "" && role.hosting {
		contextName, path = flagFor(a.Contexts, ""), flagFor(a.Kubeconfigs, "")
	}
	kubeconfig, err := a.Loader.RawConfig()
	if path != "" {
		rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path}
		kubeconfig, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).RawConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for seed %s: %w", role.name, err)
	}
	if contextName == "" && path == "" {
		if kubeconfig.Contexts[role.name] == nil {
			return a.managedSeed(ctx, garden, role.name)
		}
		contextName = role.name
	}
	if contextName != "" && kubeconfig.Contexts[contextName] == nil {
		return nil, fmt.Errorf("context %q for seed %s does not exist", contextName, role.name)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(kubeconfig, contextName, &clientcmd.ConfigOverrides{}, a.Loader.ConfigAccess()).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for seed %s: %w", role.name, err)
	}
	return config, nil
}

// flagFor returns the last value for the seed. An empty seed asks for the value without SEED=.
func flagFor(values []string, seed string) (found string) {
	for _, value := range values {
		name, target, qualified := strings.Cut(value, "=")
		if !qualified || strings.ContainsAny(name, `/\:`) {
			name, target = "", value
		}
		if name == seed {
			found = target
		}
	}
	return found
}

// managedSeed asks the garden for a short-lived kubeconfig of the seed's shoot. It is never stored.
func (a *SeedAccess) managedSeed(ctx context.Context, garden *kube.Client, seed string) (*rest.Config, error) {
	if seed == "" {
		return nil, fmt.Errorf("%w a self-hosted shoot's own cluster: pass --seed-context CONTEXT", errNoAccess)
	}
	noAccess := func(why string) error {
		return fmt.Errorf("%w seed %s: no context has its name, and %s; pass --seed-context %s=CONTEXT", errNoAccess, seed, why, seed)
	}
	managed, err := garden.Get(ctx, kube.ManagedSeeds.Named(v1beta1constants.GardenNamespace, seed))
	shoot := jsonscan.String(jsonscan.Find(managed, "spec", "shoot", "name"))
	switch {
	case kube.IsUnauthorized(err):
		return nil, noAccess("you may not get managedseeds")
	case err != nil:
		return nil, err
	case shoot == "":
		return nil, noAccess("it is no ManagedSeed")
	}

	kind, subresource := "ViewerKubeconfigRequest", "viewerkubeconfig"
	if a.Admin {
		kind, subresource = "AdminKubeconfigRequest", "adminkubeconfig"
	}
	request := fmt.Appendf(nil, `{"apiVersion":"authentication.gardener.cloud/v1alpha1","kind":%q,"spec":{"expirationSeconds":%.0f}}`, kind, kubeconfigLifetime.Seconds())
	answer, err := garden.Create(ctx, kube.Shoots.Named(v1beta1constants.GardenNamespace, shoot).Sub(subresource), request)
	if kube.IsUnauthorized(err) {
		return nil, noAccess("you may not create shoots/" + subresource + " for its ManagedSeed")
	} else if err != nil {
		return nil, err
	}
	kubeconfig, decodeErr := base64.StdEncoding.DecodeString(jsonscan.String(jsonscan.Find(answer, "status", "kubeconfig")))
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if decodeErr != nil || err != nil {
		return nil, fmt.Errorf("the %s of seed %s cannot be parsed", subresource, seed)
	}
	return config, nil
}
