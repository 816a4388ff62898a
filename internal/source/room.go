package source

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// IsOnSeed counts as Gardener does: a shoot takes a place on the seed of its spec, and on that of its status.
func IsOnSeed(shoot *gardencorev1beta1.Shoot, seed string) bool {
	return ptr.Deref(shoot.Spec.SeedName, "") == seed || ptr.Deref(shoot.Status.SeedName, "") == seed
}

// CountRoom counts the shoots that are on the seed, and those of asked that would be added.
func CountRoom(seed string, all []*gardencorev1beta1.Shoot, asked []*inspect.Snapshot) (hosted, incoming int) {
	for _, shoot := range all {
		if IsOnSeed(shoot, seed) {
			hosted++
		}
	}
	for _, s := range asked {
		if s.Shoot != nil && !s.SelfHosted() && !IsOnSeed(s.Shoot, seed) {
			incoming++
		}
	}
	return hosted, incoming
}
