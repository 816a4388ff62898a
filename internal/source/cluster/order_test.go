package cluster

import (
	"slices"
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestTheNodesOfMigratingShootsComeFirst(t *testing.T) {
	idle, pending, restoring := fixture.New().Snapshot(), fixture.New().Pend().Snapshot(), fixture.New().Restore().Snapshot()

	got := migratingFirst([]*inspect.Snapshot{idle, pending, restoring})

	if !slices.Equal(got, []*inspect.Snapshot{pending, restoring, idle}) {
		t.Errorf("got the stages %s, %s and %s", got[0].Stage(), got[1].Stage(), got[2].Stage())
	}
}
