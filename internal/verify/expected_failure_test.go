package verify_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestProblemsEndWithTheRepair(t *testing.T) {
	held := arrived()
	metav1.SetMetaDataAnnotation(&held.Controller.ObjectMeta, inspect.KeyRepair, "true")
	paused := arrived()
	metav1.SetMetaDataLabel(&paused.Deployments[0].ObjectMeta, inspect.KeyRepair, "true")
	started := fixture.New().Arrive()
	started.Machines = started.Machines[1:]
	stopped := fixture.New().Arrive()
	stopped.Machines = stopped.Machines[1:]
	stopped.Controller = nil
	notSaved := fixture.New()
	notSaved.Machines = notSaved.Machines[1:]

	for _, c := range []struct {
		world         *fixture.World
		problem, args string
	}{
		{held, "A repair has not finished", "--apply"},
		{paused, "A repair has not finished", "--apply"},
		{started, "is running in seed-b with 1 machine missing", "--apply"},
		{stopped, "has run in seed-b with 1 machine missing", "--apply"},
		{notSaved.Arrive(), "is running in seed-b with 1 machine missing", "--from-export shop.yaml --apply"},
		{fixture.New().Migrate().SetSaved(nil), "will lose 12 machines", "--from live --apply"},
		{fixture.New().Arrive().SetReplicas(0, 1), "fewer replicas", "--apply"},
		{fixture.New().AnnotateTemplate().HandOver(), "will replace 3 machines", "--apply"},
	} {
		report := compare(fixture.New().Export(), c.world.Snapshot(), c.world.Now)
		if report.Result != verify.Failed || !slices.ContainsFunc(report.Problems, func(problem string) bool {
			return strings.Contains(problem, c.problem) && strings.HasSuffix(problem, ": kubectl machinestate repair shop -n garden-dev "+c.args)
		}) {
			t.Errorf("want %q and repair %s, got %s with %q", c.problem, c.args, report.Result, report.Problems)
		}
	}
}
