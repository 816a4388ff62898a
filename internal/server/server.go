// Package server is the webhook's HTTP side: handlers, limits, metrics and the process's life cycle.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/machinestate/machinestate/internal/version"
)

// Main runs the webhook until it is told to stop, and returns the exit code.
func Main(args []string, stderr io.Writer) int {
	o := &options{}
	flags := o.flags()
	flags.SetOutput(stderr)
	err := flags.Parse(args)
	switch wantsVersion, _ := flags.GetBool("version"); {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case wantsVersion:
		fmt.Println("webhook", version.String())
		return 0
	case err == nil && flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if err = cmp.Or(err, o.validate()); err != nil {
		_, _ = fmt.Fprintln(stderr, "error:", err)
		return 2
	}

	handler := slog.NewJSONHandler(stderr, nil)
	crlog.SetLogger(logr.FromSlogHandler(handler))
	// client-go can quote response bodies, and those of the garden hold secrets.
	klog.SetLogger(logr.Discard())
	// net/http reports each connection that is closed before its handshake, as a TCP probe's is.
	log.SetOutput(io.Discard)
	logger := slog.New(handler)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	if err := run(ctx, o, logger); err != nil {
		logger.Error("Cannot serve", "error", err)
		return 1
	}
	return 0
}

// certificateSource keeps a serving certificate current.
type certificateSource interface {
	Start(context.Context) error
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

func run(stopping context.Context, o *options, logger *slog.Logger) error {
	host, port, err := o.hostPort()
	if err != nil {
		return err
	}
	guard := &Guard{Mode: Mode(o.mode), Strict: o.strict, Deadline: o.deadline, Log: logger}
	cluster, err := connect("the "+o.role, o.kubeconfig)
	if err != nil {
		return err
	}
	guard.Cluster = cluster
	if o.gardenKubeconfig != "" {
		if guard.Garden, err = connect("the garden", o.gardenKubeconfig); err != nil {
			return err
		}
	}

	var certificates certificateSource = &o.issuer
	o.issuer.Cluster, o.issuer.Log = cluster, logger
	if o.certDir != "" {
		if certificates, err = certwatcher.New(filepath.Join(o.certDir, "tls.crt"), filepath.Join(o.certDir, "tls.key")); err != nil {
			return fmt.Errorf("--cert-dir: %w", err)
		}
	}
	server := webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){func(config *tls.Config) {
		// Over HTTP/2, a request that waits for memory would hold up the others on its connection.
		config.GetCertificate, config.NextProtos, config.MinVersion = certificates.GetCertificate, []string{"http/1.1"}, tls.VersionTLS12
	}}})
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), expiryGauge(certificates))
	for path, handler := range guard.Handlers(o.role, registry) {
		server.Register(path, closeWhenDone(stopping, handler))
	}

	serving, stopServing := context.WithCancel(context.WithoutCancel(stopping))
	defer stopServing()
	group, serving := errgroup.WithContext(serving)
	group.Go(func() error { return certificates.Start(serving) })
	group.Go(func() error { return server.Start(serving) })
	group.Go(func() error { return serve(serving, o.healthAddress, probes(stopping, server.StartedChecker())) })
	group.Go(func() error {
		mux := http.NewServeMux()
		mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
		return serve(serving, o.metricsAddress, mux)
	})
	logger.Info("Starting", "version", version.String(), "role", o.role, "mode", o.mode, "comparesWithGarden", guard.Garden != nil)

	select {
	case <-stopping.Done():
		logger.Info("Draining", "delay", o.drainDelay.String())
		time.Sleep(o.drainDelay)
	case <-serving.Done():
	}
	stopServing()
	return group.Wait()
}

// closeWhenDone makes clients give up their connections during the drain, rather than lose them after it.
func closeWhenDone(stopping context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stopping.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// probes is ready from the first TLS handshake that succeeds until the drain begins.
func probes(stopping context.Context, handshake healthz.Checker) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case stopping.Err() != nil:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case handshake(r) != nil:
			http.Error(w, "TLS is not being served yet", http.StatusServiceUnavailable)
		default:
			_, _ = io.WriteString(w, "ok\n")
		}
	})
	return mux
}

func serve(ctx context.Context, address string, handler http.Handler) error {
	if address == off {
		return nil
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
