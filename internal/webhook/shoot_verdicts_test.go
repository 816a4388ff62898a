package webhook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/machinestate/machinestate/test/fixture"
)

func TestVerdictNamesTheShootAsTheGardenDoes(t *testing.T) {
	duplicate := func() *fixture.World { return fixture.New().Save().SetWorkerEntry(fixture.Foreign) }
	for path, c := range map[string]struct {
		role  string
		world *fixture.World
		body  []byte
	}{
		PathShootState: {roleGarden, saved(), overwrite(older, false)},
		PathBinding:    {roleGarden, duplicate(), review(fixture.JSON(duplicate().Shoot), fixture.JSON(duplicate().Pend().Shoot), false)},
		PathWorker:     {roleSeed, saved(), review(fixture.JSON(saved().Worker), fixture.JSON(saved().SetWorkerState(older).Worker), false)},
	} {
		h := newHarness(t, c.world, Guard{})
		h.registry = prometheus.NewRegistry()
		h.handlers = h.Handlers(c.role, h.registry)
		h.post(t, path, []byte(strings.Replace(string(c.body), `"dryRun":false`, `"dryRun":true`, 1)))
		if strings.Contains(h.metricsText(), "shoot_name") {
			t.Errorf("%s: a dry run has a series", path)
		}
		rule := h.post(t, path, c.body).AuditAnnotations["rule"]
		want := fmt.Sprintf(`last_verdict_timestamp_seconds{mode="enforce",path=%q,rule=%q,shoot_name="shop",shoot_namespace="garden-dev",verdict="denied"} `, path, rule)
		if !strings.Contains(h.metricsText(), want) {
			t.Errorf("want %s in:\n%s", want, h.metricsText())
		}
	}
}

func TestShootSeriesAreBoundedAndExpire(t *testing.T) {
	clock := testingclock.NewFakePassiveClock(time.Unix(1000, 0))
	verdicts := newShootVerdicts(Enforce, clock)
	h := &harness{registry: prometheus.NewPedanticRegistry()}
	h.registry.MustRegister(verdicts)
	expect := func(count int, series ...string) {
		t.Helper()
		text := h.metricsText()
		if got := strings.Count(text, "shoot_name="); got != count {
			t.Errorf("want %d series, got %d", count, got)
		}
		for _, want := range series {
			if !strings.Contains(text, want+"\n") {
				t.Errorf("want %s in:\n%s", want, text)
			}
		}
	}
	warned, denied := verdictKind{outcome: outcomeWarned}, verdictKind{outcome: outcomeDenied}
	shoot := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: "garden", Name: name} }

	for i := range 3 * maxShootsPerKind {
		verdicts.record(warned, shoot(fmt.Sprint("s", i)))
	}
	expect(maxShootsPerKind+1, `shoot_name="",shoot_namespace="",verdict="warned"} 1000`)

	clock.SetTime(time.Unix(2000, 0))
	verdicts.record(warned, shoot("s0"))
	verdicts.record(denied, shoot("shop"))
	verdicts.record(denied, types.NamespacedName{Name: "no-cluster"})
	for _, unusable := range []types.NamespacedName{{}, shoot("a; b"), shoot("\xff"), shoot(strings.Repeat("a", 64)), {Namespace: "$(a)", Name: "a"}} {
		verdicts.record(denied, unusable)
	}
	renewed := []string{
		`shoot_name="s0",shoot_namespace="garden",verdict="warned"} 2000`,
		`shoot_name="shop",shoot_namespace="garden",verdict="denied"} 2000`,
		`shoot_name="no-cluster",shoot_namespace="",verdict="denied"} 2000`,
		`shoot_name="",shoot_namespace="",verdict="denied"} 2000`,
	}
	expect(maxShootsPerKind+4, renewed...)

	clock.SetTime(time.Unix(1001, 0).Add(shootVerdictLifetime))
	verdicts.record(warned, shoot("late"))
	expect(5, append(renewed, `shoot_name="late",shoot_namespace="garden",verdict="warned"} 2801`)...)

	clock.SetTime(clock.Now().Add(shootVerdictLifetime + time.Second))
	expect(0)
}
