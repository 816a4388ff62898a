package webhook

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestSafetyCopyIsKeptInEveryModeButNotForADryRun(t *testing.T) {
	for _, mode := range []Mode{Enforce, Warn, Audit} {
		garden := fakeapi.New(t, saved()).Garden
		h := newHarness(t, saved(), Guard{Mode: mode})
		h.SafetyCopies = NewSafetyCopies(clientOf(t, garden), time.Hour, slog.New(slog.DiscardHandler), h.registry)
		for _, dryRun := range []bool{true, false} {
			h.post(t, PathShootState, overwrite(older, dryRun))
			wrote := slices.ContainsFunc(garden.Requests(), func(r fakeapi.Request) bool { return r.Method == http.MethodPost })
			if wrote == dryRun {
				t.Errorf("%s: a dry run: %t, wrote: %t", mode, dryRun, wrote)
			}
		}
	}
}

func TestFailedSafetyCopyDoesNotChangeTheVerdict(t *testing.T) {
	garden := fakeapi.New(t, saved()).Garden
	garden.Forbid("secrets")
	h := newHarness(t, saved(), Guard{})
	h.SafetyCopies = NewSafetyCopies(clientOf(t, garden), time.Hour, h.Log, h.registry)
	r := h.post(t, PathShootState, review([]byte("null"), fixture.JSON(saved().ShootState), false))
	if !r.Allowed || !strings.Contains(h.metricsText(), `safety_copy_errors_total{operation="keep"} 1`) || !strings.Contains(h.log.String(), "No safety copy") {
		t.Errorf("got %+v\n%s", r, &h.log)
	}
}
