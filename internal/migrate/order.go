package migrate

import (
	"cmp"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// countMachines returns the number of Machines that the shoot's seed has.
func countMachines(s *inspect.Snapshot) int {
	if s.Objects == nil {
		return 0
	}
	return len(s.Objects.Machines)
}

// sortByRisk sorts shoots by what a failure would cost: production after other purposes, and small before large.
// Shoots without machines come after those with some, because they show nothing about the restore of machines.
func sortByRisk(shoots []*inspect.Snapshot) {
	rank := func(s *inspect.Snapshot) int {
		switch purpose := ptr.Deref(s.Shoot.Spec.Purpose, ""); {
		case countMachines(s) == 0:
			return 2
		case purpose == gardencorev1beta1.ShootPurposeProduction, purpose == gardencorev1beta1.ShootPurposeInfrastructure:
			return 1
		default:
			return 0
		}
	}
	slices.SortFunc(shoots, func(x, y *inspect.Snapshot) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(countMachines(x), countMachines(y)), cmp.Compare(x.ID(), y.ID()))
	})
}
