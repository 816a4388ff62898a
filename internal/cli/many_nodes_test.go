package cli_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

const fleetSize, pagesOfMachines = 120, 3

func newFleet(t *testing.T) *session {
	t.Helper()
	var worlds []*fixture.World
	for i := range fleetSize {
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
	s, exports := newFleet(t), t.TempDir()+"/"
	for i, command := range []string{"export -A --output-file " + exports, "check -A", "verify --against " + exports} {
		isOfMachines := func(r fakeapi.Request) bool { return r.Resource == "machines" }
		before := countRequests(s.Source, isOfMachines)
		_, stderr := s.run(t.Context(), 0, command)
		expectMatch(t, stderr, fmt.Sprintf("warning: in %d shoots, a VM that has no Machine is not noticed", fleetSize))
		if got := countRequests(s.Source, isOfMachines) - before; got != pagesOfMachines {
			t.Errorf("%s has asked for Machines %d times", command, got)
		}
		if got := countRequests(s.Garden, isForKubeconfig) - i*fleetSize; got != fleetSize {
			t.Errorf("%s has tried the Nodes of %d shoots", command, got)
		}
	}
}

func TestSkipNodesAsksForNoKubeconfigAndWarns(t *testing.T) {
	t.Parallel()
	s := newFleet(t)

	_, stderr := s.run(t.Context(), 0, "check -A --skip-nodes")

	expectMatch(t, stderr, "warning: with --skip-nodes, a VM that has no Machine is not noticed")
	if got := countRequests(s.Garden, isForKubeconfig); got != 0 {
		t.Errorf("the garden was asked %d times", got)
	}
	_, stderr = s.run(t.Context(), 2, "check -A --skip-nodes --nodes")
	expectMatch(t, stderr, "--skip-nodes contradicts --nodes")
	for _, flag := range []string{"--to seed-b", "--against safety-copy", "-o name"} {
		_, stderr = s.run(t.Context(), 2, "check -A --skip-nodes "+flag)
		expectMatch(t, stderr, "leave out --skip-nodes")
	}
}

func TestSkipNodesStillReadsThoseThatDecideAVerdict(t *testing.T) {
	t.Parallel()
	stopped := fixture.New().Save()
	stopped.Controller.Spec.Replicas = new(int32(0))
	for name, c := range map[string]struct {
		world *fixture.World
		code  int
	}{"migrating": {fixture.New().Migrate(), 0}, "in doubt": {stopped, 2}} {
		s := newSession(t, fixture.NewShoot("dev", "idle", fixture.Small, fixture.Now).Save(), c.world)

		s.run(t.Context(), c.code, "check -A --skip-nodes")

		if got := countRequests(s.Garden, isForKubeconfig); got != 1 {
			t.Errorf("%s: the garden was asked %d times", name, got)
		}
		if _, stderr := s.run(t.Context(), c.code, "check shop -n garden-dev --skip-nodes"); strings.Contains(stderr, "--skip-nodes") {
			t.Errorf("%s: nothing was skipped, but: %s", name, stderr)
		}
	}
}

func TestSkipNodesDoesNotWarnOfAShootWithoutNodes(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().Hibernate())

	if _, stderr := s.run(t.Context(), 0, "check -A --skip-nodes"); stderr != "" {
		t.Errorf("nothing was skipped, but: %s", stderr)
	}
}

func TestForbiddenNodesAreNeverPassedOverInSilence(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.NewShoot("dev", "idle", fixture.Small, fixture.Now).Save(), fixture.New().Migrate())
	forbidKubeconfigs(s)

	_, stderr := s.run(t.Context(), 0, "check -A")
	expectMatch(t, stderr, "warning: in 2 shoots, a VM that has no Machine is not noticed")
}

func TestForbiddenNodesOfTheOnlyShootAreNamedInEachOutput(t *testing.T) {
	t.Parallel()
	s, export := newSession(t, fixture.New().Save()), filepath.Join(t.TempDir(), "shop.yaml")
	forbidKubeconfigs(s)

	for _, command := range []string{
		"export shop -n garden-dev --output-file " + export, "verify --against " + export, "verify --against " + export + " -o junit",
		"check -A", "check --seed seed-a -o name", "check shop -n garden-dev -o json", "check shop -n garden-dev -o junit",
	} {
		const warning = "warning: a VM that has no Machine is not noticed, because the Nodes of garden-dev/shop were not read"
		if _, stderr := s.run(t.Context(), 0, command); !strings.Contains(stderr, warning) {
			t.Errorf("%s gives no warning: %s", command, stderr)
		}
	}
	stdout, _ := s.run(t.Context(), 0, "check shop -n garden-dev")
	expectMatch(t, stdout, "^Record: .*the Nodes were not read")
}

func forbidKubeconfigs(s *session) {
	s.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if isForKubeconfig(r) {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "shoots"}, r.Name, errors.New("no role"))
		}
		return nil
	})
}

func TestTheTimeForTheNodesMakesNoMachineOverdue(t *testing.T) {
	t.Parallel()
	w := fixture.New().Save()
	w.SetPhase(w.Roll(), machinev1alpha1.MachineUnknown, 9*time.Minute)
	s := newSession(t, fixture.NewShoot("dev", "idle", fixture.Small, fixture.Now).Save(), w)
	s.usesServerTime = true
	s.Garden.SetTime(fixture.Now)
	s.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if isForKubeconfig(r) {
			s.Garden.SetTime(fixture.Now.Add(4 * time.Minute))
		}
		return nil
	})

	stdout, _ := s.run(t.Context(), 1, "check -A")
	expectMatch(t, stdout, "^WAIT: ")
	stdout, _ = s.run(t.Context(), 1, "check -A")
	expectMatch(t, stdout, "^stop .* rollout-stuck")
}

func TestAGardenThatIssuesNoKubeconfigIsNotAskedForEachShoot(t *testing.T) {
	t.Parallel()
	s := newFleet(t)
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

func TestAFewKubeconfigsThatTimeOutLeaveTheOtherShootsAsked(t *testing.T) {
	t.Parallel()
	s := newFleet(t)
	var asked atomic.Int32
	s.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		switch {
		case !isForKubeconfig(r):
		case asked.Add(1) < source.ParallelRequests:
			<-t.Context().Done()
		default:
			// Some shoots must still be waiting for their turn when the first time out.
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	})

	s.run(t.Context(), 0, "check -A")

	if got := asked.Load(); got != fleetSize {
		t.Errorf("the garden was asked %d times", got)
	}
}
