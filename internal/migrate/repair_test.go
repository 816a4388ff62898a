package migrate_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func newRepairingRun(t *testing.T, names ...string) *migrateRun {
	r := newMigrateRun(t, names...)
	// The polls move the clock on while a repair sends its requests.
	r.options.Repair, r.options.Timeout, r.options.ShootTimeout = true, 100*time.Hour, 100*time.Hour
	return r
}

// onRepair calls the function when a repair removes the state from a Worker in the source.
func (r *migrateRun) onRepair(repaired func()) {
	r.Source.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Method == http.MethodPatch && request.Subresource == "status" {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			repaired()
		}
		return nil
	})
}

func TestRepairRemovesADuplicateBeforeTheBinding(t *testing.T) {
	r := newRepairingRun(t, "a", "b")
	r.shoot("a").idle = withDuplicate
	r.options.Apply = false
	expectContains(t, r.expect(t.Context(), 0, "b:ready a:waiting", "").Items[1].Detail, "It is repaired at its turn. duplicate-state")

	r.options.Apply = true
	r.onRepair(func() { r.shoot("a").idle = nil })
	expectContains(t, fmt.Sprint(r.expect(t.Context(), 0, "b:done a:done", "b:0 a:0").Items[1].Repairs), "Remove the duplicate")
}

func TestAShootGetsOneRepairBeforeItsBinding(t *testing.T) {
	r := newRepairingRun(t, "a")
	r.shoot("a").idle = withDuplicate
	r.Source.Intercept(func(request fakeapi.Request) *apierrors.StatusError {
		if request.Method == http.MethodPatch {
			return apierrors.NewUnauthorized("expired")
		}
		return nil
	})
	item := r.expect(t.Context(), 1, "a:blocked", "").Items[0]
	expectContains(t, fmt.Sprint(item.Repairs, item.Command), "End, unfinished", "repair a -n garden-dev --apply --backup-dir")
}

func TestAFaultThatIsRepairedRaisesNoAlarmAndStopsNothing(t *testing.T) {
	r := newRepairingRun(t, "a", "b")
	a := r.shoot("a")
	a.stages = []worldChange{toPending, func(w *fixture.World) { w.Pend().SetWorkerState(fixture.Foreign) }}
	r.onRepair(func() { a.stages[1] = toPending })
	r.onRepairEnd = func() { a.stages = append(a.stages, toRestoring, toRestored) }
	r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0")
	if len(r.alarms) > 0 {
		t.Errorf("alarms: %q", r.alarms)
	}
}

func TestALossIsNotRepairedAway(t *testing.T) {
	r := newRepairingRun(t, "a", "b")
	r.shoot("a").stages = []worldChange{toPending, toLost}
	if item := r.expect(t.Context(), 1, "a:failed b:blocked", "a:0").Items[0]; len(item.Affected) != 1 || len(r.alarms) != 1 || len(item.Repairs) == 0 {
		t.Errorf("got %+v, and alarms %q", item, r.alarms)
	}
}
