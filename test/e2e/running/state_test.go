package running

import (
	"slices"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

var emptyState = fixture.Compress([]byte("{}"))

func readShootState(t *testing.T, s *landscape.RunningShoot) *gardencorev1beta1.ShootState {
	t.Helper()
	state, err := s.ShootState(t.Context())
	must(t, err)
	return state
}

// savedState decodes the ShootState's machine-state entry with Gardener's code.
func savedState(t *testing.T, s *landscape.RunningShoot) *fixture.State {
	t.Helper()
	state, err := s.SavedState(t.Context())
	must(t, err)
	return state
}

// expectSaved expects that the saved state has exactly these Machines.
func expectSaved(t *testing.T, s *landscape.RunningShoot, machines ...string) {
	t.Helper()
	var saved []string
	for _, entry := range savedState(t, s).MachineDeployments {
		for _, m := range entry.Machines {
			saved = append(saved, m.Name)
		}
	}
	slices.Sort(saved)
	if !slices.Equal(saved, slices.Sorted(slices.Values(machines))) {
		t.Fatalf("the saved state has %v, want %v", saved, machines)
	}
}

func setSavedState(t *testing.T, s *landscape.RunningShoot, raw []byte) {
	t.Helper()
	must(t, s.SetSavedState(t.Context(), raw))
}

// setWorkerEntry sets the state in the ShootState's entry for the Worker.
func setWorkerEntry(t *testing.T, s *landscape.RunningShoot, raw []byte) {
	t.Helper()
	must(t, s.SetWorkerEntry(t.Context(), raw))
}

// hasWorkerEntry reports whether the ShootState has state for the Worker, which is a duplicate.
func hasWorkerEntry(t *testing.T, s *landscape.RunningShoot) bool {
	t.Helper()
	return slices.ContainsFunc(readShootState(t, s).Spec.Extensions, func(e gardencorev1beta1.ExtensionResourceState) bool {
		return e.Kind == extensionsv1alpha1.WorkerResource && e.State != nil
	})
}

// export exports the shoot, and returns the file's path.
func override(rule string) string {
	return admission.Override{Rule: rule, Reason: "a mistake", Expires: time.Now().Add(time.Hour)}.String()
}

// emptySavedStateUnderOverride empties the saved state of a shoot with webhooks.
func emptySavedStateUnderOverride(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	must(t, s.EditShootState(t.Context(), func(state *gardencorev1beta1.ShootState) {
		state.Annotations[inspect.AnnotationOverride] = override(validate.IncompleteState)
	}))
	setSavedState(t, s, emptyState)
	must(t, s.EditShootState(t.Context(), func(state *gardencorev1beta1.ShootState) { delete(state.Annotations, inspect.AnnotationOverride) }))
}
