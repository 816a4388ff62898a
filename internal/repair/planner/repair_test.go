package planner_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/redact"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

var (
	compressed = fixture.New().State().Compressed()
	older      = fixture.New().State().Older().Compressed()
	plain      = fixture.New().State().Plain()
	truncated  = append(bytes.Clone(compressed[:410]), `"}`...)
)

func restoring() *fixture.World { return fixture.New().HandOver().Restore() }

func halfEmptied() *fixture.World {
	w := fixture.New().Migrate().Save()
	w.Worker, w.Machines = nil, w.Machines[7:]
	return w
}

func describeSteps(plan *planner.Plan) string {
	lines := words.Map(plan.Edits, func(e planner.Edit) string {
		if e.After == nil {
			return "-" + string(e.Source)
		}
		return fmt.Sprintf("%s=%d", e.Source, len(e.After.State.Machines))
	})
	lines = slices.Concat(describeChanges(plan.Changes), lines, describeChanges(plan.Deletions))
	if plan.Hold {
		lines = append([]string{"hold"}, lines...)
	}
	if plan.Wait != nil {
		lines = append(lines, "wait")
	}
	if plan.Release {
		lines = append(lines, "release")
	}
	return strings.Join(lines, " ")
}

// describeChanges counts the writes, such as "+4m" for four new Machines and "~1d" for a patched deployment.
func describeChanges(changes []planner.Change) (lines []string) {
	letters := map[string]string{inspect.KindMachine: "m", inspect.KindMachineSet: "s", inspect.KindMachineDeployment: "d"}
	for _, change := range changes {
		var order []string
		counts := map[string]int{}
		for _, write := range change.Writes {
			verb := "~"
			if write.Create != nil {
				verb = "+"
			} else if write.Delete != "" {
				verb = "-"
			}
			format := verb + "%d" + letters[write.Kind]
			if counts[format] == 0 {
				order = append(order, format)
			}
			counts[format]++
		}
		lines = append(lines, words.Map(order, func(format string) string { return fmt.Sprintf(format, counts[format]) })...)
	}
	return lines
}

func with(w *fixture.World, change func(*fixture.World)) *fixture.World {
	change(w)
	return w
}

type planCase struct {
	world   *fixture.World
	options planner.Options
	// want is the steps, or "refused: " and a part of the reason.
	want string
}

// describeOutcome has what a user sees of a plan.
func describeOutcome(plan *planner.Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	changes := words.Map(slices.Concat(plan.Changes, plan.Deletions), func(c planner.Change) string { return c.Summary })
	edits := words.Map(plan.Edits, func(e planner.Edit) string { return e.Summary })
	return fmt.Sprintln(plan.Mark != "", changes, edits, plan.Notes, plan.Hold, plan.Wait, plan.Release, plan.Unknown, plan.Empty(), plan.Complete())
}

func expectPlans(t *testing.T, cases map[string]planCase) {
	t.Helper()
	for name, c := range cases {
		c.options.Now = c.world.Now
		plan, err := planner.New(c.world.Snapshot(), c.options)
		dumped, _ := fixture.Replayed(c.world.Snapshot(), nil, c.world.Now)
		options := c.options
		if options.Export != nil {
			options.Export = redact.Align(options.Export, dumped)
		}
		replayed, replayErr := planner.New(dumped, options)
		if got, want := describeOutcome(replayed, replayErr), describeOutcome(plan, err); got != want {
			t.Errorf("%s: a dump gets another plan:\n%s\nwant:\n%s", name, got, want)
		}
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if !strings.Contains(fmt.Sprint(err), reason) {
				t.Errorf("%s: got %v, want a refusal with %q", name, err, reason)
			}
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describeSteps(plan); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

var (
	export = planner.Options{Export: fixture.New().Export()}
)

func withNullEntry(w *fixture.World) {
	state := w.State()
	state.MachineDeployments[state.Names()[0]] = nil
	w.HandOver().SetSaved(state.Compressed())
}

func TestPlansForStoredCopies(t *testing.T) {
	twoVMs := fixture.New().State().Repeated()
	twoVMs.Entry(3).Machines[0].Spec.ProviderID = "other"
	expectPlans(t, map[string]planCase{
		"healthy":                      {world: fixture.New().Save()},
		"the hand-over stays":          {world: restoring().SetWorkerState(compressed)},
		"the only carrier stays":       {world: fixture.New().SetVersion("v1.81.0").SetWorkerState(plain).SetWorkerEntry(plain)},
		"what 1.85 may need":           {world: fixture.New().SetVersion("v1.85.0").SetWorkerState(plain)},
		"a provider's own state stays": {world: fixture.New().SetVersion("v1.120.0").SetWorkerState(fixture.Foreign)},
		"the export is in place":       {world: restoring(), options: export},

		"source: Worker first":          {world: fixture.New().Save().SetWorkerState(plain).SetWorkerEntry(plain), want: "-worker -shootstate-worker"},
		"destination: ShootState first": {world: restoring().SetWorkerState(older).SetWorkerEntry(older), want: "-shootstate-worker worker=12"},
		"the seed shows a scale-down": {
			world: with(fixture.New().SetWorkerState(plain).Migrate(), func(w *fixture.World) { w.ScaleDown(w.Now) }), want: "-worker",
		},
		"the Nodes show a scale-down":    {world: with(fixture.New().ScaleDown(fixture.Now).JoinNodes(), func(w *fixture.World) { w.HandOver().SetWorkerEntry(plain) }), want: "-shootstate-worker"},
		"plain only":                     {world: restoring().DropSaved().SetWorkerEntry(plain).SetWorkerState(plain), want: "shootstate=12 -shootstate-worker worker=12"},
		"plain in the entry itself":      {world: restoring().SetSaved(plain), want: "shootstate=12 worker=12"},
		"stale":                          {world: fixture.New().Save().DropObjects(), want: "-shootstate"},
		"an export and an old hand-over": {world: restoring().SetSaved(older).SetWorkerState(older), options: export, want: "shootstate=12 worker=12"},
		"a duplicate by choice":          {world: restoring().SetSaved(older).SetWorkerEntry(plain), options: from("shootstate-worker"), want: "shootstate=12 -shootstate-worker worker=12"},

		"another shoot's export": {world: restoring(), options: planner.Options{Export: fixture.NewShoot("prod", "shop", fixture.Small, fixture.Now).Export()}, want: "refused: another shoot"},
		"no ShootState":          {world: with(restoring(), func(w *fixture.World) { w.ShootState = nil }), options: export, want: "refused: new CAs"},
		"no save yet":            {world: with(fixture.New().Migrate(), func(w *fixture.World) { w.ShootState = nil }), options: from("nodes"), want: "refused: not saved its state yet"},
		"no such copy":           {world: restoring(), options: from("worker"), want: "refused: the Worker holds no state"},
		"no machine state":       {world: restoring().SetWorkerState(fixture.Foreign), options: from("worker"), want: "refused: no machines to save"},
		"one name, two VMs":      {world: restoring().SetSaved(twoVMs.Compressed()), want: "refused: two VMs"},
	})
}

func from(source inspect.Source) planner.Options { return planner.Options{From: source} }

func TestGivingUpOnMachinesNeedsConfirmation(t *testing.T) {
	backup := func(source inspect.Source, w *fixture.World) planner.Options {
		s := w.Snapshot()
		undo, err := inspect.NewExport(s, s.Copy(source), w.Now)
		if err != nil {
			t.Fatal(err)
		}
		return planner.Options{Undo: []*inspect.Export{undo}}
	}
	for name, c := range map[string]struct {
		planCase
		confirmed string
	}{
		"a set lacks a Machine": {
			planCase{world: with(fixture.New().SetWorkerState(plain), func(w *fixture.World) { w.Machines = w.Machines[1:] }), want: "last record of 1 machine"}, "-worker",
		},
		"the duplicate has more": {planCase{world: restoring().SetSaved(older).SetWorkerEntry(plain), want: "last record of 4 machines"}, "-shootstate-worker worker=8"},
		"two duplicates differ": {planCase{
			world: restoring().DropSaved().SetWorkerEntry(older).SetWorkerState(fixture.NewShoot("dev", "other", fixture.Small, fixture.Now).State().Plain()),
			want:  "last record of 8 machines",
		}, "shootstate=12 -shootstate-worker worker=12"},
		"objects gone, VMs perhaps not": {
			planCase{world: with(fixture.New().Save().DropObjects(), func(w *fixture.World) { w.Controller = nil }), want: "last record of 12"}, "-shootstate",
		},
		"a null entry":                {planCase{world: with(fixture.New(), withNullEntry), want: "is null"}, "shootstate=9"},
		"hibernated, after the save":  {planCase{world: fixture.New().Hibernate().HandOver().SetSaved(compressed), want: "last record of 12"}, "-shootstate"},
		"hibernated, without objects": {planCase{world: fixture.New().Save().Hibernate().DropObjects(), want: "last record of 12"}, "-shootstate"},
		"older beside unreadable": {
			planCase{world: fixture.New().HandOver().SetSaved(truncated).SetWorkerEntry(older), want: "may be older"}, "shootstate=8 -shootstate-worker",
		},
		"older, by choice": {
			planCase{world: restoring().SetSaved(truncated).SetWorkerState(older), options: from("worker"), want: "may be older"}, "shootstate=8",
		},
		"undo puts a duplicate back": {
			planCase{world: restoring().SetWorkerState(compressed), options: backup("worker", restoring().SetWorkerState(older)), want: "not bring back 4 machines"}, "worker=8",
		},
		"undo puts an older state back": {
			planCase{world: fixture.New().HandOver(), options: backup("shootstate", restoring().SetSaved(older)), want: "not bring back 4 machines"}, "shootstate=8",
		},
	} {
		confirmed := planCase{c.world, c.options, c.confirmed}
		confirmed.options.DiscardMissing = true
		c.want = "refused: " + c.want
		expectPlans(t, map[string]planCase{name: c.planCase, name + ", confirmed": confirmed})
	}

	expectPlans(t, map[string]planCase{
		"the Nodes complete the older copy":   {world: fixture.New().JoinNodes().HandOver().SetSaved(truncated).SetWorkerEntry(older), want: "shootstate=12 -shootstate-worker"},
		"the Nodes show the null entry's VMs": {world: with(fixture.New().JoinNodes(), withNullEntry), want: "refused: is null"},
		"the Nodes show the duplicate's VMs":  {world: fixture.New().JoinNodes().HandOver().SetSaved(older).SetWorkerEntry(plain), want: "refused: the Nodes show that VMs exist"},
		"the export has the null entry":       {world: with(fixture.New(), withNullEntry), options: export, want: "shootstate=12"},
		"the seed shows the hibernation":      {world: fixture.New().Hibernate().SetWorkerState(plain), want: "-worker"},
	})
}

func TestHandOverHoldsAgainstARunningAttempt(t *testing.T) {
	withoutWorker := func() *fixture.World { return with(restoring(), func(w *fixture.World) { w.Worker = nil }) }
	editedAfter := func(delay time.Duration) *fixture.World {
		w := withoutWorker()
		w.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(w.Now.Add(time.Minute)))
		w.ShootState.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(w.Now.Add(delay))), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)}}
		return w
	}
	expectPlans(t, map[string]planCase{
		"no attempt has begun":    {world: fixture.New().HandOver().SetWorkerEntry(older), want: "-shootstate-worker"},
		"no Worker yet":           {world: withoutWorker().SetWorkerEntry(older), want: "-shootstate-worker worker=12"},
		"no Worker, an export":    {world: withoutWorker().SetSaved(older), options: export, want: "shootstate=12 worker=12"},
		"no hand-over in 1.120":   {world: withoutWorker().SetVersion("v1.120.0").SetSaved(older), options: export, want: "shootstate=12"},
		"a healthy restore":       {world: withoutWorker()},
		"edited before it began":  {world: editedAfter(time.Second)},
		"edited since it began":   {world: editedAfter(time.Hour), want: "worker=12"},
		"an interrupted repair":   {world: with(withoutWorker(), func(w *fixture.World) { w.ShootState.Annotations[inspect.KeyRepair] = "{}" }), want: "worker=12"},
		"the Worker has restored": {world: with(fixture.New().Arrive().EndRestore().SetWorkerEntry(older), func(w *fixture.World) { w.SetOperation("Restore", "Processing") }), want: "-shootstate-worker"},
	})
}

// The older state that has replaced the saved one lists a machine that was scaled down since.
func TestTheSafetyCopyAndTheNodesShowThatAMachineIsGone(t *testing.T) {
	for _, hasNodes := range []bool{true, false} {
		w := fixture.New().ScaleDown(fixture.Now)
		kept := inspect.Decode(inspect.SourceSafetyCopy, w.State().Compressed())
		if hasNodes {
			w.JoinNodes()
		}
		s := w.HandOver().SetSaved(compressed).Snapshot()
		s.Witnesses = []*inspect.Copy{kept}
		plan, err := planner.New(s, planner.Options{Now: w.Now, From: inspect.SourceSafetyCopy})
		if hasNodes && (err != nil || describeSteps(plan) != "shootstate=11") || !hasNodes && !strings.Contains(fmt.Sprint(err), "last record of 1 machine") {
			t.Errorf("with Nodes %t: got %+v, %v", hasNodes, plan, err)
		}
	}
}

func TestPlansForTheSourceSeed(t *testing.T) {
	overwritten := func() *fixture.World { return halfEmptied().Save() }
	interrupted := func(w *fixture.World) {
		w.ShootState.Annotations[inspect.KeyRepair] = `{"machines":12,"digest":"sha256:1"}`
	}
	expectPlans(t, map[string]planCase{
		"half emptied":              {world: halfEmptied(), want: "-4d -4s -5m"},
		"overwritten, half emptied": {world: overwritten(), options: export, want: "shootstate=12 -4d -4s -5m"},
		"the controller is there":   {world: with(halfEmptied(), func(w *fixture.World) { w.Controller = fixture.New().Controller }), want: "refused: still exists"},
		"a leftover is not saved":   {world: with(halfEmptied(), func(w *fixture.World) { w.AddMachine(w.Sets[0]) }), want: "refused: the saved state lacks"},
		"a leftover is added":       {world: with(halfEmptied(), func(w *fixture.World) { w.AddMachine(w.Sets[0]) }), options: from("live"), want: "shootstate=13 -4d -4s -6m"},
		"the source has them all":   {world: fixture.New().Migrate().Save().SetSaved(truncated), options: from("live"), want: "shootstate=12"},
		"the owners are gone": {
			world: with(fixture.New().Migrate().Save().SetSaved(nil), func(w *fixture.World) { w.Deployments, w.Sets = nil, nil }), options: from("live"), want: "shootstate=12 -12m",
		},

		"saved during a repair":   {world: with(overwritten(), interrupted), options: planner.Options{Backup: export.Export}, want: "shootstate=12 -4d -4s -5m"},
		"and the backup is lost":  {world: with(overwritten(), interrupted), want: "refused: it had 12 machines and has 5"},
		"and the Nodes know them": {world: with(with(overwritten(), interrupted), func(w *fixture.World) { w.Nodes = fixture.New().JoinNodes().Nodes }), want: "shootstate=12 -4d -4s -5m"},
	})
}

func TestBestRecordIsNamed(t *testing.T) {
	for want, w := range map[string]*fixture.World{
		"--from live":  fixture.New().Migrate().Save().SetSaved(nil),
		"--from nodes": fixture.New().JoinNodes().HandOver().SetSaved(older),
	} {
		plan, err := planner.New(w.Snapshot(), planner.Options{Now: w.Now})
		if err != nil || !plan.Empty() || len(plan.Remaining) != 1 || !strings.Contains(plan.Remaining[0].Command, want) {
			t.Errorf("want %s, got %+v, %v", want, plan, err)
		}
	}
}

func TestStuckMachinesKeepTheirAdviceUntilTheyArrive(t *testing.T) {
	for _, w := range []*fixture.World{
		with(fixture.New(), func(w *fixture.World) { w.Roll(); w.Migrate() }),
		with(fixture.New(), func(w *fixture.World) { w.Roll(); w.HandOver() }),
	} {
		plan, err := planner.New(w.Snapshot(), planner.Options{Now: w.Now})
		if err != nil || !strings.Contains(plan.Remaining[0].Remedy, "When these Machines exist in the destination") {
			t.Errorf("got %+v, %v", plan, err)
		}
	}
}

// A repair is not complete while the forecast after it is not clean.
func TestWhatIsLeftAfterThePlan(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture.World)
		want   string
	}{
		"nothing": {func(w *fixture.World) { w.HandOver().Restore().SetWorkerState(older) }, ""},
		"too few replicas from an earlier try": {func(w *fixture.World) {
			w.HandOver().Restore().SetWorkerState(older).Deployments = fixture.New().SetReplicas(0, 2).Deployments
		}, ""},
		"a partly emptied source":               {func(w *fixture.World) { *w = *halfEmptied() }, ""},
		"a Node without a Machine":              {func(w *fixture.World) { w.JoinNodes().HandOver().SetSaved(older) }, validate.IncompleteState},
		"a null entry is dropped":               {withNullEntry, "unproven"},
		"machines are absent after the restore": {func(w *fixture.World) { w.Arrive().EndRestore().Machines = w.Machines[1:] }, "unknown"},
		"a rollout that was moved":              {func(w *fixture.World) { w.Roll(); w.HandOver() }, "stuck-machine surplus-machines"},
		"a rollout that is not moving":          {func(w *fixture.World) { w.Roll() }, ""},
		"gardenlet has given up": {func(w *fixture.World) {
			w.HandOver().Restore().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
		}, "gave up"},
	} {
		w := fixture.New()
		c.change(w)
		plan, err := planner.New(w.Snapshot(), planner.Options{Now: w.Now, DiscardMissing: name == "a null entry is dropped"})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		left := words.Map(plan.Remaining, func(f validate.Finding) string { return f.Rule })
		if plan.Unknown != nil {
			left = append(left, "unknown")
		}
		if plan.Unproven {
			left = append(left, "unproven")
		}
		if plan.GaveUp {
			left = append(left, "gave up")
		}
		if got := strings.Join(left, " "); got != c.want {
			t.Errorf("%s: %q is left, want %q", name, got, c.want)
		}
	}
}

func TestNoPlanWithoutEveryCopy(t *testing.T) {
	s := fixture.New().Save().SetWorkerEntry(plain).Snapshot()
	s.Gaps = []inspect.Gap{{Input: inspect.InputWorker, Reason: "unreachable", Failed: true}}
	if _, err := planner.New(s, planner.Options{}); !strings.Contains(fmt.Sprint(err), "unreachable") {
		t.Fatalf("got %v", err)
	}
}

func TestOnlyTheShootStateIsRepairedWhileTheSourceIsDown(t *testing.T) {
	options := planner.Options{Unreachable: []inspect.Input{inspect.InputWorker, inspect.InputObjects}}
	down := func(w *fixture.World) *inspect.Snapshot {
		w.Worker = nil
		s := w.DropObjects().SetWorkerEntry(plain).Snapshot()
		s.Gaps = []inspect.Gap{{Input: inspect.InputWorker, Reason: "unreachable", Failed: true}, {Input: inspect.InputObjects, Reason: "unreachable", Failed: true}}
		return s
	}
	plan, err := planner.New(down(fixture.New().Migrate().Save()), options)
	if err != nil || describeSteps(plan) != "-shootstate-worker" || plan.Unknown == nil || len(plan.Unknown.Steps) != 3 {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := planner.New(down(restoring()), options); !strings.Contains(fmt.Sprint(err), "unreachable") {
		t.Errorf("the destination is needed, but got %v", err)
	}
}

// With machines in it, that backup would pass for the save, and the restore would find no keys.
func TestEmptyBackupOfTheDestinationIsNeverFilled(t *testing.T) {
	expectPlans(t, map[string]planCase{
		"migrating":                 {fixture.New().Migrate().BackUpInDestination(), planner.Options{}, ""},
		"migrating, from an export": {fixture.New().Migrate().BackUpInDestination(), export, "refused: has not saved its state yet"},
		"migrating, from live":      {fixture.New().Migrate().BackUpInDestination(), planner.Options{From: inspect.SourceLive}, "refused: has not saved its state yet"},
	})
}

func TestLiveMigrationCannotBeRepaired(t *testing.T) {
	plan := newPlan(t, fixture.New().Pend().SetOperation("LiveMigrate", "Processing"), planner.Options{})
	if text := fmt.Sprint(plan.Unknown); !strings.Contains(text, "a live migration moves no Machines") {
		t.Errorf("got %s", text)
	}
}
