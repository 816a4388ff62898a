package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Sort orders shoots by namespace and name.
func Sort(snapshots []*inspect.Snapshot) {
	slices.SortFunc(snapshots, func(a, b *inspect.Snapshot) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ControlPlaneNamespace, b.ControlPlaneNamespace))
	})
}

// AddGap records that an input is missing. The first reason for an input stays.
func AddGap(s *inspect.Snapshot, gap inspect.Gap) {
	if s.Gap(gap.Input) == nil {
		s.Gaps = append(s.Gaps, gap)
	}
}

// Skip records that inputs were not looked for.
func Skip(s *inspect.Snapshot, reason string, inputs ...inspect.Input) {
	for _, input := range inputs {
		AddGap(s, inspect.Gap{Input: input, Reason: reason})
	}
}

// CountRoom counts as Gardener does: a shoot takes a place on the seed of its spec, and on that of its status.
func CountRoom(seed string, all []*gardencorev1beta1.Shoot, asked []*inspect.Snapshot) (hosted, incoming int) {
	onSeed := func(shoot *gardencorev1beta1.Shoot) bool {
		return ptr.Deref(shoot.Spec.SeedName, "") == seed || ptr.Deref(shoot.Status.SeedName, "") == seed
	}
	for _, shoot := range all {
		if onSeed(shoot) {
			hosted++
		}
	}
	for _, s := range asked {
		if s.Shoot != nil && !s.SelfHosted() && !onSeed(s.Shoot) {
			incoming++
		}
	}
	return hosted, incoming
}

// AdoptCluster takes the Seed from the Cluster if the shoot has none. It fails for a Cluster of another seed.
func AdoptCluster(s *inspect.Snapshot, cluster *inspect.Cluster, where string) error {
	if cluster.Seed == nil {
		return nil
	}
	if name := s.SeedName(); name != "" && cluster.Seed.Name != name {
		return fmt.Errorf("Cluster %s in %s belongs to seed %s, but the shoot is on %s", cluster.Name, where, cluster.Seed.Name, name) //nolint:staticcheck // A kind.
	}
	s.Seed = cmp.Or(s.Seed, cluster.Seed)
	return nil
}

// GapError is an input that an operation needs and that could not be read. It wraps the error of the read.
type GapError struct{ inspect.Gap }

func (e *GapError) Error() string { return e.Reason }
func (e *GapError) Unwrap() error { return e.Err }
