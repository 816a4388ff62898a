package verify_test

import (
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestAnExportEarnsOKOnlyIfNothingShowsThatItIsShort(t *testing.T) {
	whole := fixture.New().State().Compressed()
	withoutShootState := func(w *fixture.World) { w.ShootState = nil }
	orphan := fixture.New()
	orphan.AddMachine(orphan.Sets[0])
	orphan.JoinNodes().Machines = orphan.Machines[:12]
	zoneless := fixture.New()
	zoneless.Deployments, zoneless.Sets, zoneless.Machines = zoneless.Deployments[1:], zoneless.Sets[1:], zoneless.Machines[3:]
	backedUp := fixture.New().Save().Snapshot()
	backup, err := inspect.NewExport(backedUp, backedUp.Copy(inspect.SourceShootState), fixture.Now)
	if err != nil {
		t.Fatal(err)
	}
	confirm := func(afterLoss bool) func(*fixture.World) {
		return func(w *fixture.World) {
			s := w.EditSaved(whole).Snapshot()
			w.ShootState.Annotations[inspect.AnnotationComplete] = s.Confirm(s.Copy(inspect.SourceShootState).State, inspect.Confirmation{AfterLoss: afterLoss})
		}
	}
	for name, c := range map[string]struct {
		export *inspect.Export
		change func(*fixture.World)
		// unknown is a part of the reason, and empty for ok.
		unknown string
	}{
		"no ShootState":                  {fixture.New().Export(), withoutShootState, ""},
		"a plain dump":                   {fixture.New().Export(), func(w *fixture.World) { w.ShootState.ManagedFields = nil }, ""},
		"an edited state":                {fixture.New().Export(), func(w *fixture.World) { w.EditSaved(whole) }, "not written by gardenlet"},
		"a confirmed repair":             {fixture.New().Export(), confirm(false), ""},
		"a rescue after a loss":          {fixture.New().Export(), confirm(true), "a rescue has replaced"},
		"a Node had no Machine":          {orphan.Export(), func(*fixture.World) {}, "a VM that it does not list"},
		"fewer machines than replicas":   {fixture.New().SetReplicas(0, 4).Export(), withoutShootState, "3 of 4 machines"},
		"the same, with the Nodes":       {fixture.New().SetReplicas(0, 4).JoinNodes().Export(), withoutShootState, ""},
		"a zone is missing":              {zoneless.Export(), withoutShootState, "1 of 2 zones"},
		"an export of a backup":          {backup, withoutShootState, "may be older"},
		"the same, and gardenlet's save": {backup, func(*fixture.World) {}, ""},
	} {
		w := arrived()
		c.change(w)
		report := compare(c.export, w.Snapshot(), w.Now)
		if (report.Result == verify.OK) != (c.unknown == "") || !strings.Contains(report.Unknown, c.unknown) || (report.Remedy == "") != (c.unknown == "") {
			t.Errorf("%s: got %s: %s. %s", name, report.Result, report.Tally(), report.Remedy)
		}
	}
}

func TestAHibernatedShootWithoutVMsNeedsNoRecord(t *testing.T) {
	w := fixture.New().Hibernate()
	export := w.Export()
	w.Arrive().EndRestore().EditSaved(fixture.Compress([]byte("{}")))
	if report := compare(export, w.Snapshot(), w.Now); report.Result != verify.OK {
		t.Errorf("got %s: %s", report.Result, report.Tally())
	}
}

func TestAReplicaThatWasAddedAfterTheExportAndNotSaved(t *testing.T) {
	for want, scaleUp := range map[verify.Result]func(*fixture.World){
		verify.OK:      func(w *fixture.World) { w.Deployments[0].Spec.Replicas = 4 },
		verify.Unknown: func(w *fixture.World) { w.SetReplicas(0, 4) },
	} {
		w := fixture.New()
		export := w.Export()
		scaleUp(w)
		w.Arrive().SetReplicas(0, 3).EndRestore()
		if report := compare(export, w.Snapshot(), w.Now); report.Result != want {
			t.Errorf("got %s, want %s: %s", report.Result, want, report.Tally())
		}
	}
}

// On a ManagedSeed, the ShootState is gone when the restore has ended.
func TestAnEditThatAPollHasSeenIsRemembered(t *testing.T) {
	for want, before := range map[verify.Result]*fixture.World{verify.Unknown: fixture.New(), verify.OK: fixture.New().JoinNodes()} {
		export := fixture.New().Export()
		in := verify.Input{Export: export, Before: export.Copy()}
		in.Observe(before.HandOver().Restore().EditSaved(fixture.New().State().Compressed()).Snapshot())
		w := arrived()
		w.ShootState = nil
		in.Observe(w.Snapshot())
		if report := verify.Compare(in); report.Result != want {
			t.Errorf("got %s, want %s: %s", report.Result, want, report.Tally())
		}
	}
}

func TestVerifySaysOKAfterAGo(t *testing.T) {
	for name, change := range map[string]func(*fixture.World){
		"one more replica than Machines": func(w *fixture.World) { w.SetReplicas(0, 4).JoinNodes() },
		"a zone that waits for the maintenance window": func(w *fixture.World) {
			w.Shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
			w.Shoot.Spec.Provider.Workers[0].Zones, w.Shoot.Spec.Provider.Workers[0].Maximum = fixture.Zones, 15
		},
	} {
		w := fixture.New()
		change(w)
		if report := validate.Check(w.Snapshot(), validate.Options{Now: w.Now}); report.Verdict != validate.Go {
			t.Fatalf("%s: check says %s: %+v", name, report.Verdict, report.Findings)
		}
		export := w.Export()
		w.Arrive().EndRestore()
		for i, pool := range w.Shoot.Spec.Provider.Workers {
			w.Worker.Spec.Pools[i].Zones = pool.Zones
		}
		if report := compare(export, w.Snapshot(), w.Now); report.Result != verify.OK {
			t.Errorf("%s: verify says %s: %s", name, report.Result, report.Tally())
		}
	}
}

func TestTheTimeOfAnExportDecidesNoScaleDown(t *testing.T) {
	scaledBefore := func() *fixture.World { return fixture.New().ScaleDown(fixture.Now.Add(-2 * time.Minute)) }
	for _, skew := range []time.Duration{-5 * time.Minute, 0, 5 * time.Minute} {
		export := scaledBefore().Export()
		export.Time = export.Time.Add(skew)
		lost := scaledBefore().SetReplicas(0, 1)
		lost.Machines = lost.Machines[1:]
		for want, w := range map[string]*fixture.World{"1 lost, 10 kept": lost, "1 scaled down, 10 kept": scaledBefore().ScaleDown(fixture.Now.Add(time.Minute))} {
			if got := compare(export, w.Arrive().EndRestore().Snapshot(), w.Now).Tally(); got != want {
				t.Errorf("with a clock that is off by %s: got %q, want %q", skew, got, want)
			}
		}
	}
}
