package validate_test

import (
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// situation is a change to a healthy, idle shoot. want is "" if the rule must pass, and otherwise the finding's
// severity, followed by " transient" for a transient one. message must be part of the finding's message.
type situation struct {
	name    string
	change  func(s *scenario)
	want    string
	message string
}

// fixtures has, for every rule, situations in which it must pass and in which it must fire.
var fixtures = map[string][]situation{
	validate.DuplicateState: {
		{"the hand-over", func(s *scenario) { s.restoreWith((*fixture.State).Compressed) }, "", ""},
		{"the only copy under 1.81", func(s *scenario) { s.SetVersion("v1.81.0").SetWorkerState(s.State().Plain()) }, "", ""},
		{"a plain hand-over", func(s *scenario) { s.SetVersion("v1.85.1"); s.restoreWith((*fixture.State).Plain) }, "", ""},
		{"a provider's own state", func(s *scenario) { s.SetVersion("v1.133.0").SetWorkerState(fixture.Foreign); s.options.Strict = true }, "", ""},
		{"an empty object", func(s *scenario) { s.SetWorkerState([]byte("{}")) }, "error", "worker holds empty state"},
		{"in the backup", func(s *scenario) { s.Save().SetWorkerEntry(fixture.Foreign) }, "error", "shootstate-worker"},
		{"an unknown version", func(s *scenario) { s.SetVersion("").SetWorkerState(fixture.Foreign) }, "error", ""},
		{"an older hand-over", func(s *scenario) {
			s.restoreWith(func(state *fixture.State) []byte { return state.Older().Compressed() })
		}, "error", "8 machines"},
		{"harmless", func(s *scenario) { s.SetVersion("v1.133.0").SetWorkerState(s.State().Plain()) }, "warning", "ignores the duplicate"},
		{"harmless but strict", func(s *scenario) { s.SetVersion("v1.92.0").SetWorkerState(s.State().Plain()); s.options.Strict = true }, "error", ""},
		{"strict, but before 1.92", func(s *scenario) { s.SetVersion("v1.91.0").SetWorkerState(s.State().Plain()); s.options.Strict = true }, "warning", ""},
	},
	validate.UnreadableState: {
		{"readable", func(s *scenario) { s.HandOver() }, "", ""},
		{"saved", func(s *scenario) { s.HandOver().SetSaved(truncated) }, "error", "truncated"},
		{"a backup", func(s *scenario) { s.SetSaved(truncated) }, "warning", "In the backup"},
	},
	validate.LegacyStateOnly: {
		{"plain state under 1.81", func(s *scenario) {
			plain := s.State().Plain()
			s.SetVersion("v1.81.0").HandOver().DropSaved().SetWorkerEntry(plain)
		}, "", ""},
		{"plain state under a current gardenlet", func(s *scenario) { plain := s.State().Plain(); s.HandOver().DropSaved().SetWorkerEntry(plain) }, "error", "plain state with 12"},
		{"compressed state under 1.81", func(s *scenario) { s.SetVersion("v1.81.0").HandOver() }, "error", "compressed state"},
		{"a backup", func(s *scenario) { s.SetWorkerEntry(s.State().Plain()) }, "warning", ""},
	},
	validate.EmptyState: {
		{"hibernated", func(s *scenario) { s.Hibernate().HandOver() }, "", ""},
		{"pools at zero", func(s *scenario) {
			s.Shoot.Spec.Provider.Workers[0].Minimum, s.Shoot.Spec.Provider.Workers[1].Minimum = 0, 0
			s.HandOver().DropSaved()
		}, "", ""},
		{"null", func(s *scenario) { s.HandOver().SetSaved(nil) }, "error", "at least 4 machines"},
		{"no ShootState", func(s *scenario) { s.HandOver().ShootState = nil }, "error", "no ShootState"},
		{"mistyped", func(s *scenario) { s.HandOver().ShootState.Spec.Gardener[1].Type = "secret" }, "error", "its type"},
	},
	validate.IncompleteState: {
		{"complete", func(s *scenario) { s.Migrate().Save() }, "", ""},
		{"below the minimum", func(s *scenario) {
			s.handOver(func(state *fixture.State) {
				state.Entry(0).Machines, state.Entry(1).Machines = nil, state.Entry(1).Machines[:1]
			})
		}, "error", "pool batch has 1 machine, but needs at least 2"},
		{"the source has more", func(s *scenario) { s.Migrate().SetSaved(s.State().Older().Compressed()) }, "error", "live has 4 more"},
		{"below the replicas", func(s *scenario) { s.handOver(func(state *fixture.State) { state.Entry(0).Machines = nil }) }, "warning", "0 of 3"},
		{"a zone is missing", func(s *scenario) { s.handOver(dropFirstEntry) }, "warning", "pool batch has deployments for 1 of 2 zones"},
		{"the Nodes have more", func(s *scenario) { s.JoinNodes(); s.handOver(dropFirstEntry) }, "error", "no Machine for 3 Nodes"},
		{"an export has more", func(s *scenario) { s.export(); s.handOver(func(state *fixture.State) { state.Older() }) }, "error", "export has 4 more"},
		{"the Nodes agree", func(s *scenario) { s.belowMinimum(); s.JoinNodes(); s.saveLive() }, "", ""},
		{"an export agrees", func(s *scenario) { s.belowMinimum(); s.export(); s.saveLive() }, "error", "needs at least 7"},
		{"an edit", func(s *scenario) { s.editSaved("kubectl-edit", 0) }, "warning", "gardenlet has not written it"},
		{"an edit, and the Nodes agree", func(s *scenario) { s.JoinNodes(); s.editSaved("kubectl-edit", 0) }, "", ""},
		{"an edit, and an export agrees", func(s *scenario) { s.export(); s.editSaved("kubectl-edit", 0) }, "warning", "gardenlet has not written it"},
		{"an edit before the binding", func(s *scenario) { s.editSaved("kubectl-edit", -time.Hour) }, "", ""},
		{"an edit before a retry of the save", func(s *scenario) { s.editSaved("kubectl-edit", -time.Minute) }, "warning", "gardenlet has not written it"},
		{"an edit, and an unknown time of the binding", func(s *scenario) { s.editSaved("kubectl-edit", -time.Minute); s.Shoot.ManagedFields = nil }, "warning", "gardenlet has not written it"},
		{"an edit of the timestamp too", func(s *scenario) { s.editSaved("kubectl-edit", 0, "gardener.cloud/timestamp") }, "warning", "gardenlet has not written it"},
		{"a save with a clock that is behind", func(s *scenario) { s.editSaved("gardenlet", time.Hour, "gardener.cloud/timestamp") }, "", ""},
		{"a script that renews the timestamp", func(s *scenario) { s.editSaved("agent", time.Minute, "gardener.cloud/timestamp") }, "warning", "gardenlet has not written it"},
		{"an older ShootState is put back", func(s *scenario) { s.editSaved("velero", time.Hour, "gardener.cloud/timestamp") }, "warning", "gardenlet has not written it"},
		{"an edit by repair", func(s *scenario) { s.editSaved("machinestate", 0) }, "warning", "gardenlet has not written it"},
		{"a partly deleted source", func(s *scenario) { s.Migrate().Save().Machines = s.Machines[7:] }, "error transient", "5 of 12"},
		{"its attempt has failed", func(s *scenario) { s.failDeletion(time.Minute) }, "error", "5 of 12"},
		{"an earlier attempt has failed", func(s *scenario) { s.failDeletion(-time.Minute) }, "error transient", "5 of 12"},
		{"its retry was denied", func(s *scenario) {
			s.Migrate().Save().Machines = s.Machines[7:]
			s.Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: "admission webhook denied the request: [incomplete-state] The write drops"}}
		}, "error", "5 of 12"},
	},
	validate.EmptyPool: {
		{"every pool has machines", func(*scenario) {}, "", ""},
		{"a pool that needs none", func(s *scenario) { s.AddPool("new", 0) }, "", ""},
		{"a new pool", func(s *scenario) { s.AddPool("new", 2).Shoot.Generation++ }, "error transient", "pool new has deployments for 0 of 2 zones"},
		{"a minimum that waits for the maintenance window", func(s *scenario) { s.ScaleToZero() }, "error", "pool batch has 0 machines"},
		{"saved without the new pool", func(s *scenario) { s.JoinNodes().AddPool("new", 2).HandOver() }, "error", "pool new"},
	},
	validate.OutdatedAttempt: {
		{"edited, and the Worker is restored and reconciled", func(s *scenario) {
			s.editDuringRestore(time.Minute)
			s.Worker.Annotations, s.Worker.Status.LastOperation = nil, fixture.New().Worker.Status.LastOperation
		}, "", ""},
		{"edited before the restore", func(s *scenario) { s.editDuringRestore(-time.Minute) }, "", ""},
		{"edited, and handed over", func(s *scenario) {
			s.editDuringRestore(time.Minute)
			s.SetWorkerState(fixture.New().State().Compressed())
		}, "", ""},
		{"edited, and nothing is handed over in 1.120", func(s *scenario) { s.editDuringRestore(time.Minute); s.SetVersion("v1.120.0") }, "", ""},
		{"edited during the restore", func(s *scenario) { s.editDuringRestore(time.Minute) }, "warning", "has changed"},
	},
	validate.UnrestorableDeployment: {
		{"unwanted but empty", func(s *scenario) { s.Hibernate().Worker.Status.MachineDeployments[0].Name = "other" }, "", ""},
		{"null", func(s *scenario) { s.handOver(func(state *fixture.State) { state.MachineDeployments["x"] = nil }) }, "error", "null"},
		{"no set", func(s *scenario) { s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets = nil }) }, "error", "no MachineSet"},
		{"unwanted", func(s *scenario) { s.Worker.Status.MachineDeployments[0].Name = "other" }, "error", "batch-z1"},
		{"a pool is gone from the spec", func(s *scenario) { s.HandOver().Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:] }, "error", "batch-z1"},
		{"a pool is being removed", func(s *scenario) {
			s.SetOperation(reconcile, processing).Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:]
		}, "error transient", "batch-z1"},
	},
	validate.ConflictingIdentity: {
		{"no providerIDs", func(s *scenario) { s.Machines[0].Spec.ProviderID, s.Machines[1].Spec.ProviderID = "", "" }, "", ""},
		{"the same providerID", func(s *scenario) { s.Machines[0].Spec.ProviderID = s.Machines[5].Spec.ProviderID }, "error", "providerID"},
		{"the same node", func(s *scenario) { s.Machines[0].Labels["node"] = s.Machines[5].Labels["node"] }, "error", "node"},
	},
	validate.StateSize: {
		{"small", func(s *scenario) { s.padShootState(1 << 20) }, "", ""},
		{"near the limit", func(s *scenario) { s.padShootState(1300 << 10) }, "warning", "secret 1.27 MiB"},
		{"above the limit", func(s *scenario) { s.padShootState(1536 << 10) }, "error", "exceeds"},
		{"large", func(s *scenario) { s.World = fixture.NewShoot("dev", "big", fixture.Large, fixture.Now) }, "", ""},
		{"large and repeated", func(s *scenario) {
			s.World = fixture.NewShoot("dev", "big", fixture.Large, fixture.Now).SetVersion("v1.128.0")
		}, "error", "machine-state"},
	},
	validate.RepeatedMachine: {
		{"once", func(s *scenario) { s.Save() }, "", ""},
		{"repeated", func(s *scenario) { s.handOver(func(state *fixture.State) { state.Repeated() }) }, "warning", "30 records for 12"},
	},
	validate.UnownedMachine: {
		{"two sets with their own hashes", func(s *scenario) { s.Roll() }, "", ""},
		{"none", func(s *scenario) { s.Machines[0].Labels["machine-template-hash"] = "1" }, "warning", "not selected by any MachineSet"},
		{"two", func(s *scenario) { s.Sets[1].Spec.Selector = &metav1.LabelSelector{} }, "warning", "Several"},
	},
	validate.SurplusMachines: {
		{"scaling up", (*scenario).addMachineWithoutVM, "", ""},
		{"live", func(s *scenario) { s.Deployments[0].Spec.Replicas = 1 }, "error transient", "3 machines for 1 replica"},
		{"no controller", func(s *scenario) { s.Deployments[0].Spec.Replicas = 1; s.stopController() }, "error", "3 machines for 1 replica"},
		{"a saved set", func(s *scenario) {
			s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets[0].Spec.Replicas = 2 })
		}, "error", "3 machines for 2 replicas"},
		{"removed in the destination", func(s *scenario) { s.SetReplicas(0, 2).Arrive().Machines = s.Machines[1:] }, "", ""},
		{"from an earlier attempt", func(s *scenario) { s.Arrive().SetReplicas(0, 1); s.stopController() }, "error", "batch-z1 needs 3"},
		{"only the set is from an earlier attempt", func(s *scenario) { s.Arrive().Sets[0].Spec.Replicas = 1; s.stopController() }, "error", "batch-z1 needs 3"},
		{"without a saved state", func(s *scenario) {
			s.JoinNodes().Arrive().DropSaved().SetReplicas(0, 1)
			s.stopController()
		}, "error", "more Machines than replicas"},
		{"deleted in the destination", func(s *scenario) { s.Arrive().SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 0) }, "error", "being deleted"},
	},
	validate.StaleState: {
		{"just past 6 hours", func(s *scenario) { s.Save().Now = s.Now.Add(6*time.Hour + 20*time.Minute) }, "", ""},
		{"overdue", func(s *scenario) { s.Save().Now = s.Now.Add(9 * time.Hour) }, "warning", "9h old"},
		{"a leftover on a ManagedSeed", func(s *scenario) { s.Save().Now = s.Now.Add(90 * time.Hour); s.managed = true }, "", ""},
		{"empty", func(s *scenario) { s.DropSaved() }, "warning", "holds no machine"},
		{"empty while hibernated", func(s *scenario) { s.Hibernate().DropSaved() }, "", ""},
		{"machines gone", func(s *scenario) { s.Save().DropObjects() }, "error", "12 machines"},
		{"machines gone with their pools", func(s *scenario) { s.Save().DropObjects().Shoot.Spec.Provider.Workers = nil }, "warning", "12 machines"},
		{"machines gone, after the hand-over", func(s *scenario) { state := s.State(); s.Hibernate().HandOver().SetSaved(state.Compressed()) }, "error", "no longer exist"},
	},
	validate.MachineNotSaved: {
		{"ownerless", func(s *scenario) { s.Machines[0].OwnerReferences = nil }, "", ""},
		{"no set", func(s *scenario) { s.Sets = s.Sets[1:] }, "error", "does not exist"},
		{"no VM yet", (*scenario).addMachineWithoutVM, "warning transient", "no VM yet"},
	},
	validate.RolloutInProgress: {
		{"an old set without machines", func(s *scenario) { s.Roll(); s.Machines = s.Machines[3:] }, "", ""},
		{"rolling", func(s *scenario) { s.Roll() }, "error transient", `spec.template.spec.class.name: "shoot--dev--shop-batch-z1-`},
		{"paused", func(s *scenario) { s.Roll(); s.Deployments[0].Spec.Paused = true }, "error", `-> "shoot--dev--shop-batch-z1-next1"`},
		{"frozen for a moment", func(s *scenario) { s.Roll(); s.freeze(time.Second) }, "error transient", ""},
		{"frozen for an hour", func(s *scenario) { s.Roll(); s.freeze(time.Hour) }, "error", ""},
		{"no controller", func(s *scenario) { s.Roll(); s.stopController() }, "error", ""},
		{"no progress", func(s *scenario) { s.Roll(); s.Now = s.Now.Add(time.Hour) }, "error", ""},
		{"a long drain", func(s *scenario) {
			s.Roll()
			s.Now = s.Now.Add(time.Hour)
			s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 55*time.Minute)
		}, "error transient", ""},
		{"the provider cannot create a VM", func(s *scenario) { s.SetPhase(s.Roll(), machinev1alpha1.MachineCrashLoopBackOff, 0) }, "error", ""},
	},
	validate.RolloutStuck: {
		{"within the timeout", func(s *scenario) { s.setUnknown(s.Roll(), 9*time.Minute, noConfig) }, "", ""},
		{"within its own timeout", func(s *scenario) {
			s.setUnknown(s.Roll(), time.Hour, machinev1alpha1.MachineConfiguration{MachineHealthTimeout: &metav1.Duration{Duration: 2 * time.Hour}})
		}, "", ""},
		{"no rollout", func(s *scenario) { s.setUnknown(s.Machines[0], time.Hour, noConfig) }, "", ""},
		{"past the timeout", func(s *scenario) { s.setUnknown(s.Roll(), 15*time.Minute, noConfig) }, "error", "Unknown for 15m"},
		{"the timeout is disabled", func(s *scenario) {
			s.setUnknown(s.Roll(), time.Hour, machinev1alpha1.MachineConfiguration{DisableHealthTimeout: new(true)})
		}, "error", "disableHealthTimeout"},
		{"another machine blocks the replacement", func(s *scenario) {
			s.setUnknown(s.Roll(), time.Hour, noConfig)
			s.SetPhase(s.Machines[0], machinev1alpha1.MachineCrashLoopBackOff, time.Hour)
		}, "error", "is CrashLoopBackOff"},
	},
	validate.StaleMachineClass: {
		{"current", healthy, "", ""},
		{"after an in-place update", func(s *scenario) { s.Machines[0].Spec.Class.Name = "old" }, "error", "old, but the deployment"},
		{"before a rollout's first machine", func(s *scenario) {
			s.SetOperation(reconcile, processing).Deployments[0].Generation++
			s.Deployments[0].Spec.Template.Spec.Class.Name = "new"
		}, "error transient", "uses new"},
		{"a rollout that never began", func(s *scenario) { s.Deployments[0].Spec.Template.Spec.Class.Name = "new" }, "error", "uses new"},
	},
	validate.TerminatingMachine: {
		{"none", healthy, "", ""},
		{"a scale-down", (*scenario).scaleDown, "error transient", ""},
		{"marked", func(s *scenario) {
			s.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": "gone," + s.Machines[0].Name + "~2026-03-01T11:59:00Z"}
		}, "error transient", ""},
		{"no controller", func(s *scenario) { s.scaleDown(); s.stopController() }, "error", ""},
		{"with its deployment", func(s *scenario) { s.Deployments[0].DeletionTimestamp = new(metav1.NewTime(s.Now)) }, "error transient", ""},
		{"past the drain timeout", func(s *scenario) { s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 3*time.Hour) }, "error", "drain timeout"},
	},
	validate.UnhealthyMachine: {
		{"just created", func(s *scenario) {
			s.SetPhase(s.Machines[0], machinev1alpha1.MachinePending, time.Minute)
			s.Machines[0].CreationTimestamp = metav1.NewTime(s.Now.Add(-time.Minute))
		}, "", ""},
		{"long pending", func(s *scenario) { s.SetPhase(s.Machines[0], machinev1alpha1.MachinePending, time.Hour) }, "error transient", "is Pending"},
		{"failed", func(s *scenario) { s.SetPhase(s.Machines[0], machinev1alpha1.MachineFailed, time.Minute) }, "error transient", "is Failed"},
		{"never replaced", func(s *scenario) {
			s.setUnknown(s.Machines[0], time.Hour, machinev1alpha1.MachineConfiguration{DisableHealthTimeout: new(true)})
		}, "error", "is Unknown"},
		{"preserved", func(s *scenario) { s.FailAndPreserve(s.Machines[0]) }, "warning", "are preserved"},
		{"a new VM and no phase", func(s *scenario) {
			s.Machines[0].Status, s.Machines[0].CreationTimestamp = machinev1alpha1.MachineStatus{}, metav1.NewTime(s.Now)
		}, "", ""},
		{"an old VM and no phase", func(s *scenario) { s.Machines[0].Status = machinev1alpha1.MachineStatus{} }, "error", "no phase"},
		{"another taint", func(s *scenario) { s.taintNode("example.com/gpu") }, "", ""},
		{"the start-up taint", func(s *scenario) { s.taintNode(startupTaint) }, "error transient", "critical-components-not-ready"},
	},
	validate.FrozenDeployment: {
		{"not paused or frozen", healthy, "", ""},
		{"paused", func(s *scenario) { s.Deployments[0].Spec.Paused = true }, "warning", "paused"},
		{"frozen", func(s *scenario) { s.Sets[0].Labels["freeze"] = "True" }, "warning", "frozen"},
		{"just frozen", func(s *scenario) { s.freeze(time.Second) }, "info transient", "frozen"},
	},
	validate.ShootNotSettled: {
		{"bound", func(s *scenario) { s.Pend() }, "", ""},
		{"reconciling", func(s *scenario) { s.SetOperation(reconcile, processing) }, "error transient", "Processing"},
		{"changed", func(s *scenario) { s.Shoot.Generation++ }, "error transient", "generation 2"},
		{"waking up", func(s *scenario) { s.Shoot.Status.IsHibernated = true; s.Shoot.Generation++ }, "error transient", "waking up"},
		{"not waking up", func(s *scenario) { s.Shoot.Status.IsHibernated = true }, "error", "no reconcile is pending"},
		{"stalled", func(s *scenario) { s.SetOperation(reconcile, processing).Now = s.Now.Add(3 * time.Hour) }, "error", "not progressed for 3h"},
		{"failed", func(s *scenario) { s.SetOperation(reconcile, gardencorev1beta1.LastOperationStateFailed) }, "error", "Failed"},
		{"ignored", func(s *scenario) { s.Shoot.Annotations = map[string]string{"shoot.gardener.cloud/ignore": "true"} }, "error", "ignored"},
		{"bound again", func(s *scenario) { s.HandOver().Shoot.Spec.SeedName = new("seed-c") }, "error", "bound again"},
	},
	validate.NotMigratable: {
		{"idle", func(s *scenario) { s.withDestination() }, "", ""},
		{"self-hosted", func(s *scenario) { s.selfHosted(); s.withDestination() }, "error", "self-hosted"},
		{"being deleted", func(s *scenario) { s.Shoot.DeletionTimestamp = new(metav1.NewTime(s.Now)); s.withDestination() }, "error", "deleted"},
		{"migrating", func(s *scenario) { s.Migrate(); s.withDestination() }, "error", "already migrating"},
	},
	validate.LiveMigration: {
		{"not marked", healthy, "", ""},
		{"without workers", func(s *scenario) { s.MarkForLiveMigration().RemoveWorkers() }, "", ""},
		{"marked", func(s *scenario) { s.MarkForLiveMigration() }, "error", "marked for live migration"},
		{"under way", func(s *scenario) { s.Pend().SetOperation(gardencorev1beta1.LastOperationTypeLiveMigrate, processing) }, "error", "is in a live migration"},
	},
	validate.UntestedGardenlet: {
		{"a later patch", func(s *scenario) { s.SetVersion(fmt.Sprintf("v1.%d.9", inspect.NewestTested)) }, "", ""},
		{"a later minor release", func(s *scenario) { s.SetVersion(fmt.Sprintf("v1.%d.0-dev", inspect.NewestTested+1)) }, "warning", "newer than"},
		{"a later major release", func(s *scenario) { s.SetVersion("v2.0.0") }, "warning", "newer than"},
	},
	validate.ReplicasAboveMaximum: {
		{"at the maximum", func(s *scenario) { s.scaleUp(0, 5) }, "", ""},
		{"the first zone gets the remainder", func(s *scenario) { s.lowerMaximumToNine(); s.scaleUp(0, 5) }, "", ""},
		{"the second zone does not", func(s *scenario) { s.lowerMaximumToNine(); s.scaleUp(1, 5) }, "error", "batch-z2 has 5 replicas, and may have 4"},
		{"Azure's second zone is the first", func(s *scenario) { s.onAzure("2", "1"); s.lowerMaximumToNine(); s.scaleUp(1, 5) }, "", ""},
		{"Azure's first zone is the second", func(s *scenario) { s.onAzure("2", "1"); s.lowerMaximumToNine(); s.scaleUp(0, 5) }, "error", "batch-z1 has 5"},
		{"scaled by hand", func(s *scenario) { s.scaleUp(0, 6) }, "error", "batch-z1 has 6 replicas, and may have 5"},
		{"saved", func(s *scenario) { s.scaleUp(0, 6); s.HandOver() }, "error", "batch-z1 has 6"},
		{"being lowered", func(s *scenario) { s.scaleUp(0, 6); s.SetOperation(reconcile, processing) }, "error transient", "batch-z1 has 6"},
	},
	validate.DestinationRefused: {
		{"accepted", func(s *scenario) { s.withDestination() }, "", ""},
		{"refused", func(s *scenario) { s.withDestination().Refusal = "taints" }, "error", "taints"},
	},
	validate.DestinationNotReady: {
		{"ready", func(s *scenario) { s.withDestination().Hosted = 1999 }, "", ""},
		{"enforces the shoot's zones", func(s *scenario) { s.withDestination().Seed.Spec.Settings = enforcing }, "", ""},
		{"missing", func(s *scenario) { s.withDestination().Seed = nil }, "error", "does not exist"},
		{"another version", func(s *scenario) { s.withDestination().Seed.Status.Gardener.Version = "v1.155.3" }, "error", "v1.155.3"},
		{"no conditions", func(s *scenario) { s.withDestination().Seed.Status.Conditions = s.Seeds[1].Status.Conditions[1:] }, "error", "GardenletReady is missing"},
		{"reconciling", func(s *scenario) { s.withDestination().Seed.Generation++ }, "error transient", "generation"},
		{"stopped", func(s *scenario) {
			s.withDestination().Seed.Annotations = map[string]string{"shoot.gardener.cloud/emergency-stop-reconciliations": "true"}
		}, "error", "emergency stop"},
		{"enforces other zones", func(s *scenario) {
			s.withDestination().Seed.Spec.Settings = enforcing
			s.Seeds[1].Spec.Provider.Zones = []string{"south"}
		}, "error", "enforces its zones"},
		{"no backup bucket", func(s *scenario) { s.withDestination().Seed.Status.Conditions[2].Status = "False" }, "error", "BackupBucketsReady is False"},
		{"leftovers", func(s *scenario) { s.withDestination().Leftovers = []string{"Machine/x"} }, "error", "leftover objects"},
		{"not enough capacity", func(s *scenario) { d := s.withDestination(); d.Hosted, d.Incoming = 1998, 3 }, "error", "it can take 2 more shoots (allocatable: 2000), but 3 would be migrated to it"},
		{"another provider", func(s *scenario) { s.withDestination().Seed.Spec.Provider.Type = "other" }, "warning", "scheduler"},
		{"a provider that the profile allows", func(s *scenario) {
			d := s.withDestination()
			d.Seed.Spec.Provider.Type, d.Providers = "other", []string{"*"}
		}, "", ""},
		{"a provider that it does not", func(s *scenario) { s.withDestination().Providers = []string{"other"} }, "warning", "allows only other"},
		{"outside the selector", func(s *scenario) { s.withDestination().Seed.Labels = nil }, "error", "seedSelector"},
		{"among the selector's providers", func(s *scenario) {
			s.withDestination()
			s.Shoot.Spec.SeedSelector.ProviderTypes = []string{"other", fixture.Provider}
		}, "", ""},
		{"not among them", func(s *scenario) { s.withDestination(); s.Shoot.Spec.SeedSelector.ProviderTypes = []string{"other"} }, "error", "seedSelector"},
		{"with the pinned zones", func(s *scenario) { s.withDestination(); s.pinZones(fixture.Zones[0]) }, "", ""},
		{"without a pinned zone", func(s *scenario) { s.withDestination(); s.pinZones(fixture.Zones[0], "south") }, "error", "it lacks south"},
	},
	validate.KnownDefect: {
		{"a current gardenlet", healthy, "", ""},
		{"without a ShootState", func(s *scenario) { s.SetVersion("v1.143.0") }, "", ""},
		{"with a ShootState", func(s *scenario) { s.SetVersion("v1.143.0").Save() }, "warning", "#14906"},
		{"before the backport", func(s *scenario) { s.SetVersion("v1.105.1") }, "warning", "#10693"},
		{"hibernated", func(s *scenario) { s.SetVersion("v1.153.1").Hibernate() }, "warning", "status.hibernated"},
		{"hibernated, with the fix", func(s *scenario) { s.SetVersion("v1.154.0").Hibernate() }, "", ""},
		{"awake", func(s *scenario) { s.SetVersion("v1.153.1") }, "", ""},
		{"server groups", func(s *scenario) {
			s.Shoot.Spec.Provider.Type = "openstack"
			s.Shoot.Spec.Provider.Workers[0].ProviderConfig = &k8sruntime.RawExtension{Raw: []byte(`{"serverGroup":{"policy":"anti-affinity"}}`)}
		}, "warning", "#13924"},
		{"Azure pools with distinct names", func(s *scenario) { s.onAzure() }, "", ""},
		{"Azure pools whose names overlap", func(s *scenario) { s.onAzure(); s.Shoot.Spec.Provider.Workers[0].Name = "web2" }, "warning", "web also matches that of pool web2"},
		{"the same in zones", func(s *scenario) { s.onAzure("1", "2"); s.Shoot.Spec.Provider.Workers[0].Name = "web2" }, "", ""},
		{"the destination's backup", func(s *scenario) { s.Pend().BackUpInDestination() }, "info", "empty backup"},
		{"large and autoscaled", func(s *scenario) {
			s.World = fixture.NewShoot("dev", "big", fixture.Size{Pools: 1, Zones: 1, PerZone: 60}, fixture.Now)
		}, "info", "#11271"},
	},
	validate.MissingMachines: {
		{"scaling up", (*scenario).addMachineWithoutVM, "", ""},
		{"replaced since the backup and the export", func(s *scenario) {
			s.export()
			s.Save().AddMachine(s.Sets[0])
			s.Machines = s.Machines[1:]
		}, "", ""},
		{"fewer than replicas, but the Nodes agree", func(s *scenario) { s.Save().Machines = s.Machines[1:]; s.JoinNodes() }, "", ""},
		{"fewer than replicas", func(s *scenario) { s.Machines = s.Machines[1:] }, "warning", "batch-z1 has 2 of 3"},
		{"fewer than in the backup", func(s *scenario) { s.Save().Machines = s.Machines[1:] }, "warning", "shootstate has 1 more"},
		{"fewer than in an export", func(s *scenario) { s.export(); s.Machines = s.Machines[1:] }, "error", "export has 1 more"},
		{"a whole deployment", func(s *scenario) { s.Deployments, s.Sets, s.Machines = s.Deployments[1:], s.Sets[1:], s.Machines[3:] }, "warning", "1 of 2 zones"},
		{"a Node without a Machine", func(s *scenario) { s.JoinNodes().SetReplicas(0, 2).Machines = s.Machines[1:] }, "error", "no Machine for 1 Node"},
		{"left out while migrating", func(s *scenario) { s.Migrate().Sets = s.Sets[1:] }, "error", "will not be saved"},
	},
	validate.AnnotatedTemplate: {
		{"only on the deployment", func(s *scenario) { s.AnnotateTemplate().Sets[0].Spec.Template.Annotations = nil }, "", ""},
		{"the destination has it too", func(s *scenario) { s.AnnotateTemplate().Arrive() }, "", ""},
		{"idle", func(s *scenario) { s.AnnotateTemplate() }, "error", "3 machines would be replaced"},
		{"saved", func(s *scenario) { s.AnnotateTemplate().HandOver() }, "error", "rollout-workers"},
	},
	validate.PendingPoolChange: {
		{"none", func(s *scenario) { s.confineRollout() }, "", ""},
		{"a higher maximum and more zones", func(s *scenario) { pool := s.confineRollout(); pool.Maximum, pool.Zones = 30, fixture.Zones }, "", ""},
		{"a new pool", func(s *scenario) {
			s.Shoot.Spec.Provider.Workers = append(s.Shoot.Spec.Provider.Workers, gardencorev1beta1.Worker{Name: "new", Minimum: 1, Maximum: 1})
			s.confineRollout()
		}, "", ""},
		{"a patch version", func(s *scenario) { s.confineRollout(); s.Worker.Spec.Pools[0].KubernetesVersion = new("1.34.0") }, "", ""},
		{"a minor version", func(s *scenario) { s.confineRollout(); s.Worker.Spec.Pools[0].KubernetesVersion = new("1.33.4") }, "error", `"1.33" to "1.34"`},
		{"removed", func(s *scenario) {
			s.confineRollout()
			s.Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:]
		}, "error", "pool batch is removed"},
		{"an image", func(s *scenario) { s.confineRollout().Machine.Image.Version = new("2.0.0") }, "error", `"linux 1.0.0" to "linux 2.0.0"`},
		{"a removed zone", func(s *scenario) { s.confineRollout().Zones = fixture.Zones[:1] }, "error", "zones"},
		{"a lower maximum", func(s *scenario) { s.confineRollout().Maximum = 4 }, "error", "maximum"},
		{"an added zone with the same maximum", func(s *scenario) { pool := s.confineRollout(); pool.Maximum, pool.Zones = 6, fixture.Zones }, "error", `from "5" to "2"`},
		{"a data volume", func(s *scenario) { s.confineRollout().DataVolumes = []gardencorev1beta1.DataVolume{{Name: "data"}} }, "error", "data volumes"},
		{"the kubelet", func(s *scenario) {
			s.confineRollout().Kubernetes = &gardencorev1beta1.WorkerKubernetes{Kubelet: &gardencorev1beta1.KubeletConfig{CPUManagerPolicy: new("static")}}
			s.Worker.Spec.Pools[0].UpdateStrategy = new(gardencorev1beta1.AutoRollingUpdate)
		}, "error", "a different kubelet configuration"},
		{"node-local DNS", func(s *scenario) { s.enableNodeLocalDNS("1.33.4") }, "error", `node-local DNS from "false" to "true"`},
		{"node-local DNS from Kubernetes 1.34", func(s *scenario) { s.enableNodeLocalDNS("1.34.1") }, "", ""},
		{"node-local DNS with IPVS", func(s *scenario) {
			s.enableNodeLocalDNS("1.34.1")
			s.Shoot.Spec.Kubernetes.KubeProxy = &gardencorev1beta1.KubeProxyConfig{Enabled: new(true), Mode: new(gardencorev1beta1.ProxyModeIPVS)}
		}, "error", "node-local DNS"},
		{"leaving IPVS under node-local DNS", func(s *scenario) { s.leaveIPVS("1.34.1") }, "error", `IPVS mode under node-local DNS from "true" to "false"`},
		{"no Cluster to show the mode", func(s *scenario) { s.leaveIPVS("1.34.1"); s.appliedIPVS, s.lacksCluster = nil, true }, "warning", "may be waiting"},
		{"no Cluster, and no mode that matters", func(s *scenario) { s.enableNodeLocalDNS("1.34.1"); s.lacksCluster = true }, "", ""},
		{"leaving IPVS below Kubernetes 1.34", func(s *scenario) { s.leaveIPVS("1.33.4") }, "", ""},
		{"being applied", func(s *scenario) { s.SetOperation(reconcile, processing); s.confineRollout().Machine.Type = "large" }, "error transient", "machine type"},
	},
	validate.StuckMachine: {
		{"complete", func(s *scenario) { s.Arrive() }, "", ""},
		{"a finished rollout", func(s *scenario) { s.Roll(); s.Sets[0].Spec.Replicas, s.Machines = 0, s.Machines[3:]; s.HandOver() }, "", ""},
		{"saved in a rollout", func(s *scenario) { s.Roll(); s.HandOver() }, "error", "3 machines"},
		{"another class in the destination", func(s *scenario) { s.Arrive().Deployments[0].Spec.Template.Spec.Class.Name = "other" }, "error", "3 machines"},
	},
	validate.HibernatedMachines: {
		{"none", func(s *scenario) { s.Hibernate() }, "", ""},
		{"some", func(s *scenario) { machines := s.Machines; s.Hibernate().Machines = machines[:2] }, "error", "2 machines. The restore would scale the deployments to zero. The VMs would keep running until the shoot wakes up"},
	},
	validate.MachineAtRisk: {
		{"ready Nodes", func(s *scenario) { s.JoinNodes() }, "", ""},
		{"another rule says so", func(s *scenario) { s.SetPhase(s.Machines[0], machinev1alpha1.MachineUnknown, 0) }, "", ""},
		{"a Node is not ready", (*scenario).failNode, "error transient", "1 machine"},
		{"and the controller is stopped", func(s *scenario) { s.failNode(); s.stopController() }, "error", "1 machine"},
		{"and the shoot is handed over", func(s *scenario) { s.failNode(); s.HandOver() }, "error transient", "1 machine"},
		{"no phase yet", func(s *scenario) { s.SetPhase(s.Machines[0], "", 0); s.Machines[0].CreationTimestamp.Time = s.Now }, "error transient", "1 machine"},
		{"Unknown since the binding", func(s *scenario) { s.Migrate().SetPhase(s.Machines[0], machinev1alpha1.MachineUnknown, 0) }, "error transient", "1 machine"},
	},
	validate.ControllerStopped: {
		{"running", healthy, "", ""},
		{"at zero", (*scenario).stopController, "warning", "is not running"},
	},
	validate.ControllerRunning: {
		{"with every Machine", func(s *scenario) { s.Arrive() }, "", ""},
		{"after a scale-down", func(s *scenario) { s.Arrive().ScaleDown(s.Now) }, "", ""},
		{"before it is stopped", func(s *scenario) { controller := s.Controller; s.Migrate().Controller = controller }, "", ""},
		{"started too early", func(s *scenario) { s.HandOver().Restore().Controller.Spec.Replicas = new(int32(1)) }, "error", "without 12 machines"},
		{"without one Machine", func(s *scenario) { s.Arrive().Machines = s.Machines[1:] }, "error", "without 1 machine"},
		{"in the source after the save", func(s *scenario) {
			controller := s.Controller
			s.Migrate().Save().Controller = controller
			s.Worker = nil
		}, "error", "is running in seed-a"},
	},
	validate.UnfinishedRepair: {
		{"no marks", func(s *scenario) { s.Save() }, "", ""},
		{"stopped by someone else", func(s *scenario) { s.stopController(); s.Deployments[0].Spec.Paused = true }, "", ""},
		{"held", (*scenario).holdController, "error", "machine-controller-manager is held"},
		{"paused", (*scenario).pauseForRepair, "error", "batch-z1 is paused"},
		{"marked in a migration", func(s *scenario) { s.HandOver(); s.markShootState() }, "warning", "the ShootState is marked"},
		{"marked while idle", func(s *scenario) { s.Save(); s.markShootState() }, "warning", "the ShootState is marked"},
	},
	validate.MigrationFailed: {
		{"processing", func(s *scenario) { s.Migrate() }, "", ""},
		{"retrying", func(s *scenario) {
			s.Migrate().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateError
		}, "warning transient", "Migrate"},
		{"given up", func(s *scenario) {
			s.Arrive().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
		}, "error", "Restore has failed"},
	},
	validate.UnhealthyShoot: {
		{"healthy", func(s *scenario) { s.SetHealth("True") }, "", ""},
		{"a Node is joining", func(s *scenario) { s.SetHealth("True").SetHealth("Progressing", "EveryNodeReady") }, "", ""},
		{"a Node is down", func(s *scenario) { s.SetHealth("True").SetHealth("False", "EveryNodeReady") }, "warning", "EveryNodeReady is False"},
		{"no etcd backup", func(s *scenario) { s.SetHealth("True").SetHealth("False", "ControlPlaneHealthy") }, "error", "ControlPlaneHealthy is False (checked)"},
		{"no API server", func(s *scenario) { s.SetHealth("True").SetHealth("False", "APIServerAvailable") }, "error", "APIServerAvailable is False"},
		{"right after a reconcile", func(s *scenario) { s.SetHealth("Progressing") }, "error transient", "not known to be healthy"},
		{"a check that has failed", func(s *scenario) { s.SetHealth("True").SetHealth("Unknown", "ControlPlaneHealthy") }, "error transient", "is Unknown"},
		{"no check for long", func(s *scenario) { s.SetHealth("Progressing").Now = s.Now.Add(time.Hour) }, "error", "not known to be healthy"},
	},
	validate.SeedNotReady: {
		{"ready", healthy, "", ""},
		{"being deleted", func(s *scenario) {
			s.Seeds[0].Status.Conditions[1].Status = "False"
			s.Seeds[0].DeletionTimestamp = new(metav1.NewTime(s.Now))
		}, "", ""},
		{"unhealthy", func(s *scenario) { s.Seeds[0].Status.Conditions[1].Status = "False" }, "error", "SeedSystemComponentsHealthy is False"},
		{"stopped", func(s *scenario) {
			s.Seeds[0].Annotations = map[string]string{"shoot.gardener.cloud/emergency-stop-reconciliations": "true"}
		}, "error", "emergency stop"},
		{"no bucket for the restore", func(s *scenario) { s.HandOver().Seeds[1].Status.Conditions[2].Status = "False" }, "error", "BackupBucketsReady"},
		{"no bucket in the destination", func(s *scenario) { s.Pend().Seeds[1].Status.Conditions[2].Status = "False" }, "error", "seed-b is not ready"},
		{"blocked while pending", func(s *scenario) {
			s.Pend().Shoot.Status.Constraints = []gardencorev1beta1.Condition{{Type: gardencorev1beta1.ShootReadyForMigration, Status: "False"}}
		}, "error", "ReadyForMigration"},
		{"blocked while migrating", func(s *scenario) { s.Migrate().Shoot.Status.Constraints[0].Status = "False" }, "warning", "ReadyForMigration"},
	},
}
