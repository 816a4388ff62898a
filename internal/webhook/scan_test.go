package webhook

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func clientOf(t *testing.T, server *fakeapi.Server) *kube.Client {
	t.Helper()
	client, err := kube.New("the cluster", &rest.Config{Host: server.URL})
	must(t, err)
	return client
}

func TestScan(t *testing.T) {
	shoot := func(name string) *fixture.World {
		return fixture.NewShoot("dev", name, fixture.Small, fixture.Now).Save()
	}
	l := fakeapi.New(t, shoot("healthy"), shoot("worker").SetWorkerState(fixture.Foreign), shoot("entry").SetWorkerEntry(older))
	scanner := &Scanner{Seed: clientOf(t, l.Source), Garden: clientOf(t, l.Garden), Log: slog.New(slog.DiscardHandler)}
	h := &harness{registry: prometheus.NewRegistry()}
	h.registry.MustRegister(scanner)
	expect := func(step string, want map[string]int) {
		t.Helper()
		text := h.metricsText()
		for part, count := range want {
			if strings.Count(text, part) != count || fixture.Leaks(text) {
				t.Errorf("%s: want %q %d times in:\n%s", step, part, count, text)
			}
		}
	}
	const duplicate = `rule="duplicate-state",severity="error",shoot_name=`
	expect("before a scan", map[string]int{"timestamp_seconds 0\n": 1})

	scanner.scan(t.Context())
	expect("with duplicates", map[string]int{
		duplicate + `"worker",shoot_namespace="garden-dev",transient="false"} 1`: 1, duplicate + `"entry"`: 1, `severity="error"`: 2,
		"machinestate_scan_shoots 3\n": 1, "timestamp_seconds 0\n": 0, "machinestate_scan_incomplete{": 0,
	})

	l.Set(shoot("healthy"), shoot("worker"))
	l.Source.Forbid("workers")
	scanner.scan(t.Context())
	expect("without the Workers", map[string]int{duplicate: 0, `machinestate_scan_incomplete{input="worker"`: 2, "machinestate_scan_shoots 2\n": 1})

	l.Source.Forbid("clusters")
	scanner.scan(t.Context())
	expect("after a failed scan", map[string]int{"machinestate_scan_shoots 2\n": 1})
}
