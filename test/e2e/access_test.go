package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/secrets"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestSeedAccess(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	source := land().Seeds[fixture.Source].Config
	destination := land().Seeds[fixture.Destination].Config
	kubeconfig, err := land().WriteKubeconfig("garden", map[string]*rest.Config{"garden": land().Garden.Config, "one": source, "two": destination})
	must(t, err)
	own, err := land().WriteKubeconfig("x", map[string]*rest.Config{"x": source})
	must(t, err)
	get := func(code int, args ...string) string {
		return on(t, s, code, "get", append(args, "--kubeconfig", kubeconfig)...).all()
	}

	const found = "Machines in live"
	contains(t, get(0, "--seed-context", "one"), found, "on a ManagedSeed it has one only while it migrates")
	contains(t, get(0, "--seed-context", "two", "--seed-context", "seed-a=one"), found)
	contains(t, get(0, "--seed-kubeconfig", own), found)
	contains(t, get(2), "no way to reach seed seed-a", "--seed-context seed-a=CONTEXT", "Stage:  idle")
	contains(t, get(2, "--seed-context", "two"), `context "two" is not seed seed-a`)
	contains(t, get(2, "--seed-context", "three"), `context "three" for seed seed-a does not exist`)
	contains(t, plugin(t, 0, "get", "--context", fixture.Source, "-n", s.Namespace()).stdout, found, "Shoot:  "+s.Key().String(), "the current context is a seed")
	contains(t, on(t, s, 0, "get", "--context", fixture.Source).stdout, found)
	contains(t, plugin(t, 2, "get", "nobody", "-n", s.Shoot.Namespace).stderr, `shoot "nobody" is not found in namespace "garden-dev"`)

	// A leftover Cluster in the other seed names that seed.
	leftover := s.Cluster()
	leftover.Spec.Seed.Raw = fixture.JSON(fixture.NewSeed(fixture.Destination))
	leftover.Spec.CloudProfile.Raw = []byte("{}")
	must(t, land().Seeds[fixture.Destination].Client.Create(t.Context(), leftover))
	contains(t, get(2, "--seed-context", "two"), `its cluster identity is "seed-b-identity"`)
	contains(t, on(t, s, 1, "check", "--to", fixture.Destination).stdout, "Seed seed-b has leftover objects of this shoot")
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, s.Backup)
	reader := as(t, "machinestate-reader")

	item := check(t, s, 0, "--to", fixture.Destination, "--kubeconfig", reader)
	if len(item.Skipped) != 1 || item.Skipped[0].Rule != validate.DestinationRefused {
		t.Fatalf("want only the dry run skipped: %v", item.Skipped)
	}
	contains(t, item.Skipped[0].Reason+item.Size.LowerBound, "shoots.core.gardener.cloud/binding", "may not list secrets")
	on(t, s, 0, "diff", "--kubeconfig", reader)
	do(t, writeState(s, fixture.Foreign))
	contains(t, on(t, s, 2, "repair", "--apply", "--backup-dir", t.TempDir(), "--kubeconfig", reader).stderr, "may not patch workers.extensions.gardener.cloud/status")

	// A project member may read Shoots and not ShootStates.
	member := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "member"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"core.gardener.cloud"}, Resources: []string{"shoots", "seeds"}, Verbs: []string{"get"}}},
	}
	must(t, land().Garden.Client.Create(t.Context(), member))
	r := on(t, s, 2, "get", "--kubeconfig", as(t, "member"), "--seed-kubeconfig", land().Kubeconfig, "--seed-context", fixture.Source)
	contains(t, r.stdout, "Machines in live")
	contains(t, r.stderr, "forbidden: you may not get shootstates.core.gardener.cloud in namespace garden-dev of the garden")
}

// This test is not parallel: a ManagedSeed would give other tests access to the seed that they must not have.
func TestManagedSeedIsReachedThroughItsShoot(t *testing.T) {
	s := newShoot(t, landscape.OpenProject)
	makeManaged(t, s.Seed())
	proxy := newFaultyProxy(t, land().Garden)
	gardenOnly, err := land().WriteKubeconfig("garden", map[string]*rest.Config{"garden": {Host: proxy.url}})
	must(t, err)

	// The seed reloads its client CAs a moment after the file has changed.
	must(t, landscape.Eventually(t.Context(), func() error {
		if out, err := land().Kubectl(t.Context(), "machinestate", "get", s.Key().String(), "--kubeconfig", gardenOnly).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}))
	// The landscape's webhooks guard only one project. The right to repair is the garden's here.
	if row := items[status.Row](t, plugin(t, 1, "status", s.Seed().Name, "-o", "json", "--kubeconfig", gardenOnly))[1]; row.Webhook.Installed != probe.Yes || row.Permissions[status.Repair] != probe.Yes {
		t.Errorf("got %+v", row)
	}
	do(t, writeState(s, fixture.Foreign))
	on(t, s, 1, "repair", "--kubeconfig", gardenOnly)
	if len(proxy.matching("viewerkubeconfig")) == 0 || len(proxy.matching("adminkubeconfig")) > 0 {
		t.Fatalf("want only viewer kubeconfigs so far: %v", proxy.matching("^POST"))
	}
	applyRepair(t, s, "--kubeconfig", gardenOnly)
	expectErrors(t, s)

	// The example roles open the seed, and no shoot outside the namespace garden.
	user, err := land().NewUser(t.Context(), "machinestate-reader", "machinestate-repairer")
	must(t, err)
	limited, err := land().WriteKubeconfig("garden", map[string]*rest.Config{"garden": user["garden"]})
	must(t, err)
	do(t, writeState(s, fixture.Foreign))
	applyRepair(t, s, "--kubeconfig", limited)
	contains(t, on(t, s, 2, "get", "--from", "nodes", "--kubeconfig", limited).stderr, "may not create shoots.core.gardener.cloud/viewerkubeconfig")
}

// makeManaged registers the seed as a shoot whose client CA the seed's API server trusts.
func makeManaged(t *testing.T, seed *landscape.Cluster) {
	t.Helper()
	ctx := t.Context()
	garden := land().Garden.Client
	must(t, land().AddProject(ctx, "garden"))
	w := fixture.NewShoot("garden", "host", fixture.Small, time.Now())
	w.Shoot.Namespace = "garden"
	w.Shoot.Spec.SeedName, w.Shoot.Status.SeedName = nil, nil
	w.Shoot.Status.AdvertisedAddresses = []gardencorev1beta1.ShootAdvertisedAddress{{Name: "external", URL: strings.TrimSuffix(seed.Config.Host, "/")}}
	create(t, w)

	ca, err := (&secrets.CertificateSecretConfig{Name: "ca-client", CommonName: "ca-client", CertType: secrets.CACert}).GenerateCertificate()
	must(t, err)
	must(t, garden.Create(ctx, &gardencorev1beta1.InternalSecret{ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: "host.ca-client"}, Data: ca.SecretData()}))
	must(t, garden.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: "host.ca-cluster"}, Data: map[string]string{"ca.crt": string(seed.Config.CAData)}}))
	trusted := seed.Env.ControlPlane.APIServer.Configure().Get("client-ca-file").Get(nil)[0]
	bundle, err := os.ReadFile(trusted)
	must(t, err)
	must(t, os.WriteFile(trusted, append(bundle, ca.CertificatePEM...), 0o600))

	// A kubeconfig has a system group for the garden's administrators, and a project group for everyone else.
	viewer, admin := []string{"machinestate-reader"}, []string{"machinestate-reader", "machinestate-repairer"}
	for group, roles := range map[string][]string{
		v1beta1constants.ShootSystemViewersGroupName: viewer, v1beta1constants.ShootProjectViewersGroupName: viewer,
		v1beta1constants.ShootSystemAdminsGroupName: admin, v1beta1constants.ShootProjectAdminsGroupName: admin,
	} {
		must(t, land().Grant(ctx, seed, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: group}, roles...))
	}
	managed := landscape.NewManagedSeed(seed.Name, "host")
	must(t, garden.Create(ctx, managed))
	t.Cleanup(func() { must(t, garden.Delete(context.WithoutCancel(ctx), managed)) })
}

func TestCompletionThroughKubectl(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	complete := func(args ...string) string {
		return execute(t, land().Kubectl(t.Context(), append([]string{"__complete", "machinestate"}, args...)...), 0).stdout
	}
	contains(t, complete("ch"), "check")
	contains(t, complete("get", "-n", s.Shoot.Namespace, ""), s.Shoot.Name+"\n")
	contains(t, complete("get", "-n", "garden-d"), "garden-dev\n")
	contains(t, complete("check", "--to", "seed-"), "seed-a\nseed-b\n")
	contains(t, complete("export", "--from", ""), "shootstate-worker\n")
}
