package webhook

import (
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const metricPrefix = "machinestate_webhook_"

// metrics does not grow with the landscape: only shoots has labels with names, and it is bounded.
type metrics struct {
	verdicts, errors     *prometheus.CounterVec
	duration, stateBytes *prometheus.HistogramVec
	shoots               *shootVerdicts
}

// The reasons for which a request is allowed without a check.
const (
	reasonPanic   = "panic"
	reasonLimit   = "limit"
	reasonAPI     = "api"
	reasonRequest = "request"
)

func newMetrics(registry prometheus.Registerer, mode Mode) *metrics {
	m := &metrics{
		verdicts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "verdicts_total", Help: "Verdicts, excluding dry runs. A denied request is rejected only in mode enforce.",
			ConstLabels: prometheus.Labels{"mode": string(mode)},
		}, []string{"path", "verdict", "rule"}),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "errors_total", Help: "Requests that were allowed because they could not be checked.",
		}, []string{"path", "reason"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + "request_duration_seconds", Help: "Time to answer a request, waiting included.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 3, 10),
		}, []string{"path"}),
		stateBytes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + "state_bytes", Help: "Stored size of the copies that were decoded.",
			Buckets: prometheus.ExponentialBuckets(1536, 2, 12),
		}, []string{"source"}),
		shoots: newShootVerdicts(mode, clock.RealClock{}),
	}
	registry.MustRegister(m.verdicts, m.errors, m.duration, m.stateBytes, m.shoots)
	return m
}

func reasonOf(err error) string {
	var limit *inspect.LimitError
	var api *kube.Error
	switch {
	case errors.Is(err, errPanic):
		return reasonPanic
	case errors.As(err, &limit):
		return reasonLimit
	case errors.As(err, &api):
		return reasonAPI
	default:
		return reasonRequest
	}
}

// instrument times a route's requests, and creates its series: increase() misses the first event of a
// series that does not start at 0.
func (m *metrics) instrument(route route, next http.Handler) http.Handler {
	for _, rule := range route.rules {
		for _, outcome := range []string{outcomeDenied, outcomeOverridden, outcomeWarned} {
			m.verdicts.WithLabelValues(route.path, outcome, rule)
		}
	}
	for _, reason := range []string{reasonPanic, reasonLimit, reasonAPI, reasonRequest} {
		m.errors.WithLabelValues(route.path, reason)
	}
	duration := m.duration.WithLabelValues(route.path)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		next.ServeHTTP(w, r)
		duration.Observe(time.Since(start).Seconds())
	})
}

func newExpiryGauge(certificates certificateSource) prometheus.GaugeFunc {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: metricPrefix + "certificate_expiry_timestamp_seconds", Help: "When the serving certificate expires, or 0 without one.",
	}, func() float64 {
		if certificate, _ := certificates.GetCertificate(nil); certificate != nil && certificate.Leaf != nil {
			return float64(certificate.Leaf.NotAfter.Unix())
		}
		return 0
	})
}
