package webhook

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/machinestate/machinestate/internal/kube"
)

// tokenReloadInterval is how long a token from a kubeconfig is used before the file is read again.
const tokenReloadInterval = 5 * time.Second

// connect uses the pod's ServiceAccount if kubeconfig is empty.
func connect(name, kubeconfig string) (*kube.Client, *rest.Config, error) {
	config, err := rest.InClusterConfig()
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	}
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, nil, errors.New("not running in a pod: pass --kubeconfig")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("loading the kubeconfig of %s: %w", name, err)
	}
	// client-go reloads a token file, but Gardener's token requestor renews the token inside the kubeconfig.
	if config.BearerToken != "" && config.BearerTokenFile == "" {
		config.BearerToken = ""
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(kubeconfigToken(kubeconfig))))
	}
	client, err := kube.New(name, config)
	return client, config, err
}

// kubeconfigToken is the path of a kubeconfig that holds a token.
type kubeconfigToken string

func (path kubeconfigToken) Token() (*oauth2.Token, error) {
	config, err := clientcmd.BuildConfigFromFlags("", string(path))
	if err != nil {
		// The cause may quote the file.
		return nil, fmt.Errorf("the kubeconfig %s can no longer be loaded", path)
	}
	return &oauth2.Token{AccessToken: config.BearerToken, Expiry: time.Now().Add(tokenReloadInterval)}, nil
}
