package validate_test

import (
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// scene is a shoot, and the question that is asked about it.
type scene struct {
	*fixture.World
	options validate.Options
}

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
		{"a half-emptied source", func(s *scene) { s.Migrate().Save().Machines = s.Machines[7:] }, "warning transient", "5 of 12"},
	},
	validate.UnrestorableDeployment: {
		{"unwanted but empty", func(s *scene) { s.Hibernate().Worker.Status.MachineDeployments[0].Name = "other" }, "", ""},
		{"null", func(s *scene) { s.handOver(func(state *fixture.State) { state.MachineDeployments["x"] = nil }) }, "error", "null"},
		{"no set", func(s *scene) { s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets = nil }) }, "error", "no MachineSet"},
		{"unwanted", func(s *scene) { s.Worker.Status.MachineDeployments[0].Name = "other" }, "error", "batch-z1"},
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
		{"a saved set", func(s *scene) {
			s.handOver(func(state *fixture.State) { state.Entry(0).MachineSets[0].Spec.Replicas = 2 })
		}, "warning", "3 for 2"},
	},
	validate.StaleState: {
		{"due", func(s *scene) { s.Save().Now = s.Now.Add(6*time.Hour + 20*time.Minute) }, "", ""},
		{"overdue", func(s *scene) { s.Save().Now = s.Now.Add(9 * time.Hour) }, "warning", "9h old"},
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
		{"before a rollout's first machine", func(s *scene) { s.Deployments[0].Spec.Template.Spec.Class.Name = "new" }, "error transient", "has new"},
	},
	validate.TerminatingMachine: {
		{"none", healthy, "", ""},
		{"a scale-down", (*scene).scaleDown, "error transient", ""},
		{"marked", func(s *scene) {
			s.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": "gone," + s.Machines[0].Name + "~2026-03-01T11:59:00Z"}
		}, "error transient", ""},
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
	},
	validate.ShootNotSettled: {
		{"bound", func(s *scene) { s.Pend() }, "", ""},
		{"reconciling", func(s *scene) { s.SetOperation(reconcile, processing) }, "error transient", "Processing"},
		{"changed", func(s *scene) { s.Shoot.Generation++ }, "error transient", "generation 2"},
		{"waking up", func(s *scene) { s.Shoot.Status.IsHibernated = true }, "error transient", "hibernation"},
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
		{"leftovers", func(s *scene) { s.to().Leftovers = []string{"Machine/x"} }, "error", "leftovers"},
		{"no room for all", func(s *scene) { d := s.to(); d.Hosted, d.Incoming = 1998, 3 }, "error", "2 of its 2000 places are free, for 3 shoots"},
		{"another provider", func(s *scene) { s.to().Seed.Spec.Provider.Type = "other" }, "warning", "scheduler"},
	},
	validate.KnownDefect: {
		{"today", healthy, "", ""},
		{"only with a ShootState", func(s *scene) { s.SetVersion("v1.143.0") }, "", ""},
		{"with one", func(s *scene) { s.SetVersion("v1.143.0").Save() }, "warning", "#14906"},
		{"before the backport", func(s *scene) { s.SetVersion("v1.105.1") }, "warning", "#10693"},
		{"large and autoscaled", func(s *scene) {
			s.World = fixture.NewShoot("dev", "big", fixture.Size{Pools: 1, Zones: 1, PerZone: 60}, fixture.Now)
		}, "info", "#11271"},
	},
}

var enforcing = &gardencorev1beta1.SeedSettings{ZoneSelection: &gardencorev1beta1.SeedSettingZoneSelection{Mode: gardencorev1beta1.ZoneSelectionModeEnforce}}
