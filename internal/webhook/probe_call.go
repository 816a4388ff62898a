package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	cradmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/webhook/certs"
)

const (
	// dryRunTimeout is longer than the probe's admission timeout, so that the API server can say what has failed.
	dryRunTimeout = 15 * time.Second
	// dryRuns is how many a round sends. The Service picks a replica for each.
	dryRuns = 4
)

// handler answers the probe of any replica. It reads first, as a review does, because a replica that is cut off from
// the API server stays ready and cannot report. It should stay ready: after an outage, all would be unready when the retries come.
func (p *prober) handler() http.Handler {
	const mostBytes = 64 << 10
	webhook := http.MaxBytesHandler(&cradmission.Webhook{
		Handler: cradmission.HandlerFunc(func(ctx context.Context, _ cradmission.Request) cradmission.Response {
			ctx, cancel := context.WithTimeout(ctx, min(p.guard.Deadline, readTimeout))
			defer cancel()
			// Discovery needs no permission, and checkAccess asks about those.
			if _, err := p.guard.Cluster.WithoutRetries().Serves(ctx, kube.ConfigMaps); err != nil {
				return cradmission.Allowed("").WithWarnings(sanitizeWarning(probe.WarningCutOff + "in pod " + p.pod + ", " + err.Error()))
			}
			return cradmission.Allowed("").WithWarnings(probe.Warning)
		}),
		LogConstructor: func(logr.Logger, *cradmission.Request) logr.Logger { return logr.Discard() },
	}, mostBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The API server would send every probe to this replica, and never verify a certificate again.
		w.Header().Set("Connection", "close")
		webhook.ServeHTTP(w, r)
	})
}

// checkCalls sends a round's dry runs until one fails. It also fills in whether a replica has said that it is cut off,
// which counts for some rounds, because one can miss that replica.
func (p *prober) checkCalls(ctx context.Context, configuration *probe.Configuration, namespace string, r *probe.Report) {
	for range dryRuns {
		var cutOff string
		if r.Called, cutOff = p.dryRun(ctx, configuration, namespace); cutOff != "" {
			p.cutOff, p.cutOffAt = cutOff, time.Now()
		}
		if r.Called.Answer != probe.Yes || cutOff != "" {
			break
		}
	}
	if r.Peers = (probe.Check{Answer: probe.Yes}); time.Since(p.cutOffAt) < probe.MaxAge {
		r.Peers = probe.Check{Answer: probe.No, Cause: p.cutOff}
	}
}

// dryRun sends one probe. In the garden it goes to gardener-apiserver, which has a way of its own to the webhook.
func (p *prober) dryRun(ctx context.Context, configuration *probe.Configuration, namespace string) (called probe.Check, cutOff string) {
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	resource, kind := kube.ConfigMaps, "ConfigMap"
	if p.role == probe.Garden {
		resource, kind = kube.ShootStates, "ShootState"
	}
	// A cluster's policy that accepts the chart's objects then accepts this one.
	labels := map[string]string{probe.ObjectLabel: "true"}
	maps.Copy(labels, configuration.Labels)
	object, err := json.Marshal(metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: resource.GroupVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: probe.ObjectName, Labels: labels},
	})
	if err != nil {
		return describeFailedProbe(err), ""
	}
	warnings, err := p.guard.Cluster.DryRunApply(ctx, resource.Named(namespace, probe.ObjectName), object)
	for _, warning := range warnings {
		if cause, isCutOff := strings.CutPrefix(warning, probe.WarningCutOff); isCutOff {
			return probe.Check{Answer: probe.Yes}, cause
		}
	}
	if slices.Contains(warnings, probe.Warning) {
		return probe.Check{Answer: probe.Yes}, ""
	}
	return describeFailedProbe(err), ""
}

func describeFailedProbe(err error) probe.Check {
	if err == nil {
		return probe.Check{Answer: probe.No, Cause: "the API server has accepted the probe without calling the webhook"}
	}
	// The entry of the probe fails closed, so that the API server tells the cause. The object holds nothing.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		_, cause, hasFailed := strings.Cut(status.ErrStatus.Message, fmt.Sprintf("failed calling webhook %q: ", probe.EntryName))
		switch {
		case strings.Contains(cause, "could not find the requested resource"):
			return probe.Check{Answer: probe.Unknown, Cause: "a replica of an earlier release still serves, which does not know the probe"}
		case hasFailed:
			return probe.Check{Answer: probe.No, Cause: words.Clip(strings.TrimPrefix(cause, "failed to call webhook: "), 500)}
		}
	}
	return probe.Check{Answer: probe.Unknown, Cause: "the dry run of " + probe.ObjectName + " has failed: " + err.Error()}
}

// checkTrust verifies this replica's certificate as the API server would. The dry runs can all go to other replicas.
func checkTrust(configuration *probe.Configuration, certificate *tls.Certificate) probe.Check {
	hook := configuration.Webhook(probe.EntryName)
	if len(hook.ClientConfig.CABundle) == 0 {
		// The API server then uses its own roots, which are not known here.
		return probe.Check{Answer: probe.Yes}
	}
	cas, err := certutil.ParseCertsPEM(hook.ClientConfig.CABundle)
	if err == nil {
		err = (&certs.Identity{Certificate: *certificate, CAs: cas}).Verify(probe.Address(hook).Hostname(), time.Now())
	}
	if err != nil {
		return probe.Check{Answer: probe.No, Cause: "its certificate does not fit the configuration's caBundle and address: " + err.Error()}
	}
	return probe.Check{Answer: probe.Yes}
}
