package planner_test

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

const annotationPriority = "machinepriority.machine.sapcloud.io"

func notReady(node *corev1.Node) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
}

// withStaleNode replaces the first machine, and leaves its Node behind.
func withStaleNode(w *fixture.World) *fixture.World {
	w.Nodes = nil
	stale := w.JoinNodes().Nodes[0]
	notReady(stale)
	w.Nodes = nil
	w.ReplaceMachine().JoinNodes()
	w.Nodes = append(w.Nodes, stale)
	return w
}

func joinByHand(providerID string) func(*fixture.World) {
	return func(w *fixture.World) {
		w.Nodes = append(w.Nodes, &corev1.Node{
			TypeMeta:   w.Nodes[0].TypeMeta,
			ObjectMeta: metav1.ObjectMeta{Name: "rack-7", Labels: map[string]string{"worker.gardener.cloud/pool": "web"}},
			Spec:       corev1.NodeSpec{ProviderID: providerID},
		})
	}
}

func TestNodeThatIsNotReadyGetsAMachineOnlyOnRequest(t *testing.T) {
	stale := func() *fixture.World { return withStaleNode(fixture.New()) }
	expectPlans(t, map[string]planCase{
		"in an idle shoot":              {world: stale()},
		"in a restore":                  {world: stale().Arrive()},
		"after it":                      {world: stale().Arrive().EndRestore()},
		"replaced after it":             {world: withStaleNode(fixture.New().Arrive().EndRestore())},
		"although a duplicate lists it": {world: stale().Arrive().SetWorkerEntry(compressed), want: "-shootstate-worker worker=12"},
		"on request":                    {world: stale().Arrive().EndRestore(), options: from(inspect.SourceNodes), want: "hold +1m ~1s ~1d shootstate=13 release"},
		"saved by this migration":       {world: withStaleNode(fixture.New().Arrive()), want: "hold +1m ~1s ~1d shootstate=13 worker=13 release"},
	})
	plan := newPlan(t, stale().Arrive().EndRestore(), planner.Options{})
	if plan.Complete() || !strings.Contains(plan.Remaining[0].Remedy, "Delete each Node that is not ready") {
		t.Errorf("got %+v", plan.Remaining)
	}
}

func TestStaleNodeKeepsTheControllerStoppedOnlyIfNoCopyIsComplete(t *testing.T) {
	rescue := func() *fixture.World {
		w := withStaleNode(fixture.New()).Arrive()
		w.Machines = w.Machines[1:]
		return w
	}
	if plan := newPlan(t, rescue(), planner.Options{}); len(createdMachines(t, plan)) != 1 || !plan.Release || !plan.Start {
		t.Errorf("with gardenlet's save: got %q, %+v", describeSteps(plan), plan)
	}
	if plan := newPlan(t, rescue().SetSaved(nil), planner.Options{}); len(createdMachines(t, plan)) != 1 || plan.Release || plan.Complete() {
		t.Errorf("without it: got %q, %+v", describeSteps(plan), plan)
	}
}

func TestDoubtfulMachineGoesBeforeARunningOne(t *testing.T) {
	atMaximum := func(w *fixture.World) *fixture.World {
		w.Worker.Status.MachineDeployments = fixture.New().Worker.Status.MachineDeployments
		w.Worker.Status.MachineDeployments[0].Maximum = 3
		return w
	}
	doubtful := fixture.New().Machines[0].Name
	for name, w := range map[string]*fixture.World{
		"its Node is not ready":   atMaximum(withStaleNode(fixture.New().Arrive())),
		"the Nodes were not read": with(atMaximum(withStaleNode(fixture.New().Arrive())), withoutNodes),
	} {
		if plan := newPlan(t, w, planner.Options{}); !slices.Equal(plan.Drained, []string{doubtful}) {
			t.Errorf("%s: want %s to go, got %v", name, doubtful, plan.Drained)
		}
	}
	// Gardener can lower the replicas before machine-controller-manager has looked at any Node.
	w := withStaleNode(fixture.New()).HandOver()
	saved, err := newPlan(t, w, from(inspect.SourceNodes)).Edits[0].After.State, error(nil)
	for _, m := range saved.Machines {
		if isLowered := strings.Contains(string(m.JSON()), `"`+annotationPriority+`":"2"`); isLowered != (m.Name == doubtful) {
			err = errors.Join(err, errors.New(string(m.JSON())))
		}
	}
	if err != nil || len(saved.Machines) != 13 {
		t.Errorf("got %d machines, and the wrong priority in: %v", len(saved.Machines), err)
	}
}

func TestNodeThatWasJoinedByHandStopsNothing(t *testing.T) {
	for _, providerID := range []string{"", "cloud:///north-1/by-hand"} {
		joined := func() *fixture.World { return with(fixture.New().JoinNodes(), joinByHand(providerID)) }
		for stage, w := range map[string]*fixture.World{
			"idle": joined(), "restoring": joined().Arrive(), "restored": joined().Arrive().EndRestore(),
			"restored on a ManagedSeed": with(joined().Arrive().EndRestore(), func(w *fixture.World) { w.ShootState = nil }),
		} {
			if plan := newPlan(t, w, planner.Options{}); !plan.Empty() || plan.Hold {
				t.Errorf("%s, providerID %q: got %q", stage, providerID, describeSteps(plan))
			}
		}
	}
	if plan := newPlan(t, with(fixture.New().JoinNodes(), joinByHand("")).Arrive(), planner.Options{}); !plan.Complete() {
		t.Errorf("got %+v", plan.Remaining)
	}
}

func TestControllerThatWasStartedDespiteAMarkIsStoppedAgain(t *testing.T) {
	w := with(fixture.New().JoinNodes().Arrive().EndRestore(), joinByHand("cloud:///north-1/late"))
	w.RecordStateWrite("kubectl-edit", w.Now)
	w.Controller.Annotations = map[string]string{inspect.KeyRepair: "{}"}
	if plan := newPlan(t, w, planner.Options{}); plan.Empty() || plan.HasWrites() || plan.Release {
		t.Errorf("got %q, %+v", describeSteps(plan), plan)
	}
}

func TestRestoredWorkerGetsNoState(t *testing.T) {
	reconciled := func() *fixture.World {
		w := fixture.New().JoinNodes().Arrive()
		w.Worker.Annotations = nil
		w.Worker.Status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded, w.Now)
		return w
	}
	expectPlans(t, map[string]planCase{
		"the ShootState is repaired": {world: reconciled().SetWorkerEntry(plain), want: "-shootstate-worker"},
		"it holds a duplicate":       {world: reconciled().SetWorkerState(plain), want: "-worker"},
		"it holds the hand-over":     {world: reconciled().SetWorkerState(compressed)},
	})
}

func TestNoStateIsSavedBeforeGardenletsOwnSave(t *testing.T) {
	backedUp := func() *fixture.World { return fixture.New().Save().SetSaved(plain) }
	expectPlans(t, map[string]planCase{
		"idle":                      {world: backedUp(), want: "shootstate=12"},
		"pending":                   {world: backedUp().Pend()},
		"pending, with an export":   {world: backedUp().Pend(), options: export},
		"pending, with a rescue":    {world: with(backedUp().JoinNodes().Pend(), func(w *fixture.World) { w.Machines = w.Machines[1:] }), want: "hold +1m release"},
		"migrating":                 {world: backedUp().Migrate()},
		"migrating, with an export": {world: backedUp().Migrate(), options: export, want: "refused: has not saved its state yet"},
	})
}

func TestOlderRecordDoesNotReplaceTheStateOfAHealthyShoot(t *testing.T) {
	before := fixture.New().SetReplicas(0, 2)
	before.Machines = before.Machines[1:]
	expectPlans(t, map[string]planCase{"after the restore": {world: fixture.New().Arrive().EndRestore(), options: planner.Options{Export: before.Export()}}})
}

func TestProviderIDOfARebuiltMachine(t *testing.T) {
	const refused = "refused"
	for name, c := range map[string]struct {
		// node and want are what comes before the VM's ID.
		node, want string
		saved      []byte
		choice     planner.ProviderIDChoice
	}{
		"AWS, whose driver fills it in":     {node: "aws:///north-1a/"},
		"OpenStack":                         {node: "openstack:///", want: "openstack:///north-1/"},
		"OpenStack, with a region":          {node: "openstack://north/", want: "openstack:///north-1/"},
		"unknown":                           {node: "cloud:///north-1/", want: refused},
		"unknown, with a known machine":     {node: "cloud:///north-1/", saved: older, want: "cloud:///north-1/"},
		"unknown, in two formats":           {node: "cloud:///north-1a/", saved: older, want: refused},
		"unknown, and the user says node":   {node: "cloud:///north-1/", choice: planner.ProviderIDOfNode, want: "cloud:///north-1/"},
		"unknown, and the user says none":   {node: "cloud:///north-1/", choice: planner.ProviderIDNone},
		"OpenStack, whatever the user says": {node: "openstack:///", choice: planner.ProviderIDNone, want: "openstack:///north-1/"},
	} {
		w := fixture.New().JoinNodes().HandOver().SetSaved(c.saved)
		vms := map[string]string{}
		for _, node := range w.Nodes {
			vms[node.Name] = path.Base(node.Spec.ProviderID)
			node.Spec.ProviderID = c.node + vms[node.Name]
		}
		plan, err := planner.New(w.Snapshot(), planner.Options{Now: w.Now, From: inspect.SourceNodes, ProviderID: c.choice})
		if refusal, ok := errors.AsType[*planner.RefusalError](err); ok || c.want == refused {
			if !ok || c.want != refused || !strings.Contains(refusal.Steps[0].Command, "--provider-id node") {
				t.Errorf("%s: got %v", name, err)
			}
			continue
		}
		state := plan.Edits[0].After.State
		rebuilt := inspect.Decode(inspect.SourceShootState, c.saved).State.Lacks(state)
		if len(state.Machines) != 12 || slices.ContainsFunc(rebuilt, func(m *inspect.Machine) bool {
			return m.Node == "" || (c.want == "" && m.ProviderID != "") || (c.want != "" && m.ProviderID != c.want+vms[m.Node])
		}) {
			t.Errorf("%s: got %+v", name, rebuilt[0].Identity)
		}
	}
}

func TestMustHold(t *testing.T) {
	unknownProvider := with(replaced().SetSaved(nil), func(w *fixture.World) { w.Machines = []*machinev1alpha1.Machine{} })
	for name, c := range map[string]struct {
		world   *fixture.World
		options planner.Options
		want    bool
	}{
		"Machines are missing":           {world: replaced(), want: true},
		"without the Nodes":              {world: with(replaced(), withoutNodes), want: true},
		"although they are asked for":    {world: with(replaced(), withoutNodes), options: from(inspect.SourceNodes), want: true},
		"only an export has them":        {world: with(replaced().SetSaved(nil), withoutNodes), options: export, want: true},
		"the plan is refused later":      {world: unknownProvider, want: true},
		"a machine was replaced":         {world: with(withStaleNode(fixture.New().Arrive()), withoutNodes)},
		"or seems so, after a duplicate": {world: with(withStaleNode(fixture.New().Arrive().SetWorkerState(older)), withoutNodes), want: true},
		"two were replaced":              {world: with(withStaleNode(withStaleNode(fixture.New().Arrive())), withoutNodes), want: true},
		"a healthy restore":              {world: fixture.New().Arrive()},
		"it is stopped":                  {world: with(replaced(), stopped)},
		"long after the restore":         {world: with(replaced().EndRestore(), withoutNodes)},
	} {
		if got := planner.MustHold(c.world.Snapshot(), c.options); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
