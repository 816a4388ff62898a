package status

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/gardenlet/controller/shoot/care"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// The steps build on each other, as in the life of a landscape.
func TestStatus(t *testing.T) {
	l := land()
	_, err := l.Create(t.Context(), fixture.NewShoot(landscape.OpenProject, "shop", fixture.Small, time.Now().Truncate(time.Second)))
	expect.NoError(t, err)
	expect.Text(t, expectText(t, 1), "not guarded seed-a, seed-b\n", "garden role is not installed", "NOT GUARDED: 3 not guarded")

	garden, source, destination := install(t, l.Garden, false), install(t, l.Seeds[fixture.Source], true), install(t, l.Seeds[fixture.Destination], false)
	expect.Text(t, expectText(t, 2), "has reported yet", "kubectl get pods -A -l app.kubernetes.io/instance=machinestate-webhook-garden --context RUNTIME")
	guards := []*guard{garden, source, destination}
	for _, g := range guards {
		g.replica = g.start(t)
	}
	for _, g := range guards {
		await(t, g.cluster, probe.Yes, "")
		g.awaitMetric(t, "1")
		if log := g.replica.Log.String(); regexp.MustCompile(`"level":"(WARN|ERROR)"[^\n]*probe`).MatchString(log) {
			t.Errorf("a healthy start has logged:\n%s", log)
		}
	}

	t.Run("a viewer sees it all, and nothing is changed", func(t *testing.T) { testViewer(t, garden) })
	t.Run("permissions", testPermissions)
	t.Run("clusters that cannot be asked", testUnreachable)
	t.Run("faults", func(t *testing.T) {
		for g, faults := range map[*guard][]func(*testing.T, *guard){
			garden:      {deleteConfiguration, misdirect, stopLastReplica},
			source:      {misdirect, trustAnotherCA, removeGate, selectSome},
			destination: {deleteConfiguration, addWarningReplica, revokeReads},
		} {
			t.Run(g.cluster.Name, func(t *testing.T) {
				t.Parallel()
				for _, fault := range faults {
					fault(t, g)
					await(t, g.cluster, probe.Yes, "")
					g.awaitMetric(t, "1")
				}
			})
		}
	})
}

func testViewer(t *testing.T, garden *guard) {
	proxy, err := land().StartProxy(newUser(t, "machinestate-reader"), func(context.Context, landscape.Request) error { return nil })
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, proxy.Stop()) })
	text := expectText(t, 0, "--kubeconfig", proxy.Kubeconfig)
	t.Log("\n" + text)
	for _, pattern := range []string{
		`garden +yes +- +called +enforce +\S+ +- +- +yes +check\n`,
		`seed-a +yes +` + fixture.Version + ` +called +enforce +\S+ +yes +yes +- +check\n`,
		`seed-b +yes +` + fixture.Version + ` +called +enforce +\S+ +yes +off +- +check\n`,
		`warning seed-b\n.*no kubeconfig of the garden.*\n  Next: .*gardenKubeconfigSecret`,
		`permission seed-a, seed-b\n  To repair, you need to create workers.*\n  Next: .*machinestate-repairer`,
		`\nGUARDED: 3 guarded\n$`,
	} {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("want %s in:\n%s", pattern, text)
		}
	}
	if writes := proxy.Writes(); len(writes) > 0 {
		t.Errorf("status has written: %v", writes)
	}
	key := client.ObjectKey{Namespace: garden.Namespace, Name: probe.ObjectName}
	for cluster, object := range map[*landscape.Cluster]client.Object{
		land().Garden: &gardencorev1beta1.ShootState{}, land().Seeds[fixture.Source]: &corev1.ConfigMap{},
	} {
		if err := cluster.Client.Get(t.Context(), key, object); !apierrors.IsNotFound(err) {
			t.Errorf("the probe has left an object in %s: %v", cluster.Name, err)
		}
	}

	expect.Text(t, expectText(t, 0, "seed-b", "-o", "yaml"), "name: seed-b", "readsGarden: \"off\"")
	out, err := land().Kubectl(t.Context(), "__complete", "machinestate", "status", "seed-a", "").Output()
	if err != nil || !strings.HasPrefix(string(out), "seed-b\n:") {
		t.Errorf("the completion is %q, %v", out, err)
	}
}

func testPermissions(t *testing.T) {
	for _, c := range []struct {
		roles        []string
		garden, seed string
	}{
		{[]string{"machinestate-reader", "machinestate-migrator", "machinestate-node-reader"}, "check migrate readNodes", "check migrate"},
		{[]string{"machinestate-reader", "machinestate-repairer", "machinestate-webhook-garden-reader"}, "check readSafetyCopies repair", "check repair"},
	} {
		got := rows(t, "--kubeconfig", kubeconfigOf(t, newUser(t, c.roles...)))
		for name, want := range map[string]string{"garden": c.garden, fixture.Source: c.seed} {
			permissions := got[name].Permissions
			maps.DeleteFunc(permissions, func(_ status.Task, answer probe.Answer) bool { return answer != probe.Yes })
			if got := fmt.Sprint(slices.Sorted(maps.Keys(permissions))); got != "["+want+"]" {
				t.Errorf("%v in %s: want %s, got %s", c.roles, name, want, got)
			}
		}
	}
	expect.Text(t, expectText(t, 2, "--kubeconfig", kubeconfigOf(t, newUser(t))),
		"you may not list validatingwebhookconfigurations", "no seed was asked: forbidden: you may not list seeds", "UNKNOWN: 1 unknown")
}

func testUnreachable(t *testing.T) {
	proxy, err := land().StartProxy(land().Admin(), func(ctx context.Context, r landscape.Request) error {
		if r.Cluster == fixture.Source {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, proxy.Stop()) })
	got := rows(t, "--kubeconfig", proxy.Kubeconfig, "--request-timeout=0", "seed-a", "seed-b", "typo")
	expect.NoError(t, mismatch(got["seed-a"], probe.Unknown, "did not answer in time"))
	expect.NoError(t, mismatch(got["seed-b"], probe.Yes, ""))
	expect.NoError(t, mismatch(got["typo"], probe.Unknown, "no such Seed"))
	if got["seed-a"].Reachable || got["seed-a"].GardenletVersion != fixture.Version {
		t.Errorf("got %+v", got["seed-a"])
	}

	// Another seed's guard must not count for this one.
	expect.NoError(t, mismatch(rows(t, "seed-b", "--seed-context", "seed-a")["seed-b"], probe.Unknown, "is not seed seed-b"))
	got = rows(t, "--context", fixture.Source)
	expect.NoError(t, mismatch(got["seed-a"], probe.Yes, ""))
	expect.NoError(t, mismatch(got["garden"], probe.Unknown, "the garden was not asked"))
	expect.Text(t, expectText(t, 2, "--seed-context", "seed-a"), "need SEED=")
}

type configuration = admissionregistrationv1.ValidatingWebhookConfiguration

// edit changes the webhook configuration, and returns what undoes that.
func (g *guard) edit(t *testing.T, change func(*configuration)) (undo func()) {
	t.Helper()
	update := func(change func(*configuration)) {
		expect.NoError(t, landscape.Eventually(t.Context(), func() error {
			c := &configuration{}
			if err := g.cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(g.Configuration), c); err != nil {
				return err
			}
			change(c)
			return g.cluster.Client.Update(t.Context(), c)
		}))
	}
	var before *configuration
	update(func(c *configuration) {
		before = c.DeepCopy()
		change(c)
	})
	return func() { update(func(c *configuration) { c.Webhooks = before.Webhooks }) }
}

// expectNow does not wait for the next probe: the last one must not hide the fault.
func (g *guard) expectNow(t *testing.T, text string) *status.Row {
	t.Helper()
	row := rows(t)[g.cluster.Name]
	expect.NoError(t, mismatch(row, probe.No, text))
	return row
}

func deleteConfiguration(t *testing.T, g *guard) {
	expect.NoError(t, g.cluster.Client.Delete(t.Context(), g.Configuration.DeepCopy()))
	g.expectNow(t, "is not installed")
	g.awaitMetric(t, "0")
	expect.NoError(t, g.cluster.Client.Create(t.Context(), g.Configuration.DeepCopy()))
}

func misdirect(t *testing.T, g *guard) {
	// The replica's metrics port speaks no TLS.
	_, port, _ := strings.Cut(g.replica.MetricsAddress, ":")
	undo := g.edit(t, func(c *configuration) {
		for i := range c.Webhooks {
			address := probe.Address(&c.Webhooks[i])
			if service := c.Webhooks[i].ClientConfig.Service; service != nil {
				_, err := fmt.Sscan(port, service.Port)
				expect.NoError(t, err)
			} else {
				c.Webhooks[i].ClientConfig.URL = new("https://localhost:" + port + address.Path)
			}
		}
	})
	if row := rows(t)[g.cluster.Name]; row.Guarded == probe.Yes {
		t.Errorf("an earlier probe still counts: %+v", row)
	}
	await(t, g.cluster, probe.No, "server gave HTTP response to HTTPS client")
	g.awaitMetric(t, "0")
	undo()
}

// trustAnotherCA adds a replica whose certificate the API server would reject. The other one answers its probes.
func trustAnotherCA(t *testing.T, g *guard) {
	replica, err := landscape.StartReplica(t.Context(), land().Bin("webhook"), "--kubeconfig="+g.Kubeconfig(),
		"--cert-dir="+foreignCertificate(t), "--webhook-configuration="+g.Configuration.Name, "--cert-host="+g.Name+"."+g.Namespace+".svc", "--drain-delay=0s")
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, replica.Kill()) })
	await(t, g.cluster, probe.No, "does not fit the configuration's caBundle")
	expect.NoError(t, replica.Terminate())
}

func foreignCertificate(t *testing.T) (dir string) {
	dir = t.TempDir()
	certificate, key, err := certutil.GenerateSelfSignedCertKey("machinestate-webhook-seed.webhooks.svc", nil, nil)
	expect.NoError(t, err)
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	return dir
}

func removeGate(t *testing.T, g *guard) {
	undo := g.edit(t, func(c *configuration) {
		c.Webhooks = slices.DeleteFunc(c.Webhooks, func(w admissionregistrationv1.ValidatingWebhook) bool { return w.Name == probe.Gate.Name })
	})
	if row := g.expectNow(t, "it lacks "+probe.Gate.Name); row.Webhook.Gate != probe.No {
		t.Errorf("got %+v", row)
	}
	undo()
}

func selectSome(t *testing.T, g *guard) {
	limit := func(operator metav1.LabelSelectorOperator) func(*configuration) {
		return func(c *configuration) {
			c.Webhooks[0].NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "trial", Operator: operator}}
		}
	}
	undo := g.edit(t, limit(metav1.LabelSelectorOpExists))
	g.expectNow(t, "only the namespaces with trial")
	undo()

	// Some clouds add such a selector to every webhook. It leaves no shoot out until one has the label.
	undo = g.edit(t, limit(metav1.LabelSelectorOpDoesNotExist))
	await(t, g.cluster, probe.Yes, "")
	expect.NoError(t, g.cluster.EnsureNamespace(t.Context(), "shoot--dev--left", map[string]string{"gardener.cloud/role": "shoot", "trial": "yes"}))
	g.expectNow(t, "leaves out these namespaces: shoot--dev--left.")
	undo()
}

func addWarningReplica(t *testing.T, g *guard) {
	replica := g.start(t, "--mode=warn", "--drain-delay=1s")
	if row := await(t, g.cluster, probe.No, "in mode warn"); row.Webhook.Replicas != 2 || fmt.Sprint(row.Webhook.Modes) != "[enforce warn]" {
		t.Errorf("got %+v", row)
	}
	expect.NoError(t, replica.Terminate())
	if row := rows(t)[g.cluster.Name]; row.Webhook.Replicas != 1 {
		t.Errorf("a replica that has stopped still counts: %+v", row)
	}
}

func revokeReads(t *testing.T, g *guard) {
	role := &rbacv1.ClusterRole{}
	expect.NoError(t, g.cluster.Client.Get(t.Context(), client.ObjectKey{Name: g.Name}, role))
	rules := role.Rules
	role.Rules = slices.DeleteFunc(slices.Clone(rules), func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, "clusters") })
	expect.NoError(t, g.cluster.Client.Update(t.Context(), role))
	await(t, g.cluster, probe.No, "it may not get clusters")
	role.Rules = rules
	expect.NoError(t, g.cluster.Client.Update(t.Context(), role))
}

func stopLastReplica(t *testing.T, g *guard) {
	expect.NoError(t, g.replica.Terminate())
	g.expectNow(t, "The last replica of the webhook stopped")
	g.replica = g.start(t)
}

// Gardener turns off a ManagedSeed's webhooks that it thinks could block the cluster, and the probe fails closed.
func TestGardenerLeavesTheConfigurationAlone(t *testing.T) {
	objects, err := land().Render("extension-machinestate", nil)
	expect.NoError(t, err)
	for _, hook := range landscape.Find[configuration](objects, "ValidatingWebhookConfiguration").Webhooks {
		if care.IsProblematicWebhook(hook.FailurePolicy, hook.ObjectSelector, hook.NamespaceSelector, hook.Rules, hook.TimeoutSeconds) {
			t.Errorf("Gardener would rewrite %s", hook.Name)
		}
	}
}
