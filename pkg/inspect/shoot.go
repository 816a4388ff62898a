package inspect

import (
	"cmp"
	"slices"
	"strconv"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// NewSnapshot returns a Snapshot that has only the Shoot.
func NewSnapshot(shoot *gardencorev1beta1.Shoot) *Snapshot {
	s := &Snapshot{Namespace: shoot.Namespace, Name: shoot.Name, ControlPlaneNamespace: shoot.Status.TechnicalID, Shoot: shoot}
	if s.SelfHosted() {
		s.ControlPlaneNamespace = metav1.NamespaceSystem
	}
	return s
}

// NewSnapshotInSeed returns a Snapshot of a Cluster that has a Shoot, and of the Worker, which may be nil. Its stage is StageInSeed.
func NewSnapshotInSeed(cluster *Cluster, w *Worker) *Snapshot {
	s := NewSnapshot(cluster.Shoot)
	s.Seed, s.Worker, s.stageInSeed = cluster.Seed, w, StageInSeed(cluster.Shoot, w)
	s.AppliedIPVS = cluster.UsesIPVS()
	return s
}

// Stage returns the stage of the shoot's migration.
func (s *Snapshot) Stage() Stage { return cmp.Or(s.stageInSeed, StageOf(s.Shoot)) }

// SeedName returns the seed that holds the machines, or "" if there is none or it is not known.
func (s *Snapshot) SeedName() string {
	if s.Shoot == nil {
		return ""
	}
	return ptr.Deref(s.Shoot.Status.SeedName, ptr.Deref(s.Shoot.Spec.SeedName, ""))
}

// BoundTo returns spec.seedName if it differs from SeedName, and otherwise "".
func (s *Snapshot) BoundTo() string {
	if s.Shoot == nil || ptr.Deref(s.Shoot.Spec.SeedName, "") == s.SeedName() {
		return ""
	}
	return ptr.Deref(s.Shoot.Spec.SeedName, "")
}

// Gardenlet returns the version of the responsible gardenlet. The version in the Shoot's status can be older
// than the Seed's, so it is used only for self-hosted shoots.
func (s *Snapshot) Gardenlet() Gardenlet {
	switch {
	case s.Seed != nil && s.Seed.Status.Gardener != nil:
		return Gardenlet(s.Seed.Status.Gardener.Version)
	case s.SelfHosted():
		return Gardenlet(s.Shoot.Status.Gardener.Version)
	default:
		return ""
	}
}

// LastOperation returns the Shoot's last operation, or the zero value.
func (s *Snapshot) LastOperation() gardencorev1beta1.LastOperation {
	if s.Shoot == nil {
		return gardencorev1beta1.LastOperation{}
	}
	return ptr.Deref(s.Shoot.Status.LastOperation, gardencorev1beta1.LastOperation{})
}

// SelfHosted reports whether the shoot runs its own control plane.
func (s *Snapshot) SelfHosted() bool {
	return s.Shoot != nil && slices.ContainsFunc(s.Shoot.Spec.Provider.Workers, func(w gardencorev1beta1.Worker) bool {
		return w.ControlPlane != nil
	})
}

// Workerless reports whether the shoot is known to have no worker pools.
func (s *Snapshot) Workerless() bool {
	return s.Shoot != nil && len(s.Shoot.Spec.Provider.Workers) == 0
}

// Hibernation returns whether hibernation is enabled in the spec, and whether the status reports it.
func (s *Snapshot) Hibernation() (wanted, actual bool) {
	if s.Shoot == nil {
		return false, false
	}
	return s.Shoot.Spec.Hibernation != nil && ptr.Deref(s.Shoot.Spec.Hibernation.Enabled, false), s.Shoot.Status.IsHibernated
}

// Hibernated reports whether the shoot is hibernated in both spec and status. It has no machines then.
func (s *Snapshot) Hibernated() bool {
	wanted, actual := s.Hibernation()
	return wanted && actual
}

// expectsMachines reports whether the shoot is known not to be hibernated, and Gardener manages its machines.
func (s *Snapshot) expectsMachines() bool {
	wanted, actual := s.Hibernation()
	if s.Shoot == nil || wanted || actual {
		return false
	}
	return !s.SelfHosted() || s.Shoot.Spec.CredentialsBindingName != nil ||
		s.Shoot.Spec.SecretBindingName != nil //nolint:staticcheck // Old shoots still use it.
}

// PoolMinimums returns how many Machines each pool needs now, for the pools that need any.
func (s *Snapshot) PoolMinimums() map[string]int {
	if !s.expectsMachines() {
		return nil
	}
	minimums := map[string]int{}
	for _, pool := range s.Shoot.Spec.Provider.Workers {
		if pool.Minimum > 0 {
			minimums[pool.Name] = int(pool.Minimum)
		}
	}
	return minimums
}

// WantsLiveMigration reports whether the Shoot is annotated for Gardener's alpha live migration.
func (s *Snapshot) WantsLiveMigration() bool {
	if s.Shoot == nil {
		return false
	}
	wanted, _ := strconv.ParseBool(s.Shoot.Annotations[v1beta1constants.AnnotationMigrationLiveMigrate])
	return wanted
}

// MovesLive reports whether the shoot has machines, and Gardener moves it by live migration or would do so now.
func (s *Snapshot) MovesLive() bool {
	isLive := s.Stage().IsLive() || (s.WantsLiveMigration() && !s.Stage().InDestination())
	return isLive && !s.Workerless() && !s.SelfHosted()
}

// GardenletGaveUp reports whether gardenlet has stopped retrying the migration.
func (s *Snapshot) GardenletGaveUp() bool {
	return s.Stage().UnderWay() && s.LastOperation().State == gardencorev1beta1.LastOperationStateFailed
}
