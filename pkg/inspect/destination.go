package inspect

import gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

// Destination is what is known about the seed that a shoot is to move to.
type Destination struct {
	Name string
	// Seed is nil if it does not exist or was not read. SeedUnknown is why it was not read.
	Seed        *gardencorev1beta1.Seed
	SeedUnknown string

	// Refusal is the API server's error if it rejected a dry run of shoots/binding.
	// BindingUnknown is why there was no dry run.
	Refusal        string
	BindingUnknown string

	// Leftovers are the shoot's objects in that seed, as Kind/name. LeftoversUnknown is why they were not read.
	Leftovers        []string
	LeftoversUnknown string

	// Hosted counts the shoots on the seed, and Incoming the other shoots that are checked for a move to it.
	// RoomUnknown is why they were not counted.
	Hosted, Incoming int
	RoomUnknown      string

	// Providers are those whose seeds the shoot's CloudProfile allows, or "*". It is nil if that was not read.
	Providers []string

	// Failures lists those of the reasons above that come from a failed request.
	Failures []string
}
