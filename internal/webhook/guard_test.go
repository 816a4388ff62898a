package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// harness is a Guard in front of a fake API server. The end-to-end tests use real ones.
type harness struct {
	*Guard
	handlers map[string]http.Handler
	registry *prometheus.Registry
	log      bytes.Buffer
	// api may be replaced before the first request.
	api http.HandlerFunc
}

// serveWorld answers each get with the World's object of that resource.
func serveWorld(w *fixture.World) http.HandlerFunc {
	objects := map[string][]byte{
		"clusters":    fixture.JSON(w.Cluster()),
		"shoots":      fixture.JSON(w.Shoot),
		"seeds":       fixture.JSON(w.Seeds[0]),
		"shootstates": fixture.JSON(w.ShootState),
	}
	return func(out http.ResponseWriter, r *http.Request) {
		_, _ = out.Write(objects[filepath.Base(filepath.Dir(r.URL.Path))])
	}
}

func newHarness(t testing.TB, w *fixture.World, guard Guard) *harness {
	t.Helper()
	h := &harness{Guard: &guard, registry: prometheus.NewRegistry(), api: serveWorld(w)}
	api := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { h.api(out, r) }))
	t.Cleanup(api.Close)
	cluster, err := kube.New("the cluster", &rest.Config{Host: api.URL})
	must(t, err)
	h.Cluster = cluster
	h.Mode = cmp.Or(h.Mode, Enforce)
	h.Deadline = cmp.Or(h.Deadline, time.Minute)
	h.Log = slog.New(slog.NewJSONHandler(&h.log, nil))
	h.handlers = h.Handlers(roleSeed, prometheus.NewRegistry())
	maps.Copy(h.handlers, h.Handlers(roleGarden, h.registry))
	return h
}

func review(old, current []byte, dryRun bool) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","name":"machine-controller-manager","operation":"UPDATE","dryRun":%t,"oldObject":%s,"object":%s}}`, dryRun, old, current)
}

func (h *harness) post(t testing.TB, path string, body []byte) *admissionv1.AdmissionResponse {
	t.Helper()
	recorder := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	h.handlers[path].ServeHTTP(recorder, request)
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &answer); err != nil {
		t.Errorf("%v: %s", err, recorder.Body)
	}
	return answer.Response
}

func (h *harness) metricsText() string {
	recorder := httptest.NewRecorder()
	promhttp.HandlerFor(h.registry, promhttp.HandlerOpts{}).ServeHTTP(recorder, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/", http.NoBody))
	return recorder.Body.String()
}

func saved() *fixture.World { return fixture.New().Migrate().Save() }

func overwrite(raw []byte, dryRun bool) []byte {
	return review(fixture.JSON(saved().ShootState), fixture.JSON(saved().SetSaved(raw).ShootState), dryRun)
}

var older = fixture.New().State().Older().Compressed()

func TestModesShareOneEvaluation(t *testing.T) {
	for mode, want := range map[Mode]struct {
		allowed  bool
		warnings int
	}{Enforce: {false, 0}, Warn: {true, 1}, Audit: {true, 0}} {
		h := newHarness(t, saved(), Guard{Mode: mode})
		for _, dryRun := range []bool{true, false} {
			r := h.post(t, PathShootState, overwrite(older, dryRun))
			if r.Allowed != want.allowed || len(r.Warnings) != want.warnings || r.AuditAnnotations["rule"] != validate.IncompleteState || fixture.Leaks(string(fixture.JSON(r))) {
				t.Errorf("%s: got %+v", mode, r)
			}
		}
		counted := fmt.Sprintf(`verdicts_total{mode="%s",path="/validate-shootstate",rule="incomplete-state",verdict="denied"} 1`, mode)
		if log := h.log.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "12 -> 8 machines; removed: ") || fixture.Leaks(log) || !strings.Contains(h.metricsText(), counted) {
			t.Errorf("%s: want one denial logged and counted, and none for the dry run:\n%s%s", mode, log, h.metricsText())
		}
	}
}

func TestWhatCannotBeCheckedIsAllowed(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	forbid := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	panicking := func(context.Context, inspect.Source, []byte) *inspect.Copy { panic(fixture.Canary) }
	for name, c := range map[string]struct {
		guard           Guard
		api             http.HandlerFunc
		body            []byte
		reason, warning string
	}{
		"a hanging API":   {Guard{Deadline: 50 * time.Millisecond}, hang, overwrite(older, false), reasonAPI, "did not answer in time"},
		"no permission":   {Guard{}, forbid, overwrite(older, false), reasonAPI, "may not get shoots"},
		"a gateway's 404": {Guard{}, http.NotFound, overwrite(older, false), reasonAPI, "404"},
		"a panic":         {Guard{Decode: panicking}, nil, overwrite(older, false), reasonPanic, "panicked"},
		"past the limit":  {Guard{}, nil, overwrite(fixture.CompressStream(fixture.Repeat("", " ", 257<<20, "")), false), reasonLimit, "256 MiB inflated"},
		"no object":       {Guard{}, nil, review([]byte("{}"), []byte("null"), false), reasonRequest, "has no object"},
		"a wrong object":  {Guard{}, nil, review([]byte("{}"), []byte(`{"metadata":{"annotations":{"a":["`+fixture.Canary+`"]}}}`), false), reasonRequest, "cannot be parsed"},
	} {
		h := newHarness(t, saved(), c.guard)
		if c.api != nil {
			h.api = c.api
		}
		r := h.post(t, PathShootState, c.body)
		if !r.Allowed || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], c.warning) || fixture.Leaks(h.log.String()+r.Warnings[0]) ||
			!strings.Contains(h.metricsText(), `errors_total{path="/validate-shootstate",reason="`+c.reason+`"} 1`) {
			t.Errorf("%s: got %+v\n%s", name, r, &h.log)
		}
	}
}

func TestBindingOfAShootWithEveryFieldIsChecked(t *testing.T) {
	w := fixture.New().Save().SetWorkerEntry(fixture.Foreign)
	provider := w.Shoot.Spec.Provider
	w.Shoot.Spec = *fixture.Filled[gardencorev1beta1.ShootSpec]()
	w.Shoot.Spec.Provider, w.Shoot.Spec.SeedName = provider, new(fixture.Source)
	h := newHarness(t, w, Guard{})
	old := fixture.JSON(w.Shoot)
	if r := h.post(t, PathBinding, review(old, fixture.JSON(w.Pend().Shoot), false)); r.Allowed || r.AuditAnnotations["rule"] != validate.DuplicateState {
		t.Errorf("got %+v", r)
	}
}

func TestCreateHasNoOldObject(t *testing.T) {
	created := fixture.JSON(saved().SetWorkerEntry(fixture.Foreign).ShootState)
	body := bytes.Replace(review([]byte("null"), created, false), []byte("UPDATE"), []byte("CREATE"), 1)
	r := newHarness(t, saved(), Guard{}).post(t, PathShootState, body)
	// A ShootState that does not exist yet cannot be annotated.
	if r.Allowed || !strings.Contains(r.Result.Message, "kubectl annotate --overwrite shoot shop") {
		t.Fatalf("got %+v", r)
	}
}

func TestLargeStateDoesNotDelayNormalState(t *testing.T) {
	l := newDecodeLimiter()
	large := fixture.CompressStream(fixture.Repeat("", " ", normalInflatedBytes, "{}"))
	if c := l.decode(t.Context(), inspect.SourceWorker, large); c.Err != nil {
		t.Fatalf("large state within the limits: %v", c.Err)
	}

	// With the queue full, large state is rejected at once, and normal state is still decoded.
	if !l.large.TryAcquire(1) || !l.largeQueue.TryAcquire(largeQueueLength) {
		t.Fatal("the queue was not released")
	}
	if c := l.decode(t.Context(), inspect.SourceWorker, large); !c.PastLimit() {
		t.Fatalf("got %s", c.Describe())
	}
	if c := l.decode(t.Context(), inspect.SourceWorker, older); len(c.State.Machines) != 8 {
		t.Fatalf("got %s", c.Describe())
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--role=shoot --cert-dir=x":        `--role "shoot" is unknown`,
		"--mode=block --cert-dir=x":        `--mode "block" is unknown`,
		"--role=seed":                      "either --cert-dir or --cert-secret",
		"--cert-secret=a/b":                "needs --cert-host",
		"--cert-dir=x --drain-delay=-1s":   "must not be negative",
		"--cert-dir=x serve":               `unexpected argument "serve"`,
		"--cert-dir=x --safety-copies":     "for the garden role",
		"--role=garden --scan-interval=1h": "for the seed role",
		"--nonsense":                       "unknown flag",
	} {
		var stderr bytes.Buffer
		if code := Main(strings.Fields(args), &stderr); code != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: got %d and %q", args, code, &stderr)
		}
	}
}

func FuzzHandlers(f *testing.F) {
	w := fixture.NewShoot("a", "b", fixture.Size{Pools: 1, Zones: 1, PerZone: 1}, fixture.Now).Migrate().Save()
	h := newHarness(f, w, Guard{})
	shootState := fixture.JSON(w.ShootState)
	worker := fixture.JSON(w.Worker)
	shoot := fixture.JSON(w.Shoot)
	w.Shoot.Spec.SeedName = new("other")
	f.Add(uint8(0), worker, fixture.JSON(w.SetWorkerState(w.State().Plain()).Worker))
	f.Add(uint8(2), shootState, fixture.JSON(w.SetSaved(nil).SetWorkerEntry(w.State().Plain()).ShootState))
	f.Add(uint8(1), shoot, fixture.JSON(w.Shoot))
	f.Add(uint8(3), []byte(`{"spec":{"replicas":0}}`), fixture.JSON(w.Controller))
	f.Fuzz(func(t *testing.T, which uint8, old, current []byte) {
		if !json.Valid(old) || !json.Valid(current) {
			return
		}
		h.log.Reset()
		r := h.post(t, routes[int(which)%len(routes)].path, review(old, current, false))
		// Only a rule may deny.
		if strings.Contains(h.log.String(), `"msg":"Panic"`) || (!r.Allowed && r.AuditAnnotations["rule"] == "") {
			t.Fatalf("got %+v\n%s", r, &h.log)
		}
	})
}
