package webhook

import (
	"context"
	"log/slog"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// keepTimeout lets a copy finish after its request has been answered.
	keepTimeout       = 30 * time.Second
	maxExpiryInterval = 10 * time.Minute
)

// SafetyCopies keeps and expires the garden role's safety copies. A failure is logged and counted, and never
// changes a verdict.
type SafetyCopies struct {
	keeper    safetycopy.Keeper
	retention time.Duration
	log       *slog.Logger
	errors    *prometheus.CounterVec
}

// The operations that can fail.
const (
	operationKeep   = "keep"
	operationExpire = "expire"
)

// NewSafetyCopies registers the metric of failures.
func NewSafetyCopies(garden *kube.Client, retention time.Duration, log *slog.Logger, registry prometheus.Registerer) *SafetyCopies {
	c := &SafetyCopies{
		keeper: safetycopy.Keeper{Garden: garden, Decode: newWholeDecoder().decodeSaved}, retention: retention, log: log,
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "safety_copy_errors_total", Help: "Failures to keep a safety copy, or to delete old ones.",
		}, []string{"operation"}),
	}
	c.errors.WithLabelValues(operationKeep)
	c.errors.WithLabelValues(operationExpire)
	registry.MustRegister(c.errors)
	return c
}

// keep starts to copy what a write saves. The write should wait for the result, so that no later one can come first.
func (c *SafetyCopies) keep(ctx context.Context, old, current *inspect.ShootState,
	readShoot func() (*gardencorev1beta1.Shoot, error)) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
		defer cancel()
		err := recovered(c.log, func() error {
			shoot, err := readShoot()
			if err != nil {
				// The verdict's read has less time.
				shoot, err = kube.Read(ctx, c.keeper.Garden, kube.Shoots.Named(current.Namespace, current.Name), source.ParseShoot)
			}
			if shoot == nil {
				return err
			}
			return c.keeper.Keep(ctx, shoot, old, current)
		})
		if err != nil {
			c.errors.WithLabelValues(operationKeep).Inc()
			c.log.Error("No safety copy was kept", "namespace", current.Namespace, "name", current.Name, "error", err.Error())
		}
	}()
	return done
}

// Start deletes old copies until ctx is done.
func (c *SafetyCopies) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := safetycopy.Expire(ctx, c.keeper.Garden, c.retention, time.Now()); err != nil && ctx.Err() == nil {
			c.errors.WithLabelValues(operationExpire).Inc()
			c.log.Error("Old safety copies were not deleted", "error", err.Error())
		}
	}, min(max(c.retention/4, time.Second), maxExpiryInterval))
	return nil
}
