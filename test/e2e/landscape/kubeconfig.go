package landscape

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func (l *Landscape) writeKubeconfig(context.Context) (err error) {
	l.Kubeconfig, err = l.WriteKubeconfig(l.Garden.Name, l.Admin())
	return err
}

// WriteKubeconfig writes a kubeconfig with those contexts, and returns its path.
func (l *Landscape) WriteKubeconfig(current string, contexts map[string]*rest.Config) (string, error) {
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.CurrentContext = current
	for name, config := range contexts {
		kubeconfig.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}
		kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	dir, err := os.MkdirTemp(l.Dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(*kubeconfig, path)
}

// addContext adds an existing context to the landscape's kubeconfig under another name.
func (l *Landscape) addContext(name, existing string) error {
	l.kubeconfigMutex.Lock()
	defer l.kubeconfigMutex.Unlock()
	kubeconfig, err := clientcmd.LoadFromFile(l.Kubeconfig)
	if err != nil {
		return err
	}
	kubeconfig.Contexts[name] = kubeconfig.Contexts[existing]
	// Replace the file atomically, because other tests may be reading it.
	if err := clientcmd.WriteToFile(*kubeconfig, l.Kubeconfig+".new"); err != nil {
		return err
	}
	return os.Rename(l.Kubeconfig+".new", l.Kubeconfig)
}

// AsServiceAccount returns a configuration whose only credential is a token of that ServiceAccount.
func (c *Cluster) AsServiceAccount(ctx context.Context, namespace, name string) (*rest.Config, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))}}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = request.Status.Token
	return config, nil
}

// Kubectl returns a real kubectl that finds the plugin, and uses the landscape's kubeconfig.
func (l *Landscape) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), args...)
	path := strings.Join([]string{l.Bin(""), filepath.Join(l.Root, "deploy", "krew"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")}, string(filepath.ListSeparator))
	cmd.Env = append(os.Environ(), "PATH="+path, "KUBECONFIG="+l.Kubeconfig, "KUBECACHEDIR="+filepath.Join(l.Dir, "cache"), "KUBECTL_EXTERNAL_DIFF=")
	if l.real != nil {
		cmd.Env = append(cmd.Env, "HTTPS_PROXY="+l.real.ingress.URL(), "NO_PROXY=localhost")
	}
	return cmd
}

// Plugin returns a kubectl that runs a verb of the plugin on the shoot.
func (s *RunningShoot) Plugin(ctx context.Context, verb string, args ...string) *exec.Cmd {
	return s.l.Kubectl(ctx, append([]string{"machinestate", verb, s.Key.String()}, args...)...)
}
