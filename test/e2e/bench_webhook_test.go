package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	certutil "k8s.io/client-go/util/cert"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// target is a webhook process on loopback, with a client that trusts it.
type target struct {
	*landscape.Replica
	client *http.Client
}

// startTarget starts the webhook or, if peer is set, this test binary as that peer.
func startTarget(b *testing.B, peer, role string) *target {
	b.Helper()
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(b, err)
	dir := b.TempDir()
	must(b, errors.Join(os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)))
	program := land().Bin("webhook")
	args := []string{"--cert-dir=" + dir, "--kubeconfig=" + land().Kubeconfig}
	if peer == "" {
		args = append(args, "--role="+role)
	} else {
		b.Setenv(peerVariable, peer)
		program = os.Args[0]
	}
	replica, err := landscape.StartReplica(b.Context(), program, args...)
	must(b, err)
	b.Cleanup(func() { must(b, replica.Kill()) })
	roots, err := certutil.NewPoolFromBytes(certificate)
	must(b, err)
	return &target{replica, &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 64}}}
}

func review[T any](old, current T) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"UPDATE","oldObject":%s,"object":%s}}`,
		fixture.JSON(old), fixture.JSON(current))
}

// load sends a fixed number of requests. Each must be allowed, and have a warning only if wantWarning is set.
func (t *target) load(ctx context.Context, path string, body []byte, clients, each int, wantWarning bool) ([]time.Duration, error) {
	latencies := make([]time.Duration, clients*each)
	var group errgroup.Group
	for c := range clients {
		group.Go(func() error {
			for i := range each {
				start := time.Now()
				request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+t.Address+path, bytes.NewReader(body))
				if err != nil {
					return err
				}
				request.Header.Set("Content-Type", "application/json")
				response, err := t.client.Do(request)
				if err != nil {
					return err
				}
				answer, err := io.ReadAll(response.Body)
				latencies[c*each+i] = time.Since(start)
				if err := errors.Join(err, response.Body.Close()); err != nil {
					return err
				}
				if !bytes.Contains(answer, []byte(`"allowed":true`)) || bytes.Contains(answer, []byte("warnings")) != wantWarning {
					return fmt.Errorf("unexpected response: %s", answer)
				}
			}
			return nil
		})
	}
	return latencies, group.Wait()
}

func BenchmarkWebhookLeavesStateAlone(b *testing.B) {
	worker := largeWorld().Worker
	body := review(worker, worker)
	targets := []*target{startTarget(b, "", "seed"), startTarget(b, peerAllowAll, "")}
	var samples [2][]time.Duration
	for round := range 21 {
		for i, t := range targets {
			latencies, err := t.load(b.Context(), webhook.PathWorker, body, 4, 250, false)
			must(b, err)
			// The first round warms up.
			if round > 0 {
				samples[i] = append(samples[i], latencies...)
			}
		}
	}
	own := percentile(samples[0], 0.99)
	other := percentile(samples[1], 0.99)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(own), "p99-ms")
	b.ReportMetric(milliseconds(other), "peer-p99-ms")
	b.ReportMetric(float64(own)/float64(other), "times-the-p99")
}

// savedAgain returns a function that builds the review of a migrating shoot's second save.
func savedAgain(b *testing.B) func(raw []byte) []byte {
	b.Helper()
	w := largeWorld()
	first := asGardenerStores(b, w.State())
	s := create(b, w.DropObjects())
	do(b, s.Bind, s.BeginMigrate)
	w.Now = time.Now().Add(time.Minute)
	old := w.SetSaved(first).ShootState.DeepCopy()
	return func(raw []byte) []byte {
		if raw == nil {
			// The same machines in other bytes, so that both states must be decoded.
			raw = fixture.Compress(inspect.Decode(inspect.SourceShootState, first).State.Plain())
		}
		return review(old, w.SetSaved(raw).ShootState)
	}
}

func BenchmarkWebhookShootStateUpdate(b *testing.B) {
	const clients, each = 16, 2
	body := savedAgain(b)(nil)
	ours := startTarget(b, "", "garden")
	peer := startTarget(b, peerGardener, "")
	send := func(t *target) func() {
		return func() {
			_, err := t.load(b.Context(), webhook.PathShootState, body, clients, each, false)
			must(b, err)
		}
	}
	race(b, 5, send(ours), send(peer))
	b.ReportMetric(peakMiB(ours.Process.Pid), "MiB")
	b.ReportMetric(peakMiB(peer.Process.Pid), "peer-MiB")
}

// 24 clients send state past the limits, while one more sends a normal update.
func BenchmarkWebhookPastTheLimits(b *testing.B) {
	bodyWith := savedAgain(b)
	ours := startTarget(b, "", "garden")
	normal := bodyWith(nil)
	var flood errgroup.Group
	for _, raw := range pastLimits() {
		body := bodyWith(raw)
		flood.Go(func() error {
			_, err := ours.load(b.Context(), webhook.PathShootState, body, 8, 20, true)
			return err
		})
	}
	latencies, err := ours.load(b.Context(), webhook.PathShootState, normal, 1, 15, false)
	must(b, errors.Join(err, flood.Wait()))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(slices.Max(latencies)), "usual-worst-ms")
	b.ReportMetric(peakMiB(ours.Process.Pid), "MiB")
}
