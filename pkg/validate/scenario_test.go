package validate_test

import (
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// scenario is a shoot, and the options to check it with.
type scenario struct {
	*fixture.World
	options   validate.Options
	witnesses []*inspect.Copy
	managed   bool
	// appliedIPVS, if set, is what the seed's Cluster shows in place of the Shoot's mode.
	appliedIPVS  *bool
	lacksCluster bool
}

// export takes an export now, to check against later.
func (s *scenario) export() { s.witnesses = []*inspect.Copy{s.Export().Copy()} }

// belowMinimum raises a pool's minimum by one machine, which has no VM yet.
func (s *scenario) belowMinimum() {
	s.addMachineWithoutVM()
	s.Shoot.Spec.Provider.Workers[0].Minimum = 7
}

// saveLive hands the shoot over with what gardenlet saves, which leaves out a Machine without a VM.
func (s *scenario) saveLive() {
	saved := s.Snapshot().Copy(inspect.SourceLive).State.Compressed()
	s.HandOver().SetSaved(saved)
}

// confineRollout makes changes to the spec wait for the maintenance window, and returns the first pool.
func (s *scenario) confineRollout() *gardencorev1beta1.Worker {
	s.Shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
	return &s.Shoot.Spec.Provider.Workers[0]
}

func (s *scenario) stopController() { s.Controller.Spec.Replicas = new(int32(0)) }

func (s *scenario) holdController() {
	s.stopController()
	metav1.SetMetaDataAnnotation(&s.Controller.ObjectMeta, inspect.KeyRepair, "true")
}

func (s *scenario) pauseForRepair() {
	s.Deployments[0].Spec.Paused = true
	metav1.SetMetaDataLabel(&s.Deployments[0].ObjectMeta, inspect.KeyRepair, "true")
}

func (s *scenario) markShootState() {
	metav1.SetMetaDataAnnotation(&s.ShootState.ObjectMeta, inspect.KeyRepair, "true")
}

func (s *scenario) freeze(since time.Duration) {
	s.Deployments[0].Status.Conditions = []machinev1alpha1.MachineDeploymentCondition{{
		Type: machinev1alpha1.MachineDeploymentFrozen, Status: machinev1alpha1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.Now.Add(-since)),
	}}
}

func dropFirstEntry(state *fixture.State) { delete(state.MachineDeployments, state.Names()[0]) }

func (s *scenario) withDestination() *inspect.Destination {
	s.options.Destination = &inspect.Destination{Name: fixture.Destination, Seed: s.Seeds[1], Incoming: 1}
	return s.options.Destination
}

// handOver leaves the shoot handed over, with its state changed.
func (s *scenario) handOver(change func(*fixture.State)) {
	state := s.State()
	change(state)
	s.HandOver().SetSaved(state.Compressed())
}

func (s *scenario) restoreWith(inWorker func(*fixture.State) []byte) {
	state := s.State()
	s.HandOver().Restore().SetWorkerState(inWorker(state))
}

func (s *scenario) padShootState(size int) {
	s.Save().ShootState.Spec.Gardener[0].Data.Raw = fixture.JSON(strings.Repeat("x", size))
}

func (s *scenario) setUnknown(m *machinev1alpha1.Machine, since time.Duration, config machinev1alpha1.MachineConfiguration) {
	s.SetPhase(m, machinev1alpha1.MachineUnknown, since)
	m.Spec.MachineConfiguration = &config
}

func (s *scenario) addMachineWithoutVM() {
	m := s.AddMachine(s.Sets[0])
	delete(m.Labels, "node")
	m.Spec.ProviderID = ""
	m.Status = machinev1alpha1.MachineStatus{}
	m.CreationTimestamp = metav1.NewTime(s.Now)
	s.Deployments[0].Spec.Replicas, s.Sets[0].Spec.Replicas = 4, 4
}

func (s *scenario) scaleDown() {
	s.SetPhase(s.Machines[0], machinev1alpha1.MachineTerminating, time.Minute)
	s.Deployments[0].Spec.Replicas, s.Sets[0].Spec.Replicas = 2, 2
}

func (s *scenario) selfHosted() {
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

func healthy(*scenario) {}

var enforcing = &gardencorev1beta1.SeedSettings{ZoneSelection: &gardencorev1beta1.SeedSettingZoneSelection{Mode: gardencorev1beta1.ZoneSelectionModeEnforce}}

// failDeletion leaves the source partly emptied, with an error that is that much later than the save.
func (s *scenario) failDeletion(afterSave time.Duration) {
	s.Migrate().Save().Machines = s.Machines[7:]
	s.Shoot.Status.LastOperation = fixture.Operation(gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateError, s.Now.Add(afterSave))
}

// editDuringRestore shows an edit of the ShootState that is that much later than the start of the restore.
func (s *scenario) editDuringRestore(afterStart time.Duration) {
	began := s.HandOver().Restore().Now.Add(time.Hour)
	s.Worker.Status.State = nil
	s.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(began))
	s.ShootState.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(began.Add(afterStart))), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)}}
}

// editSaved hands the shoot over, and shows a write of its state that is that much later than the save.
func (s *scenario) editSaved(manager string, afterSave time.Duration, annotations ...string) {
	saved := s.HandOver().Snapshot().ShootState.Time()
	s.RecordBinding(saved.Add(-5*time.Minute)).RecordStateWrite(manager, saved.Add(afterSave), annotations...)
}

// scaleUp gives the i-th deployment that many replicas and Machines.
func (s *scenario) scaleUp(i int, replicas int32) {
	for range replicas - s.Deployments[i].Spec.Replicas {
		s.AddMachine(s.Sets[i])
	}
	s.SetReplicas(i, replicas)
}

// lowerMaximumToNine gives the first pool's two zones unequal shares. The Worker does not show that yet.
func (s *scenario) lowerMaximumToNine() { s.Shoot.Spec.Provider.Workers[0].Maximum = 9 }

func (s *scenario) onAzure(zones ...string) {
	s.Shoot.Spec.Provider.Type = inspect.ProviderAzure
	for i := range s.Shoot.Spec.Provider.Workers {
		s.Shoot.Spec.Provider.Workers[i].Zones, s.Worker.Spec.Pools[i].Zones = zones, zones
	}
}

func (s *scenario) pinZones(zones ...string) {
	s.Shoot.Spec.ControlPlane = &gardencorev1beta1.ControlPlane{Zones: zones}
}

const startupTaint = "node.gardener.cloud/critical-components-not-ready"

func (s *scenario) taintNode(key string) {
	s.JoinNodes().Nodes[0].Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
}

// enableNodeLocalDNS switches it on in the Shoot, and leaves the Worker as it was.
func (s *scenario) enableNodeLocalDNS(kubernetes string) {
	s.confineRollout()
	s.Shoot.Spec.Kubernetes.Version = kubernetes
	s.Shoot.Spec.SystemComponents = &gardencorev1beta1.SystemComponents{NodeLocalDNS: &gardencorev1beta1.NodeLocalDNS{Enabled: true}}
	for i := range s.Worker.Spec.Pools {
		pool := &s.Worker.Spec.Pools[i]
		pool.KubernetesVersion, pool.Labels = &kubernetes, map[string]string{"networking.gardener.cloud/node-local-dns-enabled": "false"}
	}
}

func (s *scenario) applyIPVS(snapshot *inspect.Snapshot) {
	if s.appliedIPVS != nil || s.lacksCluster {
		snapshot.AppliedIPVS = s.appliedIPVS
	}
}

// leaveIPVS changes kube-proxy's mode in a shoot that has had node-local DNS all along.
func (s *scenario) leaveIPVS(kubernetes string) {
	s.enableNodeLocalDNS(kubernetes)
	s.appliedIPVS = new(true)
	for _, pool := range s.Worker.Spec.Pools {
		pool.Labels["networking.gardener.cloud/node-local-dns-enabled"] = "true"
	}
}

func (s *scenario) failNode() {
	s.JoinNodes().Nodes[0].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
}
