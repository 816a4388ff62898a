package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

func (a *Access) hasContext(name string) bool {
	kubeconfig, err := a.kubeconfig.RawConfig()
	return err == nil && kubeconfig.Contexts[name] != nil
}

// loadKubeconfig uses the user's kubeconfig unless there is a path, and its current context unless one is named.
func (a *Access) loadKubeconfig(path, contextName, cluster string) (*rest.Config, error) {
	loader := a.kubeconfig
	if path != "" {
		loader = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: path},
			&clientcmd.ConfigOverrides{})
	}
	kubeconfig, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for %s: %w", cluster, err)
	}
	if contextName != "" && kubeconfig.Contexts[contextName] == nil {
		return nil, fmt.Errorf("context %q for %s does not exist", contextName, cluster)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(kubeconfig, contextName, &clientcmd.ConfigOverrides{},
		a.kubeconfig.ConfigAccess()).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig for %s: %w", cluster, err)
	}
	if a.Impersonates {
		config.Impersonate = a.impersonation
	}
	return config, nil
}

// managedShoot returns the shoot that is the seed.
func (a *Access) managedShoot(ctx context.Context, seed string) (shoot types.NamespacedName, _ error) {
	managed, err := Read(ctx, a.Garden, ManagedSeeds.Named(v1beta1constants.GardenNamespace, seed), apijson.Parse[ManagedSeed])
	switch {
	case IsPermissionDenied(err):
		return shoot, noSeedAccess(seed, "you may not get managedseeds")
	case err != nil:
		return shoot, err
	case managed == nil || managed.Spec.Shoot.Name == "":
		return shoot, noSeedAccess(seed, "it is not a ManagedSeed")
	default:
		return managed.Shoot(), nil
	}
}

func noSeedAccess(seed, reason string) error {
	return &NoAccessError{
		Cluster: "seed " + seed, Reason: "no context has its name, and " + reason, Flag: "--seed-context " + seed + "=CONTEXT",
	}
}

// kubeconfigKind is a subresource of a Shoot that issues a kubeconfig, and the kind of its request.
type kubeconfigKind struct{ subresource, request string }

var (
	viewerKubeconfig = kubeconfigKind{"viewerkubeconfig", "ViewerKubeconfigRequest"}
	adminKubeconfig  = kubeconfigKind{"adminkubeconfig", "AdminKubeconfigRequest"}
)

// kubeconfigLifetime is the shortest that Gardener grants.
const kubeconfigLifetime = 10 * time.Minute

// requestKubeconfig asks the garden for a short-lived kubeconfig, which stays in memory.
func (a *Access) requestKubeconfig(ctx context.Context, shoot types.NamespacedName, kind kubeconfigKind) (_ *rest.Config,
	lifetime time.Duration, _ error) {
	// Both kinds of request have the same fields.
	request := authenticationv1alpha1.ViewerKubeconfigRequest{
		TypeMeta: metav1.TypeMeta{APIVersion: authenticationv1alpha1.SchemeGroupVersion.String(), Kind: kind.request},
		Spec:     authenticationv1alpha1.ViewerKubeconfigRequestSpec{ExpirationSeconds: new(int64(kubeconfigLifetime.Seconds()))},
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, 0, err
	}
	response, err := a.Garden.Create(ctx, Shoots.Named(shoot.Namespace, shoot.Name).Sub(kind.subresource), body)
	if err != nil {
		return nil, 0, err
	}
	// The parsers' errors are dropped because they can quote the kubeconfig.
	unparsable := fmt.Errorf("the %s of shoot %s cannot be parsed", kind.subresource, shoot)
	if apijson.Unmarshal(response, &request) != nil {
		return nil, 0, unparsable
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(request.Status.Kubeconfig)
	if err != nil {
		return nil, 0, unparsable
	}
	return config, min(request.Status.ExpirationTimestamp.Sub(a.Now()), kubeconfigLifetime), nil
}

// ManagedSeed is the part of a ManagedSeed that ties it to a shoot.
type ManagedSeed struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Shoot struct {
			Name string `json:"name"`
		} `json:"shoot"`
	} `json:"spec"`
}

// Shoot returns the key of the shoot that is the seed.
func (m *ManagedSeed) Shoot() types.NamespacedName {
	return types.NamespacedName{Namespace: v1beta1constants.GardenNamespace, Name: m.Spec.Shoot.Name}
}
