package admission_test

import (
	"os"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

var (
	options = admission.Options{Now: fixture.Now}

	compressed = fixture.New().State().Compressed()
	older      = fixture.New().State().Older().Compressed()
	plain      = fixture.New().State().Plain()
	empty      = []byte("{}")
	tooDeep    = fixture.CompressStream(fixture.Repeat("", "[", 200, ""))
)

// The outcomes of a request.
const (
	allowed    = "allowed"
	warned     = "warned"
	denied     = "denied"
	overridden = "overridden"
	unchecked  = "unchecked"
)

func outcome(verdict admission.Verdict, err error) string {
	switch {
	case verdict.Denied:
		return denied
	case err != nil:
		return unchecked
	case verdict.Override != nil:
		return overridden
	case verdict.Rule != "":
		return warned
	default:
		return allowed
	}
}

func idle() *fixture.World       { return fixture.New().Save() }
func pending() *fixture.World    { return idle().Pend() }
func migrating() *fixture.World  { return idle().Migrate() }
func saved() *fixture.World      { return migrating().Save() }
func handedOver() *fixture.World { return idle().HandOver() }
func restoring() *fixture.World  { return handedOver().Restore() }

func liveMigrating() *fixture.World {
	return pending().SetOperation(gardencorev1beta1.LastOperationTypeLiveMigrate, gardencorev1beta1.LastOperationStateProcessing)
}

func override(rule string) string {
	return admission.Override{Rule: rule, Reason: "incident", Expires: fixture.Now.Add(time.Hour)}.String()
}

func withOverride(w *fixture.World, value string) *fixture.World {
	w.Shoot.Annotations = map[string]string{inspect.AnnotationOverride: value}
	return w
}

func seedOf(w *fixture.World) func(string) (*gardencorev1beta1.Seed, error) {
	return func(string) (*gardencorev1beta1.Seed, error) { return w.Snapshot().Seed, nil }
}

func TestOverride(t *testing.T) {
	for value, want := range map[string]string{
		override(validate.DuplicateState):  "",
		override(validate.IncompleteState): "another rule",
		"true":                             "not JSON",
		`{"rule":"duplicate-state","reason":" ","expires":"2026-03-01T13:00:00Z"}`:                       "no reason",
		`{"rule":"duplicate-state","reason":"x"}`:                                                        "no expiry",
		`{"rule":"duplicate-state","reason":"x","expires":"2026-03-01T12:00:00Z"}`:                       "expired",
		`{"rule":"duplicate-state","reason":"x","expires":"2026-03-03T12:00:00Z"}`:                       "more than 24 hours",
		`{"rule":"duplicate-state","reason":"x","expires":"2026-03-01T13:00:00Z","resourceVersion":"7"}`: "earlier write",
	} {
		request := workerRequest(migrating(), worker("", nil), worker("", empty))
		request.New.Override = value
		verdict, _ := admission.Worker(request, options)
		if verdict.Denied == (want == "") || !strings.Contains(verdict.Message, want) {
			t.Errorf("%s: got %+v", value, verdict)
		}
	}
}

func TestDenialSaysWhatIsLostAndTheWayOut(t *testing.T) {
	verdict, _ := admission.ShootState(shootStateRequest(saved(), func(w *fixture.World) { w.SetSaved(older) }), options)
	for _, part := range []string{
		"[incomplete-state]", "drops 4 of 12 machines", "kubectl machinestate repair shop -n garden-dev --apply",
		"already stopped", "12 hours", "gardener.cloud/operation=retry", "kubectl annotate --overwrite shootstate shop -n garden-dev",
	} {
		if !strings.Contains(verdict.Message, part) {
			t.Errorf("no %q in: %s", part, verdict.Message)
		}
	}

	large := fixture.NewShoot("dev", "shop", fixture.Large, fixture.Now).Migrate().Save()
	verdict, _ = admission.ShootState(shootStateRequest(large, func(w *fixture.World) { w.SetSaved(nil) }), options)
	if !strings.HasSuffix(verdict.Change, "and 5090 more") || len(verdict.Change) > 1000 {
		t.Errorf("the change is not bounded: %s", verdict.Change)
	}
}

// Whatever is denied, check reports an error about the shoot as the request would have left it.
func TestDeniesOnlyWhatCheckCallsAnError(t *testing.T) {
	denials := 0
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom([]func() *fixture.World{idle, pending, migrating, saved, handedOver, restoring, liveMigrating}).Draw(t, "stage")()
		w.SetVersion(rapid.SampledFrom([]string{"v1.81.0", "v1.90.0", "v1.120.0", "v1.134.0", ""}).Draw(t, "version"))
		raw := rapid.SampledFrom([][]byte{compressed, older, plain, empty, fixture.Foreign}).Draw(t, "state")
		o := admission.Options{Now: w.Now, Strict: rapid.Bool().Draw(t, "strict")}
		question := validate.Options{Now: w.Now, Strict: o.Strict}

		var verdict admission.Verdict
		switch kind := rapid.IntRange(0, 3).Draw(t, "request"); {
		case kind == 0 && w.Worker != nil:
			operation := w.Worker.Annotations["gardener.cloud/operation"]
			request := workerRequest(w, worker(operation, nil), worker(operation, raw))
			request.ShootState = gardenOf(w)
			verdict, _ = admission.Worker(request, o)
			w.SetWorkerState(raw)
		case kind == 1:
			verdict, _ = admission.ShootState(shootStateRequest(w, func(w *fixture.World) { w.SetWorkerEntry(raw) }), o)
		case kind == 2:
			verdict, _ = admission.ShootState(shootStateRequest(w, func(w *fixture.World) { w.SetSaved(raw) }), o)
			// Once the source is empty, only the hand-over is left to show that there were more.
			if w.Snapshot().Stage().InDestination() {
				w.Restore().SetWorkerState(compressed)
			}
		default:
			verdict, _ = admission.Binding(bindingRequest(w.SetWorkerEntry(raw), "seed-c"), o)
			question.Destination = &inspect.Destination{Name: "seed-c", Seed: w.Seeds[1]}
		}
		if report := validate.Check(w.Snapshot(), question); verdict.Denied && !report.Has(validate.Error) {
			t.Fatalf("denied, but check finds no error: %s", verdict.Message)
		}
		if _, known := validate.Lookup(verdict.Rule); verdict.Denied && known {
			denials++
		}
	})
	if denials < 30 {
		t.Fatalf("only %d denials were compared", denials)
	}
}
