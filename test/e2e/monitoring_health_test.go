package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gardener/gardener/pkg/component/observability/monitoring/prometheus/aggregate"
	"github.com/gardener/gardener/pkg/component/observability/monitoring/prometheus/garden"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	monitoringv1alpha1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// Prometheus' own relabelling picks the targets, and Gardener's own rules judge them.
func TestPodsThatAreDownPassGardenersHealthCheck(t *testing.T) {
	t.Parallel()
	gardenRules, err := garden.CentralPrometheusRules(false, nil)
	must(t, err)
	rules := map[string][]*monitoringv1.PrometheusRule{"seed": aggregate.CentralPrometheusRules(false), "garden": gardenRules}
	installs := map[string]landscape.Values{
		"seed":   {"alerts": landscape.Values{"enabled": true}, "gardener": gardenerValues},
		"garden": {"alerts": landscape.Values{"enabled": true, "labels": landscape.Values{"prometheus": "garden"}}},
	}
	for _, c := range []struct {
		role, pods string
		// ready is empty if the Endpoints have no pod, and up is the result of scraping it.
		ready       string
		up, healthy int
	}{
		{"seed", "unscheduled", "", 0, 1},
		{"seed", "unready", "false", 0, 1},
		{"seed", "just-crashed", "true", 0, 1},
		{"seed", "running", "true", 1, 1},
		{"garden", "unscheduled", "", 0, 1},
		{"garden", "unready", "false", 0, 1},
		// The garden's rules exempt no job.
		{"garden", "just-crashed", "true", 0, 0},
		{"garden", "running", "true", 1, 1},
	} {
		name := c.role + "-" + c.pods
		values := landscape.Values{"name": name, "role": c.role}
		maps.Copy(values, installs[c.role])
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			objects := renderChart(t, values)
			targets := discover(t, objects, name, c.ready)
			series := []promtoolObject{
				constantSeries(`prometheus_target_scrape_pool_targets`, len(targets)),
				constantSeries(`prometheus_rule_group_iterations_total{rule_group="a;healthcheck"}`, 9),
				constantSeries(`metering:cpu_requests:sum_by_namespace{namespace="garden"}`, 1),
			}
			for _, labels := range targets {
				up := c.up
				if labels["instance"] == "localhost:9090" {
					up = 1
				}
				set := fmt.Sprintf(`{job=%q,service=%q}`, labels["job"], labels["service"])
				series = append(series, constantSeries("up"+set, up), constantSeries("scrape_samples_post_metric_relabeling"+set, up))
			}
			expect := func(expr string, value int) promtoolObject {
				return promtoolObject{"expr": expr, "eval_time": "10m", "exp_samples": []promtoolObject{{"labels": "{}", "value": value}}}
			}
			health := rules[c.role][slices.IndexFunc(rules[c.role], func(r *monitoringv1.PrometheusRule) bool { return r.Name == "healthcheck" })]
			promtool(t, "test", "rules", jsonFile(t, promtoolObject{
				"rule_files": []string{jsonFile(t, health.Spec), jsonFile(t, landscape.Find[monitoringv1.PrometheusRule](objects, "PrometheusRule").Spec)},
				"tests": []promtoolObject{{"interval": "1m", "input_series": series, "promql_expr_test": []promtoolObject{
					expect(`min(healthcheck:up)`, c.healthy),
					expect(`count(ALERTS{alertname="MachineStateWebhookDown",alertstate="firing"}) or vector(0)`, 1-c.up),
				}}},
			}))
		})
	}
}

// promtoolObject is a part of a file that promtool reads.
type promtoolObject = map[string]any

func constantSeries(series string, value int) promtoolObject {
	return promtoolObject{"series": series, "values": fmt.Sprintf("%d+0x10", value)}
}

func jsonFile[T any](t *testing.T, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	must(t, os.WriteFile(path, fixture.JSON(content), 0o600))
	return path
}

// discover returns the labels of the targets that the chart's ScrapeConfig keeps. Debian's promtool has no discovery
// of Kubernetes, so it is given the labels that one would find.
func discover(t *testing.T, objects []*unstructured.Unstructured, name, ready string) (targets []map[string]string) {
	t.Helper()
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return o.GetKind() != "ScrapeConfig" })
	must(t, land().Seeds[fixture.Destination].Apply(t.Context(), "nobody", objects))
	spec := landscape.Find[monitoringv1alpha1.ScrapeConfig](objects, "ScrapeConfig").Spec
	addEndpoint := func(service, port, ready string) {
		spec.StaticConfigs = append(spec.StaticConfigs, monitoringv1alpha1.StaticConfig{
			Targets: []monitoringv1alpha1.Target{monitoringv1alpha1.Target(service + "." + port + ".invalid")},
			Labels: map[string]string{
				"__meta_kubernetes_service_name": service, "__meta_kubernetes_endpoint_port_name": port, "__meta_kubernetes_endpoint_ready": ready,
			},
		})
	}
	addEndpoint("neighbour", "metrics", "true")
	if ready != "" {
		addEndpoint(name, "metrics", ready)
		addEndpoint(name, "webhook", ready)
	}

	// The Prometheus operator makes the same translation.
	snakeCase := strings.NewReplacer("sourceLabels", "source_labels", "targetLabel", "target_label")
	config := jsonFile(t, promtoolObject{"scrape_configs": []promtoolObject{{
		"job_name": name, "static_configs": spec.StaticConfigs,
		"relabel_configs":        json.RawMessage(snakeCase.Replace(string(fixture.JSON(spec.RelabelConfigs)))),
		"metric_relabel_configs": json.RawMessage(snakeCase.Replace(string(fixture.JSON(spec.MetricRelabelConfigs)))),
	}}})
	var found []struct{ Labels map[string]string }
	must(t, landscape.Await(t.Context(), func() error {
		err := json.Unmarshal([]byte(promtool(t, "check", "service-discovery", "--timeout=1s", config, name)), &found)
		if len(found) != len(spec.StaticConfigs) {
			return fmt.Errorf("promtool has not found every target in time: %v: %w", found, err)
		}
		return err
	}))
	for _, target := range found {
		if len(target.Labels) > 0 {
			targets = append(targets, target.Labels)
		}
	}
	if want := map[bool]int{false: 1, true: 2}[ready == "true"]; len(targets) != want {
		t.Errorf("want %d targets, got %v", want, targets)
	}
	return targets
}
