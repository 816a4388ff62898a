package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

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

func editCondition(t *testing.T, g *guard) {
	undo := g.edit(t, func(c *configuration) { c.Webhooks[0].MatchConditions[0].Expression = "false" })
	expect.NoError(t, mismatch(rows(t)[g.cluster.Name], probe.Unknown, "have been edited"))
	g.awaitMetric(t, "0")
	undo()
}

// cutOffOneReplica adds a replica that stays ready when it no longer reaches the API server.
func cutOffOneReplica(t *testing.T, g *guard) {
	config, err := g.cluster.AsServiceAccount(t.Context(), g.Namespace, g.Name)
	expect.NoError(t, err)
	var isCutOff atomic.Bool
	// The proxy's current context is that of the garden.
	proxy, err := land().StartProxy(landscape.User{land().Garden.Name: config}, func(context.Context, landscape.Request) error {
		if isCutOff.Load() {
			return errors.New("cut off")
		}
		return nil
	})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, proxy.Stop()) })
	replica := g.start(t, "--kubeconfig="+proxy.Kubeconfig, "--drain-delay=1s")
	isCutOff.Store(true)
	await(t, g.cluster, probe.No, "cannot read its cluster: in pod")
	g.awaitMetric(t, "0")
	expect.NoError(t, replica.Terminate())
	// Otherwise the next step would wait nearly as long as it may.
	time.Sleep(probe.MaxAge / 2)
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

	// A destination has no namespace for the shoot yet.
	undo = g.edit(t, func(c *configuration) {
		c.Webhooks[0].NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"shoot--dev--elsewhere"}},
		}
	})
	expect.NoError(t, mismatch(rows(t)[g.cluster.Name], probe.Unknown, "may leave out a shoot that moves here"))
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
