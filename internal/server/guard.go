package server

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/utils/ptr"
	cradmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// The webhook's paths.
const (
	PathWorker     = "/validate-worker"
	PathBinding    = "/validate-binding"
	PathShootState = "/validate-shootstate"
)

// Guard turns admission requests into verdicts, and verdicts into responses, logs and metrics.
type Guard struct {
	Mode     Mode
	Strict   bool
	Deadline time.Duration
	Log      *slog.Logger
	// Cluster is the guarded one. Garden is optional, and for the seed role.
	Cluster, Garden *kube.Client
	// Decode replaces the bounded decoder, so that a benchmark can compare another.
	Decode func(context.Context, inspect.Source, []byte) *inspect.Copy

	metrics *metrics
}

// judge is one of the verdicts, with the parsing of its request.
type judge func(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error)

// Handlers returns the role's handlers by path.
func (g *Guard) Handlers(role string, registry prometheus.Registerer) map[string]http.Handler {
	judges := map[string]judge{PathWorker: g.judgeWorker}
	if role == roleGarden {
		judges = map[string]judge{PathBinding: g.judgeBinding, PathShootState: g.judgeShootState}
	}
	if g.Decode == nil {
		g.Decode = newLanes().decode
	}
	g.metrics = newMetrics(registry, g.Mode, slices.Collect(maps.Keys(judges)))
	bodies := newBodyBudget()
	handlers := map[string]http.Handler{}
	for path, judge := range judges {
		handlers[path] = g.metrics.timed(path, bodies.limit(&cradmission.Webhook{
			Handler: cradmission.HandlerFunc(func(ctx context.Context, request cradmission.Request) cradmission.Response {
				return g.handle(ctx, path, judge, &request.AdmissionRequest)
			}),
			// Its errors about a request that it cannot decode may quote the request.
			LogConstructor: func(logr.Logger, *cradmission.Request) logr.Logger { return logr.Discard() },
		}))
	}
	return handlers
}

var errPanic = errors.New("the webhook has panicked")

func (g *Guard) evaluate(ctx context.Context, judge judge, request *admissionv1.AdmissionRequest) (verdict admission.Verdict, err error) {
	defer func() {
		if recover() != nil {
			// The panic's value is left out, since it could hold anything.
			g.Log.Error("Panic", "stack", string(debug.Stack()))
			verdict, err = admission.Verdict{}, errPanic
		}
	}()
	if request.Operation != admissionv1.Create && request.Operation != admissionv1.Update {
		return verdict, nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.Deadline)
	defer cancel()
	return judge(ctx, request, admission.Options{Now: time.Now(), Strict: g.Strict, Decode: func(source inspect.Source, raw []byte) *inspect.Copy {
		g.metrics.stateBytes.WithLabelValues(string(source)).Observe(float64(len(raw)))
		return g.Decode(ctx, source, raw)
	}})
}

func (g *Guard) handle(ctx context.Context, path string, judge judge, request *admissionv1.AdmissionRequest) cradmission.Response {
	verdict, err := g.evaluate(ctx, judge, request)
	// A dry run gets the same answer, and leaves no trace in the logs or the counters.
	if !ptr.Deref(request.DryRun, false) {
		g.record(path, request, verdict, err)
	}

	response := cradmission.Allowed("")
	if verdict.Rule != "" {
		response.AuditAnnotations = map[string]string{"rule": verdict.Rule, "verdict": outcomeOf(verdict), "mode": string(g.Mode)}
	}
	if verdict.Override != nil {
		response.AuditAnnotations["override"] = verdict.Override.String()
	}
	// A warning is one line, and only a denial needs the way out that follows the first.
	firstLine, _, _ := strings.Cut(verdict.Message, "\n")
	switch {
	case verdict.Denied && g.Mode == Enforce:
		response.Allowed, response.Result = false, cradmission.Denied(verdict.Message).Result
	case verdict.Denied && g.Mode == Warn:
		response.Warnings = append(response.Warnings, warning("Would be denied in mode enforce: "+firstLine))
	case verdict.Rule != "" && g.Mode != Audit:
		response.Warnings = append(response.Warnings, warning(firstLine))
	}
	if err != nil {
		response.Warnings = append(response.Warnings, warning("machinestate could not check this request, and allows it: "+err.Error()))
	}
	return response
}

// warning drops what the API server refuses to pass on.
func warning(text string) string {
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
	log := g.Log.With("path", path, "namespace", request.Namespace, "name", request.Name, "user", request.UserInfo.Username, "uid", request.UID)
	if err != nil {
		g.metrics.errors.WithLabelValues(path, reasonOf(err)).Inc()
		log.Error("Allowed without a check", "error", err.Error())
	}
	if verdict.Override != nil {
		log = log.With("reason", verdict.Override.Reason, "expires", verdict.Override.Expires)
	}
	if outcome != outcomeAllowed {
		message, _, _ := strings.Cut(verdict.Message, "\n")
		log.Warn("Verdict", "verdict", outcome, "mode", g.Mode, "rule", verdict.Rule, "message", message, "change", verdict.Change)
	}
}
