package inspect

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/words"
)

// ControlPlaneConditions are the conditions of a Shoot that a migration depends on.
func ControlPlaneConditions() []gardencorev1beta1.ConditionType {
	return []gardencorev1beta1.ConditionType{gardencorev1beta1.ShootAPIServerAvailable, gardencorev1beta1.ShootControlPlaneHealthy}
}

// HealthConditions are the conditions that gardenlet's care controller reports.
func HealthConditions() []gardencorev1beta1.ConditionType {
	return append(ControlPlaneConditions(), gardencorev1beta1.ShootEveryNodeReady, gardencorev1beta1.ShootSystemComponentsHealthy,
		gardencorev1beta1.ShootObservabilityComponentsHealthy)
}

// Conditions returns the Shoot's conditions.
func (s *Snapshot) Conditions() []gardencorev1beta1.Condition {
	if s.Shoot == nil {
		return nil
	}
	return s.Shoot.Status.Conditions
}

// Condition returns the Shoot's condition of that type, or nil.
func (s *Snapshot) Condition(conditionType gardencorev1beta1.ConditionType) *gardencorev1beta1.Condition {
	all := s.Conditions()
	if i := slices.IndexFunc(all, func(c gardencorev1beta1.Condition) bool { return c.Type == conditionType }); i >= 0 {
		return &all[i]
	}
	return nil
}

// TrueConditions returns the types of the Shoot's conditions that are True. It never returns nil.
func (s *Snapshot) TrueConditions() []gardencorev1beta1.ConditionType {
	types := []gardencorev1beta1.ConditionType{}
	for _, c := range s.Conditions() {
		if c.Status == gardencorev1beta1.ConditionTrue {
			types = append(types, c.Type)
		}
	}
	return types
}

// Unrecovered returns those of the conditions that are not True again. It is for a shoot whose restore has ended.
//
// The write that ends a restore turns each of the HealthConditions that is not False into Progressing. So a True is the
// destination's own report, while a False may be left over until its next check. The times in a condition tell nothing
// more, and must not be waited for: the care controller writes only what has changed.
func (s *Snapshot) Unrecovered(wereTrue []gardencorev1beta1.ConditionType) (unrecovered []gardencorev1beta1.Condition) {
	if len(s.Conditions()) == 0 {
		return nil
	}
	for _, conditionType := range wereTrue {
		switch c := s.Condition(conditionType); {
		case c != nil && c.Status != gardencorev1beta1.ConditionTrue:
			unrecovered = append(unrecovered, *c)
		// Any other condition may never be written again.
		case c == nil && slices.Contains(HealthConditions(), conditionType):
			unrecovered = append(unrecovered, gardencorev1beta1.Condition{Type: conditionType, Status: gardencorev1beta1.ConditionUnknown})
		}
	}
	return unrecovered
}

// APIServerIsDown reports whether gardenlet finds the API server of a moving shoot down. wasDown is the answer to the read
// before, which stays while the end of the restore has reset the condition.
func (s *Snapshot) APIServerIsDown(wasDown bool) bool {
	switch c := s.Condition(gardencorev1beta1.ShootAPIServerAvailable); {
	case c == nil, c.Status == gardencorev1beta1.ConditionTrue:
		return false
	case c.Status == gardencorev1beta1.ConditionProgressing && !s.Stage().UnderWay():
		return wasDown
	default:
		return true
	}
}

// DescribeCondition returns a clause such as "EveryNodeReady is False (MESSAGE)". The message of a Progressing condition
// is left out, because it can be that of the last True.
func DescribeCondition(c gardencorev1beta1.Condition) string {
	text := string(c.Type) + " is " + string(c.Status)
	if c.Message == "" || c.Status == gardencorev1beta1.ConditionProgressing {
		return text
	}
	return text + " (" + words.ErrorText(c.Message) + ")"
}
