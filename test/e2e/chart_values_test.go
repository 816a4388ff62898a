package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestPlainManifestsPassTheRestrictedLevel(t *testing.T) {
	t.Parallel()
	seed := land().Seeds[fixture.Destination]
	manifest := execute(t, land().Kubectl(t.Context(), "kustomize", filepath.Join(land().Root, "deploy", "manifests", "seed")), 0).stdout
	objects, err := landscape.ParseObjects([]byte(manifest))
	must(t, err)
	must(t, seed.Apply(t.Context(), "nobody", objects))

	deployment := landscape.Find[appsv1.Deployment](objects, "Deployment")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: "replica"}, Spec: deployment.Spec.Template.Spec}
	must(t, seed.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll))
	pod.Spec.SecurityContext = nil
	if err := seed.Client.Create(t.Context(), pod, client.DryRunAll); err == nil {
		t.Fatal("the namespace does not enforce the restricted level")
	}

	for part, cluster := range map[string]*landscape.Cluster{"garden-runtime": seed, "garden-virtual": land().Garden} {
		must(t, cluster.EnsureNamespace(t.Context(), "garden", nil))
		execute(t, land().Kubectl(t.Context(), "--context", cluster.Name, "apply", "--dry-run=server", "-k", filepath.Join(land().Root, "deploy", "manifests", part)), 0)
	}
}

func TestChartValues(t *testing.T) {
	t.Parallel()
	type values = landscape.Values
	for text, invalid := range map[string]values{
		"timeoutSeconds":   {"timeoutSeconds": 30},
		"mode":             {"mode": "block"},
		"replcas":          {"replcas": 3},
		"caBundle":         {"certificates": values{"source": "secret", "secretName": "mine"}},
		"kubeconfigSecret": {"role": "garden", "parts": values{"runtime": false}},
	} {
		if _, err := land().Render("x", invalid); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%v: want an error about %s, got %v", invalid, text, err)
		}
	}

	objects := renderChart(t, values{"name": "options", "alerts": values{"enabled": true}, "certificates": values{"source": "cert-manager"}, "priorityClassName": "high", "replicas": 3})
	contains(t, string(fixture.JSON(objects)), `"high-availability-config.resources.gardener.cloud/replicas":"3"`)
	contains(t, string(fixture.JSON(objects)), "--publish-ca", `"dnsNames":["options.default.svc"]`, `"secretName":"options-cert-manager"`, "MachineStateWebhookDown")
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == "cert-manager.io" })
	must(t, land().Seeds[fixture.Destination].Apply(t.Context(), "nobody", objects))
}

func renderChart(t *testing.T, values landscape.Values) []*unstructured.Unstructured {
	t.Helper()
	objects, err := land().Render("default", values)
	must(t, err)
	return objects
}

func webhooksOf(objects []*unstructured.Unstructured) []admissionregistrationv1.ValidatingWebhook {
	return landscape.Find[admissionregistrationv1.ValidatingWebhookConfiguration](objects, "ValidatingWebhookConfiguration").Webhooks
}

func TestSelectorsAndPodValues(t *testing.T) {
	t.Parallel()
	type values = landscape.Values
	objects := renderChart(t, values{
		"name":              "selected",
		"namespaceSelector": values{"matchExpressions": []any{values{"key": "team", "operator": "Exists"}}},
		"objectSelector":    values{"matchLabels": values{"guarded": "yes"}},
		"podAnnotations":    values{"note": "a: b"},
		"affinity":          values{"podAntiAffinity": values{"requiredDuringSchedulingIgnoredDuringExecution": []any{values{"topologyKey": "rack"}}}},
		"extraArgs":         []any{"--drain-delay=9s"},
	})
	must(t, land().Seeds[fixture.Destination].Apply(t.Context(), "nobody", objects))
	for _, hook := range webhooksOf(objects) {
		if hook.Name == probe.EntryName {
			continue
		}
		selector := metav1.FormatLabelSelector(hook.NamespaceSelector)
		isGate := strings.HasPrefix(hook.Name, "controllers.")
		if !strings.Contains(selector, "team") || strings.Contains(selector, "role in (shoot)") != isGate || (hook.ObjectSelector == nil) != isGate {
			t.Errorf("%s: got %s and %v", hook.Name, selector, hook.ObjectSelector)
		}
	}
	pod := landscape.Find[appsv1.Deployment](objects, "Deployment").Spec.Template
	if args := pod.Spec.Containers[0].Args; pod.Annotations["note"] != "a: b" || pod.Spec.Affinity.PodAntiAffinity == nil || args[len(args)-1] != "--drain-delay=9s" {
		t.Errorf("got %+v", pod)
	}
}

// helm upgrade --reuse-values has none of the values that were added after the release. A nil removes a default.
func TestValuesOfTheReleasedChartGiveTheDefaults(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"seed", "garden"} {
		values := landscape.Values{"role": role, "alerts": landscape.Values{"enabled": true}}
		want := string(fixture.JSON(renderChart(t, values)))
		for _, added := range []string{"namespaceSelector", "objectSelector", "safetyCopies", "scan", "podAnnotations", "affinity", "extraArgs"} {
			values[added] = nil
		}
		if got := string(fixture.JSON(renderChart(t, values))); got != want || strings.Contains(got, "--safety-copies") != (role == "garden") {
			t.Errorf("%s: got %s", role, got)
		}
	}
}
