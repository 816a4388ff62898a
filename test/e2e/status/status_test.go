package status

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	expect.Text(t, expectText(t, 1), "has put its CA", "has reported yet", "kubectl get pods -A -l app.kubernetes.io/instance=machinestate-webhook-garden --context RUNTIME")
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
			garden:      {deleteConfiguration, misdirect, editCondition, stopLastReplica},
			source:      {misdirect, trustAnotherCA, removeGate, selectSome},
			destination: {addWarningReplica, revokeReads, cutOffOneReplica},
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
