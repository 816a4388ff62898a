package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/utils/ptr"
	cradmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// Guard turns admission requests into verdicts, and verdicts into responses, logs and metrics.
type Guard struct {
	Mode     Mode
	Strict   bool
	Deadline time.Duration
	Log      *slog.Logger
	// Cluster is the guarded cluster. Garden is optional, and only the seed role uses it.
	Cluster, Garden *kube.Client
	// SafetyCopies is optional, and only the garden role uses it.
	SafetyCopies *SafetyCopies
	// Decode replaces the bounded decoder, so that a benchmark can compare another.
	Decode func(context.Context, inspect.Source, []byte) *inspect.Copy

	metrics *metrics
}

// Handlers registers the metrics, and returns the role's handlers by path.
func (g *Guard) Handlers(role string, registry prometheus.Registerer) map[string]http.Handler {
	if g.Decode == nil {
		g.Decode = newDecodeLimiter().decode
	}
	g.metrics = newMetrics(registry, g.Mode)
	bodies := newBodyLimiter()
	handlers := map[string]http.Handler{}
	for _, route := range routes {
		if route.role != role {
			continue
		}
		webhook := &cradmission.Webhook{
			Handler: cradmission.HandlerFunc(func(ctx context.Context, request cradmission.Request) cradmission.Response {
				markDecoded(ctx)
				return g.handle(ctx, route, &request.AdmissionRequest)
			}),
			// controller-runtime's errors about a request that it cannot decode may quote the request.
			LogConstructor: func(logr.Logger, *cradmission.Request) logr.Logger { return logr.Discard() },
		}
		handlers[route.path] = g.metrics.instrument(route, serveReviews(bodies, webhook, func(err error) admissionv1.AdmissionResponse {
			g.record(route.path, &admissionv1.AdmissionRequest{}, admission.Verdict{}, err)
			return g.respond(admission.Verdict{}, err).AdmissionResponse
		}))
	}
	return handlers
}

func (g *Guard) handle(ctx context.Context, route route, request *admissionv1.AdmissionRequest) cradmission.Response {
	verdict, err := g.evaluate(ctx, route, request)
	// A dry run gets the same response, but is neither logged nor counted.
	if !ptr.Deref(request.DryRun, false) {
		g.record(route.path, request, verdict, err)
	}
	return g.respond(verdict, err)
}

var errPanic = errors.New("the webhook panicked")

// recovered turns a panic of run into errPanic.
func recovered(log *slog.Logger, run func() error) (err error) {
	defer func() {
		if recover() != nil {
			// The panic's value is left out, since it could hold anything.
			log.Error("Panic", "stack", string(debug.Stack()))
			err = errPanic
		}
	}()
	return run()
}

func (g *Guard) evaluate(ctx context.Context, route route, request *admissionv1.AdmissionRequest) (verdict admission.Verdict, err error) {
	if request.Operation != admissionv1.Create && request.Operation != admissionv1.Update {
		return verdict, nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.Deadline)
	defer cancel()
	decode := func(source inspect.Source, raw []byte) *inspect.Copy {
		g.metrics.stateBytes.WithLabelValues(string(source)).Observe(float64(len(raw)))
		return g.Decode(ctx, source, raw)
	}
	err = recovered(g.Log, func() (err error) {
		verdict, err = route.review(g, ctx, request, admission.Options{Now: time.Now(), Strict: g.Strict, Decode: decode})
		return err
	})
	return verdict, err
}

func (g *Guard) respond(verdict admission.Verdict, err error) cradmission.Response {
	response := cradmission.Allowed("")
	if verdict.Rule != "" {
		response.AuditAnnotations = map[string]string{"rule": verdict.Rule, "verdict": outcomeOf(verdict), "mode": string(g.Mode)}
	}
	if verdict.Override != nil {
		response.AuditAnnotations["override"] = verdict.Override.String()
	}
	// A warning must be one line. The other lines only say how to get past a denial.
	firstLine, _, _ := strings.Cut(verdict.Message, "\n")
	switch {
	case verdict.Denied && g.Mode == Enforce:
		response.Allowed = false
		response.Result = cradmission.Denied(verdict.Message).Result
	case verdict.Denied && g.Mode == Warn:
		response.Warnings = append(response.Warnings, sanitizeWarning("Would be denied in mode enforce: "+firstLine))
	case verdict.Rule != "" && g.Mode != Audit:
		response.Warnings = append(response.Warnings, sanitizeWarning(firstLine))
	}
	if err != nil {
		response.Warnings = append(response.Warnings,
			sanitizeWarning("machinestate could not check this request, and allows it: "+err.Error()))
	}
	return response
}

// sanitizeWarning shortens the text and replaces control characters. Otherwise the API server drops it.
func sanitizeWarning(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, words.Clip(text, 2000))
}

const (
	outcomeAllowed    = "allowed"
	outcomeWarned     = "warned"
	outcomeOverridden = "overridden"
	outcomeDenied     = "denied"
)

func outcomeOf(verdict admission.Verdict) string {
	switch {
	case verdict.Denied:
		return outcomeDenied
	case verdict.Override != nil:
		return outcomeOverridden
	case verdict.Rule != "":
		return outcomeWarned
	default:
		return outcomeAllowed
	}
}

func (g *Guard) record(path string, request *admissionv1.AdmissionRequest, verdict admission.Verdict, err error) {
	outcome := outcomeOf(verdict)
	g.metrics.verdicts.WithLabelValues(path, outcome, verdict.Rule).Inc()
	if outcome == outcomeAllowed && err == nil {
		return
	}
	log := g.Log.With("path", path, "namespace", request.Namespace, "name", request.Name,
		"user", request.UserInfo.Username, "uid", request.UID)
	if err != nil {
		g.metrics.errors.WithLabelValues(path, reasonOf(err)).Inc()
		log.Error("Allowed without a check", "error", err.Error())
	}
	if verdict.Override != nil {
		log = log.With("reason", verdict.Override.Reason, "expires", verdict.Override.Expires)
	}
	if outcome != outcomeAllowed {
		g.metrics.shoots.record(verdictKind{path: path, outcome: outcome, rule: verdict.Rule}, verdict.Shoot)
		message, _, _ := strings.Cut(verdict.Message, "\n")
		log.Warn("Verdict", "verdict", outcome, "mode", g.Mode, "rule", verdict.Rule, "message", message, "change", verdict.Change)
	}
}
