package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func alertRules(t *testing.T, role string) []byte {
	t.Helper()
	on := landscape.Values{"enabled": true}
	objects := renderChart(t, landscape.Values{"name": role, "role": role, "alerts": on, "scan": on})
	i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "PrometheusRule" })
	return fixture.JSON(objects[i].Object["spec"])
}

func promtool(t *testing.T, args ...string) string {
	t.Helper()
	path := execute(t, exec.CommandContext(t.Context(), filepath.Join(land().Root, "hack", "tool.sh"), "promtool"), 0).stdout
	return execute(t, exec.CommandContext(t.Context(), strings.TrimSpace(path), args...), 0).stdout
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	for _, role := range []string{"seed", "garden"} {
		must(t, os.WriteFile(filepath.Join(dir, role+".yaml"), alertRules(t, role), 0o600))
	}
	promtool(t, "test", "rules", filepath.Join(dir, "alerts_test.yaml"))
}

func TestAlertsHaveTheirMetricsAndTheGateNamesTheShoot(t *testing.T) {
	t.Parallel()
	s := handedToWorker(t, landscape.GuardedProject)
	denied(t, scaleThrough(t.Context(), s.Seed(), "scale", s.Controller, 1), validate.ControllerRunning)
	seed, err := guards[fixture.Destination].Metrics(t.Context())
	must(t, err)
	contains(t, seed, fmt.Sprintf(`last_verdict_timestamp_seconds{mode="enforce",path="/validate-controller",rule="controller-running",shoot_name=%q,shoot_namespace=%q,verdict="denied"}`, s.Shoot.Name, s.Shoot.Namespace))

	garden, err := guards["garden"].Metrics(t.Context())
	must(t, err)
	names := regexp.MustCompile(`machinestate_\w+`).FindAllString(string(alertRules(t, "garden")), -1)
	contains(t, seed+garden, names...)
}

func TestEachAlertLinksToItsSection(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(land().Root, "docs", "alerts.md"))
	must(t, err)
	const public = "https://github.com/machinestate/machinestate/blob/main/docs/"
	for base, alerts := range map[string][]landscape.Values{
		// A nil removes the default, as helm upgrade --reuse-values does.
		public:                        {{"enabled": true}, {"enabled": true, "docsURL": nil}},
		"https://docs.example.com/a/": {{"enabled": true, "docsURL": "https://docs.example.com/a"}, {"enabled": true, "docsURL": "https://docs.example.com/a/"}},
	} {
		for _, values := range alerts {
			var headings []string
			for _, role := range []string{"seed", "garden"} {
				objects := renderChart(t, landscape.Values{"role": role, "alerts": values, "scan": landscape.Values{"enabled": true}})
				for _, rule := range landscape.Find[monitoringv1.PrometheusRule](objects, "PrometheusRule").Spec.Groups[0].Rules {
					headings = append(headings, "## "+rule.Alert)
					if got := rule.Annotations["runbook_url"]; got != base+"alerts.md#"+strings.ToLower(rule.Alert) {
						t.Errorf("%s links to %q with %v", rule.Alert, got, values)
					}
				}
			}
			sections := regexp.MustCompile(`(?m)^## MachineState.*`).FindAllString(string(page), -1)
			if !sets.New(headings...).Equal(sets.New(sections...)) {
				t.Fatalf("the alerts need %q, and the page has %q", headings, sections)
			}
		}
	}
}

func TestAlertingPrometheusMayScrapeAnExtension(t *testing.T) {
	t.Parallel()
	seed := land().Seeds[fixture.Destination]
	objects := renderChart(t, landscape.Values{"name": "scraped", "gardener": gardenerValues, "alerts": landscape.Values{"enabled": true}})
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() != "NetworkPolicy" })
	must(t, seed.EnsureNamespace(t.Context(), "garden", nil))
	must(t, seed.Apply(t.Context(), "nobody", objects))
	if pods := `"` + v1beta1constants.LabelObservabilityApplication + `":"prometheus-aggregate"`; strings.Count(string(fixture.JSON(objects)), pods) != 2 {
		t.Fatalf("want a policy for each direction: %s", fixture.JSON(objects))
	}
}

// The scan sees every shoot of the seed, and runs under the chart's role.
func TestScanShowsAnUnsafeShootUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	const project = "scanned"
	must(t, land().AddProject(t.Context(), project))
	s := newShoot(t, project)
	do(t, writeState(s, fixture.Foreign))
	replica := start(t, install(t, s.Seed(), project, landscape.Values{"scan": landscape.Values{"enabled": true, "interval": "2s"}}))
	shoot := fmt.Sprintf(`shoot_name=%q,shoot_namespace=%q`, s.Shoot.Name, s.Shoot.Namespace)
	await := func(want ...string) {
		must(t, landscape.Await(t.Context(), func() error {
			metrics, err := replica.Metrics(t.Context())
			got := regexp.MustCompile(`machinestate_scan_\w+\{.*`+shoot+`.*`).FindAllString(metrics, -1)
			if !slices.Equal(got, want) || fixture.Leaks(metrics) {
				return fmt.Errorf("got %v: %w", got, err)
			}
			return err
		}))
	}
	await(`machinestate_scan_findings{rule="duplicate-state",severity="error",` + shoot + `,transient="false"} 1`)
	applyRepair(t, s)
	await()
}
