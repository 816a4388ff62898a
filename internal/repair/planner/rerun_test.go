package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// killedAfterMachines carries out a rescue's plan until it has created the Machines.
func killedAfterMachines(t *testing.T, w *fixture.World, options planner.Options) *fixture.World {
	t.Helper()
	plan := newPlan(t, w, options)
	if plan.Hold {
		held(w)
	}
	w.Machines = append(w.Machines, createdMachines(t, plan)...)
	return w
}

func held(w *fixture.World) {
	w.Controller.Annotations = map[string]string{inspect.KeyRepair: "{}"}
	stopped(w)
}

func stopped(w *fixture.World) {
	w.Controller.Spec.Replicas = new(int32(0))
	w.Controller.Status.Replicas = 0
}

func beingRestored(w *fixture.World) { w.Worker.Annotations["gardener.cloud/operation"] = "restore" }

func TestRerunGivesRescuedMachinesTheirOwners(t *testing.T) {
	nodes := fromNodes
	withoutFirstSet := func(w *fixture.World) { w.Machines, w.Sets = w.Machines[3:], w.Sets[1:] }
	idle := with(fixture.New().JoinNodes(), withoutFirstSet)
	idle.Deployments = idle.Deployments[1:]
	expectPlans(t, map[string]planCase{
		"handed over": {
			world: killedAfterMachines(t, fixture.New().JoinNodes().HandOver().SetSaved(nil), nodes), options: nodes,
			want: "+4s +4d shootstate=12 wait",
		},
		"restoring": {
			world: killedAfterMachines(t, with(fixture.New().JoinNodes().HandOver().Restore().SetSaved(nil), beingRestored), nodes), options: nodes,
			want: "hold +4s +4d shootstate=12 worker=12 wait",
		},
		"idle": {world: killedAfterMachines(t, idle, planner.Options{}), want: "hold +1s +1d wait"},
		"a deployment without a set": {
			world: killedAfterMachines(t, with(fixture.New().JoinNodes().Arrive().SetSaved(nil).SetReplicas(0, 1), withoutFirstSet), planner.Options{}),
			want:  "hold +1s ~1d shootstate=12 worker=12 release",
		},
	})
}

func TestRescueFromAShortRecordIsNoSuccess(t *testing.T) {
	short := fixture.New().State()
	for _, entry := range short.MachineDeployments {
		entry.Machines = entry.Machines[1:]
	}
	for name, w := range map[string]*fixture.World{
		"before the controller starts": with(restoring().SetSaved(short.Compressed()).SetWorkerState([]byte("{}")), beingRestored),
		"after it has started":         with(replaced().SetSaved(short.Compressed()), withoutNodes),
		"with an unreadable record":    with(with(replaced().SetSaved(truncated), withoutNodes), held),
	} {
		plan := newPlan(t, w, planner.Options{})
		if !plan.HasWrites() || plan.Unknown == nil || plan.Release {
			t.Errorf("%s: got %s, unknown %v", name, describeSteps(plan), plan.Unknown)
		}
		// The rescue makes the counts add up, so only the state's author tells the next run.
		rescued := with(fixture.New().JoinNodes().Arrive().EditSaved(compressed).SetWorkerState(compressed), held)
		rescued.ShootState.Annotations[inspect.KeyRepair] = plan.Mark
		withNodes := newPlan(t, rescued, planner.Options{})
		without := newPlan(t, with(rescued, withoutNodes), planner.Options{})
		discarding := newPlan(t, rescued, planner.Options{DiscardMissing: true})
		if without.Unknown == nil || !without.Empty() || !withNodes.Complete() || !withNodes.Start || !discarding.Complete() || !discarding.Start {
			t.Errorf("%s: only the Nodes or the user may clear the doubt:\n%+v\n%+v\n%+v", name, without, withNodes, discarding)
		}
	}
	for name, saved := range map[string][]byte{"short": short.Compressed(), "empty": nil} {
		if plan := newPlan(t, fixture.New().Arrive().EndRestore().SetSaved(saved), planner.Options{}); plan.Unknown == nil {
			t.Errorf("%s, after the restore: got %+v", name, plan)
		}
	}
}

func TestControllerIsStoppedForANodeThatCannotBeProtected(t *testing.T) {
	w := fixture.New().JoinNodes()
	delete(w.Nodes[0].Labels, "node.gardener.cloud/machine-name")
	w.Machines = w.Machines[1:]
	plan := newPlan(t, w.Arrive().SetWorkerState(w.State().Compressed()), planner.Options{})
	if plan.Empty() || !plan.Hold || plan.Release || !strings.Contains(fmt.Sprint(plan.Remaining), "--discard-missing --apply") {
		t.Errorf("got %s, %+v", describeSteps(plan), plan.Remaining)
	}
}

func TestWhatRepairCannotFixDoesNotLeadBackToIt(t *testing.T) {
	withoutMachine := func(w *fixture.World) { w.Machines = w.Machines[1:] }
	for name, w := range map[string]*fixture.World{
		"before the save":  with(fixture.New().JoinNodes().Migrate(), withoutMachine),
		"another VM":       with(fixture.New().JoinNodes().Arrive(), func(w *fixture.World) { w.Machines[0].Spec.ProviderID = "cloud:///other" }),
		"being hibernated": with(replaced(), func(w *fixture.World) { w.Shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: new(true)} }),
	} {
		plan := newPlan(t, w, planner.Options{})
		if plan.Complete() || slices.ContainsFunc(plan.Remaining, func(f validate.Finding) bool { return strings.HasSuffix(f.Command, "garden-dev --apply") }) {
			t.Errorf("%s: got %+v", name, plan.Remaining)
		}
	}
}

func TestRescueOfIncompleteObjects(t *testing.T) {
	withoutSets := fixture.New().State()
	withoutSets.Entry(0).MachineSets = nil
	expectPlans(t, map[string]planCase{
		"an entry without sets":                           {world: replaced().SetSaved(withoutSets.Compressed()), want: "hold +3m ~1s ~1d shootstate=13 worker=13 release"},
		"a surplus that the controller is about to drain": {world: fixture.New().Arrive().SetReplicas(0, 1).EndRestore(), want: "hold ~1s ~1d release"},
		"too few replicas after the restore":              {world: with(fixture.New().Arrive().SetReplicas(0, 1).EndRestore(), stopped), want: "hold ~1s ~1d release"},
	})
}

func TestNodeThatIsNotReadyIsRescuedOnlyOnRequest(t *testing.T) {
	w := fixture.New().JoinNodes()
	w.Nodes[0].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
	w.Machines = w.Machines[1:]
	if plan := newPlan(t, w, planner.Options{}); plan.HasWrites() || !strings.Contains(plan.Remaining[0].Command, "--from nodes") {
		t.Errorf("got %s, %v", describeSteps(plan), plan.Remaining)
	}
	if got := createdMachines(t, newPlan(t, w, from(inspect.SourceNodes))); len(got) != 1 {
		t.Errorf("--from nodes creates %d Machines", len(got))
	}
}
