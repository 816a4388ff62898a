package inspect

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
)

// SeedSourceProblems lists why the seed's gardenlet would not work on its shoots. Each reason is a clause about the seed.
func SeedSourceProblems(seed *gardencorev1beta1.Seed) []string {
	// gardenlet does not wait for a seed that is being deleted, which never becomes ready again.
	if seed.DeletionTimestamp != nil {
		return emergencyStop(seed)
	}
	return SeedReadinessProblems(seed)
}

// SeedReadinessProblems lists the required conditions that are not True, and an emergency stop.
func SeedReadinessProblems(seed *gardencorev1beta1.Seed) []string {
	return append(conditionsNotTrue(seed, gardencorev1beta1.GardenletReady, gardencorev1beta1.SeedSystemComponentsHealthy),
		emergencyStop(seed)...)
}

// SeedBackupProblems lists why a restore would wait for the seed's backup bucket.
func SeedBackupProblems(seed *gardencorev1beta1.Seed) []string {
	if seed.Spec.Backup == nil {
		return nil
	}
	return conditionsNotTrue(seed, gardencorev1beta1.SeedBackupBucketsReady)
}

func emergencyStop(seed *gardencorev1beta1.Seed) []string {
	if seed.Annotations[v1beta1constants.AnnotationEmergencyStopShootReconciliations] == "true" {
		return []string{"it is under an emergency stop"}
	}
	return nil
}

func conditionsNotTrue(seed *gardencorev1beta1.Seed, types ...gardencorev1beta1.ConditionType) (reasons []string) {
	for _, conditionType := range types {
		status := gardencorev1beta1.ConditionStatus("missing")
		for _, condition := range seed.Status.Conditions {
			if condition.Type == conditionType {
				status = condition.Status
			}
		}
		if status != gardencorev1beta1.ConditionTrue {
			reasons = append(reasons, fmt.Sprintf("%s is %s", conditionType, status))
		}
	}
	return reasons
}
