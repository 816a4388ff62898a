package source

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Surroundings is what a dump holds besides the Snapshots, because a later command may ask for it.
type Surroundings struct {
	// Seeds are the possible destinations. SeedsErr is why they were not listed.
	Seeds    []*gardencorev1beta1.Seed
	SeedsErr error
	Shoots   map[*inspect.Snapshot]*ShootSurroundings
}

// ShootSurroundings is the part of the Surroundings that is about one shoot.
type ShootSurroundings struct {
	// SeedProviders is as Destination.Providers.
	SeedProviders []string
	// ManagedSeed names the seed that runs in the shoot, if there is one.
	ManagedSeed string
	// OtherSeeds has the seeds that Query.SeedsToSearch is likely to return.
	OtherSeeds []OtherSeed
	// Events are those of the garden, and then those of the seed.
	Events []Events
}

// Events are the Events of a shoot's objects in one cluster. Err is why they were not read.
type Events struct {
	Cluster string
	Items   []*corev1.Event
	Err     error
}

// NewSurroundings returns empty Surroundings of the shoots.
func NewSurroundings(shoots []*inspect.Snapshot) *Surroundings {
	around := &Surroundings{Shoots: map[*inspect.Snapshot]*ShootSurroundings{}}
	for _, s := range shoots {
		around.Shoots[s] = &ShootSurroundings{}
	}
	return around
}
