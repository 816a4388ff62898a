package landscape

import (
	"context"
	"errors"
	"fmt"
	"os"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/secrets"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

// ShootCluster is the API server of one shoot at a time.
type ShootCluster struct {
	*Cluster
	// clientCA signs viewerkubeconfigs.
	clientCA *secrets.Certificate
}

// StartShootCluster starts an API server for ShootOptions.Cluster. It runs until the landscape stops.
func (l *Landscape) StartShootCluster(ctx context.Context, name string) (*ShootCluster, error) {
	return startShootCluster(ctx, name, &l.shootClusters)
}

func startShootCluster(ctx context.Context, name string, owner *stopper) (*ShootCluster, error) {
	env := newEnvironment()
	// No controller would remove the taint that new Nodes get.
	env.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "TaintNodesByCondition")
	config, err := env.Start()
	if err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	owner.onStop(env.Stop)
	c := &ShootCluster{}
	if c.Cluster, err = newCluster(name, config, env); err != nil {
		return nil, err
	}
	return c, Steps(ctx, c.addClientCA, c.grantViewers)
}

// SetIdentity replaces the ConfigMap cluster-identity.
func (c *ShootCluster) SetIdentity(ctx context.Context, identity string) error {
	return Eventually(ctx, func() error {
		return errors.Join(client.IgnoreNotFound(c.Client.Delete(ctx, fixture.ClusterIdentity(""))), c.Client.Create(ctx, fixture.ClusterIdentity(identity)))
	})
}

// RemoveNodes removes all Nodes and their Pods.
func (c *ShootCluster) RemoveNodes(ctx context.Context) error {
	nodes := &corev1.NodeList{}
	err := errors.Join(c.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault)), c.Client.List(ctx, nodes))
	for _, node := range nodes.Items {
		err = errors.Join(err, cloud.RemoveNode(ctx, c.Client, node.Name))
	}
	return err
}

// startCluster starts the shoot's API server and its cloud.
func (s *RunningShoot) startCluster(ctx context.Context) (err error) {
	if s.Cluster = s.options.Cluster; s.Cluster != nil {
		err = s.Cluster.RemoveNodes(ctx)
	} else {
		s.Cluster, err = startShootCluster(ctx, s.Key.Name, &s.stopper)
	}
	if err != nil {
		return err
	}
	s.Cloud = cloud.Start(s.ctx, s.options.Provider, s.Cluster.Client)
	return nil
}

// addClientCA makes the API server trust a new CA. It reloads its client CAs when the file changes.
func (c *ShootCluster) addClientCA(context.Context) (err error) {
	config := &secrets.CertificateSecretConfig{Name: "ca-client", CommonName: "ca-client", CertType: secrets.CACert}
	if c.clientCA, err = config.GenerateCertificate(); err != nil {
		return err
	}
	clientCAFile := c.Env.ControlPlane.APIServer.Configure().Get("client-ca-file").Get(nil)[0]
	file, err := os.OpenFile(clientCAFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(c.clientCA.CertificatePEM)
	return errors.Join(err, file.Close())
}

// grantViewers lets a viewerkubeconfig read Nodes and Pods.
func (c *ShootCluster) grantViewers(ctx context.Context) error {
	meta := metav1.ObjectMeta{Name: "viewer"}
	role := &rbacv1.ClusterRole{
		ObjectMeta: meta,
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes", "pods", "namespaces"}, Verbs: []string{"get", "list", "watch"}}},
	}
	if err := c.Client.Create(ctx, role); err != nil {
		return err
	}
	return c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.GroupKind, Name: v1beta1constants.ShootSystemViewersGroupName},
			{Kind: rbacv1.GroupKind, Name: v1beta1constants.ShootProjectViewersGroupName},
		},
	})
}
