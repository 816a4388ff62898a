package webhook

import (
	"testing"

	"github.com/machinestate/machinestate/test/fixture"
)

func TestDenialsShowNoForeignStateAndNoLastAppliedAnnotation(t *testing.T) {
	migrating := func() *fixture.World { return fixture.New().ApplyWithSecret("1").Migrate().Save() }
	other := fixture.New().ApplyWithSecret("2").State().Older().Compressed()
	for name, c := range map[string]struct {
		path         string
		old, current []byte
	}{
		"foreign state in the Worker":     {PathWorker, fixture.JSON(migrating().Worker), fixture.JSON(migrating().SetWorkerState(fixture.SecretForeign).Worker)},
		"machines in the Worker":          {PathWorker, fixture.JSON(migrating().Worker), fixture.JSON(migrating().SetWorkerState(other).Worker)},
		"foreign state in the ShootState": {PathShootState, fixture.JSON(migrating().ShootState), fixture.JSON(migrating().SetWorkerEntry(fixture.SecretForeign).ShootState)},
		"fewer machines are saved":        {PathShootState, fixture.JSON(migrating().ShootState), fixture.JSON(migrating().SetSaved(other).ShootState)},
	} {
		h := newHarness(t, migrating(), Guard{})
		response := h.post(t, c.path, review(c.old, c.current, false))
		if shown := string(fixture.JSON(response)) + h.log.String() + h.metricsText(); response.Allowed || fixture.Leaks(shown) {
			t.Errorf("%s: got %s", name, shown)
		}
	}
}
