package verify_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// fleet returns shoots that stand at one stage, and a folder with their exports from before the migration.
func fleet(t *testing.T, size int, advance func(*fixture.World) *fixture.World) ([]*fixture.World, *store.Exports) {
	t.Helper()
	dir := t.TempDir()
	var worlds []*fixture.World
	for i := range size {
		w := fixture.NewShoot(fmt.Sprint("p", i), "shop", fixture.Small, fixture.Now)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".json")), fixture.JSON(w.Export()), 0o600); err != nil {
			t.Fatal(err)
		}
		worlds = append(worlds, advance(w))
	}
	exports, err := store.ReadExports(dir, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return worlds, exports
}

func finish(w *fixture.World) *fixture.World { return w.Arrive().EndRestore() }

func waitForFleet(t *testing.T, l *fakeapi.Landscape, exports *store.Exports) *verify.Summary {
	t.Helper()
	summary, err := verify.Run(t.Context(), l.Env(t, kube.AccessOptions{}), verify.Options{Against: exports, Wait: &verify.WaitOptions{
		Timeout: waitTimeout, OnAlarm: func(*inspect.Snapshot, string) {}, OnProgress: func(verify.Progress) {},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestAFleetIsReadFromItsSeedTogether(t *testing.T) {
	requests := map[int]int{}
	for _, size := range []int{21, 40} {
		worlds, exports := fleet(t, size, finish)
		worlds[3].Machines = worlds[3].Machines[1:]
		l := fakeapi.New(t, worlds...)
		summary := waitForFleet(t, l, exports)
		if len(summary.Reports) != size || summary.Reports[0].Namespace != "garden-p3" || summary.Reports[0].Result != verify.Failed ||
			summary.Reports[1].Result != verify.OK || len(summary.Errors) > 0 {
			t.Fatalf("got %d reports, the first %+v, and %v", len(summary.Reports), summary.Reports[0], summary.Errors)
		}
		requests[size] = len(l.Destination.Requests())
	}
	if requests[21] != requests[40] {
		t.Errorf("the seed's requests by the number of shoots: %v", requests)
	}
}

func TestAShootThatIsForbiddenOrGoneDoesNotEndTheWaitForOthers(t *testing.T) {
	worlds, exports := fleet(t, 24, finish)
	l := fakeapi.New(t, worlds[1:]...)
	l.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "shoots" && (r.Namespace == "" || r.Namespace == "garden-p1") {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "shoots"}, "", errors.New("no"))
		}
		return nil
	})
	summary := waitForFleet(t, l, exports)
	if len(summary.Reports) != 22 || summary.Reports[0].Result != verify.OK || len(summary.Errors) != 2 {
		t.Errorf("got %d reports, and %v", len(summary.Reports), summary.Errors)
	}
}

func TestAFleetIsFollowedWithRightsInEachNamespaceOnly(t *testing.T) {
	worlds, exports := fleet(t, 24, finish)
	l := fakeapi.New(t, worlds...)
	l.Destination.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Namespace == "" && r.Resource != "clusters" {
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no"))
		}
		return nil
	})
	summary := waitForFleet(t, l, exports)
	if len(summary.Reports) != 24 || summary.Reports[0].Result != verify.OK || len(summary.Errors) > 0 {
		t.Errorf("got %d reports, the first %+v, and %v", len(summary.Reports), summary.Reports[0], summary.Errors)
	}
}
