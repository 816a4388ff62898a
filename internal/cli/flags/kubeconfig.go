package flags

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeFlags are kubectl's flags for the current context. cli-runtime has the same, but links every Kubernetes API and
// kustomize, which take a third of the plugin's start.
type kubeFlags struct {
	clientcmd.ConfigOverrides
	path       string
	userExtras []string
}

func (k *kubeFlags) addFlags(set *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	// A seed that hangs must not block the report on the others.
	names.Timeout.Default = "30s"
	// The API server no longer accepts basic authentication.
	names.AuthOverrideFlags.Username, names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(&k.ConfigOverrides, set, names)
	set.StringVar(&k.path, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	set.StringArrayVar(&k.userExtras, "as-user-extra", nil, "Extra of the user to impersonate, as `KEY=VALUE`; repeatable")
}

// extras ignores what is no pair, as kubectl does.
func (k *kubeFlags) extras() map[string][]string {
	extras := map[string][]string{}
	for _, extra := range k.userExtras {
		if key, value, isPair := strings.Cut(extra, "="); isPair {
			extras[key] = append(extras[key], value)
		}
	}
	return extras
}

func (k *kubeFlags) kubeconfig() clientcmd.ClientConfig {
	overrides := k.ConfigOverrides
	overrides.AuthInfo.ImpersonateUserExtra = k.extras()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

// restConfig also gives a pod's own configuration the timeout and the impersonation, which client-go leaves out there.
func (k *kubeFlags) restConfig(kubeconfig clientcmd.ClientConfig) (*rest.Config, error) {
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig with a current context was found: set KUBECONFIG, pass --context, or read files with -f")
	}
	if err != nil {
		return nil, err
	}
	if user := &k.AuthInfo; user.Impersonate != "" && config.Impersonate.UserName == "" {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups, Extra: k.extras(),
		}
	}
	config.Timeout, err = clientcmd.ParseTimeout(cmp.Or(k.Timeout, "0"))
	return config, err
}
