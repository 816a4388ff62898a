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
	"github.com/machinestate/machinestate/internal/snapshot"
)

// SeedAccess finds the way into each seed.
type SeedAccess struct {
	// Contexts and Kubeconfigs are the flags' values, each [SEED=]VALUE.
	Contexts, Kubeconfigs []string
	// ShootContext and ShootKubeconfig lead into one shoot's own cluster.
	ShootContext, ShootKubeconfig string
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
	// shoot is set for a shoot's own cluster, in place of the others.
	shoot snapshot.Key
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
	name := "seed " + role.name
	if role.name == "" {
		name = "the shoot's own cluster"
	}
	return a.cached(role, name, func() (*rest.Config, error) { return a.config(ctx, garden, role) })
}

// cached keeps a client for half the lifetime of a kubeconfig that the garden has issued.
func (a *SeedAccess) cached(role seedRole, name string, configure func() (*rest.Config, error)) (*kube.Client, error) {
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
	config, err := configure()
	if err != nil {
		return nil, err
	}
	config.Timeout = a.Timeout
	cached.client, err = kube.New(name, config)
	cached.since = time.Now()
	return cached.client, err
}

func (a *SeedAccess) config(ctx context.Context, garden *kube.Client, role seedRole) (*rest.Config, error) {
	contextName, path := flagFor(a.Contexts, role.name), flagFor(a.Kubeconfigs, role.name)
	if contextName == "" && path == "" && role.hosting {
		contextName, path = flagFor(a.Contexts, ""), flagFor(a.Kubeconfigs, "")
	}
	if contextName == "" && path == "" {
		if !a.hasContext(role.name) {
			return a.managedSeed(ctx, garden, role.name)
		}
		contextName = role.name
	}
	return a.fromKubeconfig(path, contextName, "seed "+role.name)
}

func (a *SeedAccess) hasContext(name string) bool {
	kubeconfig, err := a.Loader.RawConfig()
	return err == nil && kubeconfig.Contexts[name] != nil
}

// isConfigured reports whether a flag or a context leads to the seed, so that the garden need not issue a kubeconfig.
func (a *SeedAccess) isConfigured(seed string) bool {
	return flagFor(a.Contexts, seed) != "" || flagFor(a.Kubeconfigs, seed) != "" || a.hasContext(seed)
}

// fromKubeconfig takes the user's kubeconfig unless there is a path, and its current context unless one is named.
func (a *SeedAccess) fromKubeconfig(path, contextName, cluster string) (*rest.Config, error) {
	kubeconfig, err := a.Loader.RawConfig()
	if path != "" {
		rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path}
		kubeconfig, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).RawConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for %s: %w", cluster, err)
	}
	if contextName != "" && kubeconfig.Contexts[contextName] == nil {
		return nil, fmt.Errorf("context %q for %s does not exist", contextName, cluster)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(kubeconfig, contextName, &clientcmd.ConfigOverrides{}, a.Loader.ConfigAccess()).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for %s: %w", cluster, err)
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
	case kube.IsPermissionDenied(err):
		return nil, noAccess("you may not get managedseeds")
	case err != nil:
		return nil, err
	case shoot == "":
		return nil, noAccess("it is no ManagedSeed")
	}

	subresource := viewerKubeconfig
	if a.Admin {
		subresource = adminKubeconfig
	}
	config, err := requestKubeconfig(ctx, garden, snapshot.Key{Namespace: v1beta1constants.GardenNamespace, Name: shoot}, subresource)
	if kube.IsPermissionDenied(err) {
		return nil, noAccess("you may not create shoots/" + subresource + " for its ManagedSeed")
	}
	return config, err
}

// The subresources of a Shoot that issue a kubeconfig.
const (
	viewerKubeconfig = "viewerkubeconfig"
	adminKubeconfig  = "adminkubeconfig"
)

func requestKubeconfig(ctx context.Context, garden *kube.Client, shoot snapshot.Key, subresource string) (*rest.Config, error) {
	kind := "ViewerKubeconfigRequest"
	if subresource == adminKubeconfig {
		kind = "AdminKubeconfigRequest"
	}
	request := fmt.Appendf(nil, `{"apiVersion":"authentication.gardener.cloud/v1alpha1","kind":%q,"spec":{"expirationSeconds":%.0f}}`, kind, kubeconfigLifetime.Seconds())
	answer, err := garden.Create(ctx, kube.Shoots.Named(shoot.Namespace, shoot.Name).Sub(subresource), request)
	if err != nil {
		return nil, err
	}
	kubeconfig, decodeErr := base64.StdEncoding.DecodeString(jsonscan.String(jsonscan.Find(answer, "status", "kubeconfig")))
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if decodeErr != nil || err != nil {
		return nil, fmt.Errorf("the %s of shoot %s/%s cannot be parsed", subresource, shoot.Namespace, shoot.Name)
	}
	return config, nil
}
