package verify_test

import (
	"slices"
	"strings"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestProblemsEndWithTheRepair(t *testing.T) {
	held := arrived()
	metav1.SetMetaDataAnnotation(&held.Controller.ObjectMeta, inspect.KeyRepair, "true")
	paused := arrived()
	metav1.SetMetaDataLabel(&paused.Deployments[0].ObjectMeta, inspect.KeyRepair, "true")
	started := fixture.New().Arrive()
	started.Machines = started.Machines[1:]
	stopped := fixture.New().Arrive()
	stopped.Machines = stopped.Machines[1:]
	stopped.Controller = nil
	withoutSet := fixture.New().State()
	withoutSet.Entry(0).MachineSets = nil
	skipped := fixture.New().Arrive().SetSaved(withoutSet.Compressed())
	skipped.Machines = slices.DeleteFunc(skipped.Machines, func(m *machinev1alpha1.Machine) bool { return m.Name == withoutSet.Entry(0).Machines[0].Name })
	skipped.Controller = nil
	notSaved := fixture.New()
	notSaved.Machines = notSaved.Machines[1:]

	for _, c := range []struct {
		world         *fixture.World
		problem, args string
	}{
		{held, "A repair has not finished", "--apply"},
		{paused, "A repair has not finished", "--apply"},
		{started, "has started in seed-b without 1 machine", "--apply"},
		{stopped, "has started in seed-b without 1 machine", "--apply"},
		{skipped, "has started in seed-b without 1 machine", "--apply"},
		{notSaved.Arrive(), "has started in seed-b without 1 machine", "--from-export shop.yaml --apply"},
	} {
		report := compare(fixture.New().Export(), c.world.Snapshot(), c.world.Now)
		if report.Result != verify.Failed || !slices.ContainsFunc(report.Problems, func(problem string) bool {
			return strings.Contains(problem, c.problem) && strings.HasSuffix(problem, ": kubectl machinestate repair shop -n garden-dev "+c.args)
		}) {
			t.Errorf("want %q and repair %s, got %s with %q", c.problem, c.args, report.Result, report.Problems)
		}
	}
}

func TestAnExpectedFailureComesWithItsCause(t *testing.T) {
	rolling := fixture.New()
	rolling.Roll()
	const repair = ": kubectl machinestate repair shop -n garden-dev "
	for _, c := range []struct {
		world                  *fixture.World
		failure, cause, remedy string
	}{
		{fixture.New().SetWorkerState(fixture.Foreign).Pend(), "lose 12 machines", "State is duplicated", "--apply"},
		{fixture.New().SetWorkerState(fixture.Foreign).Migrate(), "lose 12 machines", "State is duplicated", "--apply"},
		{fixture.New().Migrate().SetSaved(nil), "lose 12 machines", "The saved state has no machines", "--from live --apply"},
		{fixture.New().HandOver().SetWorkerEntry(older), "lose 4 machines", "State is duplicated", "--apply"},
		{fixture.New().HandOver().SetSaved(older), "lose 4 machines", "Machines are missing", "--from-export shop.yaml --apply"},
		{fixture.New().Arrive().SetReplicas(0, 1), "lose machines", "The destination has fewer replicas", "--apply"},
		{fixture.New().HandOver().SetSaved([]byte(`{"state":"H4sIAAAA"}`)), "not finish for 12", "A copy cannot be decoded", "--from-export shop.yaml --apply"},
		{rolling.HandOver(), "not finish for 3", "Machines use a class", "--apply"},
		{fixture.New().AnnotateTemplate().HandOver(), "replace 3 machines", "Templates have an annotation", "--apply"},
	} {
		report := compare(fixture.New().Export(), c.world.Snapshot(), c.world.Now)
		if problems := report.Problems; report.Result != verify.Failed || len(problems) == 0 || !strings.HasPrefix(problems[0], "The restore will "+c.failure) ||
			!strings.Contains(problems[0], ". "+c.cause) || !strings.HasSuffix(problems[0], repair+c.remedy) {
			t.Errorf("want %q, %q and repair %s, got %s with %q", c.failure, c.cause, c.remedy, report.Result, problems)
		}
	}
}

func TestAdviceNamesTheSafetyCopyThatShowsTheLoss(t *testing.T) {
	export, w := fixture.New().Export(), fixture.New().HandOver().SetSaved(older)
	report := verify.Compare(verify.Input{Export: export, Before: export.Copy(), IsSafetyCopy: true, Shoot: w.Snapshot(), Now: w.Now})
	if report.Result != verify.Failed || !strings.HasSuffix(strings.Join(report.Problems, " "), "--from safety-copy --apply") {
		t.Errorf("got %s with %q", report.Result, report.Problems)
	}
}

func TestDeniedSaveNamesTheRepairUntilTheSourceIsEmpty(t *testing.T) {
	w := fixture.New()
	export := w.Export()
	w.Migrate().Save().Worker = nil
	w.Machines = w.Machines[1:]
	expect := func(want verify.Result) {
		t.Helper()
		if report := compare(export, w.Snapshot(), w.Now); report.Result != want || strings.Contains(strings.Join(report.Problems, " "), "repair shop") != (want == verify.Failed) {
			t.Fatalf("want %s, got %s with %q", want, report.Result, report.Problems)
		}
	}
	expect(verify.Unfinished)
	w.Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: "admission webhook denied the request: [incomplete-state] The write drops 1 of 12 machines"}}
	expect(verify.Failed)
	w.Sets, w.Machines = nil, nil
	expect(verify.Unfinished)
	w.DropObjects()
	expect(verify.Unfinished)
}

func TestDeniedSaveIsReportedBesideAnotherProblem(t *testing.T) {
	w := fixture.New()
	w.Roll()
	export := w.Export()
	w.Migrate().Save().Worker = nil
	w.Machines = w.Machines[1:]
	w.Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: "admission webhook denied the request: [incomplete-state] The write drops 1 of 13 machines"}}
	problems := compare(export, w.Snapshot(), w.Now).Problems
	if len(problems) < 2 || !strings.Contains(problems[0], "the webhook denies") || !strings.Contains(strings.Join(problems[1:], " "), "use a class") {
		t.Errorf("got %q", problems)
	}
}

func TestMachineThatWasRebuiltFromItsNodeIsNotLost(t *testing.T) {
	state := fixture.New().State()
	state.Entry(0).Machines[0].Spec.ProviderID = ""
	created := fixture.New().Arrive().SetSaved(state.Compressed()).SetWorkerState(state.Compressed())
	for _, m := range created.Machines {
		if m.Name == state.Entry(0).Machines[0].Name {
			m.Spec.ProviderID = ""
			created.SetPhase(m, "", 0)
		}
	}
	for name, w := range map[string]*fixture.World{"saved": fixture.New().HandOver().SetSaved(state.Compressed()), "created": created} {
		if report := compare(fixture.New().Export(), w.Snapshot(), w.Now); report.Result == verify.Failed || report.Result == verify.OK {
			t.Errorf("%s: got %s with %q", name, report.Result, report.Problems)
		}
	}

	state.Entry(0).Machines[0].Labels["node"] = "another"
	w := fixture.New().HandOver().SetSaved(state.Compressed())
	if report := compare(fixture.New().Export(), w.Snapshot(), w.Now); report.Result != verify.Failed {
		t.Errorf("a machine on another node: got %s", report.Result)
	}
}
