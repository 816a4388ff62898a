package realgardenlet

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// The source is a ManagedSeed, so each shoot gets an empty backup at its binding.
func TestMigrateMovesThreeShoots(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{ManagedSource: true})
	shoots := make([]*landscape.RunningShoot, 3)
	var group errgroup.Group
	for i := range shoots {
		group.Go(func() (err error) {
			shoots[i], err = s.tryStart(t, fourVMs())
			return err
		})
	}
	must(t, group.Wait())
	for _, shoot := range shoots {
		watch(t, shoot, validate.Go)
	}

	// The third shoot is bound only after another one has ended well.
	m := expect.StartMigrate(t, land(), "--seed", s.Source.Name, "--to", s.Destination.Name, "--max-parallel", "2", "--dir", t.TempDir(), "--apply")

	m.States(t, 0, map[migrate.State][]*landscape.RunningShoot{migrate.Done: shoots})
	for _, shoot := range shoots {
		do(t, shoot.AwaitSettled)
		expectOn(t, shoot, s.Destination)
		expect.Count(t, shoot.Cloud.Log(), 4)
	}
	s.expectNoDenial(t)
}
