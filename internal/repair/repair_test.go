package repair_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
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

func describeSteps(plan *repair.Plan) string {
	lines := words.Map(plan.Edits, func(e repair.Edit) string {
		if e.After == nil {
			return "-" + string(e.Source)
		}
		return fmt.Sprintf("%s=%d", e.Source, len(e.After.State.Machines))
	})
	if len(plan.Leftovers) > 0 {
		lines = append(lines, fmt.Sprintf("delete %d from %s", len(plan.Leftovers), plan.Leftovers[0].Kind))
	}
	return strings.Join(lines, " ")
}

func TestPlans(t *testing.T) {
	with := func(w *fixture.World, change func(*fixture.World)) *fixture.World {
		change(w)
		return w
	}
	export := repair.Options{Export: fixture.New().Export()}
	twoVMs := fixture.New().State().Repeated()
	twoVMs.Entry(3).Machines[0].Spec.ProviderID = "other"
	for name, c := range map[string]struct {
		world   *fixture.World
		options repair.Options
		// want is the steps, or "refused: " and a part of the reason.
		want string
	}{
		"healthy":                      {world: fixture.New().Save()},
		"the hand-over stays":          {world: restoring().SetWorkerState(compressed)},
		"the only carrier stays":       {world: fixture.New().SetVersion("v1.81.0").SetWorkerState(plain).SetWorkerEntry(plain)},
		"what 1.85 may need":           {world: fixture.New().SetVersion("v1.85.0").SetWorkerState(plain)},
		"a provider's own state stays": {world: fixture.New().SetVersion("v1.120.0").SetWorkerState(fixture.Foreign)},
		"the export is in place":       {world: restoring(), options: export},

		"source: Worker first":          {world: fixture.New().Save().SetWorkerState(plain).SetWorkerEntry(plain), want: "-worker -shootstate-worker"},
		"destination: ShootState first": {world: restoring().SetWorkerState(older).SetWorkerEntry(older), want: "-shootstate-worker -worker"},
		"the seed shows a scale-down": {
			world: with(fixture.New().SetWorkerState(plain).Migrate(), func(w *fixture.World) { w.ScaleDown(w.Now) }), want: "-worker",
		},
		"the Nodes show a scale-down": {world: with(fixture.New().ScaleDown(fixture.Now).JoinNodes(), func(w *fixture.World) { w.HandOver().SetWorkerEntry(plain) }), want: "-shootstate-worker"},
		"a set lacks a Machine": {
			world: with(fixture.New().SetWorkerState(plain), func(w *fixture.World) { w.Machines = w.Machines[1:] }), want: "refused: last record of 1 machine",
		},
		"the autoscaler acts late in the restore": {world: with(fixture.New().Arrive(), func(w *fixture.World) { w.ScaleDown(w.Now) })},
		"plain only":                     {world: restoring().DropSaved().SetWorkerEntry(plain).SetWorkerState(plain), want: "shootstate=12 -shootstate-worker -worker"},
		"plain in the entry itself":      {world: restoring().SetSaved(plain), want: "shootstate=12"},
		"only the hand-over is left":     {world: restoring().SetSaved(truncated).SetWorkerState(compressed), want: "shootstate=12"},
		"stale":                          {world: fixture.New().Save().DropObjects(), want: "-shootstate"},
		"stale after the save":           {world: fixture.New().Hibernate().HandOver().SetSaved(compressed), want: "-shootstate"},
		"half emptied":                   {world: halfEmptied(), want: "delete 13 from MachineDeployment"},
		"overwritten, half emptied":      {world: with(halfEmptied(), func(w *fixture.World) { w.Save() }), options: export, want: "shootstate=12 delete 13 from MachineDeployment"},
		"an export and an old hand-over": {world: restoring().SetSaved(older).SetWorkerState(older), options: export, want: "shootstate=12 -worker"},
		"discarding":                     {world: restoring().SetSaved(older).SetWorkerEntry(plain), options: repair.Options{DiscardMissing: true}, want: "-shootstate-worker"},

		"the duplicate has more": {world: restoring().SetSaved(older).SetWorkerEntry(plain), want: "refused: last record of 4 machines"},
		"two duplicates differ": {
			world: restoring().DropSaved().SetWorkerEntry(older).SetWorkerState(fixture.NewShoot("dev", "other", fixture.Small, fixture.Now).State().Plain()),
			want:  "refused: last record of 8 machines",
		},
		"objects gone, VMs perhaps not": {world: with(fixture.New().Save().DropObjects(), func(w *fixture.World) { w.Controller = nil }), want: "refused: last record of 12"},
		"one name, two VMs":             {world: restoring().SetSaved(twoVMs.Compressed()), want: "refused: two VMs"},
		"the controller is there":       {world: with(halfEmptied(), func(w *fixture.World) { w.Controller = fixture.New().Controller }), want: "refused: still exists"},
		"a leftover is not saved":       {world: with(halfEmptied(), func(w *fixture.World) { w.AddMachine(w.Sets[0]) }), want: "refused: the saved state lacks"},
		"the controller runs":           {world: with(restoring().SetWorkerState(plain), func(w *fixture.World) { w.Controller.Spec.Replicas = new(int32(1)) }), want: "refused: too late"},
		"the restore is over":           {world: with(fixture.New().Save(), func(w *fixture.World) { w.Machines = w.Machines[1:] }), options: export, want: "refused: too late"},
		"another shoot's export":        {world: restoring(), options: repair.Options{Export: fixture.NewShoot("prod", "shop", fixture.Small, fixture.Now).Export()}, want: "refused: another shoot"},
		"no ShootState":                 {world: with(restoring(), func(w *fixture.World) { w.ShootState = nil }), options: export, want: "refused: new CAs"},
	} {
		plan, err := repair.New(c.world.Snapshot(), c.options)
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

// A repair is not complete while the forecast after it is not clean.
func TestWhatIsLeftAfterThePlan(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture.World)
		want   string
	}{
		"nothing": {func(w *fixture.World) { w.HandOver().Restore().SetWorkerState(older) }, ""},
		"too few replicas from an earlier try": {func(w *fixture.World) {
			w.HandOver().Restore().SetWorkerState(older).Deployments = fixture.New().SetReplicas(0, 2).Deployments
		}, validate.SurplusMachines},
		"a Node without a Machine": {func(w *fixture.World) { w.JoinNodes().HandOver().SetSaved(older) }, validate.IncompleteState},
		"a null entry is dropped": {func(w *fixture.World) {
			state := w.State()
			state.MachineDeployments[state.Names()[0]] = nil
			w.HandOver().SetSaved(state.Compressed())
		}, "unknown"},
		"a rollout that was moved":     {func(w *fixture.World) { w.Roll(); w.HandOver() }, validate.StuckMachine},
		"a rollout that is not moving": {func(w *fixture.World) { w.Roll() }, ""},
		"gardenlet has given up": {func(w *fixture.World) {
			w.HandOver().Restore().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
		}, "gave up"},
	} {
		w := fixture.New()
		c.change(w)
		plan, err := repair.New(w.Snapshot(), repair.Options{Now: w.Now})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		left := words.Map(plan.Remaining, func(f validate.Finding) string { return f.Rule })
		if plan.Unknown != "" {
			left = append(left, "unknown")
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
	if _, err := repair.New(s, repair.Options{}); !strings.Contains(fmt.Sprint(err), "unreachable") {
		t.Fatalf("got %v", err)
	}
}
