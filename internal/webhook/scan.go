package webhook

import (
	"context"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

const scanShootTimeout = time.Minute

var (
	scanFindings = prometheus.NewDesc("machinestate_scan_findings", "Findings of check in the last scan.",
		[]string{"shoot_namespace", "shoot_name", "rule", "severity", "transient"}, nil)
	scanIncomplete = prometheus.NewDesc("machinestate_scan_incomplete",
		"1 for an input that the last scan could not read, so that findings may be missing.",
		[]string{"shoot_namespace", "shoot_name", "input"}, nil)
	scanShoots      = prometheus.NewDesc("machinestate_scan_shoots", "Shoots in the last scan.", nil, nil)
	scanInterval    = prometheus.NewDesc("machinestate_scan_interval_seconds", "The pause between two scans.", nil, nil)
	scanLastSuccess = prometheus.NewDesc("machinestate_scan_last_success_timestamp_seconds",
		"When the last scan that listed the seed's shoots ended, or 0.", nil, nil)
)

// Scanner runs check on the shoots of a seed, one at a time, and exposes the findings of its last whole scan.
type Scanner struct {
	// Garden is optional.
	Seed, Garden *kube.Client
	Interval     time.Duration
	Strict       bool
	Log          *slog.Logger

	metrics atomic.Pointer[[]prometheus.Metric]
}

// Start scans until ctx is done. The jitter keeps the replicas apart.
func (s *Scanner) Start(ctx context.Context) error {
	wait.JitterUntilWithContext(ctx, s.scan, s.Interval, 0.1, true)
	return nil
}

func (s *Scanner) scan(ctx context.Context) {
	err := recovered(s.Log, func() error {
		listing, cancel := context.WithTimeout(ctx, scanShootTimeout)
		defer cancel()
		names, err := kube.List(listing, s.Seed, kube.Clusters, kube.Query{MetadataOnly: true}, func(data []byte) (*string, error) {
			return new(apijson.KeyOf(data).Name), nil
		})
		if err != nil {
			return err
		}
		var metrics []prometheus.Metric
		scanned := map[string]bool{}
		for _, name := range names {
			shoot := s.read(ctx, *name)
			// A series must not occur twice, even if two Clusters name one shoot.
			if shoot != nil && !scanned[shoot.ID()] {
				scanned[shoot.ID()] = true
				metrics = append(metrics, s.check(shoot)...)
			}
		}
		if ctx.Err() == nil {
			metrics = append(metrics, gauge(scanShoots, float64(len(scanned))), gauge(scanLastSuccess, float64(time.Now().Unix())))
			s.metrics.Store(&metrics)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		s.Log.Error("The scan has failed", "error", err.Error())
	}
}

func (s *Scanner) read(ctx context.Context, namespace string) *inspect.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, scanShootTimeout)
	defer cancel()
	return cluster.ControlPlane{Seed: s.Seed, Namespace: namespace}.Snapshot(ctx, s.Garden, wholeDecoderLimits)
}

func (s *Scanner) check(shoot *inspect.Snapshot) (metrics []prometheus.Metric) {
	for _, gap := range shoot.Gaps {
		if gap.Failed {
			s.Log.Warn("The scan is incomplete", "namespace", shoot.Namespace, "name", shoot.Name, "error", gap.Reason)
			metrics = append(metrics, gauge(scanIncomplete, 1, shoot.Namespace, shoot.Name, string(gap.Input)))
		}
	}
	counts := map[[3]string]float64{}
	for _, f := range validate.Check(shoot, validate.Options{Now: time.Now(), Strict: s.Strict}).Findings {
		counts[[3]string{f.Rule, string(f.Severity), strconv.FormatBool(f.Transient)}]++
	}
	for labels, count := range counts {
		metrics = append(metrics, gauge(scanFindings, count, shoot.Namespace, shoot.Name, labels[0], labels[1], labels[2]))
	}
	return metrics
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// Describe implements prometheus.Collector.
func (*Scanner) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{scanFindings, scanIncomplete, scanShoots, scanInterval, scanLastSuccess} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (s *Scanner) Collect(out chan<- prometheus.Metric) {
	out <- gauge(scanInterval, s.Interval.Seconds())
	metrics := s.metrics.Load()
	if metrics == nil {
		out <- gauge(scanLastSuccess, 0)
		return
	}
	for _, metric := range *metrics {
		out <- metric
	}
}
