package webhook

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
)

const (
	// probeGrace is how long a problem may last before it is logged. A new pod needs some seconds to join its Service.
	probeGrace = 30 * time.Second
	// probeRetry is the pause between two probes during that time.
	probeRetry = 2 * time.Second
	// readTimeout is for each step of a probe but the dry run, which may wait for the admission timeout.
	readTimeout = 5 * time.Second
)

// prober finds out whether this replica guards its cluster, and says so in a metric, the log and a report.
type prober struct {
	guard              *Guard
	role               probe.Role
	configuration, pod string
	certificates       certificateSource
	// behindProxy means that the API server may see another certificate than this replica's.
	behindProxy bool
	success     prometheus.Gauge

	// key is this replica's in the ConfigMap reports, where it last wrote published.
	key       string
	reports   kube.Ref
	published probe.Report
	// cutOff is what a replica that cannot reach its cluster has last answered, at cutOffAt.
	cutOff   string
	cutOffAt time.Time
	// troubledSince is zero while there is no problem, and logged is the problem in the log.
	troubledSince time.Time
	logged        string
}

func newProber(guard *Guard, o *options, certificates certificateSource) *prober {
	pod, _ := os.Hostname()
	return &prober{
		guard: guard, role: probe.Role(o.role), configuration: o.webhookConfiguration, certificates: certificates,
		behindProxy: o.certHost == "", pod: pod, key: strings.ToLower(rand.Text()),
		success: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: metricPrefix + "probe_success",
			Help: "1 if the last probe showed that the API server calls this webhook, and that it can decide.",
		}),
	}
}

// Start probes until ctx is done, and then reports that this replica has stopped.
func (p *prober) Start(ctx context.Context) error {
	_ = source.Poll(ctx, clock.RealClock{}, source.NoTimeout, func(ctx context.Context) (time.Duration, bool) {
		failure, others := p.round(ctx)
		if ctx.Err() != nil {
			return 0, true
		}
		if failure == nil {
			p.success.Set(1)
		} else {
			p.success.Set(0)
		}
		return p.note(errors.Join(failure, others), failure == nil, time.Now()), false
	})
	if p.reports.Name != "" {
		last := p.published
		last.Stopped = true
		// This fails after an uninstall, and otherwise the report expires.
		_ = p.publish(context.WithoutCancel(ctx), p.reports, last)
	}
	return nil
}

// round probes and publishes once. failure says why the cluster is not guarded, and others has the lesser problems.
func (p *prober) round(ctx context.Context) (failure, others error) {
	certificate, err := p.certificates.GetCertificate(nil)
	if err != nil {
		// Such a replica is not ready and gets no request, so it has nothing to report.
		return err, nil
	}
	configuration, err := p.readConfiguration(ctx)
	if err != nil {
		return err, nil
	}
	reports, ok := configuration.Reports()
	if !ok {
		return fmt.Errorf("the webhook configuration %s has no probe: upgrade the chart there", p.configuration), nil
	}
	r := probe.Report{Pod: p.pod, Version: kube.AgentVersion(), Mode: string(p.guard.Mode), Revision: configuration.Revision()}
	p.checkAccess(ctx, &r)
	if p.checkCalls(ctx, configuration, reports.Namespace, &r); r.Called.Answer == probe.Yes && !p.behindProxy {
		r.Called = checkTrust(configuration, certificate)
	}
	if ctx.Err() != nil {
		return ctx.Err(), nil
	}
	causes := append(configuration.Flaws(p.role), r.Called.Cause, r.Peers.Cause, r.ReadsCluster.Cause)
	if configuration.IsEdited() {
		causes = append(causes, "the rules or conditions of the webhook configuration are not the chart's")
	}
	return joinCauses(causes...),
		errors.Join(joinCauses(failedCause(r.ReadsGarden), r.SafetyCopies.Cause), p.publish(ctx, reports, r))
}

// failedCause leaves out an unknown, which is normal on a seed without shoots.
func failedCause(c probe.Check) string {
	if c.Answer == probe.No {
		return c.Cause
	}
	return ""
}

func joinCauses(causes ...string) error {
	if causes = slices.DeleteFunc(causes, func(cause string) bool { return cause == "" }); len(causes) > 0 {
		return errors.New(strings.Join(causes, "; "))
	}
	return nil
}

func (p *prober) readConfiguration(ctx context.Context) (*probe.Configuration, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	ref := kube.ValidatingWebhookConfigurations.Named("", p.configuration)
	configuration, err := kube.Read(ctx, p.guard.Cluster, ref, apijson.Parse[probe.Configuration])
	if configuration == nil && err == nil {
		err = fmt.Errorf("the webhook configuration %s does not exist", p.configuration)
	}
	return configuration, err
}

// publish writes this replica's report, and removes those of the replicas that are gone.
func (p *prober) publish(ctx context.Context, reports kube.Ref, r probe.Report) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	cluster := p.guard.Cluster
	configMap, err := kube.Read(ctx, cluster, reports, apijson.Parse[corev1.ConfigMap])
	if err != nil {
		return err
	}
	if configMap == nil {
		return fmt.Errorf("the ConfigMap %s/%s for the reports does not exist", reports.Namespace, reports.Name)
	}
	r.Time = cluster.Now().UTC().Truncate(time.Second)
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	data := map[string]*string{}
	for key, other := range configMap.Data {
		if !probe.ParseReport(other).IsCurrent(r.Time) {
			data[key] = nil
		}
	}
	data[p.key] = new(string(value))
	patch, err := json.Marshal(map[string]map[string]*string{"data": data})
	if err != nil {
		return err
	}
	p.reports, p.published = reports, r
	_, err = cluster.MergePatch(ctx, reports, patch)
	return err
}

// note logs a problem that lasts, once, and its end. It returns the pause before the next probe.
func (p *prober) note(problem error, isGuarding bool, now time.Time) time.Duration {
	log := p.guard.Log
	if problem == nil {
		if p.logged != "" {
			log.Info("The probe succeeds again")
		}
		p.troubledSince, p.logged = time.Time{}, ""
		return probe.Interval
	}
	if p.troubledSince.IsZero() {
		p.troubledSince = now
	}
	if now.Sub(p.troubledSince) < probeGrace {
		return probeRetry
	}
	if problem.Error() != p.logged {
		p.logged = problem.Error()
		if isGuarding {
			log.Warn("The probe has found a problem", "error", p.logged)
		} else {
			log.Error("The probe fails, so requests may pass unchecked", "error", p.logged)
		}
	}
	return probe.Interval
}
