package landscape

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User has credentials for the garden and the seeds, by their names.
type User map[string]*rest.Config

// Admin returns a user who may do everything.
func (l *Landscape) Admin() User {
	user := User{}
	for _, cluster := range l.Clusters() {
		user[cluster.Name] = cluster.Config
	}
	return user
}

// NewUser creates a user who has these roles of deploy/rbac in every cluster, and no other right.
func (l *Landscape) NewUser(ctx context.Context, roles ...string) (User, error) {
	user := User{}
	for _, cluster := range l.Clusters() {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "user-"}}
		err := cluster.Client.Create(ctx, account)
		if err != nil {
			return nil, err
		}
		if err := l.Grant(ctx, cluster, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}, roles...); err != nil {
			return nil, err
		}
		if user[cluster.Name], err = cluster.AsServiceAccount(ctx, account.Namespace, account.Name); err != nil {
			return nil, err
		}
	}
	return user, nil
}

// Grant applies deploy/rbac, and binds every ClusterRole and Role that has one of the names.
func (l *Landscape) Grant(ctx context.Context, cluster *Cluster, subject rbacv1.Subject, names ...string) error {
	if err := l.createExampleRoles(ctx, cluster); err != nil {
		return err
	}
	clusterRoles, roles := &rbacv1.ClusterRoleList{}, &rbacv1.RoleList{}
	errs := []error{cluster.Client.List(ctx, clusterRoles), cluster.Client.List(ctx, roles)}
	subjects := []rbacv1.Subject{subject}
	for _, role := range clusterRoles.Items {
		if slices.Contains(names, role.Name) {
			errs = append(errs, cluster.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
				ObjectMeta: metav1.ObjectMeta{GenerateName: role.Name + "-"},
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name}, Subjects: subjects,
			}), cluster.awaitRule(ctx, subject, "", role.Rules[0]))
		}
	}
	for _, role := range roles.Items {
		if slices.Contains(names, role.Name) {
			errs = append(errs, cluster.Client.Create(ctx, &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: role.Namespace, GenerateName: role.Name + "-"},
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name}, Subjects: subjects,
			}), cluster.awaitRule(ctx, subject, role.Namespace, role.Rules[0]))
		}
	}
	return errors.Join(errs...)
}

func (l *Landscape) createExampleRoles(ctx context.Context, cluster *Cluster) error {
	file := "seed.yaml"
	if cluster == l.Garden {
		file = "garden.yaml"
	}
	manifest, err := os.ReadFile(filepath.Join(l.Root, "deploy", "rbac", file))
	if err != nil {
		return err
	}
	objects, err := ParseObjects(manifest)
	if err != nil {
		return err
	}
	if err := cluster.EnsureNamespace(ctx, "garden", nil); err != nil {
		return err
	}
	for _, object := range objects {
		if err := cluster.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// awaitRule waits until the authorizer allows the subject the rule's first request.
func (c *Cluster) awaitRule(ctx context.Context, subject rbacv1.Subject, namespace string, rule rbacv1.PolicyRule) error {
	return Eventually(ctx, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: serviceaccount.MakeUsername(subject.Namespace, subject.Name), Groups: []string{subject.Name},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]},
		}}
		if err := c.Client.Create(ctx, review); err != nil {
			return err
		}
		if !review.Status.Allowed {
			return fmt.Errorf("%s may not %s %s yet", subject.Name, rule.Verbs[0], rule.Resources[0])
		}
		return nil
	})
}
