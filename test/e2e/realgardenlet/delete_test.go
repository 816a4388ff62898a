package realgardenlet

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// The shoot has just been restored, has a duplicate, and its machine-controller-manager is stopped. So the deletion
// makes each kind of write that the webhook denies in a migration.
func TestDeletionOfAShootIsNotHeld(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	ctx := t.Context()
	s.migrateUnharmed(t, shoot, s.Destination)
	must(t, shoot.WriteWorkerState(ctx, fixture.Foreign))
	must(t, shoot.ScaleMCM(ctx, 0))
	object, err := shoot.Shoot(ctx)
	must(t, err)

	must(t, land().Garden.Client.Delete(ctx, object))

	await(t, "the end of the deletion", func() bool {
		_, err := shoot.Shoot(ctx)
		return apierrors.IsNotFound(err)
	})
	awaitNoShootState(t, shoot)
	expect.Count(t, shoot.Cloud.Log().Deleted(), 4)
	s.expectNoDenial(t)
}
