package cluster_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// seedError returns why the shoot's machine objects were not read, or nil.
func seedError(t *testing.T, l *fakeapi.Landscape, contexts ...string) error {
	t.Helper()
	s := read(t, l, kube.AccessOptions{SeedContexts: contexts}, allInputs...)[0]
	gap := s.Gap(inspect.InputObjects)
	if gap == nil {
		return nil
	}
	if !gap.Failed || s.Objects != nil {
		t.Errorf("got objects %v and %+v", s.Objects, gap)
	}
	return gap.Err
}

// clusterInOtherLandscape is the shoot's Cluster on a seed that has the same name, and another identity.
func clusterInOtherLandscape(w *fixture.World) []byte {
	for _, seed := range w.Seeds {
		seed.Status.ClusterIdentity = new("canary")
	}
	return fixture.JSON(w.Cluster())
}

func TestAClusterShowsAnotherLandscapeWithoutTheConfigMap(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	l.Source.Put(clusterInOtherLandscape(fixture.New()))
	if err := seedError(t, l); err != nil {
		t.Errorf("the ConfigMap does not decide: %v", err)
	}
	l.Source.Forbid("configmaps")
	if wrong, ok := errors.AsType[*kube.WrongSeedError](seedError(t, l)); !ok || !strings.Contains(wrong.Evidence, `cluster identity "canary"`) {
		t.Errorf("the shoot's own Cluster: got %v", wrong)
	}

	l.Set(fixture.New().HandOver())
	l.Destination.Forbid("configmaps")
	l.Destination.Put(clusterInOtherLandscape(fixture.NewShoot("dev", "web", fixture.Small, fixture.Now).Arrive()))
	if err := seedError(t, l); !kube.IsUnverified(err) {
		t.Errorf("a neighbour's Cluster: got %v", err)
	}
}

func TestAClusterThatNamesNoSeedProvesNothing(t *testing.T) {
	w := fixture.New()
	l := fakeapi.New(t, w)
	cluster := w.Cluster()
	cluster.Spec.Seed = nil
	l.Source.Put(fixture.JSON(cluster))
	if err := seedError(t, l); err != nil {
		t.Errorf("the right seed, by its identity: %v", err)
	}
	l.SetContext("other", l.Destination)
	l.Destination.Put(fixture.JSON(cluster))
	l.Destination.Forbid("configmaps")
	if err := seedError(t, l, "other"); !kube.IsUnverified(err) {
		t.Errorf("another seed: got %v", err)
	}
}

func TestANameIsNotEnoughForAShootThatIsBoundAgainDuringItsRestore(t *testing.T) {
	w := fixture.New().HandOver().Restore()
	w.Shoot.Spec.SeedName = new(fixture.Source)
	l := fakeapi.New(t, w)
	l.Source.Forbid("configmaps")
	l.Destination.Forbid("configmaps")
	if err := seedError(t, l); err != nil {
		t.Errorf("the right seed: %v", err)
	}
	l.SetContext(fixture.Destination, l.Source)
	if err := seedError(t, l); !kube.IsUnverified(err) {
		t.Errorf("the emptied source: got %v", err)
	}
}

func TestTheClusterOfAnotherSelfHostedShootIsRefused(t *testing.T) {
	l := fakeapi.New(t)
	l.SetContext("own", l.Source)
	put := func(name string) *gardencorev1beta1.Shoot {
		w := fixture.NewShoot("garden", name, fixture.Small, fixture.Now)
		w.Shoot.Spec.Provider.Workers[0].ControlPlane = &gardencorev1beta1.WorkerControlPlane{}
		w.Shoot.Spec.SeedName, w.Shoot.Status.SeedName = nil, nil
		cluster := w.Cluster()
		cluster.Name = metav1.NamespaceSystem
		l.Source.Put(fixture.JSON(cluster))
		return w.Shoot
	}
	l.Garden.Put(fixture.JSON(put("oak")))
	if err := seedError(t, l, "own"); err != nil {
		t.Errorf("its own cluster: %v", err)
	}
	put("elm")
	if err := seedError(t, l, "own"); !strings.Contains(fmt.Sprint(err), `context "own" is not shoot oak`) {
		t.Errorf("another shoot's cluster: got %v", err)
	}
}
