package verify_test

import (
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/verify"
)

// arrived is the shoot after a migration that has kept everything.
func arrived() *fixture.World {
	w := fixture.New().Save().Pend().SetOperation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateSucceeded)
	w.Shoot.Status.SeedName = new(fixture.Destination)
	return w
}

func TestCompare(t *testing.T) {
	restoredExtra := func(w *fixture.World) *machinev1alpha1.Machine {
		m := w.AddMachine(w.Sets[0])
		m.GenerateName = ""
		w.Save()
		return m
	}
	for name, c := range map[string]struct {
		change func(*fixture.World)
		want   string
	}{
		"kept":                  {func(*fixture.World) {}, "ok: 12 kept"},
		"not yet adopted":       {func(w *fixture.World) { w.Machines[0].OwnerReferences = nil }, "ok: 12 kept"},
		"lost":                  {func(w *fixture.World) { w.Machines = w.Machines[1:] }, "failed: 1 lost, 11 kept"},
		"fewer replicas alone":  {func(w *fixture.World) { w.Machines, w.Deployments[0].Spec.Replicas = w.Machines[1:], 2 }, "failed: 1 lost, 11 kept"},
		"another VM":            {func(w *fixture.World) { w.Machines[0].Spec.ProviderID = "x" }, "failed: 1 replaced, 11 kept"},
		"another node":          {func(w *fixture.World) { w.Machines[0].Labels["node"] = "x" }, "failed: 1 replaced, 11 kept"},
		"another machine":       {func(w *fixture.World) { w.AddMachine(w.Sets[0]); w.Machines = w.Machines[1:] }, "failed: 1 replaced, 1 new, 11 kept"},
		"scaled up":             {func(w *fixture.World) { w.SetPhase(w.AddMachine(w.Sets[0]), machinev1alpha1.MachinePending, 0) }, "ok: 1 new, 12 kept"},
		"added before the move": {func(w *fixture.World) { restoredExtra(w) }, "ok: 1 new, 12 kept"},
		"brought back":          {func(w *fixture.World) { w.SetPhase(restoredExtra(w), machinev1alpha1.MachinePending, 0) }, "failed: 1 brought back, 12 kept"},
		"marked by the autoscaler": {func(w *fixture.World) {
			w.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": w.Machines[0].Name}
			w.Machines = w.Machines[1:]
		}, "ok: 1 scaled down, 11 kept"},
		"one scaled down, one lost": {func(w *fixture.World) {
			w.Deployments[0].Annotations = map[string]string{"machine.sapcloud.io/last-deployment-replica-change-by-scaler-time": "2026-03-01T13:00:00Z"}
			w.Machines, w.Deployments[0].Spec.Replicas = w.Machines[2:], 2
		}, "failed: 1 lost, 1 scaled down, 10 kept"},
		"state left behind": {func(w *fixture.World) { w.SetWorkerState(w.State().Compressed()) }, "failed: 12 kept, 1 problem"},
		"in transit":        {func(w *fixture.World) { *w = *fixture.New().HandOver().Restore() }, "unfinished: 12 in transit"},
		"not in the saved state": {
			func(w *fixture.World) { *w = *fixture.New().HandOver().SetSaved(w.State().Older().Compressed()) }, "failed: 4 lost, 8 in transit",
		},
		"the controller is early": {func(w *fixture.World) {
			*w = *fixture.New().HandOver().Restore()
			w.Controller.Spec.Replicas = new(int32(1))
		}, "failed: 12 in transit, 1 problem"},
	} {
		export, w := fixture.New().Export(), arrived()
		c.change(w)
		report := verify.Compare(verify.Input{Export: export, Before: export.Copy(), Shoot: w.Snapshot()})
		if got := string(report.Result) + ": " + render.Tally(report); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNotesOnKeptMachines(t *testing.T) {
	export, w := fixture.New().Export(), arrived()
	w.Deployments[0].Spec.Template.Spec.Class.Name = "next"
	w.Machines[11].Status = machinev1alpha1.MachineStatus{}
	var newClass, notAdopted int
	for _, m := range verify.Compare(verify.Input{Export: export, Before: export.Copy(), Shoot: w.Snapshot()}).Machines {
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
