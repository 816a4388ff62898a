package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/webhook/certs"
)

// shutdownTimeout is how long reviews in flight may take after the drain.
const shutdownTimeout = time.Minute

// certificateSource keeps a serving certificate current.
type certificateSource interface {
	manager.Runnable
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// run serves until terminating is done, and then for the drain delay.
func run(terminating context.Context, o *options, logger *slog.Logger) error {
	host, port, err := o.hostPort()
	if err != nil {
		return err
	}
	cluster, config, err := connect("the "+o.role, o.kubeconfig)
	if err != nil {
		return err
	}
	guard := &Guard{Mode: Mode(o.mode), Strict: o.strict, Deadline: o.deadline, Log: logger, Cluster: cluster}
	if o.gardenKubeconfig != "" {
		if guard.Garden, _, err = connect("the garden", o.gardenKubeconfig); err != nil {
			return err
		}
	}
	certificates, err := newCertificateSource(o, cluster, logger)
	if err != nil {
		return err
	}

	mgr, err := manager.New(config, manager.Options{
		WebhookServer:           newWebhookServer(host, port, certificates),
		Metrics:                 metricsserver.Options{BindAddress: o.metricsAddress},
		GracefulShutdownTimeout: new(shutdownTimeout),
		// A cached stage can be stale, so a read through the manager's client must not start an informer.
		Cache: cache.Options{ReaderFailOnMissingInformer: true},
	})
	if err != nil {
		return err
	}
	if err := addPeriodicWork(mgr, o, guard); err != nil {
		return err
	}
	drain := drain{terminating: terminating, delay: o.drainDelay, log: logger}
	for path, handler := range guard.Handlers(o.role, crmetrics.Registry) {
		mgr.GetWebhookServer().Register(path, drain.wrap(handler))
	}
	prober := newProber(guard, o, certificates)
	mgr.GetWebhookServer().Register(probe.Path, drain.wrap(prober.handler()))
	if o.webhookConfiguration != "" {
		if err := errors.Join(mgr.Add(prober), crmetrics.Registry.Register(prober.success)); err != nil {
			return err
		}
	}
	if err := errors.Join(
		mgr.Add(certificates),
		crmetrics.Registry.Register(newExpiryGauge(certificates)),
		addHealthServer(mgr, o.healthAddress, logger,
			drain.checkReady, hasCertificate(certificates), mgr.GetWebhookServer().StartedChecker()),
	); err != nil {
		return err
	}

	logger.Info("Starting", "version", kube.AgentVersion(), "role", o.role, "mode", o.mode, "comparesWithGarden", guard.Garden != nil)
	return drain.run(mgr)
}

func addPeriodicWork(mgr manager.Manager, o *options, guard *Guard) error {
	switch {
	case o.safetyCopies:
		guard.SafetyCopies = NewSafetyCopies(guard.Cluster, o.safetyCopyRetention, guard.Log, crmetrics.Registry)
		return mgr.Add(guard.SafetyCopies)
	case o.scanInterval > 0:
		scanner := &Scanner{Seed: guard.Cluster, Garden: guard.Garden, Interval: o.scanInterval, Strict: o.strict, Log: guard.Log}
		return errors.Join(mgr.Add(scanner), crmetrics.Registry.Register(scanner))
	default:
		return nil
	}
}

func newCertificateSource(o *options, cluster *kube.Client, logger *slog.Logger) (certificateSource, error) {
	keeper := &certs.Keeper{Cluster: cluster, Configuration: o.webhookConfiguration, Interval: o.certCheckInterval, Log: logger}
	switch {
	case o.certSecret != "":
		keeper.Source = certs.Issuer{Cluster: cluster, Secret: o.certSecretRef(), Host: o.certHost, Log: logger}
		return keeper, nil
	case o.publishCA:
		cas, err := o.givenCAs()
		keeper.Source = certs.Folder{Path: o.certDir, CAs: cas, Host: o.certHost}
		return keeper, err
	default:
		watcher, err := certwatcher.New(filepath.Join(o.certDir, "tls.crt"), filepath.Join(o.certDir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("--cert-dir: %w", err)
		}
		return watcher, nil
	}
}

func newWebhookServer(host string, port int, certificates certificateSource) crwebhook.Server {
	configure := func(config *tls.Config) {
		config.GetCertificate = certificates.GetCertificate
		config.MinVersion = tls.VersionTLS12
		// Over HTTP/2, a request that waits for memory would block the others on its connection.
		config.NextProtos = []string{"http/1.1"}
	}
	return crwebhook.NewServer(crwebhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){configure}})
}
