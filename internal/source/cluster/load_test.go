package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

var allInputs = []inspect.Input{
	inspect.InputShootState, inspect.InputBastions, inspect.InputManagedSeed, inspect.InputWorker, inspect.InputObjects,
	inspect.InputController, inspect.InputPersisted, inspect.InputOtherSeeds,
}

func read(t *testing.T, l *fakeapi.Landscape, options kube.AccessOptions, inputs ...inspect.Input) []*inspect.Snapshot {
	t.Helper()
	shoots, err := cluster.Loader{Access: l.Connect(t, options)}.Snapshots(t.Context(), source.Query{Inputs: inputs})
	if err != nil || len(shoots) == 0 {
		t.Fatalf("got %d shoots: %v", len(shoots), err)
	}
	return shoots
}

// gaps lists the inputs with a gap, and marks the failed ones with "!".
func gaps(s *inspect.Snapshot) string {
	var names []string
	for _, gap := range s.Gaps {
		name := string(gap.Input)
		if gap.Failed {
			name += "!"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func resources(server *fakeapi.Server) []string {
	var names []string
	for _, request := range server.Requests() {
		names = append(names, request.Resource)
	}
	return names
}

func TestReadsEveryCopy(t *testing.T) {
	w := fixture.New().Save()
	w.SetWorkerState(w.State().Plain()).SetWorkerEntry(w.State().Plain())
	s := read(t, fakeapi.New(t, w), kube.AccessOptions{}, allInputs...)[0]
	if gaps(s) != "" || s.Seed == nil || !s.Controller.Running() || len(s.Persisted) != 1 {
		t.Errorf("gaps %q, seed %v, controller %v, persisted %v", gaps(s), s.Seed, s.Controller, s.Persisted)
	}
	for _, source := range inspect.Sources() {
		if c := s.Copy(source); c == nil || len(c.State.Machines) != 12 {
			t.Errorf("%s: got %+v, want 12 machines", source, c)
		}
	}
}

func TestAnInputThatIsNotAskedForIsAGapAndNotRead(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Save())
	s := read(t, l, kube.AccessOptions{}, inspect.InputShootState)[0]
	for _, input := range allInputs {
		if (s.Gap(input) == nil) != (input == inspect.InputShootState) {
			t.Errorf("%s has the gap %v", input, s.Gap(input))
		}
	}
	if requests := l.Source.Requests(); len(requests) > 0 {
		t.Errorf("the seed was read: %v", requests)
	}
}

func TestAForbiddenReadIsAGapOfItsInputOnly(t *testing.T) {
	for resource, want := range map[string]string{
		"shootstates": "shootstate!", "workers": "persisted-data worker!", "machinesets": "machines!", "clusters": "seed!",
		"deployments": "machine-controller-manager!", "secrets": "persisted-data", "bastions": "bastions", "seeds": "seed!",
	} {
		l := fakeapi.New(t, fixture.New().Save())
		l.Garden.Forbid(resource)
		l.Source.Forbid(resource)
		s := read(t, l, kube.AccessOptions{}, allInputs...)[0]
		if gaps(s) != want {
			t.Errorf("%s: gaps are %q, want %q", resource, gaps(s), want)
		}
		for _, gap := range s.Gaps {
			if !apierrors.IsForbidden(&source.GapError{Gap: gap}) {
				t.Errorf("%s: the gap has lost its error: %+v", resource, gap)
			}
		}
	}
}

func TestAFailingSeedAffectsItsOwnShootsOnly(t *testing.T) {
	l := fakeapi.New(t, fixture.New(), fixture.NewShoot("dev", "web", fixture.Small, fixture.Now).Arrive().EndRestore())
	l.Source.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewUnauthorized("expired") })
	shoots := read(t, l, kube.AccessOptions{}, allInputs...)
	if want := "machine-controller-manager! machines! persisted-data worker!"; gaps(shoots[0]) != want || gaps(shoots[1]) != "" {
		t.Errorf("gaps are %q and %q, want %q and none", gaps(shoots[0]), gaps(shoots[1]), want)
	}
}

func TestATemporaryErrorIsRetried(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	var calls atomic.Int32
	l.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "machines" && calls.Add(1) == 1 {
			return apierrors.NewInternalError(errors.New("etcd"))
		}
		return nil
	})
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "" || calls.Load() != 2 {
		t.Errorf("gaps are %q after %d requests", gaps(s), calls.Load())
	}
}

func TestTheShootStateIsReadAfterTheSourceSeed(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Migrate().Save())
	l.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "shootstates" && !slices.Contains(resources(l.Source), "machines") {
			t.Error("the ShootState is read before the Machines")
		}
		return nil
	})
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; s.ShootState == nil {
		t.Error("the ShootState was not read")
	}
}

func TestTheControllerAndTheWorkerAreReadBeforeTheRestoredMachines(t *testing.T) {
	l := fakeapi.New(t, fixture.New().HandOver().Restore())
	read(t, l, kube.AccessOptions{}, allInputs...)
	order := slices.DeleteFunc(resources(l.Destination), func(resource string) bool { return resource == "clusters" || resource == "configmaps" })
	// The first two are read at the same time.
	if first := slices.Sorted(slices.Values(order[:2])); !slices.Equal(first, []string{"deployments", "workers"}) || !slices.Contains(order, "machines") {
		t.Errorf("the order is %v", order)
	}
}

func TestAShootThatChangesItsStageIsReadAgain(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Pend())
	var once sync.Once
	l.Source.Intercept(func(fakeapi.Request) *apierrors.StatusError {
		once.Do(func() { l.Set(fixture.New().HandOver()) })
		return nil
	})
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; s.Stage() != inspect.StageHandedOver || gaps(s) != "" {
		t.Errorf("stage %s, gaps %q", s.Stage(), gaps(s))
	}
}

func TestANamedShootThatIsBoundDuringTheReadIsReadAgain(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	var once sync.Once
	l.Source.Intercept(func(fakeapi.Request) *apierrors.StatusError {
		once.Do(func() { l.Set(fixture.New().HandOver()) })
		return nil
	})
	shoots, err := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}.Snapshots(t.Context(), source.Query{Namespace: "garden-dev", Name: "shop", Inputs: allInputs})
	if err != nil || shoots[0].Stage() != inspect.StageHandedOver {
		t.Errorf("got %v, %v", shoots, err)
	}
}

func TestReadsFromASeedWithoutTheGarden(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Save())
	l.Kubeconfig.CurrentContext = fixture.Source
	s := read(t, l, kube.AccessOptions{}, allInputs...)[0]
	if s.ID() != "garden-dev/shop" || len(s.Objects.Machines) != 12 || gaps(s) != "bastions managedseed other-seeds shootstate" {
		t.Errorf("shoot %s, gaps %q", s.ID(), gaps(s))
	}
}

// Another seed, or an unverified one, would look like a seed in which the shoot has no Worker and no machines.
func TestOnlyTheRightSeedIsRead(t *testing.T) {
	const wrong, unverified = "WrongSeedError", "UnverifiedSeedError"
	handedOver := func() *fixture.World { return fixture.New().HandOver() }
	restoring := func() *fixture.World { return fixture.New().HandOver().Restore() }
	migrating := func() *fixture.World { return fixture.New().Migrate().Save() }
	for name, c := range map[string]struct {
		world   func() *fixture.World
		context string
		// neighbour puts another shoot on the source seed, and noIdentity forbids the cluster identity.
		neighbour, noIdentity bool
		want                  string
	}{
		"the destination":                             {world: restoring, context: "new"},
		"the destination, by its Cluster":             {world: restoring, context: "new", noIdentity: true},
		"an empty destination, by its identity":       {world: handedOver, context: "new"},
		"an empty destination that the user named":    {world: handedOver, context: "seed-b=new", noIdentity: true},
		"an empty seed that the user did not name":    {world: handedOver, context: "new", noIdentity: true, want: unverified},
		"the emptied source":                          {world: restoring, context: "old", want: wrong},
		"the emptied source, named":                   {world: handedOver, context: "seed-b=old", want: wrong},
		"the source, by a neighbour's Cluster":        {world: restoring, context: "old", neighbour: true, noIdentity: true, want: unverified},
		"the source, named, with a neighbour":         {world: handedOver, context: "seed-b=old", neighbour: true, noIdentity: true, want: unverified},
		"the emptied source, named, without identity": {world: restoring, context: "seed-b=old", noIdentity: true, want: unverified},
		"the destination too early":                   {world: migrating, context: "new", want: wrong},
		"the garden":                                  {world: handedOver, context: "seed-b=garden", want: wrong},
	} {
		worlds := []*fixture.World{c.world()}
		if c.neighbour {
			worlds = append(worlds, fixture.NewShoot("dev", "web", fixture.Small, fixture.Now))
		}
		l := fakeapi.New(t, worlds...)
		l.SetContext("old", l.Source)
		l.SetContext("new", l.Destination)
		if c.noIdentity {
			l.Source.Forbid("configmaps")
			l.Destination.Forbid("configmaps")
		}
		s := read(t, l, kube.AccessOptions{SeedContexts: []string{c.context}}, allInputs...)[0]

		got := ""
		if gap := s.Gap(inspect.InputWorker); gap != nil {
			got = strings.TrimPrefix(fmt.Sprintf("%T", gap.Err), "*kube.")
			if !gap.Failed || s.Objects != nil || kube.IsPermanent(gap.Err) != (got == wrong) {
				t.Errorf("%s: got objects %v and %+v", name, s.Objects, gap)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, s.Gaps)
		}
	}
}

func TestLeftoverClustersDoNotHideTheRightSeed(t *testing.T) {
	for _, identity := range []bool{true, false} {
		l := fakeapi.New(t, fixture.New().HandOver().Restore())
		for _, name := range []string{"a", "b"} {
			l.Destination.Put(fixture.JSON(fixture.NewShoot("dev", name, fixture.Small, fixture.Now).Cluster()))
		}
		if !identity {
			l.Destination.Forbid("configmaps")
		}
		if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "" {
			t.Errorf("with identity %t: %v", identity, s.Gaps)
		}
	}
}

func TestASeedOfTheSameNameInAnotherLandscapeIsWrong(t *testing.T) {
	l := fakeapi.New(t, fixture.New().HandOver().Restore())
	l.Destination.SetIdentity("canary")
	var wrong *kube.WrongSeedError
	if gap := read(t, l, kube.AccessOptions{}, allInputs...)[0].Gap(inspect.InputWorker); gap == nil || !errors.As(gap.Err, &wrong) {
		t.Errorf("got %v", gap)
	}
}

func TestTheShootsOwnClusterMustBeThereAndNameTheSeed(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	l.Source.Put(fixture.JSON(fixture.New().Arrive().Cluster()))
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; s.Objects != nil || !strings.Contains(fmt.Sprint(s.Gaps), "belongs to seed seed-b") {
		t.Errorf("gaps: %v", s.Gaps)
	}
	l.Source.Clear()
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; s.Objects != nil || !strings.Contains(fmt.Sprint(s.Gaps), "has no Cluster shoot--dev--shop") {
		t.Errorf("gaps: %v", s.Gaps)
	}
}

func TestAnUnverifiedSeedDoesNotCountAsChecked(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Migrate().Save())
	l.Destination.Forbid("configmaps")
	s := read(t, l, kube.AccessOptions{}, allInputs...)[0]
	loader := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}
	d := loader.Destinations(t.Context(), []*inspect.Snapshot{s}, fixture.Destination)[0]
	if gaps(s) != "other-seeds" || !strings.Contains(d.LeftoversUnknown, "cannot verify") || strings.Contains(fmt.Sprint(d.Failures), "cannot verify") {
		t.Errorf("gaps %v, destination %+v", s.Gaps, d)
	}
	l.Destination.Put(fixture.JSON(fixture.New().Worker))
	if d := loader.Destinations(t.Context(), []*inspect.Snapshot{s}, fixture.Destination)[0]; len(d.Leftovers) != 1 || d.LeftoversUnknown != "" {
		t.Errorf("the leftover Worker is not reported: %+v", d)
	}
}

func TestATimeoutIsNotReadAsAMissingObject(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Save())
	garden := l.Connect(t, kube.AccessOptions{}).Garden
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := garden.Get(ctx, kube.ShootStates.Named("garden-dev", "shop")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("get: %v", err)
	}
	if _, err := kube.List(ctx, garden, kube.ShootStates, kube.Query{}, inspect.ParseShootState); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("list: %v", err)
	}
}

func TestOtherSeedsAreVerifiedToo(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Migrate().Save())
	l.SetContext(fixture.Destination, l.Source)
	loader := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}
	s := read(t, l, kube.AccessOptions{}, allInputs...)[0]
	const wrong = `context "seed-b" is not seed seed-b`
	if gap := s.Gap(inspect.InputOtherSeeds); gap == nil || !strings.Contains(gap.Reason, wrong) || len(s.ControllersElsewhere) > 0 {
		t.Errorf("gaps %v, controllers in %v", s.Gaps, s.ControllersElsewhere)
	}
	d := loader.Destinations(t.Context(), []*inspect.Snapshot{s}, fixture.Destination)[0]
	if !strings.Contains(d.LeftoversUnknown, wrong) || len(d.Leftovers) > 0 {
		t.Errorf("leftovers %v, unknown because %q", d.Leftovers, d.LeftoversUnknown)
	}
}
