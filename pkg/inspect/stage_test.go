package inspect

import (
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

func TestStageWithoutARowIsUnknown(t *testing.T) {
	shoot := &gardencorev1beta1.Shoot{}
	shoot.Status.LastOperation = &gardencorev1beta1.LastOperation{Type: gardencorev1beta1.LastOperationTypeRestore}
	if stage := StageOf(shoot); stage != StageRestoring {
		t.Fatalf("got %s", stage)
	}
	row := stages[StageRestoring]
	delete(stages, StageRestoring)
	defer func() { stages[StageRestoring] = row }()

	s := NewSnapshot(shoot)
	if forecast := s.Forecast(); s.Stage() != StageUnknown || forecast.Unseen == nil || forecast.Clean() {
		t.Errorf("got the stage %s and the forecast %+v", s.Stage(), forecast)
	}
}
