package landscape

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/secrets"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// startCluster starts the shoot's API server and its cloud.
func (s *RunningShoot) startCluster(ctx context.Context) error {
	env := newEnvironment()
	// No controller would remove the taint that new Nodes get.
	env.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "TaintNodesByCondition")
	config, err := env.Start()
	if err != nil {
		return fmt.Errorf("starting the API server: %w", err)
	}
	s.onStop(env.Stop)
	if s.Cluster, err = newCluster(s.Key.Name, config, env); err != nil {
		return err
	}
	s.Cloud = cloud.Start(s.ctx, s.Cluster.Client)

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
	return Steps(ctx, s.publishCAs, s.grantViewers)
}

// publishCAs creates the CAs that gardener-apiserver needs for shoots/viewerkubeconfig, and makes the shoot's
// API server trust the client CA. The API server reloads its client CAs when the file changes.
func (s *RunningShoot) publishCAs(ctx context.Context) error {
	ca, err := (&secrets.CertificateSecretConfig{Name: "ca-client", CommonName: "ca-client", CertType: secrets.CACert}).GenerateCertificate()
	if err != nil {
		return err
	}
	clientCAFile := s.Cluster.Env.ControlPlane.APIServer.Configure().Get("client-ca-file").Get(nil)[0]
	file, err := os.OpenFile(clientCAFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(ca.CertificatePEM)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	meta := func(suffix string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: gardenerutils.ComputeShootProjectResourceName(s.Key.Name, suffix)}
	}
	clientCA := &gardencorev1beta1.InternalSecret{ObjectMeta: meta(gardenerutils.ShootProjectSecretSuffixCAClient), Data: ca.SecretData()}
	if err := s.l.Garden.Client.Create(ctx, clientCA); err != nil {
		return err
	}
	return s.l.Garden.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: meta(gardenerutils.ShootProjectConfigMapSuffixCACluster),
		Data:       map[string]string{secrets.DataKeyCertificateCA: string(s.Cluster.Config.CAData)},
	})
}

// grantViewers lets a viewerkubeconfig read Nodes and Pods.
func (s *RunningShoot) grantViewers(ctx context.Context) error {
	meta := metav1.ObjectMeta{Name: "viewer"}
	role := &rbacv1.ClusterRole{
		ObjectMeta: meta,
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes", "pods", "namespaces"}, Verbs: []string{"get", "list", "watch"}}},
	}
	if err := s.Cluster.Client.Create(ctx, role); err != nil {
		return err
	}
	return s.Cluster.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.GroupKind, Name: v1beta1constants.ShootSystemViewersGroupName},
			{Kind: rbacv1.GroupKind, Name: v1beta1constants.ShootProjectViewersGroupName},
		},
	})
}
