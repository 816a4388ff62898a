package validate_test

import (
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// scene is a shoot, and the question that is asked about it.
type scene struct {
	*fixture.World
	options   validate.Options
	witnesses []*inspect.Copy
	managed   bool
}

// export takes an export now, to check against later.
func (s *scene) export() { s.witnesses = []*inspect.Copy{s.Export().Copy()} }

// belowMinimum has a pool need one more machine, whose VM is not there yet.
func (s *scene) belowMinimum() {
	s.unprovisioned()
	s.Shoot.Spec.Provider.Workers[0].Minimum = 7
}

// saveLive hands the shoot over with what gardenlet saves, which leaves out a Machine without a VM.
func (s *scene) saveLive() {
	saved := s.Snapshot().Copy(inspect.SourceLive).State.Compressed()
	s.HandOver().SetSaved(saved)
}

// confine has changes to the spec wait for the maintenance window, and returns the first pool.
func (s *scene) confine() *gardencorev1beta1.Worker {
	s.Shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
	return &s.Shoot.Spec.Provider.Workers[0]
}

func (s *scene) stopController() { s.Controller.Spec.Replicas = new(int32(0)) }

func (s *scene) freeze(since time.Duration) {
	s.Deployments[0].Status.Conditions = []machinev1alpha1.MachineDeploymentCondition{{
		Type: machinev1alpha1.MachineDeploymentFrozen, Status: machinev1alpha1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.Now.Add(-since)),
	}}
}

func dropFirstEntry(state *fixture.State) { delete(state.MachineDeployments, state.Names()[0]) }

// situation is a change to a healthy, idle shoot. want is "" if the rule must pass, and else the finding's
// severity, with " transient" if it is. says must be in its message.
type situation struct {
	name   string
	change func(s *scene)
	want   string
	says   string
}

func (s *scene) to() *inspect.Destination {
	s.options.Destination = &inspect.Destination{Name: fixture.Destination, Seed: s.Seeds[1], Incoming: 1}
	return s.options.Destination
}

// handOver leaves the shoot handed over, with its state changed.
func (s *scene) handOver(change func(*fixture.State)) {
	state := s.State()
	change(state)
	s.HandOver().SetSaved(state.Compressed())
}

func (s *scene) restoreWith(inWorker func(*fixture.State) []byte) {
	state := s.State()
	s.HandOver().Restore().SetWorkerState(inWorker(state))
}

func (s *scene) pad(size int) {
	s.Save().ShootState.Spec.Gardener[0].Data.Raw = fixture.JSON(strings.Repeat("x", size))
}

func (s *scene) unknown(m *machinev1alpha1.Machine, since time.Duration, config machinev1alpha1.MachineConfiguration) {
	s.SetPhase(m, machinev1alpha1.MachineUnknown, since)
	m.Spec.MachineConfiguration = &config
}

func (s *scene) unprovisioned() {
	m := s.AddMachine(s.Sets[0])
	delete(m.Labels, "node")
	m.Spec.ProviderID, m.Status, m.CreationTimestamp = "", machinev1alpha1.MachineStatus{}, metav1.NewTime(s.Now)
	s.Deployments[0].Spec.Replicas, s.Sets[0].Spec.Replicas = 4, 4
}

func (s *scene) scaleDown() {
	s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, time.Minute)
	s.Deployments[0].Spec.Replicas, s.Sets[0].Spec.Replicas = 2, 2
}

func (s *scene) selfHosted() {
	s.Shoot.Spec.Provider.Workers[0].ControlPlane = &gardencorev1beta1.WorkerControlPlane{}
	s.Shoot.Spec.SeedName, s.Shoot.Status.SeedName, s.Shoot.Spec.CredentialsBindingName = nil, nil, nil
	s.DropObjects().Worker = nil
}

const (
	reconcile  = gardencorev1beta1.LastOperationTypeReconcile
	processing = gardencorev1beta1.LastOperationStateProcessing
)

var (
	truncated = append(fixture.New().State().Compressed()[:410], `"}`...)
	noConfig  = machinev1alpha1.MachineConfiguration{}
)

func healthy(*scene) {}

// fixtures has, for every rule, situations in which it must pass and in which it must fire.
var fixtures = map[string][]situation{
	validate.DuplicateState: {
		{"the hand-over", func(s *scene) { s.restoreWith((*fixture.State).Compressed) }, "", ""},
		{"the only carrier", func(s *scene) { s.SetVersion("v1.81.0").SetWorkerState(s.State().Plain()) }, "", ""},
		{"a plain hand-over", func(s *scene) { s.SetVersion("v1.85.1"); s.restoreWith((*fixture.State).Plain) }, "", ""},
		{"a provider's own", func(s *scene) { s.SetVersion("v1.133.0").SetWorkerState(fixture.Foreign); s.options.Strict = true }, "", ""},
		{"an empty object", func(s *scene) { s.SetWorkerState([]byte("{}")) }, "error", "worker holds empty state"},
		{"in the backup", func(s *scene) { s.Save().SetWorkerEntry(fixture.Foreign) }, "error", "shootstate-worker"},
		{"an unknown version", func(s *scene) { s.SetVersion("").SetWorkerState(fixture.Foreign) }, "error", ""},
		{"an older hand-over", func(s *scene) { s.restoreWith(func(state *fixture.State) []byte { return state.Older().Compressed() }) }, "error", "8 machines"},
		{"harmless", func(s *scene) { s.SetVersion("v1.133.0").SetWorkerState(s.State().Plain()) }, "warning", "ignores it"},
		{"harmless but strict", func(s *scene) { s.SetVersion("v1.92.0").SetWorkerState(s.State().Plain()); s.options.Strict = true }, "error", ""},
		{"tolerated though strict", func(s *scene) { s.SetVersion("v1.91.0").SetWorkerState(s.State().Plain()); s.options.Strict = true }, "warning", ""},
	},
	validate.UnreadableState: {
		{"readable", func(s *scene) { s.HandOver() }, "", ""},
		{"saved", func(s *scene) { s.HandOver().SetSaved(truncated) }, "error", "truncated"},
		{"a backup", func(s *scene) { s.SetSaved(truncated) }, "warning", "In the backup"},
	},
	validate.LegacyStateOnly: {
		{"its own time", func(s *scene) {
			plain := s.State().Plain()
			s.SetVersion("v1.81.0").HandOver().DropSaved().SetWorkerEntry(plain)
		}, "", ""},
		{"today", func(s *scene) { plain := s.State().Plain(); s.HandOver().DropSaved().SetWorkerEntry(plain) }, "error", "plain state with 12"},
		{"too new", func(s *scene) { s.SetVersion("v1.81.0").HandOver() }, "error", "compressed state"},
		{"a backup", func(s *scene) { s.SetWorkerEntry(s.State().Plain()) }, "warning", ""},
	},
	validate.EmptyState: {
		{"hibernated", func(s *scene) { s.Hibernate().HandOver() }, "", ""},
		{"pools at zero", func(s *scene) {
			s.Shoot.Spec.Provider.Workers[0].Minimum, s.Shoot.Spec.Provider.Workers[1].Minimum = 0, 0
			s.HandOver().DropSaved()
		}, "", ""},
		{"null", func(s *scene) { s.HandOver().SetSaved(nil) }, "error", "at least 4 machines"},
		{"no ShootState", func(s *scene) { s.HandOver().ShootState = nil }, "error", "no ShootState"},
		{"mistyped", func(s *scene) { s.HandOver().ShootState.Spec.Gardener[1].Type = "secret" }, "error", "its type"},
	},
	validate.IncompleteState: {
		{"whole", func(s *scene) { s.Migrate().Save() }, "", ""},
		{"below the minimum", func(s *scene) {
			s.handOver(func(state *fixture.State) {
				state.Entry(0).Machines, state.Entry(1).Machines = nil, state.Entry(1).Machines[:1]
			})
		}, "error", "pool batch has 1, and needs at least 2"},
		{"the source has more", func(s *scene) { s.Migrate().SetSaved(s.State().Older().Compressed()) }, "error", "live has 4 more"},
		{"below the replicas", func(s *scene) { s.handOver(func(state *fixture.State) { state.Entry(0).Machines = nil }) }, "warning", "0 of 3"},
		{"a zone is missing", func(s *scene) { s.handOver(dropFirstEntry) }, "warning", "pool batch has deployments for 1 of 2 zones"},
		{"the Nodes have more", func(s *scene) { s.JoinNodes(); s.handOver(dropFirstEntry) }, "error", "no Machine for 3 Nodes"},
		{"an export has more", func(s *scene) { s.export(); s.handOver(func(state *fixture.State) { state.Older() }) }, "error", "export has 4 more"},
		{"the Nodes agree", func(s *scene) { s.belowMinimum(); s.JoinNodes(); s.saveLive() }, "", ""},
		{"an export agrees", func(s *scene) { s.belowMinimum(); s.export(); s.saveLive() }, "", ""},
		{"a half-emptied source", func(s *scene) { s.Migrate().Save().Machines = s.Machines[7:] }, "warning transient", "5 of 12"},
	},
	validate.UnrestorableDeployment: {
		{"unwanted but empty", func(s *scene) { s.Hibernate().Worker.Status.MachineDeployments[0].Name = "other" }, "", ""},
		{"null", func(s *scene) { s.handOver(func(state *fixture.State) { state.MachineDeployments["x"] = nil }) }, "error", "null"},
		{"no set", func(s *scene) { s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets = nil }) }, "error", "no MachineSet"},
		{"unwanted", func(s *scene) { s.Worker.Status.MachineDeployments[0].Name = "other" }, "error", "batch-z1"},
		{"a pool is gone from the spec", func(s *scene) { s.HandOver().Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:] }, "error", "batch-z1"},
		{"a pool is being removed", func(s *scene) {
			s.SetOperation(reconcile, processing).Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:]
		}, "error transient", "batch-z1"},
	},
	validate.ConflictingIdentity: {
		{"no providerIDs", func(s *scene) { s.Machines[0].Spec.ProviderID, s.Machines[1].Spec.ProviderID = "", "" }, "", ""},
		{"one VM", func(s *scene) { s.Machines[0].Spec.ProviderID = s.Machines[5].Spec.ProviderID }, "error", "providerID"},
		{"one node", func(s *scene) { s.Machines[0].Labels["node"] = s.Machines[5].Labels["node"] }, "error", "node"},
	},
	validate.StateSize: {
		{"small", func(s *scene) { s.pad(1 << 20) }, "", ""},
		{"near", func(s *scene) { s.pad(1300 << 10) }, "warning", "secret 1.27 MiB"},
		{"past", func(s *scene) { s.pad(1536 << 10) }, "error", "passes"},
		{"large", func(s *scene) { s.World = fixture.NewShoot("dev", "big", fixture.Large, fixture.Now) }, "", ""},
		{"large and repeated", func(s *scene) {
			s.World = fixture.NewShoot("dev", "big", fixture.Large, fixture.Now).SetVersion("v1.128.0")
		}, "error", "machine-state"},
	},
	validate.RepeatedMachine: {
		{"once", func(s *scene) { s.Save() }, "", ""},
		{"repeated", func(s *scene) { s.handOver(func(state *fixture.State) { state.Repeated() }) }, "warning", "30 records for 12"},
	},
	validate.UnownedMachine: {
		{"two sets with their own hashes", func(s *scene) { s.Roll() }, "", ""},
		{"none", func(s *scene) { s.Machines[0].Labels["machine-template-hash"] = "1" }, "warning", "No MachineSet"},
		{"two", func(s *scene) { s.Sets[1].Spec.Selector = &metav1.LabelSelector{} }, "warning", "Several"},
	},
	validate.SurplusMachines: {
		{"scaling up", (*scene).unprovisioned, "", ""},
		{"live", func(s *scene) { s.Deployments[0].Spec.Replicas = 1 }, "warning transient", "3 for 1"},
		{"no controller", func(s *scene) { s.Deployments[0].Spec.Replicas = 1; s.stopController() }, "error", "3 for 1"},
		{"a saved set", func(s *scene) {
			s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets[0].Spec.Replicas = 2 })
		}, "warning", "3 for 2"},
		{"from an earlier try", func(s *scene) { s.Arrive().SetReplicas(0, 1); s.stopController() }, "error", "batch-z1 needs 3"},
		{"only the set is from an earlier try", func(s *scene) { s.Arrive().Sets[0].Spec.Replicas = 1; s.stopController() }, "error", "batch-z1 needs 3"},
		{"deleted in the destination", func(s *scene) { s.Arrive().SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 0) }, "error", "being deleted"},
	},
	validate.StaleState: {
		{"due", func(s *scene) { s.Save().Now = s.Now.Add(6*time.Hour + 20*time.Minute) }, "", ""},
		{"overdue", func(s *scene) { s.Save().Now = s.Now.Add(9 * time.Hour) }, "warning", "9h old"},
		{"a leftover on a ManagedSeed", func(s *scene) { s.Save().Now, s.managed = s.Now.Add(90*time.Hour), true }, "", ""},
		{"empty", func(s *scene) { s.DropSaved() }, "warning", "holds no machine"},
		{"empty while hibernated", func(s *scene) { s.Hibernate().DropSaved() }, "", ""},
		{"machines gone", func(s *scene) { s.Save().DropObjects() }, "warning", "12 machines"},
		{"has survived", func(s *scene) { state := s.State(); s.Hibernate().HandOver().SetSaved(state.Compressed()) }, "warning", "gone"},
	},
	validate.MachineNotSaved: {
		{"ownerless", func(s *scene) { s.Machines[0].OwnerReferences = nil }, "", ""},
		{"no set", func(s *scene) { s.Sets = s.Sets[1:] }, "error", "does not exist"},
		{"no VM yet", (*scene).unprovisioned, "warning transient", "no VM yet"},
	},
	validate.RolloutInProgress: {
		{"an old set without machines", func(s *scene) { s.Roll(); s.Machines = s.Machines[3:] }, "", ""},
		{"rolling", func(s *scene) { s.Roll() }, "error transient", `spec.template.spec.class.name: "shoot--dev--shop-batch-z1-`},
		{"paused", func(s *scene) { s.Roll(); s.Deployments[0].Spec.Paused = true }, "error", `-> "shoot--dev--shop-batch-z1-next1"`},
		{"frozen for a moment", func(s *scene) { s.Roll(); s.freeze(time.Second) }, "error transient", ""},
		{"frozen for long", func(s *scene) { s.Roll(); s.freeze(time.Hour) }, "error", ""},
		{"no controller", func(s *scene) { s.Roll(); s.stopController() }, "error", ""},
		{"no progress", func(s *scene) { s.Roll(); s.Now = s.Now.Add(time.Hour) }, "error", ""},
		{"a long drain", func(s *scene) {
			s.Roll()
			s.Now = s.Now.Add(time.Hour)
			s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 55*time.Minute)
		}, "error transient", ""},
		{"no VM to be had", func(s *scene) { s.SetPhase(s.Roll(), machinev1alpha1.MachineCrashLoopBackOff, 0) }, "error", ""},
	},
	validate.RolloutStuck: {
		{"within the timeout", func(s *scene) { s.unknown(s.Roll(), 9*time.Minute, noConfig) }, "", ""},
		{"within its own timeout", func(s *scene) {
			s.unknown(s.Roll(), time.Hour, machinev1alpha1.MachineConfiguration{MachineHealthTimeout: &metav1.Duration{Duration: 2 * time.Hour}})
		}, "", ""},
		{"no rollout", func(s *scene) { s.unknown(s.Machines[0], time.Hour, noConfig) }, "", ""},
		{"past it", func(s *scene) { s.unknown(s.Roll(), 15*time.Minute, noConfig) }, "error", "Unknown for 15m"},
		{"turned off", func(s *scene) {
			s.unknown(s.Roll(), time.Hour, machinev1alpha1.MachineConfiguration{DisableHealthTimeout: new(true)})
		}, "error", "disableHealthTimeout"},
		{"a sibling", func(s *scene) {
			s.unknown(s.Roll(), time.Hour, noConfig)
			s.SetPhase(s.Machines[0], machinev1alpha1.MachineCrashLoopBackOff, time.Hour)
		}, "error", "is CrashLoopBackOff"},
	},
	validate.StaleMachineClass: {
		{"current", healthy, "", ""},
		{"after an in-place update", func(s *scene) { s.Machines[0].Spec.Class.Name = "old" }, "error", "old, where"},
		{"before a rollout's first machine", func(s *scene) {
			s.SetOperation(reconcile, processing).Deployments[0].Generation++
			s.Deployments[0].Spec.Template.Spec.Class.Name = "new"
		}, "error transient", "has new"},
		{"a rollout that never began", func(s *scene) { s.Deployments[0].Spec.Template.Spec.Class.Name = "new" }, "error", "has new"},
	},
	validate.TerminatingMachine: {
		{"none", healthy, "", ""},
		{"a scale-down", (*scene).scaleDown, "error transient", ""},
		{"marked", func(s *scene) {
			s.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": "gone," + s.Machines[0].Name + "~2026-03-01T11:59:00Z"}
		}, "error transient", ""},
		{"no controller", func(s *scene) { s.scaleDown(); s.stopController() }, "error", ""},
		{"with its deployment", func(s *scene) { s.Deployments[0].DeletionTimestamp = new(metav1.NewTime(s.Now)) }, "error transient", ""},
		{"for ever", func(s *scene) { s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, 3*time.Hour) }, "error", "drain timeout"},
	},
	validate.UnhealthyMachine: {
		{"just created", func(s *scene) {
			s.SetPhase(s.Machines[0], machinev1alpha1.MachinePending, time.Minute)
			s.Machines[0].CreationTimestamp = metav1.NewTime(s.Now.Add(-time.Minute))
		}, "", ""},
		{"long pending", func(s *scene) { s.SetPhase(s.Machines[0], machinev1alpha1.MachinePending, time.Hour) }, "warning", "is Pending"},
		{"failed", func(s *scene) { s.SetPhase(s.Machines[0], machinev1alpha1.MachineFailed, time.Minute) }, "warning", "is Failed"},
	},
	validate.FrozenDeployment: {
		{"free", healthy, "", ""},
		{"paused", func(s *scene) { s.Deployments[0].Spec.Paused = true }, "warning", "paused"},
		{"frozen", func(s *scene) { s.Sets[0].Labels["freeze"] = "True" }, "warning", "frozen"},
		{"just frozen", func(s *scene) { s.freeze(time.Second) }, "info transient", "frozen"},
	},
	validate.ShootNotSettled: {
		{"bound", func(s *scene) { s.Pend() }, "", ""},
		{"reconciling", func(s *scene) { s.SetOperation(reconcile, processing) }, "error transient", "Processing"},
		{"changed", func(s *scene) { s.Shoot.Generation++ }, "error transient", "generation 2"},
		{"waking up", func(s *scene) { s.Shoot.Status.IsHibernated, s.Shoot.Generation = true, 2 }, "error transient", "hibernation"},
		{"not waking up", func(s *scene) { s.Shoot.Status.IsHibernated = true }, "error", "no reconcile is due"},
		{"stalled", func(s *scene) { s.SetOperation(reconcile, processing).Now = s.Now.Add(3 * time.Hour) }, "error", "not advanced for 3h"},
		{"failed", func(s *scene) { s.SetOperation(reconcile, gardencorev1beta1.LastOperationStateFailed) }, "error", "Failed"},
		{"ignored", func(s *scene) { s.Shoot.Annotations = map[string]string{"shoot.gardener.cloud/ignore": "true"} }, "error", "ignored"},
		{"bound anew", func(s *scene) { s.HandOver().Shoot.Spec.SeedName = new("seed-c") }, "error", "bound anew"},
	},
	validate.NotMigratable: {
		{"idle", func(s *scene) { s.to() }, "", ""},
		{"self-hosted", func(s *scene) { s.selfHosted(); s.to() }, "error", "self-hosted"},
		{"being deleted", func(s *scene) { s.Shoot.DeletionTimestamp = new(metav1.NewTime(s.Now)); s.to() }, "error", "deleted"},
		{"migrating", func(s *scene) { s.Migrate(); s.to() }, "error", "already on its way"},
		{"live", func(s *scene) {
			s.Shoot.Annotations = map[string]string{"migration.gardener.cloud/live-migrate": "true"}
			s.to()
		}, "error", "live migration"},
	},
	validate.DestinationRefused: {
		{"accepted", func(s *scene) { s.to() }, "", ""},
		{"refused", func(s *scene) { s.to().Refusal = "taints" }, "error", "taints"},
	},
	validate.DestinationNotReady: {
		{"ready", func(s *scene) { s.to().Hosted = 1999 }, "", ""},
		{"enforces the shoot's zones", func(s *scene) { s.to().Seed.Spec.Settings = enforcing }, "", ""},
		{"missing", func(s *scene) { s.to().Seed = nil }, "error", "does not exist"},
		{"another version", func(s *scene) { s.to().Seed.Status.Gardener.Version = "v1.155.3" }, "error", "v1.155.3"},
		{"no conditions", func(s *scene) { s.to().Seed.Status.Conditions = s.Seeds[1].Status.Conditions[1:] }, "error", "GardenletReady is missing"},
		{"reconciling", func(s *scene) { s.to().Seed.Generation++ }, "error transient", "generation"},
		{"stopped", func(s *scene) {
			s.to().Seed.Annotations = map[string]string{"shoot.gardener.cloud/emergency-stop-reconciliations": "true"}
		}, "error", "emergency stop"},
		{"enforces other zones", func(s *scene) {
			s.to().Seed.Spec.Settings, s.Seeds[1].Spec.Provider.Zones = enforcing, []string{"south"}
		}, "error", "enforces its zones"},
		{"no backup bucket", func(s *scene) { s.to().Seed.Status.Conditions[2].Status = "False" }, "error", "BackupBucketsReady is False"},
		{"leftovers", func(s *scene) { s.to().Leftovers = []string{"Machine/x"} }, "error", "leftovers"},
		{"no room for all", func(s *scene) { d := s.to(); d.Hosted, d.Incoming = 1998, 3 }, "error", "2 of its 2000 places are free, for 3 shoots"},
		{"another provider", func(s *scene) { s.to().Seed.Spec.Provider.Type = "other" }, "warning", "scheduler"},
	},
	validate.KnownDefect: {
		{"today", healthy, "", ""},
		{"only with a ShootState", func(s *scene) { s.SetVersion("v1.143.0") }, "", ""},
		{"with one", func(s *scene) { s.SetVersion("v1.143.0").Save() }, "warning", "#14906"},
		{"before the backport", func(s *scene) { s.SetVersion("v1.105.1") }, "warning", "#10693"},
		{"hibernated", func(s *scene) { s.SetVersion("v1.153.1").Hibernate() }, "warning", "status.hibernated"},
		{"hibernated, with the fix", func(s *scene) { s.SetVersion("v1.154.0").Hibernate() }, "", ""},
		{"awake", func(s *scene) { s.SetVersion("v1.153.1") }, "", ""},
		{"server groups", func(s *scene) {
			s.Shoot.Spec.Provider.Type = "openstack"
			s.Shoot.Spec.Provider.Workers[0].ProviderConfig = &k8sruntime.RawExtension{Raw: []byte(`{"serverGroup":{"policy":"anti-affinity"}}`)}
		}, "warning", "#13924"},
		{"large and autoscaled", func(s *scene) {
			s.World = fixture.NewShoot("dev", "big", fixture.Size{Pools: 1, Zones: 1, PerZone: 60}, fixture.Now)
		}, "info", "#11271"},
	},
	validate.MissingMachines: {
		{"scaling up", (*scene).unprovisioned, "", ""},
		{"replaced since the backup and the export", func(s *scene) {
			s.export()
			s.Save().AddMachine(s.Sets[0])
			s.Machines = s.Machines[1:]
		}, "", ""},
		{"short, but the Nodes agree", func(s *scene) { s.Save().Machines = s.Machines[1:]; s.JoinNodes() }, "", ""},
		{"short", func(s *scene) { s.Machines = s.Machines[1:] }, "warning", "batch-z1 has 2 of 3"},
		{"short of the backup's", func(s *scene) { s.Save().Machines = s.Machines[1:] }, "warning", "shootstate has 1 more"},
		{"short of an export's", func(s *scene) { s.export(); s.Machines = s.Machines[1:] }, "error", "export has 1 more"},
		{"a whole deployment", func(s *scene) { s.Deployments, s.Sets, s.Machines = s.Deployments[1:], s.Sets[1:], s.Machines[3:] }, "warning", "1 of 2 zones"},
		{"a Node without a Machine", func(s *scene) { s.JoinNodes().SetReplicas(0, 2).Machines = s.Machines[1:] }, "error", "no Machine for 1 Node"},
		{"left out while migrating", func(s *scene) { s.Migrate().Sets = s.Sets[1:] }, "error", "will not be saved"},
	},
	validate.AnnotatedTemplate: {
		{"only the deployment's", func(s *scene) { s.AnnotateTemplate().Sets[0].Spec.Template.Annotations = nil }, "", ""},
		{"the destination has it too", func(s *scene) { s.AnnotateTemplate().Arrive() }, "", ""},
		{"idle", func(s *scene) { s.AnnotateTemplate() }, "error", "3 machines would be replaced"},
		{"saved", func(s *scene) { s.AnnotateTemplate().HandOver() }, "error", "rollout-workers"},
	},
	validate.PendingPoolChange: {
		{"none", func(s *scene) { s.confine() }, "", ""},
		{"more room", func(s *scene) { pool := s.confine(); pool.Maximum, pool.Zones = 30, fixture.Zones }, "", ""},
		{"a new pool", func(s *scene) {
			s.Shoot.Spec.Provider.Workers = append(s.Shoot.Spec.Provider.Workers, gardencorev1beta1.Worker{Name: "new", Minimum: 1, Maximum: 1})
			s.confine()
		}, "", ""},
		{"a patch version", func(s *scene) { s.confine(); s.Worker.Spec.Pools[0].KubernetesVersion = new("1.34.0") }, "", ""},
		{"a minor version", func(s *scene) { s.confine(); s.Worker.Spec.Pools[0].KubernetesVersion = new("1.33.4") }, "error", `"1.33" to "1.34"`},
		{"removed", func(s *scene) { s.confine(); s.Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[1:] }, "error", "pool batch is removed"},
		{"an image", func(s *scene) { s.confine().Machine.Image.Version = new("2.0.0") }, "error", `"linux 1.0.0" to "linux 2.0.0"`},
		{"a zone less", func(s *scene) { s.confine().Zones = fixture.Zones[:1] }, "error", "zones"},
		{"a lower maximum", func(s *scene) { s.confine().Maximum = 4 }, "error", "maximum"},
		{"a zone more, for the same maximum", func(s *scene) { pool := s.confine(); pool.Maximum, pool.Zones = 6, fixture.Zones }, "error", `from "5" to "2"`},
		{"a data volume", func(s *scene) { s.confine().DataVolumes = []gardencorev1beta1.DataVolume{{Name: "data"}} }, "error", "data volumes"},
		{"the kubelet", func(s *scene) {
			s.confine().Kubernetes = &gardencorev1beta1.WorkerKubernetes{Kubelet: &gardencorev1beta1.KubeletConfig{CPUManagerPolicy: new("static")}}
			s.Worker.Spec.Pools[0].UpdateStrategy = new(gardencorev1beta1.AutoRollingUpdate)
		}, "error", "another kubelet configuration"},
		{"being applied", func(s *scene) { s.SetOperation(reconcile, processing); s.confine().Machine.Type = "large" }, "error transient", "machine type"},
	},
	validate.StuckMachine: {
		{"whole", func(s *scene) { s.Arrive() }, "", ""},
		{"a finished rollout", func(s *scene) { s.Roll(); s.Sets[0].Spec.Replicas, s.Machines = 0, s.Machines[3:]; s.HandOver() }, "", ""},
		{"saved in a rollout", func(s *scene) { s.Roll(); s.HandOver() }, "error", "3 machines"},
		{"another class in the destination", func(s *scene) { s.Arrive().Deployments[0].Spec.Template.Spec.Class.Name = "other" }, "error", "3 machines"},
	},
	validate.HibernatedMachines: {
		{"none", func(s *scene) { s.Hibernate() }, "", ""},
		{"some", func(s *scene) { machines := s.Machines; s.Hibernate().Machines = machines[:2] }, "warning", "2 machines"},
	},
	validate.ControllerStopped: {
		{"running", healthy, "", ""},
		{"at zero", (*scene).stopController, "warning", "does not run"},
	},
	validate.ControllerRunning: {
		{"with every Machine", func(s *scene) { s.Arrive() }, "", ""},
		{"after a scale-down", func(s *scene) { s.Arrive().ScaleDown(s.Now) }, "", ""},
		{"before it is stopped", func(s *scene) { controller := s.Controller; s.Migrate().Controller = controller }, "", ""},
		{"early", func(s *scene) { s.HandOver().Restore().Controller.Spec.Replicas = new(int32(1)) }, "error", "without 12 machines"},
		{"without one", func(s *scene) { s.Arrive().Machines = s.Machines[1:] }, "error", "without 1 machine"},
		{"in the source after the save", func(s *scene) {
			controller := s.Controller
			s.Migrate().Save().Controller, s.Worker = controller, nil
		}, "error", "runs in seed-a"},
	},
	validate.MigrationFailed: {
		{"processing", func(s *scene) { s.Migrate() }, "", ""},
		{"retrying", func(s *scene) {
			s.Migrate().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateError
		}, "warning transient", "Migrate"},
		{"given up", func(s *scene) {
			s.Arrive().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
		}, "error", "Restore has failed"},
	},
	validate.SeedNotReady: {
		{"ready", healthy, "", ""},
		{"being deleted", func(s *scene) {
			s.Seeds[0].Status.Conditions[1].Status, s.Seeds[0].DeletionTimestamp = "False", new(metav1.NewTime(s.Now))
		}, "", ""},
		{"unhealthy", func(s *scene) { s.Seeds[0].Status.Conditions[1].Status = "False" }, "error", "SeedSystemComponentsHealthy is False"},
		{"stopped", func(s *scene) {
			s.Seeds[0].Annotations = map[string]string{"shoot.gardener.cloud/emergency-stop-reconciliations": "true"}
		}, "error", "emergency stop"},
		{"no bucket for the restore", func(s *scene) { s.HandOver().Seeds[1].Status.Conditions[2].Status = "False" }, "error", "BackupBucketsReady"},
		{"no bucket where it is bound to", func(s *scene) { s.Pend().Seeds[1].Status.Conditions[2].Status = "False" }, "error", "seed-b is not ready"},
		{"held while pending", func(s *scene) {
			s.Pend().Shoot.Status.Constraints = []gardencorev1beta1.Condition{{Type: gardencorev1beta1.ShootReadyForMigration, Status: "False"}}
		}, "error", "ReadyForMigration"},
		{"held while migrating", func(s *scene) { s.Migrate().Shoot.Status.Constraints[0].Status = "False" }, "warning", "ReadyForMigration"},
	},
}

var enforcing = &gardencorev1beta1.SeedSettings{ZoneSelection: &gardencorev1beta1.SeedSettingZoneSelection{Mode: gardencorev1beta1.ZoneSelectionModeEnforce}}
