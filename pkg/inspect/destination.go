package inspect

import gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

// Destination is what is known about the seed that a shoot is to move to.
type Destination struct {
	Name string
	// Seed is nil if it does not exist, or if SeedUnknown says why it was not read.
	Seed        *gardencorev1beta1.Seed
	SeedUnknown string

	// Refusal is the API server's answer to a dry run of shoots/binding, if it refused.
	// BindingUnknown says why there was no dry run.
	Refusal        string
	BindingUnknown string

	// Leftovers are the shoot's objects in that seed, as Kind/name. LeftoversUnknown says why they were not read.
	Leftovers        []string
	LeftoversUnknown string

	// Hosted counts the shoots that are on the seed, and Incoming all others that are asked about.
	// RoomUnknown says why they were not counted.
	Hosted, Incoming int
	RoomUnknown      string

	// Failures are the reasons among the above where reading was tried and failed.
	Failures []string
}
