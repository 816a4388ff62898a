package planner_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// orphan takes the Machine of the first Node away, so that no count shows it.
func orphan(w *fixture.World) *fixture.World {
	w.Machines = w.Machines[1:]
	return w.SetReplicas(0, 2)
}

func afterReading(options planner.Options, reads ...*inspect.Snapshot) planner.Options {
	for _, s := range reads {
		options.Memory.RememberNodes(s)
	}
	return options
}

func TestVMWithoutAMachineIsNotForgottenWhenTheNodesGoDown(t *testing.T) {
	joined := func() *fixture.World { return fixture.New().JoinNodes() }
	for name, seen := range map[string]*fixture.World{
		"only the Nodes know it": orphan(joined()).HandOver(),
		"before the save":        orphan(joined()).Migrate(),
		"an old backup lists it": orphan(joined().Save()).Migrate(),
	} {
		down := orphan(fixture.New()).HandOver()
		options := afterReading(planner.Options{}, seen.Snapshot(), down.Snapshot())
		plan := newPlan(t, down, options)
		if plan.Unknown == nil || !strings.Contains(plan.Unknown.Reason, seen.Nodes[0].Name) || !strings.Contains(plan.Unknown.Steps[0].Command, "--from nodes --apply") {
			t.Errorf("%s: got %v", name, plan.Unknown)
		}
		if plan := newPlan(t, fixture.New().HandOver(), options); !plan.Complete() {
			t.Errorf("%s, once it is saved: got %+v %v", name, plan.Remaining, plan.Unknown)
		}
		seen.Nodes = seen.Nodes[1:]
		if plan := newPlan(t, down, afterReading(options, seen.Snapshot())); !plan.Complete() {
			t.Errorf("%s, once its Node is deleted: got %+v %v", name, plan.Remaining, plan.Unknown)
		}
	}
}

func TestVMWithoutAMachineKeepsTheControllerStoppedWhenTheNodesGoDown(t *testing.T) {
	held := func(w *fixture.World) *inspect.Snapshot {
		s := orphan(w).Arrive().Snapshot()
		s.Controller = &inspect.Controller{Held: true}
		return s
	}
	options := planner.Options{Now: fixture.Now}
	for want, options := range map[bool]planner.Options{true: options, false: afterReading(options, held(fixture.New().JoinNodes()))} {
		plan, err := planner.New(held(fixture.New()), options)
		if err != nil || plan.Release != want || plan.Start != want {
			t.Errorf("want the release %t, got %+v, %v", want, plan, err)
		}
	}
}

func TestStateIsNotConfirmedWhileARememberedVMIsMissing(t *testing.T) {
	down := orphan(fixture.New()).HandOver()
	down.SetSaved(orphan(fixture.New()).State().Plain())
	remembering := afterReading(planner.Options{}, orphan(fixture.New().JoinNodes()).HandOver().Snapshot())
	if !isConfirmed(newPlan(t, down, planner.Options{})) || isConfirmed(newPlan(t, down, remembering)) {
		t.Error("want a confirmation only if no Node was seen without a Machine")
	}
}
