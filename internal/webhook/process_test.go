package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"

	"github.com/machinestate/machinestate/test/fixture"
)

// runMainVariable makes the test binary run the webhook. Signals, loggers and the manager's metrics
// belong to a whole process.
const runMainVariable = "MACHINESTATE_RUN_WEBHOOK"

func TestMain(m *testing.M) {
	if os.Getenv(runMainVariable) != "" {
		os.Exit(Main(os.Args[1:], os.Stderr))
	}
	os.Exit(m.Run())
}

// process is a running webhook in the garden role.
type process struct {
	cmd                                    *exec.Cmd
	address, metricsAddress, healthAddress string
	client                                 *http.Client
	// log may be read once wait has returned.
	log  bytes.Buffer
	wait func() error
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return condition(), nil
	})
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

// reserveAddress returns a free address, which stays taken until release is called.
func reserveAddress(t *testing.T) (address string, release func() error) {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	return listener.Addr().String(), listener.Close
}

// startProcess starts the webhook in front of that API server, and waits until it is ready.
func startProcess(t *testing.T, api http.HandlerFunc, args ...string) *process {
	t.Helper()
	apiServer := httptest.NewServer(api)
	t.Cleanup(apiServer.Close)
	dir := t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"garden": {Server: apiServer.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"garden": {Cluster: "garden"}},
		CurrentContext: "garden",
	}, kubeconfig))
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	roots, err := certutil.NewPoolFromBytes(certificate)
	must(t, err)

	address, release := reserveAddress(t)
	metricsAddress, releaseMetrics := reserveAddress(t)
	healthAddress, releaseHealth := reserveAddress(t)
	must(t, errors.Join(release(), releaseMetrics(), releaseHealth()))
	p := &process{
		address: address, metricsAddress: metricsAddress, healthAddress: healthAddress,
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}
	p.cmd = exec.CommandContext(t.Context(), os.Args[0], append(args,
		"--role=garden", "--deadline=2m", "--kubeconfig="+kubeconfig, "--cert-dir="+dir, "--bind-address="+address,
		"--metrics-bind-address="+metricsAddress, "--health-probe-bind-address="+healthAddress)...)
	p.cmd.Env = append(os.Environ(), runMainVariable+"=1")
	p.cmd.Stdout = &p.log
	p.cmd.Stderr = &p.log
	must(t, p.cmd.Start())
	p.wait = sync.OnceValue(p.cmd.Wait)
	t.Cleanup(func() {
		_ = p.wait()
		if t.Failed() {
			t.Logf("the webhook's log:\n%s", &p.log)
		}
	})
	eventually(t, "the webhook is ready", func() bool { return p.passes(t, "/readyz") })
	return p
}

// send returns the body of a successful response, and whether the webhook asks to close the connection.
func (p *process) send(t *testing.T, method, url string, body io.Reader) (answer []byte, closing bool, err error) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		return nil, false, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, false, errors.New(response.Status)
	}
	answer, err = io.ReadAll(response.Body)
	return answer, response.Close, err
}

func (p *process) passes(t *testing.T, probe string) bool {
	_, _, err := p.send(t, http.MethodGet, "http://"+p.healthAddress+probe, http.NoBody)
	return err == nil
}

func (p *process) metrics(t *testing.T) string {
	t.Helper()
	var text []byte
	eventually(t, "metrics are served", func() bool {
		var err error
		text, _, err = p.send(t, http.MethodGet, "http://"+p.metricsAddress+"/metrics", http.NoBody)
		return err == nil
	})
	return string(text)
}

// expectDenial sends a review that the webhook can only deny after it has read the Shoot.
func (p *process) expectDenial(t *testing.T, body io.Reader) (closing bool, err error) {
	answer, closing, err := p.send(t, http.MethodPost, "https://"+p.address+PathShootState, body)
	if err != nil {
		return false, err
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(answer, &review); err != nil {
		return false, err
	}
	if review.Response.Allowed || review.Response.AuditAnnotations["verdict"] != outcomeDenied {
		return false, fmt.Errorf("want a denial, got %s", answer)
	}
	return closing, nil
}

func TestServesButIsNotReadyDuringTheDrain(t *testing.T) {
	p := startProcess(t, serveWorld(saved()), "--drain-delay=1h")
	closing, err := p.expectDenial(t, bytes.NewReader(overwrite(older, false)))
	must(t, err)
	if closing {
		t.Error("the connection was closed before the drain")
	}

	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the webhook is not ready", func() bool { return !p.passes(t, "/readyz") })
	if !p.passes(t, "/healthz") {
		t.Error("the liveness probe fails during the drain")
	}
	// The first review uses the open connection, and the second needs a new one.
	for range 2 {
		closing, err := p.expectDenial(t, bytes.NewReader(overwrite(older, false)))
		must(t, err)
		if !closing {
			t.Error("the connection was kept open during the drain")
		}
	}
}

func TestReviewsInFlightAtTheEndOfTheDrainAreFinished(t *testing.T) {
	const reviews = 5
	arrived := make(chan struct{}, reviews)
	release := make(chan struct{})
	world := serveWorld(saved())
	p := startProcess(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/shoots/") {
			arrived <- struct{}{}
		}
		select {
		case <-release:
			world(w, r)
		case <-r.Context().Done():
		}
	}, "--drain-delay=50ms")

	body := overwrite(older, false)
	results := make(chan error, reviews)
	for range reviews {
		go func() {
			_, err := p.expectDenial(t, io.MultiReader(bytes.NewReader(body)))
			results <- err
		}()
	}
	inFlight := fmt.Sprintf("controller_runtime_webhook_requests_in_flight{webhook=%q} %d\n", PathShootState, reviews)
	eventually(t, "all reviews are in flight", func() bool {
		return len(arrived) == reviews && strings.Contains(p.metrics(t), inFlight)
	})

	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the webhook has stopped listening", func() bool {
		connection, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", p.address)
		if err == nil {
			_ = connection.Close()
		}
		return err != nil
	})
	close(release)
	for range reviews {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	must(t, p.wait())
}

// The chart's roles allow no list or watch, and a cached stage could be stale.
func TestEveryReviewReadsTheAPIServerAndNothingElseDoes(t *testing.T) {
	requests := make(chan string, 100)
	world := serveWorld(saved())
	p := startProcess(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.RequestURI()
		world(w, r)
	}, "--drain-delay=0")
	for range 2 {
		_, err := p.expectDenial(t, bytes.NewReader(overwrite(older, false)))
		must(t, err)
	}
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	must(t, p.wait())

	var got string
	for len(requests) > 0 {
		got += <-requests + "\n"
	}
	const perReview = "GET /apis/core.gardener.cloud/v1beta1/namespaces/garden-dev/shoots/shop\n" +
		"GET /apis/core.gardener.cloud/v1beta1/seeds/seed-a\n"
	if got != perReview+perReview {
		t.Errorf("got these requests:\n%s", got)
	}
}

func TestLogAndMetricsQuoteNoRequestOrResponse(t *testing.T) {
	p := startProcess(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Warning", `299 - "`+fixture.Canary+`"`)
		http.Error(w, fixture.Canary, http.StatusBadRequest)
	}, "--drain-delay=0")
	for _, body := range []string{
		string(overwrite(older, false)),
		string(review([]byte("{}"), []byte(`{"metadata":{"name":["`+fixture.Canary+`"]}}`), false)),
		`{"apiVersion":"` + fixture.Canary + `/a/b","kind":"AdmissionReview"}`,
		`{"request":{"dryRun":"` + fixture.Canary + `"}}`,
		fixture.Canary,
	} {
		_, _, err := p.send(t, http.MethodPost, "https://"+p.address+PathShootState, strings.NewReader(body))
		must(t, err)
	}

	metrics := p.metrics(t)
	for _, name := range []string{"go_goroutines", "process_start_time_seconds", metricPrefix + "certificate_expiry_timestamp_seconds", metricPrefix + "errors_total"} {
		if !strings.Contains(metrics, "\n"+name) {
			t.Errorf("the metric %s is missing", name)
		}
	}
	if fixture.Leaks(metrics) || strings.Contains(metrics, "garden-dev") {
		t.Errorf("the metrics hold a secret or a name:\n%s", metrics)
	}
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	must(t, p.wait())
	if log := p.log.String(); fixture.Leaks(log) || strings.Count(log, "Allowed without a check") != 5 {
		t.Error("want five unchecked requests in the log, and no secret")
	}
}
