package planner_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func isConfirmed(plan *planner.Plan) bool {
	return plan.Confirmation != "" || slices.ContainsFunc(plan.Edits, func(e planner.Edit) bool { return e.Confirmation != "" })
}

func TestOnlyACompleteRecordEndsARepair(t *testing.T) {
	edited := func(w *fixture.World, raw []byte) *fixture.World { return w.HandOver().EditSaved(raw) }
	olderExport := fixture.New().Export()
	olderExport.State = fixture.New().State().Older().Plain()
	for name, c := range map[string]struct {
		world   *fixture.World
		options planner.Options
		want    string
	}{
		"an edit":                            {edited(fixture.New(), older), planner.Options{}, "unknown"},
		"an edit that the repair compresses": {edited(fixture.New(), plain), planner.Options{}, "unknown"},
		"an edit, and an export":             {edited(fixture.New(), older), export, "unknown"},
		"a short save, and an export":        {fixture.New().HandOver().SetSaved(fixture.New().SetReplicas(0, 4).State().Compressed()), export, "unknown"},
		"an edit, given up":                  {edited(fixture.New(), older), planner.Options{DiscardMissing: true}, "unproven"},
		"an edit, an export and the Nodes":   {edited(fixture.New().JoinNodes(), older), planner.Options{Export: olderExport}, "confirmed"},
		"an edit that the Nodes confirm":     {edited(fixture.New().JoinNodes(), compressed), planner.Options{}, "confirmed"},
		"gardenlet's save, compressed":       {fixture.New().HandOver().SetSaved(plain), planner.Options{}, "confirmed"},
		"gardenlet's save":                   {fixture.New().JoinNodes().HandOver(), planner.Options{}, ""},
		"idle, with a stopped controller":    {with(fixture.New(), stopped), planner.Options{}, "unknown"},
		"the same, after a healthy restore":  {with(fixture.New().Arrive().EndRestore(), stopped), planner.Options{}, ""},
		"an edit that was restored":          {fixture.New().Arrive().EndRestore().EditSaved(compressed), planner.Options{}, "unknown"},
	} {
		plan := newPlan(t, c.world, c.options)
		var got []string
		if plan.Unknown != nil && strings.HasSuffix(plan.Unknown.Steps[len(plan.Unknown.Steps)-1].Command, "--discard-missing --apply") {
			got = append(got, "unknown")
		}
		if plan.Unproven || (c.options.DiscardMissing && !plan.Complete()) {
			got = append(got, "unproven")
		}
		if isConfirmed(plan) {
			got = append(got, "confirmed")
		}
		if strings.Join(got, " ") != c.want || (c.want == "" && !plan.Empty()) {
			t.Errorf("%s: got %q and %q, want %q", name, got, describeSteps(plan), c.want)
		}
	}
}

// machine-controller-manager can start before the repair ends, and the Nodes prove nothing from then on.
func TestTheConfirmationIsWrittenAsSoonAsTheNodesAreRead(t *testing.T) {
	w := fixture.New().JoinNodes().HandOver().Restore().EditSaved(compressed)
	w.ShootState.Annotations[inspect.KeyRepair] = "{}"
	for name, w := range map[string]*fixture.World{"with a hand-over": w, "alone": fixture.New().JoinNodes().HandOver().EditSaved(compressed)} {
		if plan := newPlan(t, w, planner.Options{}); plan.Confirmation == "" || !plan.HasWrites() {
			t.Errorf("%s: got %q, and the confirmation %q", name, describeSteps(plan), plan.Confirmation)
		}
	}
}

func TestAConfirmationDoesNotEndTheWaitForTheNodes(t *testing.T) {
	if (&planner.Plan{Confirmation: "{}"}).ChangesMachines() {
		t.Error("a confirmation would make the run forget the record that the user has chosen")
	}
}

func TestAHibernatedShootGetsNoMachinesFromWhenItWasAwake(t *testing.T) {
	// gardenlet saves no deployment without a set, so the backup would outlast a migration.
	withoutSets := func() *fixture.World {
		return with(fixture.New().Save().Hibernate(), func(w *fixture.World) { w.Sets = nil })
	}
	emptied := func() *fixture.World {
		return fixture.New().Hibernate().HandOver().EditSaved(fixture.Compress([]byte("{}")))
	}
	expectPlans(t, map[string]planCase{
		"handed over":              {world: fixture.New().Hibernate().HandOver(), options: export, want: "refused: no longer has 12 machines"},
		"restored":                 {world: fixture.New().Hibernate().Arrive().EndRestore(), options: export, want: "refused: no longer has 12 machines"},
		"nothing shows their fate": {world: emptied(), options: export, want: "shootstate=12"},
		"an old backup":            {world: withoutSets(), want: "-shootstate"},
		"a duplicate":              {world: emptied().SetWorkerEntry(plain), want: "refused: last record of 12"},
		"a duplicate, given up":    {world: emptied().SetWorkerEntry(plain), options: planner.Options{DiscardMissing: true}, want: "-shootstate-worker"},
	})
}

func TestTheSafetyCopyShowsWhichVMsAHibernationHasDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		saved   *fixture.World
		haveVMs bool
	}{"all": {fixture.New().Hibernate(), false}, "none": {fixture.New(), true}} {
		s := fixture.New().Hibernate().HandOver().EditSaved(compressed).Snapshot()
		s.Witnesses = []*inspect.Copy{inspect.Decode(inspect.SourceSafetyCopy, c.saved.State().Compressed())}
		if plan, err := planner.New(s, planner.Options{}); (err != nil) != c.haveVMs || (err == nil && describeSteps(plan) != "-shootstate") {
			t.Errorf("%s: got %+v, %v", name, plan, err)
		}
		if _, err := planner.New(s, export); (err == nil) != c.haveVMs {
			t.Errorf("%s, with an export of the same machines: got %v", name, err)
		}
	}
}

func TestAStateThatWasCutOnRequestIsNotConfirmed(t *testing.T) {
	olderExport := fixture.New().Export()
	olderExport.State = fixture.New().State().Older().Plain()
	options := planner.Options{Export: olderExport, DiscardMissing: true}
	plan := newPlan(t, fixture.New().HandOver(), options)
	if describeSteps(plan) != "shootstate=8" || isConfirmed(plan) {
		t.Fatalf("got %q, confirmed %t", describeSteps(plan), isConfirmed(plan))
	}
	options.Export = nil
	options.Memory.RememberTried(plan, true)
	if next := newPlan(t, fixture.New().HandOver().EditSaved(older), options); !next.Unproven || isConfirmed(next) {
		t.Errorf("afterwards: unproven %t, confirmed %t", next.Unproven, isConfirmed(next))
	}
}

func TestABackupIsCompleteOnlyIfItWasConfirmed(t *testing.T) {
	for _, wasConfirmed := range []bool{false, true} {
		w := halfEmptied().Save()
		w.ShootState.Annotations[inspect.KeyRepair] = `{"machines":12,"digest":"sha256:1"}`
		if wasConfirmed {
			w.ShootState.Annotations[inspect.AnnotationComplete] = w.Snapshot().Confirm(export.Export.Copy().State, inspect.Confirmation{})
		}
		plan := newPlan(t, w, planner.Options{Backup: export.Export})
		if describeSteps(plan) != "shootstate=12 -4d -4s -5m" || (plan.Unknown == nil) != wasConfirmed || isConfirmed(plan) != wasConfirmed {
			t.Errorf("confirmed %t: got %q, unknown %v", wasConfirmed, describeSteps(plan), plan.Unknown)
		}
	}
}

// Of four VMs without a Machine, the first is gone with its Node, and the second is gone while its Node is still ready.
func TestTheExportOfARescueShowsWhichVMsWereLost(t *testing.T) {
	w := fixture.New().JoinNodes().Arrive()
	machines := w.Machines
	w.Machines, w.Nodes = machines[4:], w.Nodes[1:]
	plan := newPlan(t, w, planner.Options{})
	export, err := inspect.ParseExport(fixture.JSON(plan.Rescue))
	if err != nil || len(plan.Recreated) != 3 {
		t.Fatalf("got %+v, %v", plan.Casualties, err)
	}
	if again := newPlan(t, w, planner.Options{EarlierRescue: export}); again.Rescue != nil {
		t.Errorf("the next plan saves the same list again")
	}
	w.Machines = machines[1:]
	w.SetReplicas(0, 2).Save().EndRestore()
	compare := func() string {
		return verify.Compare(verify.Input{Export: export, Before: export.Copy(), Shoot: w.Snapshot(), Now: w.Now.Add(time.Hour)}).Tally()
	}
	for _, m := range w.Machines {
		m.GenerateName = ""
	}
	if got := compare(); got != "1 lost, 11 kept; 11 whose Node has not reported since the rescue" {
		t.Errorf("without a sign of life: %s", got)
	}
	for _, node := range w.Nodes[1:] {
		fixture.Report(node, w.Now.Add(2*time.Minute))
	}
	if got := compare(); got != "1 lost, 11 kept; 1 whose Node has not reported since the rescue" {
		t.Errorf("while the Node of a deleted VM is ready: %s", got)
	}
	w.Nodes = w.Nodes[1:]
	if got := compare(); !strings.HasPrefix(got, "2 lost, 10 kept") {
		t.Errorf("later: %s", got)
	}
}

func TestAnEmptyStateIsNotHandedOverAheadOfGardenlet(t *testing.T) {
	w := fixture.New().HandOver().Restore().EditSaved(fixture.Compress([]byte("{}"))).SetWorkerEntry([]byte("{}"))
	if steps := describeSteps(newPlan(t, w, planner.Options{})); !strings.Contains(steps, "shootstate-worker") || strings.Contains(steps, " worker") {
		t.Errorf("got %q", steps)
	}
}

func TestARescueWithoutASavedStateIsNotComplete(t *testing.T) {
	w := fixture.New().JoinNodes().Arrive().EndRestore()
	w.ShootState, w.Machines = nil, w.Machines[1:]
	if rescue := newPlan(t, w, planner.Options{}).Rescue; rescue == nil || *rescue.Complete {
		t.Errorf("got %+v", rescue)
	}
}
