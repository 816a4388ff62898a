package kube_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// A repair plans again after the first error, and its hold writes again after the second.
func TestFailedTestIsInvalidAndOldVersionIsAConflict(t *testing.T) {
	w := fixture.New()
	seed, err := fakeapi.New(t, w).Connect(t, kube.AccessOptions{}).HostSeed(t.Context(), fixture.Source)
	if err != nil {
		t.Fatal(err)
	}
	controller := kube.Deployments.Named(w.Namespace(), w.Controller.Name)
	if _, err := seed.Patch(t.Context(), controller, []byte(`[{"op":"test","path":"/spec/replicas","value":7}]`)); !apierrors.IsInvalid(err) {
		t.Errorf("a failed test: got %v", err)
	}
	if _, err := seed.MergePatch(t.Context(), controller, []byte(`{"metadata":{"resourceVersion":"old"}}`)); !apierrors.IsConflict(err) {
		t.Errorf("an old resourceVersion: got %v", err)
	}
}
