package inspect_test

import (
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestBestRecord(t *testing.T) {
	whole := fixture.New().State().Compressed()
	older := fixture.New().State().Older().Compressed()
	export := fixture.New().Export().Copy()
	inSource := func() *fixture.World { return fixture.New().Migrate().SetSaved(nil) }
	restoring := func(w *fixture.World) *fixture.World { return w.HandOver().Restore().SetSaved(nil) }
	withNodes := func() *fixture.World { return fixture.New().JoinNodes() }
	partlyDeleted := inSource()
	partlyDeleted.Machines = partlyDeleted.Machines[5:]
	withoutSets := fixture.New().State()
	withoutSets.Entry(0).MachineSets = nil

	for name, c := range map[string]struct {
		world        *fixture.World
		export       *inspect.Copy
		source, name string
	}{
		"the source seed, before an export": {inSource(), export, "live", "the 12 machines in the source seed"},
		"an export with more than the seed": {partlyDeleted, export, "export", "the 12 machines in the export"},
		"the Worker":                        {restoring(fixture.New()).SetWorkerState(older), nil, "worker", "the 8 machines in the Worker's state"},
		"the larger duplicate": {
			restoring(fixture.New()).SetWorkerState(older).SetWorkerEntry(whole), nil, "shootstate-worker", "the 12 machines in the ShootState's entry for the Worker",
		},
		"a duplicate that covers the Nodes": {restoring(withNodes()).SetWorkerState(whole), nil, "worker", "the 12 machines in the Worker's state"},
		"more Nodes than a duplicate has":   {restoring(withNodes()).SetWorkerState(older), nil, "nodes", "the shoot's 12 Nodes"},
		"nothing was read":                  {restoring(fixture.New()), nil, "nodes", "the shoot's Nodes"},
		"the hand-over adds nothing":        {restoring(fixture.New()).SetSaved(older).SetWorkerState(older), nil, "nodes", "the shoot's Nodes"},
		"the destination is no record":      {fixture.New().Arrive().SetSaved(nil), nil, "nodes", "the shoot's Nodes"},
		"an entry that a restore skips": {
			restoring(fixture.New()).SetSaved(withoutSets.Compressed()), export, "export", "the 12 machines in the export",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.world.Snapshot()
			if c.export != nil {
				s.Witnesses = []*inspect.Copy{c.export}
			}
			if best := s.BestRecord(s.Forecast()); string(best.Source) != c.source || best.String() != c.name {
				t.Errorf("got %s and %q, want %s and %q", best.Source, best, c.source, c.name)
			}
		})
	}
}
