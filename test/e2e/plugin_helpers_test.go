package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

type result struct{ stdout, stderr string }

func (r result) all() string { return r.stdout + r.stderr }

// execute runs a command, and fails on another exit code or on a secret in the output.
func execute(t testing.TB, cmd *exec.Cmd, code int) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	r := result{stdout.String(), stderr.String()}
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d:\n%s", cmd.Args[1:], err, code, r.all())
	}
	if slices.Contains(cmd.Args, "machinestate") && fixture.Leaks(r.all()) {
		t.Fatalf("%v printed a secret", cmd.Args[1:])
	}
	return r
}

// plugin runs the plugin through kubectl.
func plugin(t testing.TB, code int, args ...string) result {
	t.Helper()
	return execute(t, land.Kubectl(t.Context(), append([]string{"machinestate"}, args...)...), code)
}

// on runs a verb on a shoot.
func on(t testing.TB, s *landscape.Shoot, code int, verb string, args ...string) result {
	t.Helper()
	return plugin(t, code, append([]string{verb, s.Shoot.Name, "-n", s.Shoot.Namespace}, args...)...)
}

func items[T any](t testing.TB, r result) []T {
	t.Helper()
	var list render.List[T]
	must(t, json.Unmarshal([]byte(r.stdout), &list))
	return list.Items
}

func check(t testing.TB, s *landscape.Shoot, code int, args ...string) render.CheckItem {
	t.Helper()
	return items[render.CheckItem](t, on(t, s, code, "check", append(args, "-o", "json")...))[0]
}

// expectErrors expects check to find errors of exactly these rules.
func expectErrors(t testing.TB, s *landscape.Shoot, rules ...string) {
	t.Helper()
	if got := errorRules(check(t, s, min(len(rules), 1))); !slices.Equal(got, rules) {
		t.Fatalf("check has errors of %v, want %v", got, rules)
	}
}

func errorRules(item render.CheckItem) (rules []string) {
	for _, f := range item.Findings {
		if f.Severity == validate.Error {
			rules = append(rules, f.Rule)
		}
	}
	return slices.Compact(rules)
}

func export(t testing.TB, s *landscape.Shoot) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "before.yaml")
	on(t, s, 0, "export", "--output-file", path)
	return path
}

// as returns a kubeconfig of a user who has these roles of deploy/rbac in every cluster.
func as(t testing.TB, roles ...string) string {
	t.Helper()
	name := fmt.Sprintf("user%d", shoots.Add(1))
	contexts := map[string]*rest.Config{}
	for _, cluster := range land.Clusters() {
		must(t, cluster.Client.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}))
		grant(t, cluster, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "default", Name: name}, roles...)
		var err error
		contexts[cluster.Name], err = cluster.AsServiceAccount(t.Context(), "default", name)
		must(t, err)
	}
	path, err := land.WriteKubeconfig(land.Garden.Name, contexts)
	must(t, err)
	return path
}

func grant(t testing.TB, cluster *landscape.Cluster, subject rbacv1.Subject, roles ...string) {
	t.Helper()
	file := "seed.yaml"
	if cluster == land.Garden {
		file = "garden.yaml"
	}
	manifest, err := os.ReadFile(filepath.Join(land.Root, "deploy", "rbac", file))
	must(t, err)
	objects, err := landscape.ParseObjects(manifest)
	must(t, err)
	for _, object := range objects {
		must(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), object)))
	}
	for _, role := range roles {
		must(t, cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{GenerateName: role + "-"},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{subject},
		}))
		awaitRole(t, cluster, subject, role)
	}
}

// awaitRole waits until the authorizer has seen a binding. It does not wait for a role that this cluster does not have.
func awaitRole(t testing.TB, cluster *landscape.Cluster, subject rbacv1.Subject, name string) {
	t.Helper()
	role := &rbacv1.ClusterRole{}
	err := cluster.Client.Get(t.Context(), client.ObjectKey{Name: name}, role)
	if apierrors.IsNotFound(err) {
		return
	}
	must(t, err)
	rule := role.Rules[0]
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:default:" + subject.Name, Groups: []string{subject.Name},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]},
	}
	must(t, landscape.Eventually(t.Context(), func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: spec}
		if err := cluster.Client.Create(t.Context(), review); err != nil {
			return err
		}
		if !review.Status.Allowed {
			return fmt.Errorf("%s is not granted yet", name)
		}
		return nil
	}))
}
