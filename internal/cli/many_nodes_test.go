package cli_test

import (
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

const fleetSize = 24

func newFleet(t *testing.T, size int) *session {
	t.Helper()
	var worlds []*fixture.World
	for i := range size {
		worlds = append(worlds, fixture.NewShoot("dev", fmt.Sprintf("s%d", i), fixture.Small, fixture.Now).Save())
	}
	return newSession(t, worlds...)
}

func isForKubeconfig(r fakeapi.Request) bool { return r.Subresource == "viewerkubeconfig" }

func countRequests(server *fakeapi.Server, matches func(fakeapi.Request) bool) int {
	return len(slices.DeleteFunc(server.Requests(), func(r fakeapi.Request) bool { return !matches(r) }))
}

func TestManyShootsHaveTheirNodesTriedAndAWarningWithoutThem(t *testing.T) {
	t.Parallel()
	s, exports := newFleet(t, fleetSize), t.TempDir()+"/"
	s.run(t.Context(), 0, "export -A --output-file "+exports)
	if got := countRequests(s.Garden, isForKubeconfig); got != fleetSize {
		t.Errorf("export has tried the Nodes of %d shoots", got)
	}
	for _, command := range []string{"check -A", "verify --against " + exports} {
		isOfMachines := func(r fakeapi.Request) bool { return r.Resource == "machines" }
		before := countRequests(s.Source, isOfMachines)
		_, stderr := s.run(t.Context(), 0, command)
		expectMatch(t, stderr, fmt.Sprintf("warning: in %d shoots, a VM that has no Machine is not noticed", fleetSize))
		if got := countRequests(s.Source, isOfMachines) - before; got != 1 {
			t.Errorf("%s has listed the Machines %d times", command, got)
		}
	}
}

func TestAGardenThatIssuesNoKubeconfigIsNotAskedForEachShoot(t *testing.T) {
	t.Parallel()
	s := newFleet(t, fleetSize)
	s.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if isForKubeconfig(r) {
			<-t.Context().Done()
		}
		return nil
	})

	_, stderr := s.run(t.Context(), 0, "check -A")

	expectMatch(t, stderr, fmt.Sprintf("warning: in %d shoots", fleetSize))
	if got := countRequests(s.Garden, isForKubeconfig); got >= 2*source.ParallelRequests {
		t.Errorf("the garden was asked %d times", got)
	}
}

func TestALargeSurveySparesTheNodesUnlessItNamesADestination(t *testing.T) {
	t.Parallel()
	const size = source.SurveySize + 1
	s := newFleet(t, size)

	_, stderr := s.run(t.Context(), 0, "check -A")
	expectMatch(t, stderr, "warning: for more than 100 shoots, the Nodes are read only where")
	if got := countRequests(s.Garden, isForKubeconfig); got != 0 {
		t.Errorf("the survey has asked for %d kubeconfigs", got)
	}

	s.run(t.Context(), 0, "check -A --to seed-b")
	if got := countRequests(s.Garden, isForKubeconfig); got != size {
		t.Errorf("with a destination, it has asked for %d kubeconfigs", got)
	}
}
