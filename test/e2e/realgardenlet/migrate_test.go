package realgardenlet

import (
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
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
	// No care controller runs, so only the real shoot reconciler changes the conditions of this one.
	reported := shoots[0]
	must(t, reported.ReportHealth(t.Context(), gardencorev1beta1.ConditionTrue))
	for _, shoot := range shoots[1:] {
		watch(t, shoot, validate.Go)
	}

	// The third shoot is bound only after another one has ended well.
	m := expect.StartMigrate(t, land(), "--seed", s.Source.Name, "--to", s.Destination.Name, "--max-parallel", "2", "--ignore", "unguarded", "--dir", t.TempDir(), "--apply")

	m.AwaitLine(t, "Waiting until it is healthy again: APIServerAvailable is Progressing")
	must(t, reported.ReportHealth(t.Context(), gardencorev1beta1.ConditionTrue))
	m.States(t, 0, map[migrate.State][]*landscape.RunningShoot{migrate.Done: shoots})
	for _, shoot := range shoots {
		do(t, shoot.AwaitSettled)
		expectOn(t, shoot, s.Destination)
		expect.Count(t, shoot.Cloud.Log(), 4)
	}
	s.expectNoDenial(t)
}
