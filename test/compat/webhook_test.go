package compat_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
)

var (
	flagInHelp      = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  `)
	pathInManifests = regexp.MustCompile(`(?m)^ +path: (/\S+)$`)
)

// review has state, so that the webhook decodes some and shows the metrics for that.
const review = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"sample","operation":"CREATE",
"object":{"metadata":{"namespace":"a","name":"a"},"status":{"state":{"machineDeployments":{}}}}}}`

func (tr *tree) addWebhookFlags(t *testing.T, p promises) {
	t.Helper()
	help := run(t, nil, tr.webhook, "--help")
	for _, match := range flagInHelp.FindAllStringSubmatch(help.stdout+help.stderr, -1) {
		name := "webhook-flag " + match[2]
		p.add(name, strings.Fields(match[1])...)
		if match[3] == "" {
			p.add(name, "bool")
		} else {
			p.add(name, "value")
		}
	}
}

// addPathsAndMetrics runs the webhook in each role and mode that the chart offers.
func (tr *tree) addPathsAndMetrics(t *testing.T, p promises) {
	t.Helper()
	values := chartSchema(t).Properties
	for _, role := range values["role"].Enum {
		manifests := output(t, nil, tr.helm, helmTemplate(`role="`+role+`"`)...)
		for _, mode := range values["mode"].Enum {
			w := tr.startWebhook(t, "--role="+role, "--mode="+mode)
			p.add("webhook-flag --role", "="+role)
			p.add("webhook-flag --mode", "="+mode)
			for _, match := range pathInManifests.FindAllStringSubmatch(manifests, -1) {
				if answer, ok := w.request(t.Context(), http.MethodPost, w.admissionURL+match[1], review); ok && strings.Contains(answer, `"allowed":`) {
					p.add("path "+match[1], role)
				}
			}
			for path, base := range map[string]string{"/healthz": w.healthURL, "/readyz": w.healthURL, "/metrics": w.metricsURL} {
				if _, ok := w.request(t.Context(), http.MethodGet, base+path, ""); ok {
					p.add("path "+path, role)
				}
			}
			metrics, _ := w.request(t.Context(), http.MethodGet, w.metricsURL+"/metrics", "")
			addMetrics(t, p, metrics)
		}
	}
}

// addMetrics gives each metric its type and its LABEL=VALUE pairs. Those of libraries are not promised.
func addMetrics(t *testing.T, p promises, text string) {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatalf("/metrics: %v", err)
	}
	for name, family := range families {
		if !strings.HasPrefix(name, "machinestate_") {
			continue
		}
		p.add("metric "+name, strings.ToLower(family.GetType().String()))
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				p.add("metric "+name, label.GetName()+"="+label.GetValue())
			}
		}
	}
}

type webhook struct {
	admissionURL, healthURL, metricsURL string
	client                              *http.Client
}

// startWebhook returns once the webhook is ready. It runs until the test ends.
func (tr *tree) startWebhook(t *testing.T, flags ...string) *webhook {
	t.Helper()
	dir := t.TempDir()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"tls.crt": certificate, "tls.key": key} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	addresses := freeAddresses(t, 3)
	w := &webhook{
		admissionURL: "https://" + addresses[0],
		healthURL:    "http://" + addresses[1],
		metricsURL:   "http://" + addresses[2],
		client:       &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: must(cert.NewPoolFromBytes(certificate))}}},
	}

	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), tr.webhook, slices.Concat(flags, []string{
		"--kubeconfig", tr.kubeconfig, "--cert-dir", dir,
		"--bind-address", addresses[0], "--health-probe-bind-address", addresses[1], "--metrics-bind-address", addresses[2],
	})...)
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithCancel(context.WithoutCancel(t.Context()))
	go func() {
		_ = cmd.Wait()
		exited()
	}()
	t.Cleanup(func() { <-running.Done() })

	err = wait.PollUntilContextTimeout(running, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, ready := w.request(ctx, http.MethodGet, w.healthURL+"/readyz", "")
		return ready, nil
	})
	if err != nil {
		_ = cmd.Process.Kill()
		<-running.Done()
		t.Fatalf("webhook %q: /readyz did not succeed\n%s", flags, &log)
	}
	return w
}

// request returns the response's body, and whether its status is 200.
func (w *webhook) request(ctx context.Context, method, url, body string) (string, bool) {
	request := must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if err != nil {
		return "", false
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err == nil && response.StatusCode == http.StatusOK
}

func freeAddresses(t *testing.T, count int) []string {
	t.Helper()
	var addresses []string
	for range count {
		listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
		// Keep it open until all are chosen, so that they differ.
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}
