package planner_test

import (
	"slices"
	"strings"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func newPlan(t *testing.T, w *fixture.World, options planner.Options) *planner.Plan {
	t.Helper()
	options.Now = w.Now
	plan, err := planner.New(w.Snapshot(), options)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// createdMachines returns the Machines that the plan creates in the seed.
func createdMachines(t *testing.T, plan *planner.Plan) (machines []*machinev1alpha1.Machine) {
	t.Helper()
	for _, change := range plan.Changes {
		for _, write := range change.Writes {
			if write.Kind == inspect.KindMachine && write.Create != nil {
				m, err := apijson.Parse[machinev1alpha1.Machine](write.Create)
				if err != nil {
					t.Fatal(err)
				}
				machines = append(machines, m)
			}
		}
	}
	return machines
}

// replaced returns a restore in which machine-controller-manager has started without the first deployment's three
// Machines, and has made one new Machine in a set of its own.
func replaced() *fixture.World {
	w := fixture.New().JoinNodes().Arrive().SetReplicas(0, 1)
	set := w.Sets[0]
	set.Name = w.Deployments[0].Name + "-fresh"
	for _, labels := range []map[string]string{set.Labels, set.Spec.Selector.MatchLabels, set.Spec.Template.Labels} {
		labels["machine-template-hash"] = "1"
	}
	w.Machines = w.Machines[3:]
	w.AddMachine(set)
	return w
}

// fromNodes also says which providerID the fixtures' provider expects.
var fromNodes = planner.Options{From: inspect.SourceNodes, ProviderID: planner.ProviderIDOfNode}

func withoutNodes(w *fixture.World) { w.Nodes = nil }

func TestPlansForARescue(t *testing.T) {
	const rescue = "hold +3m ~1s ~1d shootstate=13 worker=13 release"
	heldAttempt := func() *fixture.World {
		w := fixture.New().Arrive().SetWorkerState(compressed).SetReplicas(0, 2)
		w.Controller.Spec.Replicas = new(int32(0))
		w.Machines = nil
		return w
	}
	expectPlans(t, map[string]planCase{
		"with the Nodes":           {world: replaced(), want: rescue},
		"with the saved state":     {world: with(replaced(), withoutNodes), want: rescue},
		"with nothing but Nodes":   {world: replaced().SetSaved(nil), want: rescue},
		"with a duplicate":         {world: with(replaced().SetSaved(older).SetWorkerEntry(plain), withoutNodes), want: "hold +3m ~1s ~1d shootstate=13 -shootstate-worker worker=13 release"},
		"after the restore":        {world: replaced().EndRestore(), want: "hold +3m ~1s ~1d shootstate=13 release"},
		"with no ShootState left":  {world: with(replaced().EndRestore(), func(w *fixture.World) { w.ShootState = nil }), want: "hold +3m ~1s ~1d release"},
		"with only an export left": {world: with(replaced().EndRestore(), func(w *fixture.World) { w.ShootState, w.Nodes = nil, nil }), options: export, want: "hold +3m ~1s ~1d release"},
		"in an idle shoot":         {world: with(fixture.New().JoinNodes(), func(w *fixture.World) { w.Machines = w.Machines[1:] }), want: "hold +1m release"},
		"too few replicas":         {world: heldAttempt(), want: "hold +12m ~1s ~1d release"},
		"the extension is reading the duplicate": {
			world: with(restoring().SetWorkerState(plain), beingRestored),
			want:  "hold +12m +4s +4d shootstate=12 worker=12 release",
		},
		"a hold is left": {
			world: with(fixture.New(), func(w *fixture.World) { w.Controller.Annotations = map[string]string{inspect.KeyRepair: "{}"} }), want: "hold release",
		},

		"a healthy restore":            {world: fixture.New().JoinNodes().Arrive().SetWorkerState(compressed)},
		"the extension is creating":    {world: with(heldAttempt(), func(w *fixture.World) { w.SetReplicas(0, 3) })},
		"a scale-down late in it":      {world: with(fixture.New().Arrive(), func(w *fixture.World) { w.ScaleDown(w.Now) })},
		"a scale-down after it":        {world: with(fixture.New().Arrive().EndRestore(), func(w *fixture.World) { w.ScaleDown(w.Now) })},
		"a surplus that was saved":     {world: fixture.New().SetReplicas(0, 2).Arrive()},
		"an old export, an idle shoot": {world: fixture.New().ReplaceMachine(), options: export},
	})
}

func TestMachineThatIsReplacedLateInARestoreNeedsNoRepair(t *testing.T) {
	w := fixture.New().Arrive()
	gone := w.Machines[0].Name
	w.ReplaceMachine()
	if plan := newPlan(t, w.JoinNodes(), planner.Options{}); !plan.Empty() || !plan.Complete() || !slices.Equal(plan.Gone, []string{gone}) {
		t.Errorf("got %+v", plan)
	}
}

func TestRescuedMachinesJoinTheSetThatExists(t *testing.T) {
	w := replaced()
	gone := w.Nodes[0].Labels["node.gardener.cloud/machine-name"]
	w.Nodes = w.Nodes[1:]
	plan := newPlan(t, w, planner.Options{})
	machines := createdMachines(t, plan)
	if len(machines) != 2 || !slices.Equal(plan.Gone, []string{gone}) || !plan.Complete() || !plan.Start {
		t.Fatalf("got %+v", plan)
	}
	for _, m := range machines {
		if m.Labels["machine-template-hash"] != "1" || m.Spec.ProviderID == "" || !slices.Contains(plan.Recreated, m.Name) {
			t.Errorf("got %+v", m)
		}
	}
	// A retry of the restore must create neither the old set nor the machine that is gone.
	entry := plan.Edits[0].After.State.Deployment(w.Deployments[0].Name)
	if entry.Replicas != 3 || len(entry.Machines) != 3 || len(entry.Sets) != 1 || entry.Sets[0].Name != w.Sets[0].Name {
		t.Errorf("got %+v", entry)
	}
}

func TestNewMachinesGoFirstAboveTheMaximum(t *testing.T) {
	w := replaced()
	w.Worker.Status.MachineDeployments = fixture.New().Worker.Status.MachineDeployments
	w.Worker.Status.MachineDeployments[0].Maximum = 3
	plan := newPlan(t, w, planner.Options{})
	replacement := w.Machines[len(w.Machines)-1].Name
	if describeSteps(plan) != "hold +3m ~1s ~1d ~1m shootstate=12 worker=12 release" || !slices.Equal(plan.Drained, []string{replacement}) || plan.Complete() {
		t.Errorf("got %q, %+v", describeSteps(plan), plan.Casualties)
	}
}

func TestPlansForClassesAndTemplates(t *testing.T) {
	staleClass := func(w *fixture.World) { w.Machines[0].Spec.Class.Name = "stale" }
	paused := func(w *fixture.World) {
		w.Deployments[0].Spec.Paused = true
		w.Deployments[0].Labels[inspect.KeyRepair] = "paused"
	}
	expectPlans(t, map[string]planCase{
		"a missing class":              {world: with(fixture.New(), staleClass).Arrive(), want: "~1m"},
		"a stale class in the source":  {world: with(fixture.New(), staleClass)},
		"an annotation":                {world: fixture.New().AnnotateTemplate(), want: "~1d ~1d ~1s ~1d"},
		"killed after the pause":       {world: with(fixture.New().AnnotateTemplate(), paused), want: "~1d ~1s ~1d"},
		"killed after the deployment":  {world: with(fixture.New().AnnotateTemplate(), func(w *fixture.World) { paused(w); w.Deployments[0].Spec.Template.Annotations = nil }), want: "~1s ~1d"},
		"killed before resuming":       {world: with(fixture.New(), paused), want: "~1d"},
		"the user's pause stays":       {world: with(fixture.New().AnnotateTemplate(), func(w *fixture.World) { w.Deployments[0].Spec.Paused = true }), want: "~1d ~1s"},
		"not during a rollout":         {world: with(fixture.New().AnnotateTemplate(), func(w *fixture.World) { w.Roll() })},
		"an annotation that was saved": {world: fixture.New().AnnotateTemplate().HandOver(), want: "shootstate=12"},
	})

	rolling := fixture.New()
	rolling.Roll()
	// The three old machines leave the stored copies, so that no retry creates them again.
	if plan := newPlan(t, rolling.Arrive(), planner.Options{}); describeSteps(plan) != "~3m shootstate=10 worker=10" || len(plan.Drained) != 3 || plan.Complete() {
		t.Errorf("a rollout goes on: got %q, %+v", describeSteps(plan), plan.Casualties)
	}
	for _, m := range rolling.Machines[:3] {
		m.DeletionTimestamp = new(metav1.NewTime(rolling.Now))
	}
	if plan := newPlan(t, rolling, planner.Options{}); describeSteps(plan) != "~3m shootstate=10 worker=10" || len(plan.Drained) != 3 {
		t.Errorf("a rollout has begun to delete them: got %q, %+v", describeSteps(plan), plan.Casualties)
	}
}

func TestMachinesThatAreUpdatedInPlaceStayInTheStoredCopies(t *testing.T) {
	for _, orchestration := range []machinev1alpha1.OrchestrationType{machinev1alpha1.OrchestrationTypeAuto, machinev1alpha1.OrchestrationTypeManual} {
		plan := newPlan(t, fixture.New().UpdateInPlace(orchestration, 0).Arrive(), planner.Options{})
		if describeSteps(plan) != "~3m" || !plan.Complete() {
			t.Errorf("%s: got %q, %+v %+v", orchestration, describeSteps(plan), plan.Casualties, plan.Remaining)
		}
	}
	manually := func(w *fixture.World) *fixture.World {
		return w.UpdateInPlace(machinev1alpha1.OrchestrationTypeManual, 0)
	}
	for name, c := range map[string]struct {
		change  func(*fixture.World)
		drained int
	}{
		"a surge":                    {func(w *fixture.World) { w.UpdateInPlace(machinev1alpha1.OrchestrationTypeAuto, 1) }, 3},
		"the new set is full":        {func(w *fixture.World) { manually(w); w.Sets[len(w.Sets)-1].Spec.Replicas = 3 }, 3},
		"the old set is scaled down": {func(w *fixture.World) { manually(w).Sets[0].Spec.Replicas = 0 }, 3},
		"one is being deleted":       {func(w *fixture.World) { manually(w).Machines[0].DeletionTimestamp = new(metav1.NewTime(w.Now)) }, 1},
	} {
		if plan := newPlan(t, with(fixture.New(), c.change).Arrive(), planner.Options{}); len(plan.Drained) != c.drained || plan.Complete() {
			t.Errorf("%s: got %+v", name, plan.Casualties)
		}
	}
}

func TestPlansFromNodes(t *testing.T) {
	emptied := func() *fixture.World { return fixture.New().JoinNodes().HandOver().SetSaved(nil) }
	down := func(options planner.Options) planner.Options {
		options.Unreachable = []inspect.Input{inspect.InputNodes}
		return options
	}
	confirmed := down(export)
	confirmed.DiscardMissing = true
	expectPlans(t, map[string]planCase{
		"the saved sets have the classes": {world: emptied().SetSaved(older), options: from("nodes"), want: "shootstate=12"},
		"nothing has the classes":         {world: emptied(), options: fromNodes, want: "+12m +4s +4d shootstate=12 wait"},
		"nothing is missing":              {world: emptied().SetSaved(compressed), options: from("nodes")},
		"the API server moves":            {world: with(emptied(), withoutNodes), options: down(from("nodes")), want: "wait"},
		"an export awaits the Nodes":      {world: with(emptied(), withoutNodes), options: down(export), want: "shootstate=12 wait"},
		"unless the user confirms":        {world: with(emptied(), withoutNodes), options: confirmed, want: "shootstate=12"},
		"or they will not come":           {world: with(emptied().Restore(), withoutNodes), options: down(export), want: "shootstate=12 worker=12"},
	})
}

func TestExportIsCompletedByTheNodes(t *testing.T) {
	w := fixture.New().SetReplicas(0, 4)
	added := w.AddMachine(w.Sets[0])
	plan := newPlan(t, w.JoinNodes().HandOver().SetSaved(nil), export)
	state := plan.Edits[0].After.State
	entry := state.Deployment(added.Labels["name"])
	m := state.Machine(added.Name)
	if m == nil || m.Class != added.Spec.Class.Name || m.ProviderID != added.Spec.ProviderID || entry.Replicas != 4 || entry.Sets[0].Replicas != 4 || !plan.Complete() {
		t.Errorf("got %+v in %+v", m, entry)
	}
}

// The export's class is outdated, since every Node is from a later set.
func TestExportFromBeforeARolloutDoesNotDecideTheClass(t *testing.T) {
	w := fixture.New()
	rolled := w.Roll()
	w.Machines = w.Machines[3:]
	plan := newPlan(t, w.JoinNodes().HandOver().SetSaved(nil), export)
	entry := plan.Edits[0].After.State.Deployment(rolled.Labels["name"])
	if len(entry.Machines) != 1 || entry.Machines[0].Class != inspect.UnknownClass || len(entry.Sets) != 1 || plan.Wait == nil {
		t.Errorf("got %+v", entry)
	}
}

func TestRebuiltMachinesTakeTheClassThatTheExtensionShows(t *testing.T) {
	w := fixture.New().JoinNodes().Arrive()
	class := w.Deployments[0].Spec.Template.Spec.Class.Name
	w.Deployments[0].Spec.Paused = true
	w.Deployments[0].Labels[inspect.KeyRepair] = "paused"
	w.Sets[0].Spec.Template.Spec = machinev1alpha1.MachineSpec{Class: machinev1alpha1.ClassSpec{Name: inspect.UnknownClass}}
	for _, m := range w.Machines[:3] {
		m.Spec.Class.Name = inspect.UnknownClass
		m.Spec.NodeTemplateSpec.Labels = nil
	}
	plan := newPlan(t, w.SetSaved(w.State().Compressed()), planner.Options{})
	if describeSteps(plan) != "~1s ~3m ~1d shootstate=12 worker=12" || !plan.Complete() {
		t.Fatalf("got %q, %+v", describeSteps(plan), plan)
	}
	if m := plan.Edits[0].After.State.Machine(w.Machines[0].Name); m.Class != class || m.Zone == "" {
		t.Errorf("got %+v", m)
	}
}

func TestNodeWithoutAMachineNameIsNamedAndKeepsTheControllerStopped(t *testing.T) {
	w := replaced().SetSaved(nil)
	delete(w.Nodes[0].Labels, "node.gardener.cloud/machine-name")
	plan := newPlan(t, w, planner.Options{})
	if len(createdMachines(t, plan)) != 2 || plan.Release || plan.Complete() || !strings.Contains(strings.Join(plan.Notes, " "), w.Nodes[0].Name) {
		t.Errorf("got %+v", plan)
	}
	if plan := newPlan(t, w, planner.Options{DiscardMissing: true}); !plan.Release {
		t.Error("the controller is not released")
	}

	w.Nodes[0].Name = fixture.New().Machines[0].Name
	if plan := newPlan(t, w, planner.Options{}); len(createdMachines(t, plan)) != 3 || !plan.Complete() {
		t.Errorf("a Node that is named after its Machine: got %+v", plan)
	}
}

func TestRescueFromNodesProtectsEachNodeOnce(t *testing.T) {
	if plan := newPlan(t, replaced().SetSaved(nil), from("nodes")); len(createdMachines(t, plan)) != 3 || !plan.Release || !plan.Complete() {
		t.Errorf("got %+v", plan)
	}
}

func TestEntryWithoutSetsGetsThemBack(t *testing.T) {
	w := fixture.New().JoinNodes()
	state := w.State()
	state.Entry(0).MachineSets = nil
	plan := newPlan(t, w.HandOver().Restore().SetSaved(state.Compressed()), from(inspect.SourceNodes))
	if !plan.Complete() || len(plan.Edits) == 0 {
		t.Fatalf("got %q, and %+v remains", describeSteps(plan), plan.Remaining)
	}
	saved := plan.Edits[0].After.State
	if sets := saved.Deployment(state.Names()[0]).Sets; len(sets) != 1 || len(saved.Machines) != 12 || sets[0].Class != saved.Machines[0].Class {
		t.Errorf("got %d machines, and the sets %+v", len(saved.Machines), sets)
	}
}

func TestRolloutIsRememberedFromAPlanThatHasFailed(t *testing.T) {
	w := fixture.New()
	w.Roll()
	failed := newPlan(t, w.Arrive(), planner.Options{})
	var options planner.Options
	options.Memory.RememberTried(failed, false)
	if plan := newPlan(t, fixture.New().Arrive(), options); len(plan.Drained) != 0 {
		t.Errorf("if the Machines stay: got %+v", plan.Casualties)
	}
	w.Machines = slices.DeleteFunc(w.Machines, func(m *machinev1alpha1.Machine) bool { return slices.Contains(failed.Drained, m.Name) })
	for range 2 {
		plan := newPlan(t, w, options)
		if len(plan.Drained) != 3 || plan.Complete() {
			t.Errorf("once they are gone: got %+v", plan.Casualties)
		}
		options.Memory.RememberTried(plan, false)
	}
}
