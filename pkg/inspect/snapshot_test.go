package inspect_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestStages(t *testing.T) {
	for _, c := range []struct {
		spec, status, operation, state string
		want                           inspect.Stage
	}{
		{"s", "s", "Reconcile", "Succeeded", inspect.StageIdle},
		{"s", "", "Create", "Processing", inspect.StageIdle},
		{"d", "s", "Reconcile", "Succeeded", inspect.StagePending},
		{"d", "s", "Restore", "Succeeded", inspect.StagePending},
		{"d", "s", "Migrate", "Processing", inspect.StageMigrating},
		{"d", "s", "Migrate", "Failed", inspect.StageMigrating},
		{"d", "d", "Migrate", "Succeeded", inspect.StageHandedOver},
		{"d", "d", "Restore", "Error", inspect.StageRestoring},
		{"", "", "Restore", "", inspect.StageRestoring},
		{"d", "d", "Restore", "Succeeded", inspect.StageIdle},
		{"d", "s", "LiveMigrate", "Processing", inspect.StageLiveMigrating},
		{"s", "s", "SomethingNew", "Processing", inspect.StageUnknown},
		{"d", "d", "SomethingNew", "Succeeded", inspect.StageUnknown},
	} {
		shoot := fixture.New().SetOperation(gardencorev1beta1.LastOperationType(c.operation), gardencorev1beta1.LastOperationState(c.state)).Shoot
		shoot.Spec.SeedName, shoot.Status.SeedName = &c.spec, &c.status
		if got := inspect.StageOf(shoot); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestVersionTable(t *testing.T) {
	type harms = [2]inspect.Harm
	loss := harms{inspect.HarmLoss, inspect.HarmLoss}
	for version, want := range map[inspect.Gardenlet]harms{
		"v1.81.9": {}, "v1.82.0": {inspect.HarmTolerated}, "v1.91.4": {inspect.HarmTolerated}, "v1.92.0": {inspect.HarmLatent}, "1.133.2": {inspect.HarmLatent},
		"v1.134.0-dev": loss, "v2.0.0": loss, "": loss, "nonsense": loss,
		"v1.81": {}, "v1.100.x": loss, "v1.100.0foo": loss, "v0.0.0-master": loss,
	} {
		b := version.Behaviour()
		if got := (harms{b.HarmInWorker(inspect.FormatPlain), b.HarmInWorker(inspect.FormatEmpty)}); got != want {
			t.Errorf("%q: got %v, want %v", version, got, want)
		}
	}
}

func TestNewestTestedIsTheGardenerThatTheTestsRun(t *testing.T) {
	module, err := os.ReadFile("../../test/e2e/go.mod")
	if want := fmt.Sprintf("github.com/gardener/gardener v1.%d.", inspect.NewestTested); err != nil || !strings.Contains(string(module), want) {
		t.Errorf("the end-to-end tests do not use %s: %v", want, err)
	}
}

func TestSaved(t *testing.T) {
	noConstraint := func(w *fixture.World, cycle *metav1.Time) *fixture.World {
		w.Shoot.Status.Constraints = nil
		w.Shoot.Status.RetryCycleStartTime = cycle
		return w
	}
	restarted := fixture.New().Migrate().Save()
	restarted.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(fixture.Now.Add(5 * time.Hour)))
	// constraintReset resets the constraint after the save. A gardenlet update also resets the retry cycle.
	constraintReset := func(cycle time.Duration) *fixture.World {
		w := fixture.New().Migrate().Save()
		w.Shoot.Status.Constraints[0] = fixture.ReadyForMigration(w.Now.Add(time.Minute))
		w.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(w.Now.Add(cycle)))
		return w
	}
	bound := fixture.Now.Add(time.Hour)
	unobserved := fixture.New().Save().Migrate()
	unobserved.Shoot.Status.ObservedGeneration = 1
	unobserved.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(fixture.Now))
	workerStillRuns := fixture.New().Migrate().Save()
	workerStillRuns.Worker = fixture.New().Worker
	retried := fixture.New().Migrate().Save()
	retried.Worker.Status.LastOperation.State = gardencorev1beta1.LastOperationStateProcessing
	emptyWithoutWorker := fixture.New().Migrate().BackUpInDestination()
	emptyWithoutWorker.Worker = nil
	for name, c := range map[string]struct {
		world *fixture.World
		want  bool
	}{
		"the destination's backup":              {fixture.New().Migrate().BackUpInDestination(), false},
		"that backup, and no Worker":            {emptyWithoutWorker, false},
		"a retry migrates the Worker again":     {retried, true},
		"a late backup of the source":           {workerStillRuns, false},
		"a save after the destination's backup": {fixture.New().Migrate().BackUpInDestination().Save(), true},
		"idle":                                  {fixture.New().Save(), false},
		"pending":                               {fixture.New().Save().Pend(), false},
		"a backup from before":                  {fixture.New().Save().Migrate(), false},
		"in the same second":                    {fixture.New().Migrate().Save(), true},
		"a new retry cycle":                     {restarted, true},
		"only a retry cycle":                    {noConstraint(fixture.New().Migrate().Save(), new(metav1.NewTime(fixture.Now))), true},
		"constraint and cycle were reset":       {constraintReset(time.Minute).RecordBinding(bound), true},
		"the constraint was reset":              {constraintReset(0), true},
		"a backup after an earlier binding":     {fixture.New().Save().RecordBinding(bound).RecordBinding(fixture.Now.Add(-time.Hour)).Migrate(), false},
		"a cycle from before the binding":       {unobserved, false},
		"no constraint and no cycle":            {noConstraint(fixture.New().Migrate().Save(), nil), false},
		"handed over":                           {fixture.New().HandOver(), true},
	} {
		if got := c.world.Snapshot().Saved(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestDefaultCopy(t *testing.T) {
	if got := fixture.New().Save().Snapshot().DefaultCopy().Source; got != inspect.SourceLive {
		t.Errorf("idle: got %s", got)
	}
	if got := fixture.New().Migrate().Save().Snapshot().DefaultCopy().Source; got != inspect.SourceShootState {
		t.Errorf("migrating: got %s", got)
	}
}

func TestShootStateKeepsOnlyTheCopies(t *testing.T) {
	w := fixture.New().Save().SetWorkerEntry(fixture.Foreign)
	secret := w.ShootState.Spec.Gardener[0].Data
	w.ShootState.Spec.Extensions = slices.Insert(w.ShootState.Spec.Extensions, 0,
		gardencorev1beta1.ExtensionResourceState{Kind: "Worker", Name: new("other"), State: &secret},
		gardencorev1beta1.ExtensionResourceState{Kind: "Worker", Name: &w.Shoot.Name, Purpose: new("other"), State: &secret})
	parse := func() *inspect.ShootState {
		s, err := inspect.ParseShootState(fixture.JSON(w.ShootState))
		if err != nil || fixture.Leaks(fmt.Sprintf("%+v %s %s", s, s.MachineState.State, s.WorkerEntry.State)) {
			t.Fatalf("a secret was kept, or: %v", err)
		}
		return s
	}
	if s := parse(); s.WorkerEntry.Index != 3 || !bytes.Equal(s.WorkerEntry.State, fixture.Foreign) || s.MachineState.Index != 1 {
		t.Fatalf("got %+v and %+v", s.MachineState, s.WorkerEntry)
	}

	// A secret of that name hides the real entry from Gardener, and must not be treated as state.
	w.ShootState.Spec.Gardener[0].Name = "machine-state"
	if _, exists := parse().Stored(inspect.SourceShootState); exists {
		t.Fatal("an entry of another type counts as a copy")
	}
}

func TestLeftOut(t *testing.T) {
	for reason, change := range map[string]func(w *fixture.World, m *machinev1alpha1.Machine){
		"neither a node label nor a providerID": func(_ *fixture.World, m *machinev1alpha1.Machine) {
			delete(m.Labels, "node")
			m.Spec.ProviderID = ""
		},
		"does not exist":                 func(w *fixture.World, _ *machinev1alpha1.Machine) { w.Sets = w.Sets[1:] },
		"does not belong to an existing": func(w *fixture.World, _ *machinev1alpha1.Machine) { w.Deployments = w.Deployments[1:] },
		"its owner is not a MachineSet":  func(_ *fixture.World, m *machinev1alpha1.Machine) { m.OwnerReferences[0].Kind = "Other" },
		"has no MachineSet": func(w *fixture.World, m *machinev1alpha1.Machine) {
			w.Sets = w.Sets[1:]
			m.OwnerReferences = nil
		},
		"neither an owner nor a name label": func(_ *fixture.World, m *machinev1alpha1.Machine) {
			delete(m.Labels, "name")
			m.OwnerReferences = nil
		},
	} {
		w := fixture.New()
		change(w, w.Machines[0])
		live := w.Snapshot().Copy(inspect.SourceLive)
		i := slices.IndexFunc(live.LeftOut, func(m inspect.LeftOut) bool { return m.Name == w.Machines[0].Name })
		if i < 0 || !strings.Contains(live.LeftOut[i].Reason, reason) || len(live.LeftOut)+len(live.State.Machines) != 12 {
			t.Errorf("want %q, got %+v", reason, live.LeftOut)
		}
	}
}
