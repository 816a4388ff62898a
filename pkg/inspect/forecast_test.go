package inspect_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// summarize counts the machines by fate and cause, except those that come back with no cause.
func summarize(f *inspect.Forecast) string {
	counts := map[string]int{}
	for _, m := range f.Machines {
		if m.Cause != "" || m.Fate != inspect.FateComesBack {
			counts[fmt.Sprintf("%s/%s", m.Fate, m.Cause)]++
		}
	}
	for _, shortfall := range f.Shortfalls {
		counts["short/"+string(shortfall.Kind)]++
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
	}
	return strings.Join(parts, ", ")
}

func TestForecast(t *testing.T) {
	older := fixture.New().State().Older().Compressed()
	saveEdited := func(edit func(*fixture.State)) func(*fixture.World) {
		return func(w *fixture.World) {
			state := w.State()
			edit(state)
			w.HandOver().SetSaved(state.Compressed())
		}
	}
	dropOne := saveEdited(func(state *fixture.State) { state.Entry(0).Machines = state.Entry(0).Machines[1:] })
	addConfinedPool := func(w *fixture.World) {
		spec := &w.HandOver().Shoot.Spec
		spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
		spec.Provider.Workers = append(spec.Provider.Workers, gardencorev1beta1.Worker{Name: "new", Minimum: 1, Maximum: 1})
	}
	replaceOne := func(w *fixture.World) {
		w.AddMachine(w.Sets[0])
		w.Machines = w.Machines[1:]
	}
	for name, c := range map[string]struct {
		change          func(*fixture.World)
		export, inDoubt bool
		want            string
	}{
		"idle":     {change: func(w *fixture.World) { w.Save() }},
		"saved":    {change: func(w *fixture.World) { w.HandOver() }, export: true},
		"arrived":  {change: func(w *fixture.World) { w.JoinNodes().Arrive() }, export: true},
		"left out": {change: func(w *fixture.World) { w.Sets = w.Sets[1:] }, want: "3 lost/left-out"},
		"unhealthy": {
			change: func(w *fixture.World) { w.SetPhase(w.Machines[0], machinev1alpha1.MachineUnknown, 0) }, want: "1 comes-back/unhealthy",
		},
		"replaced since the backup":   {change: func(w *fixture.World) { replaceOne(w.Save()) }, want: "1 gone/missing"},
		"a backup of deleted objects": {change: func(w *fixture.World) { w.Save().DropObjects() }, want: "12 gone/missing", inDoubt: true},

		"a foreign duplicate":               {change: func(w *fixture.World) { w.SetWorkerState(fixture.Foreign) }, want: "12 lost/duplicate"},
		"a harmless duplicate":              {change: func(w *fixture.World) { w.SetVersion("v1.133.0").SetWorkerState(older) }},
		"an older duplicate":                {change: func(w *fixture.World) { w.HandOver().SetWorkerEntry(older) }, want: "4 lost/duplicate"},
		"a larger duplicate":                {change: func(w *fixture.World) { w.HandOver().SetSaved(older).SetWorkerEntry(fixture.New().State().Plain()) }, want: "8 lost/unrestorable, 4 unknown/only-in-duplicate"},
		"an entry without a set":            {change: saveEdited(func(state *fixture.State) { state.Entry(0).MachineSets = nil }), want: "3 lost/unrestorable"},
		"a null entry":                      {change: saveEdited(func(state *fixture.State) { state.MachineDeployments["x"] = nil }), want: "12 stuck/unrestorable"},
		"saved with a surplus":              {change: func(w *fixture.World) { w.SetReplicas(0, 2).HandOver() }, want: "3 comes-back/surplus"},
		"the surplus was deleted":           {change: func(w *fixture.World) { w.SetReplicas(0, 2).Arrive().Machines = w.Machines[1:] }, want: "1 gone/surplus"},
		"more than the surplus was deleted": {change: func(w *fixture.World) { w.SetReplicas(0, 2).Arrive().Machines = w.Machines[2:] }, want: "1 gone/surplus, 1 lost/controller-runs"},

		"the controller has run, and is stopped": {change: func(w *fixture.World) {
			w.Arrive()
			w.Machines = w.Machines[1:]
			w.Controller.Spec.Replicas = new(int32(0))
		}, want: "1 lost/controller-runs"},
		"a zone is gone from the spec":                {change: func(w *fixture.World) { w.HandOver().Shoot.Spec.Provider.Workers[0].Zones = fixture.Zones[:1] }, want: "3 lost/not-wanted"},
		"a pool that was never applied":               {change: addConfinedPool, want: "1 short/zones"},
		"the same, with an export":                    {change: addConfinedPool, export: true, want: "1 short/zones"},
		"only some of the Nodes":                      {change: func(w *fixture.World) { w.JoinNodes().Nodes = w.Nodes[3:]; dropOne(w) }, want: "1 short/replicas"},
		"one machine missing":                         {change: dropOne, want: "1 short/replicas"},
		"one missing that is in the export":           {change: dropOne, export: true, want: "1 lost/missing"},
		"one missing that has a Node":                 {change: func(w *fixture.World) { dropOne(w.JoinNodes()) }, want: "1 lost/missing"},
		"one missing that has no Node":                {change: func(w *fixture.World) { w.SetReplicas(0, 4).JoinNodes().HandOver() }},
		"one missing that was added after the export": {change: func(w *fixture.World) { w.SetReplicas(0, 4).HandOver() }, export: true, want: "1 short/replicas"},
		"a new Machine does not hide a shortfall": {change: func(w *fixture.World) {
			w.SetReplicas(0, 4).Arrive().AddMachine(w.Sets[0])
		}, want: "1 short/replicas"},
		"replaced since the export, or an older copy": {change: func(w *fixture.World) { replaceOne(w); w.HandOver() }, export: true, want: "1 unknown/missing"},
		"replaced since the export, as the Nodes show": {
			change: func(w *fixture.World) { replaceOne(w); w.JoinNodes().HandOver() }, export: true, want: "1 gone/missing",
		},
		"scaled down since the export": {change: func(w *fixture.World) { w.ScaleDown(w.Now).HandOver() }, export: true, want: "1 gone/scaled-down"},
		"scaled down, but the Node is there": {
			change: func(w *fixture.World) { w.JoinNodes().ScaleDown(w.Now).HandOver() }, export: true, want: "1 lost/missing",
		},

		"a Node with another providerID format": {change: func(w *fixture.World) { w.JoinNodes().Nodes[0].Spec.ProviderID = "cloud:///subscriptions/1/vm" }},
		"a Node without a Machine label":        {change: func(w *fixture.World) { delete(w.JoinNodes().Nodes[0].Labels, "node.gardener.cloud/machine-name") }},
		"a Node that joined with no controller": {change: func(w *fixture.World) {
			delete(w.JoinNodes().Nodes[0].Labels, "node.gardener.cloud/machine-name")
			w.SetReplicas(0, 2).Machines = w.Machines[1:]
		}, want: "1 lost/missing"},
		"a Node whose address an old Machine had": {change: func(w *fixture.World) {
			w.JoinNodes().Nodes[0].Labels["node.gardener.cloud/machine-name"] = w.Machines[0].Name + "x"
		}, want: "1 lost/missing"},
		"a Node without a pool": {change: func(w *fixture.World) {
			node := w.JoinNodes().Nodes[0]
			node.Name = "virtual"
			node.Labels = nil
		}},
	} {
		w := fixture.New()
		export := w.Export().Copy()
		c.change(w)
		s := w.Snapshot()
		s.AllNodes = false
		if c.export {
			s.Witnesses = []*inspect.Copy{export}
		}
		forecast := s.Forecast()
		clean := !c.inDoubt && !strings.Contains(c.want, "lost") && !strings.Contains(c.want, "stuck") && !strings.Contains(c.want, "unknown") && !strings.Contains(c.want, "short")
		if got := summarize(forecast); got != c.want || forecast.Clean() != clean {
			t.Errorf("%s: got %q and clean %v, want %q", name, got, forecast.Clean(), c.want)
		}
	}
}

func TestZoneFromProviderLabel(t *testing.T) {
	for _, key := range []string{"topology.kubernetes.io/zone", "topology.gke.io/zone", "topology.disk.csi.azure.com/zone", "topology.cinder.csi.openstack.org/zone"} {
		w := fixture.New()
		w.Machines[0].Spec.NodeTemplateSpec.Labels = map[string]string{key: "south-2", "example.com/zone": "not a topology"}
		for _, c := range w.Save().Snapshot().Copies {
			if got := c.State.Machine(w.Machines[0].Name).Zone; got != "south-2" {
				t.Errorf("%s in %s: got %q", key, c.Source, got)
			}
		}
	}
}
