package inspect

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Snapshot is all that is known about one shoot at one time.
//
// A nil field means that the object was not read, unless MarkRead has named its input. Ask Gap.
type Snapshot struct {
	// Namespace and Name are the Shoot's. Namespace is empty if only seed objects were read.
	Namespace, Name       string
	ControlPlaneNamespace string

	Shoot *gardencorev1beta1.Shoot
	// Seed is the seed in status.seedName.
	Seed *gardencorev1beta1.Seed
	// BoundSeed is the seed in spec.seedName, if that differs from Seed and was read.
	BoundSeed  *gardencorev1beta1.Seed
	ShootState *ShootState
	Worker     *Worker
	Objects    *Objects
	// Controller is machine-controller-manager in that seed.
	Controller *Controller
	// ControllersElsewhere names the other seeds in which it runs for this shoot.
	ControllersElsewhere []string
	// ManagedSeed is true if Seed is known to be a ManagedSeed, where no periodic backup runs.
	ManagedSeed bool
	// Bastions names the shoot's Bastions.
	Bastions []string
	// Persisted has the sizes of the secrets, extension states and resources that gardenlet would save.
	Persisted []Size

	// Copies has at most one copy per source. DecodeCopies fills it.
	Copies []*Copy
	// Gaps says why inputs are not known, where a loader knows the reason.
	Gaps []Gap
	read []Input
	// stageInSeed is set by NewSnapshotInSeed.
	stageInSeed Stage

	// Nodes are the Nodes of the shoot's pools. Nil means that they were not read, and empty that there are none.
	Nodes []Node
	// AllNodes is true if Nodes were listed in the cluster. A file may have only some of them.
	AllNodes bool
	// Witnesses are copies that no restore reads, such as an export. They show which VMs existed.
	Witnesses []*Copy
}

// Controller is the Deployment of machine-controller-manager.
type Controller struct {
	// Replicas is the larger of the desired and the current number of pods.
	Replicas int32
	// Held is true if a repair has stopped it, and has not released it yet.
	Held bool
}

// Running reports whether machine-controller-manager has or wants a pod. c may be nil.
func (c *Controller) Running() bool { return c != nil && c.Replicas > 0 }

// DecodeCopies derives Copies from ShootState, Worker and Objects.
func (s *Snapshot) DecodeCopies() { Decoder{}.DecodeCopies(s) }

// DecodeCopies is Snapshot.DecodeCopies with the decoder's limits.
func (d Decoder) DecodeCopies(s *Snapshot) {
	s.Copies = nil
	if s.Objects != nil {
		s.Copies = append(s.Copies, s.Objects.Copy())
	}
	d.decodeSaved(s, SourceShootState)
	if s.Worker != nil && s.Worker.State != nil {
		s.Copies = append(s.Copies, d.Decode(SourceWorker, s.Worker.State))
	}
	d.decodeSaved(s, SourceShootStateWorker)
}

func (d Decoder) decodeSaved(s *Snapshot, source Source) {
	if raw, ok := s.ShootState.Stored(source); ok {
		c := d.Decode(source, raw)
		c.Time = s.ShootState.Time()
		s.Copies = append(s.Copies, c)
	}
}

// Copy returns the copy from that source, or nil.
func (s *Snapshot) Copy(source Source) *Copy {
	if i := slices.IndexFunc(s.Copies, func(c *Copy) bool { return c.Source == source }); i >= 0 {
		return s.Copies[i]
	}
	return nil
}

// ID is "namespace/name", or the name alone if the namespace is not known.
func (s *Snapshot) ID() string {
	if s.Namespace == "" {
		return s.Name
	}
	return s.Namespace + "/" + s.Name
}

// WithWitnesses returns a copy of the Snapshot that has these Witnesses too.
func (s *Snapshot) WithWitnesses(witnesses ...*Copy) *Snapshot {
	witnessed := *s
	witnessed.Witnesses = slices.Concat(s.Witnesses, witnesses)
	return &witnessed
}
