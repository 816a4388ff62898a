package webhook

import (
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
)

const (
	// shootVerdictLifetime is the time for which the chart's alerts fire after a verdict.
	shootVerdictLifetime = 30 * time.Minute
	// maxShootsPerKind is not shared between kinds, so that a flood of warnings leaves room for a denial.
	maxShootsPerKind = 100
)

// verdictKind has the labels that a verdict shares with the counter of verdicts.
type verdictKind struct{ path, outcome, rule string }

// shootVerdicts exposes when each shoot last got a verdict other than allowed. It is a time and no counter, because
// increase() misses the first event of a new series.
type shootVerdicts struct {
	desc  *prometheus.Desc
	clock clock.PassiveClock

	mutex sync.Mutex
	last  map[verdictKind]map[types.NamespacedName]time.Time
}

func newShootVerdicts(mode Mode, clock clock.PassiveClock) *shootVerdicts {
	return &shootVerdicts{
		desc: prometheus.NewDesc(metricPrefix+"last_verdict_timestamp_seconds",
			"When a shoot last got this verdict, for 30 minutes. Shoots that cannot be named share a series without names.",
			[]string{"path", "verdict", "rule", "shoot_namespace", "shoot_name"}, prometheus.Labels{"mode": string(mode)}),
		clock: clock,
		last:  map[verdictKind]map[types.NamespacedName]time.Time{},
	}
}

// record drops no verdict: past the bound, or without usable names, it goes to the series that has none.
func (v *shootVerdicts) record(kind verdictKind, shoot types.NamespacedName) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.expire()
	if v.last[kind] == nil {
		v.last[kind] = map[types.NamespacedName]time.Time{}
	}
	shoots := v.last[kind]
	if _, isKnown := shoots[shoot]; !isKnown && (len(shoots) >= maxShootsPerKind || !hasValidNames(shoot)) {
		shoot = types.NamespacedName{}
	}
	shoots[shoot] = v.clock.Now()
}

// hasValidNames matters because an alert puts the names into a command, and nothing validates the Shoot in a Cluster.
func hasValidNames(shoot types.NamespacedName) bool {
	return len(validation.IsDNS1123Label(shoot.Name)) == 0 &&
		(shoot.Namespace == "" || len(validation.IsDNS1123Label(shoot.Namespace)) == 0)
}

func (v *shootVerdicts) expire() {
	oldest := v.clock.Now().Add(-shootVerdictLifetime)
	for _, shoots := range v.last {
		maps.DeleteFunc(shoots, func(_ types.NamespacedName, at time.Time) bool { return at.Before(oldest) })
	}
}

// Describe implements prometheus.Collector.
func (v *shootVerdicts) Describe(out chan<- *prometheus.Desc) { out <- v.desc }

// Collect implements prometheus.Collector.
func (v *shootVerdicts) Collect(out chan<- prometheus.Metric) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.expire()
	for kind, shoots := range v.last {
		for shoot, at := range shoots {
			out <- gauge(v.desc, float64(at.Unix()), kind.path, kind.outcome, kind.rule, shoot.Namespace, shoot.Name)
		}
	}
}
