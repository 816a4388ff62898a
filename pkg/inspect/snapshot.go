package inspect

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
)

// Snapshot is all that is known about one shoot at one time.
//
// A nil field means that the object does not exist, unless Gaps says that it was not read.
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
	Gaps   []Gap

	// Nodes are the Nodes of the shoot's pools. Nil means that they were not read, and empty that there are none.
	Nodes []Node
	// AllNodes is true if Nodes were listed in the cluster. A file may have only some of them.
	AllNodes bool
	// Witnesses are copies that no restore reads, such as an export. They show which VMs existed.
	Witnesses []*Copy

	// Invocation is set by the plugin, for the commands in its reports. Other programs leave it empty.
	Invocation words.Invocation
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

// Input is a part of a Snapshot that is read on its own.
type Input string

// The inputs.
const (
	InputShoot      Input = "shoot"
	InputShootState Input = "shootstate"
	InputWorker     Input = "worker"
	InputObjects    Input = "machines"
	InputController Input = "machine-controller-manager"
	InputBastions   Input = "bastions"
	InputPersisted  Input = "persisted-data"
	InputSeed       Input = "seed"
	InputBoundSeed  Input = "bound-seed"
	InputNodes      Input = "nodes"
	InputSafetyCopy Input = "safety-copy"
	// InputOtherSeeds is machine-controller-manager in the seeds that do not hold the shoot.
	InputOtherSeeds  Input = "other-seeds"
	InputManagedSeed Input = "managedseed"
	// InputFiles is every file in a folder of -f. One that cannot be read may hold any other input.
	InputFiles Input = "files"
)

// Gap is an input that is not known.
type Gap struct {
	Input  Input  `json:"input"`
	Reason string `json:"reason"`
	// Failed is true if a request failed, and false if the input is only missing from the files.
	Failed bool `json:"failed"`
	// Err is the error of the read, if one was tried.
	Err error `json:"-"`
}

// FailedGap returns the first input that could not be read, or nil.
func (s *Snapshot) FailedGap() *Gap {
	if i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Failed }); i >= 0 {
		return &s.Gaps[i]
	}
	return nil
}

// Gap returns why an input is not known, or nil if it is.
func (s *Snapshot) Gap(input Input) *Gap {
	if i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Input == input }); i >= 0 {
		return &s.Gaps[i]
	}
	return nil
}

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
