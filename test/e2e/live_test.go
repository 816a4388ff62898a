package e2e

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// decodeSorted decodes state with Gardener's code, and sorts each deployment's machines by name.
func decodeSorted(t testing.TB, raw []byte) *shootstate.MachineState {
	t.Helper()
	state, err := shootstate.UnmarshalMachineState(raw)
	must(t, err)
	for _, entry := range state.MachineDeployments {
		slices.SortStableFunc(entry.Machines, func(a, b machinev1alpha1.Machine) int { return cmp.Compare(a.Name, b.Name) })
	}
	return state
}

// scramble randomly changes or removes the owners, labels and objects that determine what Gardener saves.
func scramble(w *fixture.World, random *rand.Rand) {
	sometimes := func() bool { return random.IntN(7) == 0 }
	changeOwner := func(meta *metav1.ObjectMeta, kind string) {
		set := w.Sets[random.IntN(len(w.Sets))]
		d := w.Deployments[random.IntN(len(w.Deployments))]
		other := metav1.OwnerReference{APIVersion: "machine.sapcloud.io/v1alpha1", Kind: kind, Name: []string{set.Name, d.Name, "missing"}[random.IntN(3)], UID: "other"}
		switch random.IntN(10) {
		case 0, 1:
			meta.OwnerReferences = nil
		case 2:
			meta.OwnerReferences = []metav1.OwnerReference{other}
		case 3:
			meta.OwnerReferences = append(meta.OwnerReferences, other)
		case 4:
			meta.OwnerReferences[0].Kind = "Stranger"
		}
		if sometimes() {
			delete(meta.Labels, "name")
		} else if sometimes() {
			meta.Labels["name"] = other.Name
		}
	}
	for _, set := range w.Sets {
		changeOwner(&set.ObjectMeta, "MachineDeployment")
	}
	for _, m := range w.Machines {
		changeOwner(&m.ObjectMeta, "MachineSet")
		if random.IntN(3) == 0 {
			delete(m.Labels, "node")
		} else if sometimes() {
			m.Labels["node"] = ""
		}
		if random.IntN(3) == 0 {
			m.Spec.ProviderID = ""
		}
		if sometimes() {
			m.Spec.MachineConfiguration = &machinev1alpha1.MachineConfiguration{MachineHealthTimeout: &metav1.Duration{Duration: time.Hour}}
		}
		if sometimes() {
			w.SetPhase(m, machinev1alpha1.MachineTerminating, time.Minute)
		}
	}
	w.Sets = slices.DeleteFunc(w.Sets, func(*machinev1alpha1.MachineSet) bool { return sometimes() })
	w.Deployments = slices.DeleteFunc(w.Deployments, func(*machinev1alpha1.MachineDeployment) bool { return sometimes() })
}

func TestLiveIsWhatGardenerSaves(t *testing.T) {
	t.Parallel()
	var saved, leftOut int
	for seed := range uint64(40) {
		w := newWorld(landscape.OpenProject)
		w.Roll()
		scramble(w, rand.New(rand.NewPCG(seed, 1)))
		s := create(t, w)
		do(t, s.Backup)
		var stored []byte
		for _, entry := range shootState(t, s).Spec.Gardener {
			if entry.Name == "machine-state" {
				stored = entry.Data.Raw
			}
		}
		want := decodeSorted(t, stored)
		got := decodeSorted(t, []byte(on(t, s, 0, "export", "--from", "live", "-o", "raw").stdout))
		if !bytes.Equal(fixture.JSON(want), fixture.JSON(got)) {
			t.Fatalf("seed %d: live differs from what Gardener has saved:\n%s", seed, gocmp.Diff(want, got))
		}

		names := sets.New[string]()
		for _, entry := range want.MachineDeployments {
			for _, m := range entry.Machines {
				names.Insert(m.Name)
			}
		}
		type shoot struct {
			Copies []struct {
				Machines []inspect.Identity
				LeftOut  []inspect.LeftOut
			}
		}
		live := items[shoot](t, on(t, s, 0, "get", "--from", "live", "-o", "json"))[0].Copies[0]
		if len(live.Machines) != names.Len() || len(live.LeftOut) != len(w.Machines)-names.Len() ||
			slices.ContainsFunc(live.LeftOut, func(m inspect.LeftOut) bool { return names.Has(m.Name) || m.Reason == "" }) {
			t.Fatalf("seed %d: Gardener has saved %d of %d, but live has %d and leaves out %v", seed, names.Len(), len(w.Machines), len(live.Machines), live.LeftOut)
		}
		saved += names.Len()
		leftOut += len(live.LeftOut)
	}
	if saved < 100 || leftOut < 100 {
		t.Fatalf("want at least 100 machines saved and 100 left out, got %d and %d", saved, leftOut)
	}
}

func TestKubectlAndGardenerReadTheExports(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	raw := on(t, s, 0, "export", "-o", "raw").stdout
	manifests := on(t, s, 0, "export", "-o", "manifests").stdout

	// A dump from kubectl has the same state as the cluster.
	dump := execute(t, land().Kubectl(t.Context(), "--context", fixture.Source, "get", "workers,mcd,mcs,mc", "-n", s.Namespace(), "-o", "yaml"), 0).stdout
	fromDump := land().Kubectl(t.Context(), "machinestate", "diff", "-f", "-", export(t, s), "live", "-n", s.Namespace())
	fromDump.Stdin = strings.NewReader(dump)
	execute(t, fromDump, 0)

	do(t, s.DeleteObjects)
	createAll := land().Kubectl(t.Context(), "--context", fixture.Source, "create", "-f", "-")
	createAll.Stdin = strings.NewReader(manifests)
	execute(t, createAll, 0)
	expectMachines(t, s, 12)

	do(t, s.MigrateAndSave, s.HandOver, setSaved(s, []byte(raw)), s.RestoreAll)
	expectMachines(t, s, 12)
}
