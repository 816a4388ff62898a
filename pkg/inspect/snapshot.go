package inspect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Snapshot is all that is known about one shoot at one time.
//
// A nil field means that the object was not read, unless MarkRead has named its input. Ask Gap. The table inputFields
// below ties each input to its field.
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
	// ControllerWasRunning is true if an earlier read has found it running there.
	ControllerWasRunning bool
	// ControllersElsewhere names the other seeds in which it runs for this shoot.
	ControllersElsewhere []string
	// ManagedSeed is true if Seed is known to be a ManagedSeed, where no periodic backup runs.
	ManagedSeed bool
	// AppliedIPVS says whether kube-proxy was in IPVS mode at gardenlet's last operation. Only the seed's Cluster shows that.
	AppliedIPVS *bool
	// Bastions names the shoot's Bastions.
	Bastions []string
	// Persisted has the sizes of the secrets, extension states and resources that gardenlet would save.
	Persisted []Size

	// ReadAt is the API server's time when all but the witnesses had been read. It is zero for files.
	ReadAt time.Time
	// Copies has at most one copy per source. DecodeCopies fills it.
	Copies []*Copy
	// Gaps says why inputs are not known, where a loader knows the reason.
	Gaps []Gap
	read []Input
	// stageInSeed is set by NewSnapshotInSeed.
	stageInSeed Stage

	// Nodes are the Nodes of the shoot's pools. Nil means that they were not read, and empty that there are none.
	Nodes []Node
	// unmanagedNodes names those that SetNodes has left out.
	unmanagedNodes []string
	// AllNodes is true if Nodes were listed in the cluster. A file may have only some of them.
	AllNodes bool
	// Witnesses are copies that no restore reads, such as an export. They show which VMs existed.
	Witnesses []*Copy

	// Redaction is set if the Snapshot comes from a dump.
	Redaction *Redaction
}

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

// inputField ties an input to its field in a Snapshot.
type inputField struct {
	noun  string
	isSet func(*Snapshot) bool
	// clear is nil for an input that is never taken back.
	clear func(*Snapshot)
}

var inputFields = map[Input]inputField{
	InputShoot: {
		noun:  "Shoot",
		isSet: func(s *Snapshot) bool { return s.Shoot != nil },
	},
	InputShootState: {
		noun:  "ShootState",
		isSet: func(s *Snapshot) bool { return s.ShootState != nil },
	},
	InputWorker: {
		noun:  "Worker",
		isSet: func(s *Snapshot) bool { return s.Worker != nil },
		clear: func(s *Snapshot) { s.Worker = nil },
	},
	InputObjects: {
		noun:  "machine objects",
		isSet: func(s *Snapshot) bool { return s.Objects != nil },
		clear: func(s *Snapshot) { s.Objects = nil },
	},
	InputController: {
		noun:  "Deployment of machine-controller-manager",
		isSet: func(s *Snapshot) bool { return s.Controller != nil },
		clear: func(s *Snapshot) { s.Controller = nil },
	},
	InputBastions: {
		noun:  "Bastions",
		isSet: func(s *Snapshot) bool { return s.Bastions != nil },
	},
	InputPersisted: {
		noun:  "sizes of the seed's secrets and extension states",
		isSet: func(s *Snapshot) bool { return s.Persisted != nil },
		clear: func(s *Snapshot) { s.Persisted = nil },
	},
	InputSeed: {
		noun:  "Seed",
		isSet: func(s *Snapshot) bool { return s.Seed != nil },
	},
	InputBoundSeed: {
		noun:  "Seed that the shoot is bound to",
		isSet: func(s *Snapshot) bool { return s.BoundSeed != nil || s.BoundTo() == "" },
	},
	InputNodes: {
		noun:  "Nodes",
		isSet: func(s *Snapshot) bool { return s.Nodes != nil },
	},
	InputSafetyCopy: {
		noun:  "safety copy",
		isSet: func(s *Snapshot) bool { return s.SafetyCopy() != nil },
	},
	InputOtherSeeds: {
		noun:  "other seeds",
		isSet: func(s *Snapshot) bool { return s.ControllersElsewhere != nil },
	},
	InputManagedSeed: {
		noun:  "ManagedSeed",
		isSet: func(s *Snapshot) bool { return s.ManagedSeed },
	},
	InputFiles: {
		noun:  "files",
		isSet: func(*Snapshot) bool { return true },
	},
}

// Inputs lists every input, sorted.
func Inputs() []Input { return slices.Sorted(maps.Keys(inputFields)) }

// Noun names what the input holds, such as "machine objects".
func (i Input) Noun() string { return cmp.Or(inputFields[i].noun, string(i)) }

// Controller is the Deployment of machine-controller-manager.
type Controller struct {
	// Replicas is the larger of the desired and the current number of pods.
	Replicas int32
	// Held is true if a repair has stopped it, and has not released it yet.
	Held bool
}

// Running reports whether machine-controller-manager has or wants a pod. c may be nil.
func (c *Controller) Running() bool { return c != nil && c.Replicas > 0 }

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

// WithEarlierNodes returns a copy of the Snapshot that also has these Nodes, which an earlier read has found.
func (s *Snapshot) WithEarlierNodes(nodes ...Node) *Snapshot {
	extended := *s
	extended.Nodes = append(slices.Clip(s.Nodes), nodes...)
	return &extended
}
