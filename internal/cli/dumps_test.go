package cli_test

import (
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/test/fixture"
)

// nodeDumps are shoots together with their Nodes.
func nodeDumps() map[string][]byte {
	const machineLabel = "node.gardener.cloud/machine-name"
	// As on AWS, a Node's providerID has the zone where its Machine's has the region.
	changed := func(change func(*fixture.World)) []byte {
		w := fixture.New().Save().JoinNodes()
		for _, node := range w.Nodes {
			node.Spec.ProviderID = strings.Replace(node.Spec.ProviderID, fixture.Region, node.Labels[corev1.LabelTopologyZone], 1)
		}
		change(w)
		return w.Dump()
	}
	moved := func(change func(*fixture.World)) []byte {
		return changed(func(w *fixture.World) { change(w.Arrive().EndRestore()) })
	}
	dropFirst := func(w *fixture.World) { w.Machines, w.Nodes = w.Machines[1:], w.Nodes[1:] }
	replaceFirst := func(w *fixture.World) {
		w.AddMachine(w.Sets[0]).CreationTimestamp = metav1.NewTime(w.Now)
		w.Nodes = nil
		dropFirst(w.JoinNodes())
	}
	other := fixture.NewShoot("prod", "blog", fixture.Small, fixture.Now).JoinNodes()
	other.Machines = other.Machines[1:]
	return map[string][]byte{
		"joined.json":       changed(func(*fixture.World) {}),
		"joined-fleet.json": slices.Concat(changed(func(*fixture.World) {}), other.Dump(), fixture.NewShoot("prod", "asleep", fixture.Small, fixture.Now).Hibernate().Dump()),
		"joined-unlabelled.json": changed(func(w *fixture.World) {
			for _, node := range w.Nodes[:3] {
				delete(node.Labels, machineLabel)
			}
			w.Machines = w.Machines[2:]
		}),
		"joined-twice.json": changed(func(w *fixture.World) {
			w.Nodes[0].Labels[machineLabel], w.Machines = w.Machines[1].Name, w.Machines[1:]
		}),
		"joined-other-vm.json": changed(func(w *fixture.World) { w.Machines[0].Spec.ProviderID = "cloud:///other" }),
		"joined-growing.json": changed(func(w *fixture.World) {
			m := w.SetReplicas(0, 4).AddMachine(w.Sets[0])
			m.Spec.ProviderID, m.Labels["node"], m.Status.CurrentStatus.Phase = "", "", ""
		}),
		"joined-emptied.json": changed(func(w *fixture.World) { w.Migrate().SetSaved(nil) }),

		"moved.json":               moved(func(*fixture.World) {}),
		"moved-orphan.json":        moved(func(w *fixture.World) { w.Machines, w.ShootState = w.Machines[1:], nil }),
		"moved-gone.json":          moved(func(w *fixture.World) { dropFirst(w.SetReplicas(0, 2)) }),
		"moved-scaled.json":        moved(func(w *fixture.World) { w.ScaleDown(w.Now.Add(time.Minute)).Nodes = w.Nodes[1:] }),
		"moved-no-node.json":       moved(func(w *fixture.World) { w.Nodes = w.Nodes[1:] }),
		"moved-replaced.json":      moved(func(w *fixture.World) { replaceFirst(w); w.ShootState = nil }),
		"moved-without-trace.json": moved(func(w *fixture.World) { dropFirst(w.SetReplicas(0, 2)); w.ShootState = nil }),
		"moved-not-ready.json": moved(func(w *fixture.World) {
			w.Nodes[0].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		}),
		"moved-reconciled.json": moved(func(w *fixture.World) {
			replaceFirst(w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded))
			w.Deployments[0].CreationTimestamp = metav1.NewTime(w.Now.Add(time.Minute))
		}),
		"replaced-since-backup.json": changed(replaceFirst),
	}
}

// secretDumps have the canary in foreign state and in last-applied annotations.
func secretDumps() map[string][]byte {
	applied := func() *fixture.World { return fixture.New().ApplyWithSecret("1") }
	rolling := applied().Save()
	rolling.Roll()
	rolling.Deployments[0].Spec.Template.Annotations[corev1.LastAppliedConfigAnnotation] += " "
	older := fixture.New().ApplyWithSecret("3").State().Older().Compressed()
	onlyForeign := fixture.New().Hibernate().DropObjects().SetWorkerState(fixture.SecretForeign)
	return map[string][]byte{
		"applied.json":           applied().Save().ApplyWithSecret("2").JoinNodes().SetWorkerState(fixture.SecretForeign).SetWorkerEntry(fixture.SecretForeign).Dump(),
		"applied-rolling.json":   rolling.Dump(),
		"applied-restoring.json": applied().HandOver().Restore().SetSaved(older).SetWorkerState(fixture.SecretForeign).Dump(),
		"only-foreign.json":      onlyForeign.Dump(),
	}
}
