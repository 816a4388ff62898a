package inspect_test

import (
	"testing"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestAnInputIsUnreadUntilItIsSetOrMarked(t *testing.T) {
	for _, input := range inspect.Inputs() {
		s := inspect.NewSnapshot(fixture.New().Pend().Shoot)
		if isKnown := s.Gap(input) == nil; isKnown != (input == inspect.InputShoot || input == inspect.InputFiles) {
			t.Errorf("%s: known is %t", input, isKnown)
		}
		if s.MarkRead(input); s.Gap(input) != nil {
			t.Errorf("%s is not known after MarkRead", input)
		}
		if s.AddGap(inspect.Gap{Input: input}); s.Gap(input) == nil {
			t.Errorf("%s is known despite its gap", input)
		}
	}
}

func TestEvidence(t *testing.T) {
	whole, older := fixture.New().State().Compressed(), fixture.New().State().Older().Compressed()
	stop := func(w *fixture.World) { w.Controller.Spec.Replicas = new(int32(0)) }
	handOver := func(w *fixture.World) *fixture.World { return w.HandOver().RecordBinding(w.Now.Add(-time.Minute)) }
	confirm := func(w *fixture.World) *fixture.World {
		s := w.Snapshot()
		w.ShootState.Annotations[inspect.AnnotationComplete] = s.Confirm(s.Copy(inspect.SourceShootState).State, inspect.Confirmation{})
		return w
	}
	withExport := func(s *inspect.Snapshot) { s.Witnesses = []*inspect.Copy{fixture.New().Export().Copy()} }
	withSafetyCopy := func(raw []byte) func(*inspect.Snapshot) {
		return func(s *inspect.Snapshot) {
			s.Witnesses = []*inspect.Copy{inspect.Decode(inspect.SourceSafetyCopy, raw)}
		}
	}
	short := fixture.New().SetReplicas(0, 4).State().Compressed()
	for name, c := range map[string]struct {
		change  func(*fixture.World)
		witness func(*inspect.Snapshot)
		record  inspect.Source
		doubt   inspect.Doubt
	}{
		"idle":                        {change: func(*fixture.World) {}, record: inspect.SourceLive},
		"a replica without a Machine": {change: func(w *fixture.World) { w.SetReplicas(0, 4) }, witness: withExport, doubt: inspect.DoubtCounts},
		"the same, with the Nodes":    {change: func(w *fixture.World) { w.SetReplicas(0, 4).JoinNodes() }, record: inspect.SourceNodes},
		"a stopped controller":        {change: stop, witness: withExport, doubt: inspect.DoubtControllerStopped},
		"stopped while pending":       {change: func(w *fixture.World) { stop(w.Pend()) }, doubt: inspect.DoubtControllerStopped},
		"stopped by the migration":    {change: func(w *fixture.World) { w.Migrate() }, record: inspect.SourceLive},
		"stopped by a hibernation":    {change: func(w *fixture.World) { stop(w.Hibernate()) }, record: inspect.SourceLive},

		"gardenlet's save":         {change: func(w *fixture.World) { handOver(w) }, record: inspect.SourceShootState},
		"a save that is short":     {change: func(w *fixture.World) { handOver(w).SetSaved(short) }, witness: withExport, doubt: inspect.DoubtCounts},
		"a backup":                 {change: func(w *fixture.World) { w.HandOver().RecordBinding(w.Now.Add(time.Second)) }, doubt: inspect.DoubtEdited},
		"an edit":                  {change: func(w *fixture.World) { handOver(w).EditSaved(older) }, witness: withExport, doubt: inspect.DoubtEdited},
		"an edit, and a duplicate": {change: func(w *fixture.World) { handOver(w).EditSaved(older).SetWorkerEntry(older) }, doubt: inspect.DoubtEdited},
		"a script":                 {change: func(w *fixture.World) { handOver(w).RecordStateWrite("sync", w.Now, "gardener.cloud/timestamp") }, doubt: inspect.DoubtEdited},
		"a plain dump":             {change: func(w *fixture.World) { w.HandOver().ShootState.ManagedFields = nil }, doubt: inspect.DoubtNoAuthor},
		"an edit, and the Nodes":   {change: func(w *fixture.World) { handOver(w.JoinNodes()).EditSaved(whole) }, record: inspect.SourceNodes},
		"a safety copy":            {change: func(w *fixture.World) { handOver(w).EditSaved(whole) }, witness: withSafetyCopy(whole), record: inspect.SourceSafetyCopy},
		"a short safety copy":      {change: func(w *fixture.World) { handOver(w).EditSaved(whole) }, witness: withSafetyCopy(short), doubt: inspect.DoubtEdited},

		"a confirmed repair":        {change: func(w *fixture.World) { confirm(handOver(w).EditSaved(short)) }, record: inspect.SourceShootState},
		"an edit after it":          {change: func(w *fixture.World) { confirm(handOver(w).EditSaved(whole)).EditSaved(older) }, doubt: inspect.DoubtEdited},
		"one of an earlier binding": {change: func(w *fixture.World) { confirm(handOver(w).EditSaved(whole)).RecordBinding(w.Now) }, doubt: inspect.DoubtEdited},

		"workerless":            {change: func(w *fixture.World) { w.RemoveWorkers().HandOver().ShootState.ManagedFields = nil }},
		"hibernated":            {change: func(w *fixture.World) { w.Hibernate().HandOver().ShootState.ManagedFields = nil }},
		"hibernated, with a VM": {change: func(w *fixture.World) { handOver(w.Hibernate()).EditSaved(whole) }, doubt: inspect.DoubtEdited},
	} {
		w := fixture.New()
		c.change(w)
		s := w.Snapshot()
		if c.witness != nil {
			c.witness(s)
		}
		forecast := s.Forecast()
		if got := forecast.Evidence; got.Record != c.record || got.Doubt != c.doubt || (c.doubt != "" && forecast.Clean()) {
			t.Errorf("%s: got the record %q, the doubt %q, and clean %t", name, got.Record, got.Doubt, forecast.Clean())
		}
	}
}

func TestNodesFromAFileMustBeWholeAndRecent(t *testing.T) {
	for name, c := range map[string]struct {
		missing int
		age     time.Duration
		want    inspect.Source
	}{
		"all, of a minute before the save": {0, time.Minute, inspect.SourceNodes},
		"all but one":                      {1, time.Minute, ""},
		"all, of an hour before":           {0, time.Hour, ""},
	} {
		w := fixture.New().JoinNodes().HandOver()
		w.ShootState.ManagedFields, w.Nodes = nil, w.Nodes[c.missing:]
		for _, node := range w.Nodes {
			fixture.Report(node, w.Now.Add(-c.age))
		}
		s := w.Snapshot()
		s.AllNodes = false
		if got := s.Forecast().Evidence.Record; got != c.want {
			t.Errorf("%s: got the record %q", name, got)
		}
	}
}
