package verify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// arrived is the shoot after a migration that has kept everything.
func arrived() *fixture.World { return fixture.New().Arrive().EndRestore() }

func compare(export *inspect.Export, s *inspect.Snapshot, now time.Time) *verify.Report {
	return verify.Compare(verify.Input{Export: export, Before: export.Copy(), Path: "shop.yaml", Shoot: s, Now: now})
}

func TestCompare(t *testing.T) {
	// restoredExtra adds a Machine that the restore has created and that is not in the export.
	restoredExtra := func(w *fixture.World, phase machinev1alpha1.MachinePhase, age time.Duration) {
		m := w.SetReplicas(0, 4).AddMachine(w.Sets[0])
		m.GenerateName = ""
		m.CreationTimestamp = metav1.NewTime(w.Now.Add(-age))
		w.Save().SetPhase(m, phase, age)
	}
	inPhase := func(phase machinev1alpha1.MachinePhase) func(*fixture.World) {
		return func(w *fixture.World) { w.SetPhase(w.Machines[0], phase, 0) }
	}
	replaceWith := func(other *fixture.World) func(*fixture.World) { return func(w *fixture.World) { *w = *other } }
	older := fixture.New().State().Older().Compressed()
	for name, c := range map[string]struct {
		change func(*fixture.World)
		want   string
	}{
		"kept":                 {func(*fixture.World) {}, "ok: 12 kept"},
		"lost":                 {func(w *fixture.World) { w.Machines = w.Machines[1:] }, "failed: 1 lost, 11 kept"},
		"fewer replicas alone": {func(w *fixture.World) { w.SetReplicas(0, 2).Machines = w.Machines[1:] }, "failed: 1 lost, 11 kept"},
		"another VM":           {func(w *fixture.World) { w.Machines[0].Spec.ProviderID = "x" }, "failed: 1 replaced, 11 kept"},
		"another node":         {func(w *fixture.World) { w.Machines[0].Labels["node"] = "x" }, "failed: 1 replaced, 11 kept"},
		"another machine":      {func(w *fixture.World) { w.AddMachine(w.Sets[0]); w.Machines = w.Machines[1:] }, "failed: 1 replaced, 1 new, 11 kept"},
		"state left behind":    {func(w *fixture.World) { w.SetWorkerState(w.State().Compressed()) }, "failed: 12 kept, 1 problem"},
		"a Node without a Machine": {func(w *fixture.World) {
			w.AddMachine(w.Sets[0])
			w.JoinNodes().Machines = w.Machines[:12]
		}, "failed: 1 lost, 12 kept"},

		"added after the export, and lost": {func(w *fixture.World) {
			w.SetReplicas(0, 4).AddMachine(w.Sets[0])
			w.Save().SetReplicas(0, 3).Machines = w.Machines[:12]
		}, "failed: 1 lost, 12 kept"},
		"dropped by the save, and scaled down later": {func(w *fixture.World) {
			state := w.State()
			state.Entry(0).Machines = slices.DeleteFunc(state.Entry(0).Machines, func(m machinev1alpha1.Machine) bool { return m.Name == w.Machines[0].Name })
			w.SetSaved(state.Compressed()).ScaleDown(w.Now.Add(time.Hour))
		}, "failed: 1 lost, 11 kept"},
		"its deployment is being deleted": {
			func(w *fixture.World) { w.Deployments[0].DeletionTimestamp = new(metav1.NewTime(w.Now)) }, "unfinished: 12 kept so far; 3 in a deployment that is being deleted",
		},
		"failed and preserved": {func(w *fixture.World) { w.FailAndPreserve(w.Machines[0]) }, "failed: 12 kept, 1 problem"},
		"failed, and about to be preserved": {func(w *fixture.World) {
			w.FailAndPreserve(w.Machines[0])
			w.Machines[0].Status.CurrentStatus.PreserveExpiryTime = nil
		}, "unfinished: 12 kept so far; 1 Failed"},
		"its preservation has ended": {func(w *fixture.World) {
			w.FailAndPreserve(w.Machines[0])
			w.Now = w.Now.Add(100 * time.Hour)
		}, "failed: 1 replaced, 11 kept; 1 Failed"},
		"a Node that was joined by hand": {func(w *fixture.World) { w.JoinNodes().JoinUnmanagedNode() }, "ok: 12 kept"},
		"the destination's backup":       {replaceWith(fixture.New().Migrate().BackUpInDestination()), "unfinished: 12 kept"},
		"not yet adopted":                {func(w *fixture.World) { w.Machines[0].OwnerReferences = nil }, "unfinished: 12 kept so far; 1 not adopted"},
		"Pending":                        {inPhase(machinev1alpha1.MachinePending), "unfinished: 12 kept so far; 1 Pending"},
		"Unknown":                        {inPhase(machinev1alpha1.MachineUnknown), "unfinished: 12 kept so far; 1 Unknown"},
		"Terminating":                    {inPhase(machinev1alpha1.MachineTerminating), "failed: 1 lost, 11 kept; 1 Terminating"},
		"Failed":                         {inPhase(machinev1alpha1.MachineFailed), "failed: 1 replaced, 11 kept; 1 Failed"},
		"surplus":                        {func(w *fixture.World) { w.SetReplicas(0, 1) }, "unfinished: 12 kept so far; 2 surplus"},
		"surplus in a set":               {func(w *fixture.World) { w.Sets[0].Spec.Replicas = 2 }, "unfinished: 12 kept so far; 1 surplus"},
		"about to roll": {
			func(w *fixture.World) { w.AnnotateTemplate().Deployments[0].Spec.Template.Annotations = nil }, "unfinished: 12 kept so far; 3 to be replaced by a rollout",
		},

		"about to be updated in place": {func(w *fixture.World) { updateInPlace(w, "Auto", 0) }, "unfinished: 12 kept so far; 3 to be updated in place"},
		"in place, with a surge":       {func(w *fixture.World) { updateInPlace(w, "Auto", 1) }, "unfinished: 12 kept so far; 3 to be replaced by a rollout"},
		"in place, by hand":            {func(w *fixture.World) { updateInPlace(w, "Manual", 0) }, "ok: 12 kept"},
		"in place, with a full new set": {func(w *fixture.World) {
			updateInPlace(w, "Manual", 0)
			w.Sets[len(w.Sets)-1].Spec.Replicas = 3
		}, "unfinished: 12 kept so far; 3 to be replaced by a rollout"},

		"scaled up": {func(w *fixture.World) { w.SetReplicas(0, 4).AddMachine(w.Sets[0]) }, "ok: 1 new, 12 kept"},
		"the provider cannot create a VM": {func(w *fixture.World) {
			m := w.SetReplicas(0, 4).AddMachine(w.Sets[0])
			m.Spec.ProviderID, m.Labels["node"] = "", ""
			w.SetPhase(m, machinev1alpha1.MachineCrashLoopBackOff, 0)
		}, "ok: 1 new, 12 kept"},
		"added before the migration": {func(w *fixture.World) { restoredExtra(w, machinev1alpha1.MachineRunning, time.Hour) }, "ok: 1 new, 12 kept"},
		"added, and just restored": {
			func(w *fixture.World) { restoredExtra(w, machinev1alpha1.MachinePending, time.Minute) }, "unfinished: 1 new, 12 kept so far; 1 Pending",
		},
		"brought back": {func(w *fixture.World) { restoredExtra(w, machinev1alpha1.MachinePending, time.Hour) }, "failed: 1 brought back, 12 kept; 1 Pending"},

		"marked by the autoscaler": {func(w *fixture.World) {
			w.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": w.Machines[0].Name}
			w.Machines = w.Machines[1:]
		}, "ok: 1 scaled down, 11 kept"},
		"scaled down after the migration": {func(w *fixture.World) { w.ScaleDown(w.Now) }, "ok: 1 scaled down, 11 kept"},
		"one scaled down, one lost":       {func(w *fixture.World) { w.ScaleDown(w.Now).Machines = w.Machines[1:] }, "failed: 1 lost, 1 scaled down, 10 kept"},
		"scaled down before the migration": {func(w *fixture.World) {
			*w = *fixture.New().ScaleDown(fixture.Now).Arrive().EndRestore()
			w.Deployments[0].Annotations, w.ShootState = nil, nil
		}, "ok: 1 scaled down, 11 kept"},
		"scaled down and up before the migration": {func(w *fixture.World) {
			*w = *fixture.New().ScaleDown(fixture.Now).SetReplicas(0, 3)
			w.AddMachine(w.Sets[0])
			w.Arrive().EndRestore()
		}, "ok: 1 scaled down, 1 new, 11 kept"},
		"priority 1 alone": {func(w *fixture.World) {
			w.Machines[0].Annotations["machinepriority.machine.sapcloud.io"] = "1"
			w.Save().SetReplicas(0, 2).Machines = w.Machines[1:]
		}, "failed: 1 lost, 11 kept"},

		"pending":                {replaceWith(fixture.New().Pend()), "unfinished: 12 kept"},
		"in transit":             {replaceWith(fixture.New().HandOver().Restore()), "unfinished: 12 in transit"},
		"scaled down in transit": {replaceWith(fixture.New().ScaleDown(fixture.Now).HandOver()), "unfinished: 11 in transit, 1 scaled down"},
		"arrived":                {replaceWith(fixture.New().Arrive()), "unfinished: 12 kept"},
		"not in the saved state": {replaceWith(fixture.New().HandOver().SetSaved(older)), "failed: 4 lost, 8 in transit, 1 problem"},
		"the controller started too early": {func(w *fixture.World) {
			*w = *fixture.New().HandOver().Restore()
			w.Controller.Spec.Replicas = new(int32(1))
		}, "failed: 12 lost, 1 problem"},
	} {
		w := arrived()
		c.change(w)
		report := compare(fixture.New().Export(), w.Snapshot(), w.Now)
		if got := string(report.Result) + ": " + report.Tally(); got != c.want || !report.Moved {
			t.Errorf("%s: got %q with moved %v, want %q", name, got, report.Moved, c.want)
		}
	}
}

func TestPreservedMachineIsFineOnlyIfItHadFailedBefore(t *testing.T) {
	const preserve, byNode = "node.machine.sapcloud.io/preserve", "node.machine.sapcloud.io/last-applied-node-preserve-value"
	for _, c := range []struct {
		key, value            string
		hadFailed, isRecorded bool
		want                  verify.Result
	}{
		{preserve, "when-failed", true, true, verify.OK},
		{byNode, "when-failed", true, true, verify.OK},
		{preserve, "when-failed", false, true, verify.Failed},
		{preserve, "auto-preserved", true, false, verify.OK},
		{preserve, "when-failed", false, false, verify.Unknown},
	} {
		w := fixture.New()
		if c.hadFailed {
			w.FailAndPreserve(w.Machines[0])
		}
		w.Machines[0].Annotations = map[string]string{c.key: c.value}
		export, err := inspect.ParseExport(fixture.JSON(w.Export()))
		if err != nil {
			t.Fatal(err)
		}
		if !c.isRecorded {
			export.Preserved = nil
		}
		w.Arrive().EndRestore().FailAndPreserve(w.Machines[0])
		if report := compare(export, w.Snapshot(), w.Now); report.Result != c.want || report.Counts[verify.Kept] != 12 {
			t.Errorf("%+v: got %s: %s", c, report.Result, report.Tally())
		}
	}
}

func TestStageThatCannotBeFollowedIsNeverOK(t *testing.T) {
	for want, w := range map[verify.Result]*fixture.World{
		verify.Unknown: arrived().SetOperation("Teleport", "Succeeded"),
		verify.Failed:  fixture.New().Pend().SetOperation("LiveMigrate", "Processing"),
	} {
		if report := compare(fixture.New().Export(), w.Snapshot(), w.Now); report.Result != want {
			t.Errorf("got %s, want %s: %s", report.Result, want, report.Tally())
		}
	}
}

func TestShootThatHasNotMovedIsOnlyCompared(t *testing.T) {
	w := fixture.New()
	export := w.Export()
	w.SetPhase(w.Machines[0], machinev1alpha1.MachinePending, 0)
	if report := compare(export, w.Snapshot(), w.Now); report.Result != verify.OK || report.Moved || !report.Stayed() {
		t.Fatalf("got %+v", report)
	}
	// A shoot that was migrated away and back is on the same seed.
	w.Now = w.Now.Add(time.Hour)
	if report := compare(export, w.EndRestore().Snapshot(), w.Now); report.Result != verify.Unfinished || !report.Moved {
		t.Fatalf("got %+v", report)
	}
}

func TestUnknownResult(t *testing.T) {
	w := arrived()
	w.DropObjects().DropSaved()
	if report := compare(fixture.New().DropObjects().Export(), w.Snapshot(), w.Now); report.Result != verify.Unknown || !strings.Contains(report.Unknown, "holds no machine") {
		t.Errorf("an empty export: got %+v", report)
	}
	s := arrived().Snapshot()
	s.Gaps = []inspect.Gap{{Input: inspect.InputOtherSeeds, Reason: "the source answered 500", Failed: true}}
	if report := compare(fixture.New().Export(), s, w.Now); report.Result != verify.Unknown || report.Unknown != "the source answered 500" {
		t.Errorf("a failing source seed: got %+v", report)
	}
}

func TestNotesOnKeptMachines(t *testing.T) {
	export, w := fixture.New().Export(), arrived()
	w.Deployments[0].Spec.Template.Spec.Class.Name = "next"
	w.Machines[11].Status = machinev1alpha1.MachineStatus{}
	var newClass, notAdopted int
	for _, m := range compare(export, w.Snapshot(), w.Now).Machines {
		if m.NewClass == "next" {
			newClass++
		}
		if m.NotAdopted {
			notAdopted++
		}
	}
	if newClass != 3 || notAdopted != 1 {
		t.Fatalf("%d on a new class and %d not adopted, want 3 and 1", newClass, notAdopted)
	}
}

// updateInPlace leaves the old set's Machines as repair does.
func updateInPlace(w *fixture.World, orchestration machinev1alpha1.OrchestrationType, surge int32) {
	for _, m := range w.UpdateInPlace(orchestration, surge).Machines[:3] {
		m.Spec.Class = w.Deployments[0].Spec.Template.Spec.Class
	}
}
