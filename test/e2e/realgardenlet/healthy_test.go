package realgardenlet

import (
	"context"
	"errors"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

func (s *seeds) migrateUnharmed(t *testing.T, shoot *landscape.RunningShoot, to *landscape.Cluster) {
	t.Helper()
	s.expectUnharmed(t, shoot, to, func() { must(t, shoot.BindTo(t.Context(), to)) })
}

// expectUnharmed expects go before, during and after a migration, ok from verify, no denial, and no event in the cloud.
func (s *seeds) expectUnharmed(t *testing.T, shoot *landscape.RunningShoot, to *landscape.Cluster, bind func()) {
	t.Helper()
	expect.Verdict(t, shoot, validate.Go, "", "--to", to.Name, "--nodes")
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Go)

	bind()

	f.Result(t, verify.OK)
	w.accept(validate.Go)
	w.stop()
	expect.Count(t, f.Logged(), 0)
	s.expectNoDenial(t)
	expectOn(t, shoot, to)
}

func awaitBackup(t *testing.T, shoot *landscape.RunningShoot) {
	t.Helper()
	must(t, landscape.Eventually(t.Context(), func() error {
		_, err := shoot.SavedState(t.Context())
		return err
	}))
}

func awaitNoShootState(t *testing.T, shoot *landscape.RunningShoot) {
	t.Helper()
	must(t, landscape.Eventually(t.Context(), func() error {
		if _, err := shoot.ShootState(t.Context()); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("there is a ShootState"), err)
		}
		return nil
	}))
}

func TestHealthyWithAShootState(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	awaitBackup(t, shoot)
	s.migrateUnharmed(t, shoot, s.Destination)
}

func TestHealthyWithoutAShootState(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	awaitBackup(t, shoot)
	state, err := shoot.ShootState(t.Context())
	must(t, errors.Join(err, land().Garden.Client.Delete(t.Context(), state)))
	awaitNoShootState(t, shoot)
	s.migrateUnharmed(t, shoot, s.Destination)
}

func TestThereAndBack(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	s.migrateUnharmed(t, shoot, s.Destination)
	s.migrateUnharmed(t, shoot, s.Source)
}

func TestHibernated(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	hibernate := func(enabled bool) func(context.Context) error {
		return func(ctx context.Context) error {
			return shoot.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) {
				shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: &enabled}
			})
		}
	}
	do(t, hibernate(true), shoot.AwaitSettled)
	expect.Count(t, shoot.Cloud.Log().Deleted(), 4)

	s.migrateUnharmed(t, shoot, s.Destination)

	logged := shoot.Cloud.Record()
	do(t, hibernate(false), shoot.AwaitSettled)
	expect.Count(t, logged(), 4)
	expect.Count(t, logged().Created(), 4)
	s.expectNoDenial(t)
}
