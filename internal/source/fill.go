package source

import (
	"cmp"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Compare orders shoots by namespace and name.
func Compare(a, b *inspect.Snapshot) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.ControlPlaneNamespace, b.ControlPlaneNamespace))
}

// Fail records that inputs could not be read.
func Fail(s *inspect.Snapshot, err error, inputs ...inspect.Input) {
	for _, input := range inputs {
		s.AddGap(inspect.Gap{Input: input, Reason: err.Error(), Failed: true, Err: err})
	}
}

// UndecodedShoot returns the error of a shoot that exists, and whose Shoot could not be decoded. Otherwise it returns nil.
func UndecodedShoot(s *inspect.Snapshot) error {
	if gap := s.Gap(inspect.InputShoot); s.Shoot == nil && gap != nil && gap.Failed {
		return &GapError{Gap: *gap}
	}
	return nil
}

// Skip records that inputs were not looked for.
func Skip(s *inspect.Snapshot, reason string, inputs ...inspect.Input) {
	for _, input := range inputs {
		s.AddGap(inspect.Gap{Input: input, Reason: reason})
	}
}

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

// GapError is an input that an operation needs and that could not be read. It wraps the error of the read.
type GapError struct{ inspect.Gap }

func (e *GapError) Error() string { return e.Reason }
func (e *GapError) Unwrap() error { return e.Err }
