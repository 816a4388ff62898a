package admission_test

import (
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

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

func markedLive() *fixture.World { return idle().MarkForLiveMigration() }

func liveMigrating() *fixture.World {
	return pending().SetOperation(gardencorev1beta1.LastOperationTypeLiveMigrate, gardencorev1beta1.LastOperationStateProcessing)
}

func override(rule string) string {
	return admission.Override{Rule: rule, Reason: "incident", Expires: fixture.Now.Add(time.Hour)}.String()
}

func withOverride(w *fixture.World, value string) *fixture.World {
	metav1.SetMetaDataAnnotation(&w.Shoot.ObjectMeta, inspect.AnnotationOverride, value)
	return w
}

func seedOf(w *fixture.World) func(string) (*gardencorev1beta1.Seed, error) {
	return func(string) (*gardencorev1beta1.Seed, error) { return w.Seeds[0], nil }
}

func shootStateOf(w *fixture.World) *inspect.ShootState {
	if w.ShootState == nil {
		return nil
	}
	shootState, err := inspect.ParseShootState(fixture.JSON(w.ShootState))
	if err != nil {
		panic(err)
	}
	return shootState
}

func TestOverride(t *testing.T) {
	for value, want := range map[string]string{
		override(validate.DuplicateState):  "",
		override(validate.IncompleteState): "another rule",
		"true":                             "not JSON",
		`{"rule":"duplicate-state","reason":" ","expires":"2026-03-01T13:00:00Z"}`:                       "no reason",
		`{"rule":"duplicate-state","reason":"WHY","expires":"2026-03-01T13:00:00Z"}`:                     "placeholder",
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

func TestDenialSaysWhatIsLostAndWhatToDo(t *testing.T) {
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
