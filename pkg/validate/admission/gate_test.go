package admission_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

// aboutToStart is a restore that has created all objects, and has yet to start machine-controller-manager.
func aboutToStart() *fixture.World {
	w := idle().Arrive().SetWorkerState(compressed)
	w.Controller.Spec.Replicas = new(int32(0))
	w.Controller.Status.Replicas = 0
	w.Worker.Annotations["gardener.cloud/operation"] = "restore"
	for _, m := range w.Machines {
		m.OwnerReferences = nil
		m.Status.CurrentStatus.Phase = ""
	}
	return w
}

func changed(w *fixture.World, change func(*fixture.World)) *fixture.World {
	change(w)
	return w
}

func withoutMachine(w *fixture.World) *fixture.World {
	w.Machines = w.Machines[1:]
	return w
}

func held(w *fixture.World) *fixture.World {
	w.Controller.Annotations = map[string]string{inspect.KeyRepair: "{}"}
	return w
}

func startRequest(w *fixture.World) admission.ControllerRequest {
	s := w.Snapshot()
	return admission.ControllerRequest{
		NewReplicas: 1,
		Cluster:     workerRequest(w, nil, nil).Cluster,
		Worker:      func() (*inspect.Worker, error) { return s.Worker, nil },
		Objects:     func() (*inspect.Objects, error) { return s.Objects, nil },
		Controller:  func() (*inspect.Controller, error) { return s.Controller, nil },
		ShootState:  gardenOf(w),
	}
}

func TestController(t *testing.T) {
	partial := fixture.New().State()
	delete(partial.MachineDeployments, partial.Names()[0])
	restoredFrom := func(state *fixture.State, w *fixture.World) *fixture.World {
		return w.SetSaved(state.Compressed()).SetWorkerState(state.Compressed())
	}
	withoutZone := func() *fixture.World {
		w := restoredFrom(partial, aboutToStart())
		w.Deployments, w.Sets, w.Machines = w.Deployments[1:], w.Sets[1:], w.Machines[3:]
		return w
	}
	wakeUp := func(w *fixture.World) { w.Shoot.Spec.Hibernation, w.Shoot.Status.IsHibernated = nil, true }
	for name, c := range map[string]struct {
		world *fixture.World
		// want is the outcome with access to the garden, and alone the one without.
		want, alone string
	}{
		"a complete restore":                  {aboutToStart(), allowed, allowed},
		"a retry after it ran":                {changed(idle().Arrive(), func(w *fixture.World) { w.SetWorkerState(compressed) }), allowed, allowed},
		"a gardenlet that hands nothing over": {changed(aboutToStart().SetVersion("v1.120.0"), func(w *fixture.World) { w.Worker.Status.State = nil }), allowed, allowed},
		"a creation": {changed(fixture.New().DropObjects(), func(w *fixture.World) {
			w.Worker.Status.LastOperation = nil
			w.SetOperation(gardencorev1beta1.LastOperationTypeCreate, gardencorev1beta1.LastOperationStateProcessing)
		}), allowed, allowed},
		"a wake-up":              {idle().DropObjects(), allowed, allowed},
		"a hibernated restore":   {idle().Hibernate().HandOver().Restore(), allowed, allowed},
		"after the restore":      {withoutMachine(idle().Arrive().EndRestore()), allowed, allowed},
		"in the source":          {withoutMachine(migrating()), allowed, allowed},
		"a deletion":             {changed(aboutToStart().DropObjects(), func(w *fixture.World) { w.Shoot.DeletionTimestamp = &metav1.Time{Time: w.Now} }), allowed, allowed},
		"a live migration":       {withoutMachine(liveMigrating()), allowed, allowed},
		"a Machine without a VM": {changed(withoutMachine(aboutToStart()), forgetFirstVM), allowed, allowed},

		"a missing Machine":        {withoutMachine(aboutToStart()), denied, denied},
		"an empty duplicate":       {aboutToStart().DropObjects().SetWorkerState(empty), denied, denied},
		"a plain duplicate":        {aboutToStart().DropObjects().SetWorkerState(plain), denied, denied},
		"an emptied state":         {aboutToStart().DropObjects().SetSaved(nil).SetWorkerState(fixture.Compress(empty)), denied, denied},
		"no Worker yet":            {handedOver(), denied, denied},
		"too few replicas":         {aboutToStart().SetReplicas(0, 1), denied, denied},
		"an unfinished repair":     {held(aboutToStart()), denied, denied},
		"a hold after the restore": {held(idle().Arrive().EndRestore()), denied, denied},
		"a hold in an idle shoot":  {held(idle()), denied, denied},
		"a hold, and a deletion":   {changed(held(idle()), func(w *fixture.World) { w.Shoot.DeletionTimestamp = &metav1.Time{Time: w.Now} }), allowed, allowed},
		"a stale Cluster": {changed(withoutMachine(aboutToStart()), func(w *fixture.World) {
			w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded)
		}), denied, denied},
		"a dropped deployment": {withoutZone(), denied, denied},
		"a zone that waits for the maintenance window": {changed(withoutZone(), func(w *fixture.World) {
			w.Shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
		}), warned, warned},
		"a zone that needs no machine": {changed(withoutZone(), func(w *fixture.World) {
			for i := range w.Shoot.Spec.Provider.Workers {
				w.Shoot.Spec.Provider.Workers[i].Minimum = 1
			}
		}), warned, warned},
		"a scale-up without capacity": {restoredFrom(fixture.New().SetReplicas(0, 5).State(), aboutToStart().SetReplicas(0, 5)), warned, warned},
		// Without the garden, it passes for the hand-over.
		"an older duplicate": {changed(aboutToStart().SetWorkerState(older), func(w *fixture.World) {
			kept := inspect.Decode(inspect.SourceWorker, older).State
			w.Machines = slices.DeleteFunc(w.Machines, func(m *machinev1alpha1.Machine) bool { return kept.Machine(m.Name) == nil })
		}), denied, allowed},
		"a wake-up from hibernation": {changed(idle().Hibernate().HandOver().Restore(), wakeUp), allowed, allowed},
		"a half-woken shoot":         {changed(withoutMachine(aboutToStart()), wakeUp), warned, warned},
		"an override":                {withOverride(withoutMachine(aboutToStart()), override(validate.ControllerRunning)), overridden, overridden},
	} {
		t.Run(name, func(t *testing.T) { expectGate(t, c.world, c.want, c.alone) })
	}
}

// expectGate checks the outcome with access to the garden, and alone.
func expectGate(t *testing.T, w *fixture.World, want, alone string) {
	t.Helper()
	request := startRequest(w)
	if verdict, err := admission.Controller(request, options); outcome(verdict, err) != want {
		t.Errorf("got %+v, %v, want %s", verdict, err, want)
	}
	request.ShootState = nil
	if verdict, err := admission.Controller(request, options); outcome(verdict, err) != alone {
		t.Errorf("without the garden: got %+v, %v, want %s", verdict, err, alone)
	}
}

func forgetFirstVM(w *fixture.World) {
	state := fixture.New().State()
	for i := range state.Entry(0).Machines {
		if m := &state.Entry(0).Machines[i]; m.Name == fixture.New().Machines[0].Name {
			m.Spec.ProviderID = ""
			delete(m.Labels, "node")
		}
	}
	w.SetSaved(state.Compressed()).SetWorkerState(state.Compressed())
}

func TestControllerReadsNothingForOtherScalings(t *testing.T) {
	for _, replicas := range [][2]int32{{0, 0}, {1, 0}, {1, 2}} {
		verdict, err := admission.Controller(admission.ControllerRequest{OldReplicas: replicas[0], NewReplicas: replicas[1]}, options)
		if outcome(verdict, err) != allowed {
			t.Errorf("%v: got %+v, %v", replicas, verdict, err)
		}
	}
}

func TestControllerWithAnUnreachableGarden(t *testing.T) {
	for w, want := range map[*fixture.World]string{
		aboutToStart(): unchecked, withoutMachine(aboutToStart()): denied, aboutToStart().DropObjects().SetWorkerState(empty): denied,
	} {
		request := startRequest(w)
		request.ShootState = func(string, string) (*inspect.ShootState, error) { return nil, errors.New("timeout") }
		if verdict, err := admission.Controller(request, options); outcome(verdict, err) != want || (want == denied && err != nil) {
			t.Errorf("got %+v, %v, want %s", verdict, err, want)
		}
	}
}

func TestControllerDenialNamesTheMachinesAndTheRepair(t *testing.T) {
	w := aboutToStart()
	missing := w.Machines[0].Name
	verdict, _ := admission.Controller(startRequest(withoutMachine(w)), options)
	for _, part := range []string{
		"[controller-running]", "1 of 12 saved machines", missing, "kubectl machinestate repair shop -n garden-dev --apply",
		"already stopped", "workers.extensions.gardener.cloud shop -n shoot--dev--shop",
	} {
		if !strings.Contains(verdict.Message, part) {
			t.Errorf("no %q in: %s", part, verdict.Message)
		}
	}
}

func TestDenialSaysThatTheControllerIsStoppedOnlyIfItIs(t *testing.T) {
	inSeed := func(replicas int32) admission.Verdict {
		request := workerRequest(migrating(), worker("", nil), worker("", empty))
		request.Controller = func() (*inspect.Controller, error) { return &inspect.Controller{Replicas: replicas}, nil }
		verdict, _ := admission.Worker(request, options)
		return verdict
	}
	inGarden := func(w *fixture.World) admission.Verdict {
		verdict, _ := admission.Binding(bindingRequest(w, otherSeed), options)
		return verdict
	}
	for name, c := range map[string]struct {
		verdict admission.Verdict
		stopped bool
	}{
		"running in the seed": {inSeed(1), false}, "stopped in the seed": {inSeed(0), true},
		"before the save": {inGarden(changed(migrating(), func(w *fixture.World) { w.ShootState = nil })), false},
		"after the save":  {inGarden(saved()), true}, "handed over": {inGarden(handedOver()), true}, "restoring": {inGarden(restoring()), false},
	} {
		if !c.verdict.Denied || strings.Contains(c.verdict.Message, "already stopped") != c.stopped {
			t.Errorf("%s: got %+v", name, c.verdict)
		}
	}
}

func TestControllerWhereTheRestoreDoesNotReadTheWorker(t *testing.T) {
	outdated := fixture.New().ReplaceMachine().State().Compressed()
	short := withoutMachine(fixture.New()).State().Compressed()
	restore := func(version string, inWorker []byte) *fixture.World {
		return aboutToStart().SetVersion(version).SetWorkerState(inWorker)
	}
	hasRun := func(w *fixture.World) { w.Machines[0].Status.CurrentStatus.Phase = machinev1alpha1.MachineRunning }
	allReplaced := func(w *fixture.World) {
		for _, m := range w.Machines {
			m.GenerateName, m.Name = "new-", "new-"+m.Name
		}
	}
	for name, c := range map[string]struct {
		world       *fixture.World
		want, alone string
	}{
		"a complete hand-over":                   {restore("v1.85.0", plain), allowed, allowed},
		"a Machine of the hand-over is gone":     {withoutMachine(restore("v1.85.0", plain)), denied, denied},
		"a Machine of the hand-over is replaced": {restore("v1.85.0", plain).ReplaceMachine(), denied, denied},
		"no Machine of the hand-over is there":   {restore("v1.85.0", plain).DropObjects(), denied, denied},
		"an equal duplicate":                     {restore("v1.120.0", compressed), allowed, allowed},
		// These gardenlets ignore the duplicate, so the restore is healthy.
		"an outdated duplicate":                   {restore("v1.120.0", outdated), warned, warned},
		"an outdated duplicate, on a retry":       {changed(restore("v1.120.0", outdated), hasRun), warned, warned},
		"an outdated duplicate of another format": {restore("v1.85.0", outdated), warned, warned},

		"a duplicate, and a Machine is missing": {withoutMachine(restore("v1.120.0", compressed)), denied, denied},
		"a duplicate has what the save lacks":   {withoutMachine(restore("v1.120.0", compressed)).SetSaved(short), denied, denied},
		"a duplicate, and no Machine":           {restore("v1.120.0", compressed).DropObjects(), denied, denied},
		"only replacements":                     {changed(restore("v1.120.0", empty), allReplaced), denied, denied},
	} {
		t.Run(name, func(t *testing.T) { expectGate(t, c.world, c.want, c.alone) })
	}

	w := restore("v1.120.0", outdated)
	extra := w.Snapshot().Copy(inspect.SourceShootState).State.Lacks(inspect.Decode(inspect.SourceWorker, outdated).State)[0]
	if verdict, _ := admission.Controller(startRequest(w), options); !strings.Contains(verdict.Message, extra.Name) {
		t.Errorf("the warning does not name %s: %s", extra.Name, verdict.Message)
	}
}
