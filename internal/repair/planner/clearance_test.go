package planner_test

import (
	"slices"
	"strings"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

// atTheGate migrates a shoot until the restore has created its objects, and is about to start the controller.
func atTheGate(w *fixture.World) *fixture.World {
	w.Machines = slices.DeleteFunc(w.Machines, func(m *machinev1alpha1.Machine) bool { return m.Spec.ProviderID == "" })
	saved := w.State().Compressed()
	w.Arrive().SetWorkerState(saved)
	stopped(w)
	beingRestored(w)
	for _, m := range w.Machines {
		m.OwnerReferences, m.Status = nil, machinev1alpha1.MachineStatus{}
	}
	return w
}

// withAllNodes makes it known that a shoot without any Node has none.
func withAllNodes(w *fixture.World) *inspect.Snapshot {
	s := w.Snapshot()
	s.Nodes, s.AllNodes = append([]inspect.Node{}, s.Nodes...), true
	return s
}

// gateDenies asks a gate that cannot read the garden.
func gateDenies(t *testing.T, w *fixture.World) bool {
	t.Helper()
	s := w.Snapshot()
	verdict, err := admission.Controller(admission.ControllerRequest{
		NewReplicas: 1,
		Cluster:     func() (*inspect.Cluster, error) { return inspect.ParseCluster(fixture.JSON(w.Cluster())) },
		Worker:      func() (*inspect.Worker, error) { return s.Worker, nil },
		Objects:     func() (*inspect.Objects, error) { return s.Objects, nil },
		Controller:  func() (*inspect.Controller, error) { return s.Controller, nil },
	}, admission.Options{Now: w.Now})
	if err != nil {
		t.Fatal(err)
	}
	return verdict.Denied
}

func isGo(w *fixture.World) bool {
	return validate.Check(withAllNodes(w), validate.Options{Now: w.Now}).Verdict == validate.Go
}

func TestRepairOpensTheGateWhenNoVMIsMissing(t *testing.T) {
	for name, change := range map[string]func(*fixture.World){
		"a new pool": func(w *fixture.World) { w.AddPool("new", 2) },
		"a new zone": func(w *fixture.World) {
			pool := &w.Shoot.Spec.Provider.Workers[0]
			pool.Zones, pool.Minimum = fixture.Zones, 3
		},
		"a minimum raised from 0": func(w *fixture.World) { w.ScaleToZero() },
		"no VM yet": func(w *fixture.World) {
			for _, m := range w.Machines {
				m.Spec.ProviderID, m.Status.CurrentStatus.Phase = "", ""
				delete(m.Labels, "node")
			}
		},
	} {
		for _, version := range []string{fixture.Version, "v1.120.0"} {
			w := with(fixture.New().SetVersion(version), change).JoinNodes()
			if isGo(w) {
				t.Errorf("%s: check says go before the binding", name)
			}
			if atTheGate(w); version != fixture.Version {
				w.Worker.Status.State = nil
			}
			if !gateDenies(t, w) || isGo(w) {
				t.Fatalf("%s, %s: the gate is open, or check says go", name, version)
			}
			plan, err := planner.New(withAllNodes(w), planner.Options{Now: w.Now, From: inspect.SourceNodes})
			if err != nil || !plan.Complete() {
				t.Fatalf("%s, %s: got %+v, %v", name, version, plan, err)
			}
			w.Worker.Annotations[inspect.AnnotationComplete] = plan.Clearance
			if gateDenies(t, w) || !isGo(w) {
				t.Errorf("%s, %s: after %q, the gate is closed, or check does not say go", name, version, describeSteps(plan))
			}
			if len(w.Machines) > 0 && !gateDenies(t, with(w, func(w *fixture.World) { w.Machines = w.Machines[1:] })) {
				t.Errorf("%s, %s: the clearance holds for other Machines", name, version)
			}
		}
	}
}

func removeFirstPool(w *fixture.World) {
	w.Shoot.Spec.Provider.Workers = w.Shoot.Spec.Provider.Workers[1:]
	w.Deployments, w.Sets, w.Machines = w.Deployments[2:], w.Sets[2:], w.Machines[6:]
}

func TestRepairOpensTheGateForARemovedPoolOnlyIfItsNodesAreGivenUp(t *testing.T) {
	for _, w := range []*fixture.World{atTheGate(fixture.New().JoinNodes()), atTheGate(fixture.New())} {
		removeFirstPool(w)
		plan := newPlan(t, w, planner.Options{})
		if !gateDenies(t, w) || !plan.Empty() || plan.Remaining[0].Command != "kubectl machinestate repair shop -n garden-dev --discard-missing --apply" ||
			!strings.Contains(plan.Remaining[0].Remedy, fixture.New().Machines[5].Labels["node"]) {
			t.Fatalf("with %d Nodes: got %+v", len(w.Nodes), plan)
		}
		w.Worker.Annotations[inspect.AnnotationComplete] = newPlan(t, w, planner.Options{DiscardMissing: true}).Clearance
		if gateDenies(t, w) {
			t.Errorf("with %d Nodes: the gate is closed", len(w.Nodes))
		}
	}
}

func TestRemovedPoolBeginsAHoldOnlyIfItsNodesAreSeen(t *testing.T) {
	expectPlans(t, map[string]planCase{
		"with the Nodes": {world: with(fixture.New().JoinNodes().Arrive(), removeFirstPool), want: "hold"},
		"without":        {world: with(fixture.New().Arrive(), removeFirstPool)},
	})
}

func TestRepairOpensTheGateForAMachineThatWasReplacedBeforeAStop(t *testing.T) {
	w := with(with(fixture.New().Arrive().SetWorkerState(compressed), stopped), beingRestored)
	w.ReplaceMachine()
	if !gateDenies(t, w.JoinNodes()) {
		t.Fatal("the gate is open")
	}
	if w.Worker.Annotations[inspect.AnnotationComplete] = newPlan(t, w, planner.Options{}).Clearance; gateDenies(t, w) {
		t.Error("the gate is closed")
	}
}

func planAfterEarlyHold(t *testing.T, w *fixture.World) *planner.Plan {
	t.Helper()
	s := with(w, stopped).Snapshot()
	s.ControllerWasRunning = true
	plan, err := planner.New(s, planner.Options{Now: w.Now, OwnHold: planner.OwnHold{Active: true, Precaution: true}})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestEarlyHoldDoesNotHideThatTheControllerHasRun(t *testing.T) {
	w := fixture.New().JoinNodes().Arrive().SetWorkerState(compressed).DropObjects()
	if plan := planAfterEarlyHold(t, w); !plan.NeedsHold() || len(plan.Recreated) != len(w.Nodes) {
		t.Errorf("got %q", describeSteps(plan))
	}
}

func TestRepairOpensTheGateBeforeItReleasesANeedlessHold(t *testing.T) {
	w := with(fixture.New().Arrive().SetWorkerState(compressed), beingRestored)
	w.ReplaceMachine()
	plan := planAfterEarlyHold(t, w.JoinNodes())
	if w.Worker.Annotations[inspect.AnnotationComplete] = plan.Clearance; gateDenies(t, w) || !plan.Release || len(plan.Edits)+len(plan.Changes) > 0 {
		t.Errorf("got %q", describeSteps(plan))
	}
}

func TestRepairNamesTheWayPastANodeThatKeepsTheGateClosed(t *testing.T) {
	w := atTheGate(with(fixture.New().JoinNodes().AddPool("new", 2), joinByHand("")))
	if plan := newPlan(t, w, fromNodes); plan.Clearance != "" || !strings.Contains(plan.Remaining[0].Command, "--discard-missing") {
		t.Errorf("got %+v", plan.Remaining)
	}
	if newPlan(t, w, planner.Options{DiscardMissing: true}).Clearance == "" {
		t.Error("the gate stays closed")
	}
}

func TestRepairLeavesTheGateClosedWithoutProof(t *testing.T) {
	for name, w := range map[string]*fixture.World{
		"without the Nodes":     atTheGate(fixture.New().AddPool("new", 2)),
		"Nodes have no Machine": atTheGate(fixture.New().JoinNodes().ScaleToZero()),
		"the gate is open":      atTheGate(fixture.New().JoinNodes()),
	} {
		if plan := newPlan(t, w, planner.Options{}); plan.Clearance != "" {
			t.Errorf("%s: got %+v", name, plan)
		}
	}
}

func TestRepairWaitsForTheWorkerToOpenTheGate(t *testing.T) {
	expectPlans(t, map[string]planCase{"handed over": {world: fixture.New().JoinNodes().AddPool("new", 2).HandOver(), want: "wait"}})
}

func TestGateAsksForNoMoreReplicasThanRepairGives(t *testing.T) {
	// Three machines were saved, and the pool now allows two.
	atMaximum := func(replicasOfSet int32) *fixture.World {
		w := atTheGate(fixture.New().JoinNodes()).SetReplicas(0, 2)
		w.Sets[0].Spec.Replicas = replicasOfSet
		w.Worker.Status.MachineDeployments = fixture.New().Worker.Status.MachineDeployments
		w.Worker.Status.MachineDeployments[0].Maximum = 2
		return w
	}
	if w := atMaximum(2); gateDenies(t, w) || len(newPlan(t, w, planner.Options{}).Changes) > 0 {
		t.Error("the deployment and its set are at the maximum, and more is asked for")
	}
	if w := atMaximum(1); !gateDenies(t, w) || len(newPlan(t, w, planner.Options{}).Changes) == 0 {
		t.Error("the set stays below the maximum, so its start deletes a machine")
	}
}

func TestTooFewReplicasAreFoundWithoutASavedState(t *testing.T) {
	for name, drop := range map[string]func(*fixture.World){
		"no entry":      func(w *fixture.World) { w.DropSaved() },
		"no ShootState": func(w *fixture.World) { w.ShootState = nil },
	} {
		restore := func() *fixture.World { return with(atTheGate(fixture.New().JoinNodes()).SetWorkerState(nil), drop) }
		if w := restore(); !isGo(w) || len(newPlan(t, w, planner.Options{}).Changes) > 0 {
			t.Errorf("%s: enough replicas are not accepted", name)
		}
		w := restore().SetReplicas(0, 1)
		if plan := newPlan(t, w, planner.Options{}); isGo(w) || !strings.Contains(describeSteps(plan), "~1s ~1d") {
			t.Errorf("%s: go is %t, and the plan is %q", name, isGo(w), describeSteps(plan))
		}
		w.Deployments[0].Spec.Replicas = 3
		if plan := newPlan(t, w, planner.Options{}); isGo(w) || !strings.Contains(describeSteps(plan), "~1s") {
			t.Errorf("%s, only the set: go is %t, and the plan is %q", name, isGo(w), describeSteps(plan))
		}
	}
}
