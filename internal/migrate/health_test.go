package migrate_test

import (
	"fmt"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func withHealth(change worldChange, status gardencorev1beta1.ConditionStatus, types ...gardencorev1beta1.ConditionType) worldChange {
	return func(w *fixture.World) {
		change(w)
		w.SetHealth(status, types...)
	}
}

var healthy = withHealth(func(*fixture.World) {}, "True")

func TestAnUnhealthyControlPlaneIsNotMoved(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	r.shoot("a").idle = withHealth(healthy, "False", "ControlPlaneHealthy")
	r.shoot("b").idle = withHealth(healthy, "False", "ObservabilityComponentsHealthy")
	report := r.expect(t.Context(), 1, "b:done c:done a:blocked", "b:0 c:0")
	expectContains(t, report.Items[2].Detail, validate.UnhealthyShoot, "ControlPlaneHealthy is False")
	expectContains(t, fmt.Sprint(report.Items[0].Warnings), "ObservabilityComponentsHealthy is False")
}

func TestAShootIsDoneOnlyWhenItIsHealthyAgain(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	a := r.shoot("a")
	leftOver := withHealth(withHealth(toRestored, "Progressing"), "False", "APIServerAvailable")
	a.idle, a.stages = healthy, []worldChange{toPending, toRestoring, leftOver, leftOver, withHealth(toRestored, "False", "EveryNodeReady"), toRestored}
	// b would count a as moving if it were bound before the last stage.
	r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0")
	if len(r.alarms) > 0 {
		t.Errorf("got alarms: %v", r.alarms)
	}
}

func TestAShootThatStaysUnhealthyFailsUntilItRecovers(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.options.ShootTimeout = time.Minute
	a := r.shoot("a")
	a.idle, a.stages = healthy, []worldChange{toPending, withHealth(toRestored, "False", "APIServerAvailable")}
	report := r.expect(t.Context(), 1, "a:failed b:blocked", "a:0")
	expectContains(t, report.Items[0].Detail, "not healthy again: APIServerAvailable is False")

	a.stages[1] = reconciledSince(toRestored)
	r.expect(t.Context(), 0, "a:done b:done", "a:0 b:0")
}

func reconciledSince(change worldChange) worldChange {
	return func(w *fixture.World) {
		change(w)
		w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded)
	}
}

func TestTheMachinesAreComparedUntilTheShootIsHealthy(t *testing.T) {
	unhealthy := withHealth(toRestored, "False", "EveryNodeReady")
	for _, stages := range [][]worldChange{{toLost}, {reconciledSince(unhealthy), reconciledSince(toLost)}} {
		r := newMigrateRun(t, "a", "b")
		r.shoot("a").idle, r.shoot("a").stages = healthy, append([]worldChange{toPending, unhealthy}, stages...)
		expectContains(t, r.expect(t.Context(), 1, "a:failed b:blocked", "a:0").Items[0].Detail, "1 lost")
	}
}

func TestAnUnhealthyShootThatIsHibernatedHasLostNothing(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.options.ShootTimeout = time.Minute
	a := r.shoot("a")
	a.idle, a.stages = healthy, []worldChange{toPending, withHealth(toRestored, "False")}
	r.expect(t.Context(), 1, "a:failed", "a:0")
	a.stages[1] = reconciledSince(func(w *fixture.World) { w.Arrive().EndRestore().Hibernate() })
	if item := r.expect(t.Context(), 1, "a:failed", "a:0").Items[0]; len(item.Affected) > 0 || !item.HibernatedSince {
		t.Errorf("got %+v", item)
	}
}

func TestNoConditionIsAwaitedThatMayNeverChange(t *testing.T) {
	for name, c := range map[string]struct{ before, after worldChange }{
		"True, and never written again": {healthy, toRestored},
		"False before":                  {withHealth(healthy, "False", "SystemComponentsHealthy"), toRestored},
		"of another controller, and gone": {withHealth(healthy, "True", "GardenletReady"), func(w *fixture.World) {
			w.Shoot.Status.Conditions = nil
			withHealth(toRestored, "True")(w)
		}},
		"none before": {nil, withHealth(toRestored, "False")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMigrateRun(t, "a")
			r.shoot("a").idle, r.shoot("a").stages = c.before, []worldChange{toPending, c.after}
			r.expect(t.Context(), 0, "a:done", "a:0")
		})
	}
}

func TestAShootThatWasBoundByHandNeedsAHealthyControlPlane(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.options.ShootTimeout = time.Minute
	a := r.shoot("a")
	writeFile(t, r.options.Folder.ExportPath(devShoot("a")), string(fixture.JSON(a.world().Export())))
	a.stage, a.stages = 0, []worldChange{toPending, withHealth(toRestored, "False")}
	r.expect(t.Context(), 1, "a:failed", "")
}
