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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

func TestAlertRules(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	for _, role := range []string{"seed", "garden"} {
		must(t, os.WriteFile(filepath.Join(dir, role+".yaml"), alertRules(t, role), 0o600))
	}
	promtool := execute(t, exec.CommandContext(t.Context(), filepath.Join(land().Root, "hack", "tool.sh"), "promtool"), 0).stdout
	execute(t, exec.CommandContext(t.Context(), strings.TrimSpace(promtool), "test", "rules", filepath.Join(dir, "alerts_test.yaml")), 0)

	metrics, err := guards["garden"].Metrics(t.Context())
	must(t, err)
	contains(t, metrics, regexp.MustCompile(`machinestate_\w+`).FindAllString(string(alertRules(t, "garden")), -1)...)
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
