package validate_test

import (
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

func checkAfter(change func(*scenario), gaps ...inspect.Gap) *validate.Report {
	s := &scenario{World: fixture.New()}
	change(s)
	snapshot := s.Snapshot()
	snapshot.Gaps = gaps
	snapshot.Witnesses = s.witnesses
	snapshot.ManagedSeed = s.managed
	s.applyIPVS(snapshot)
	s.options.Now = s.Now
	return validate.Check(snapshot, s.options)
}

func severityOf(f validate.Finding) string {
	if f.Transient {
		return string(f.Severity) + " transient"
	}
	return string(f.Severity)
}

func TestEveryRule(t *testing.T) {
	for _, rule := range validate.Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			passes := func(s situation) bool { return s.want == "" }
			fails := func(s situation) bool { return s.want != "" }
			if !slices.ContainsFunc(fixtures[rule.Name], passes) || !slices.ContainsFunc(fixtures[rule.Name], fails) {
				t.Fatal("every rule needs a passing and a failing fixture")
			}
			if slices.Contains([]string{rule.Severity, rule.Summary, rule.Cause, rule.Consequence, rule.Remedy}, "") {
				t.Fatal("every rule needs all parts of its explanation")
			}
			for _, s := range fixtures[rule.Name] {
				report := checkAfter(s.change)
				if passes(s) {
					if !slices.Contains(report.Passed, rule.Name) {
						t.Errorf("%s: the rule did not pass: %+v", s.name, report)
					}
				} else if !slices.ContainsFunc(report.Findings, func(f validate.Finding) bool {
					return f.Rule == rule.Name && severityOf(f) == s.want && strings.Contains(f.Message, s.message) && f.Remedy != "" && len(f.Objects) > 0
				}) {
					t.Errorf("%s: want %s with %q, got %+v", s.name, s.want, s.message, report.Findings)
				}
				if n := len(report.Passed) + len(report.Failed) + len(report.Skipped) + len(report.NotApplicable); n < len(validate.Rules()) {
					t.Errorf("%s: only %d rules are accounted for", s.name, n)
				}
			}
		})
	}
}

func TestVerdictsAndFolding(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*scenario)
		verdict validate.Verdict
		rules   []string
	}{
		"healthy":       {func(s *scenario) { s.Save(); s.withDestination() }, validate.Go, nil},
		"no ShootState": {healthy, validate.Go, nil},
		"hibernated":    {func(s *scenario) { s.Hibernate().Save() }, validate.Go, nil},
		"workerless":    {func(s *scenario) { s.DropObjects().DropSaved().Worker, s.Shoot.Spec.Provider.Workers = nil, nil }, validate.Go, nil},
		"self-hosted":   {(*scenario).selfHosted, validate.Go, nil},
		"a pool at zero": {func(s *scenario) {
			s.Shoot.Spec.Provider.Workers[0].Minimum = 0
			s.Machines = s.Machines[6:]
			s.SetReplicas(0, 0).SetReplicas(1, 0).HandOver()
		}, validate.Go, nil},
		"during the hand-over": {func(s *scenario) { s.HandOver().Restore() }, validate.Go, nil},
		"the last moment of a restore": {func(s *scenario) {
			s.SetOperation(gardencorev1beta1.LastOperationTypeRestore, processing).Worker.Status.LastOperation.Type = gardencorev1beta1.LastOperationTypeRestore
		}, validate.Go, nil},
		"scaling up":          {(*scenario).addMachineWithoutVM, validate.Go, []string{validate.MachineNotSaved}},
		"scaling down":        {(*scenario).scaleDown, validate.Wait, []string{validate.TerminatingMachine}},
		"a routine reconcile": {func(s *scenario) { s.SetOperation(reconcile, processing) }, validate.Wait, []string{validate.ShootNotSettled}},
		"a rollout":           {func(s *scenario) { s.Roll(); s.scaleDown() }, validate.Wait, []string{validate.RolloutInProgress}},
		"a stuck rollout":     {func(s *scenario) { s.setUnknown(s.Roll(), time.Hour, noConfig) }, validate.Stop, []string{validate.RolloutStuck}},
		"a permanent error in a rollout": {
			func(s *scenario) { s.Roll().Spec.Class.Name = "other" }, validate.Stop, []string{validate.RolloutInProgress, validate.StaleMachineClass},
		},
		"a duplicate in both places": {
			func(s *scenario) {
				s.HandOver().Restore().SetWorkerState(fixture.Foreign).SetWorkerEntry(fixture.Foreign)
			}, validate.Stop, []string{validate.DuplicateState},
		},
		"marked by a repair":          {func(s *scenario) { s.HandOver(); s.markShootState() }, validate.Unknown, []string{validate.UnfinishedRepair}},
		"held and paused by a repair": {func(s *scenario) { s.holdController(); s.pauseForRepair() }, validate.Stop, []string{validate.UnfinishedRepair}},
		"a suppressed duplicate": {func(s *scenario) {
			s.SetWorkerState(fixture.Foreign)
			s.options.Suppress = []string{validate.DuplicateState}
		}, validate.Stop, []string{validate.DuplicateState}},
		"half of the machines saved": {func(s *scenario) {
			s.handOver(func(state *fixture.State) { state.Entry(0).Machines, state.Entry(2).Machines = nil, nil })
		}, validate.Unknown, []string{validate.IncompleteState}},
		"suppressed, with machines that may be missing": {func(s *scenario) {
			s.handOver(dropFirstEntry)
			s.options.Suppress = []string{validate.IncompleteState}
		}, validate.Unknown, nil},
		"machines missing before the migration": {func(s *scenario) { s.Save().Machines = nil }, validate.Unknown, []string{validate.MissingMachines}},
		"a machine missing during a reconcile": {
			func(s *scenario) { s.SetOperation(reconcile, processing).SetReplicas(0, 4) }, validate.Wait, []string{validate.ShootNotSettled, validate.MissingMachines},
		},
		"frozen in a scale-down":              {func(s *scenario) { s.scaleDown(); s.freeze(time.Hour) }, validate.Wait, []string{validate.TerminatingMachine}},
		"scaled down since the export":        {func(s *scenario) { s.export(); s.ScaleDown(s.Now).HandOver() }, validate.Go, nil},
		"the destination's backup, pending":   {func(s *scenario) { s.Pend().BackUpInDestination() }, validate.Go, []string{validate.KnownDefect}},
		"the destination's backup, migrating": {func(s *scenario) { s.Migrate().BackUpInDestination() }, validate.Go, nil},
		"an unknown operation":                {func(s *scenario) { s.SetOperation("Teleport", gardencorev1beta1.LastOperationStateSucceeded) }, validate.Unknown, nil},
		"a live migration":                    {func(s *scenario) { s.MarkForLiveMigration() }, validate.Stop, []string{validate.LiveMigration}},
		"a preserved machine":                 {func(s *scenario) { s.FailAndPreserve(s.Machines[0]) }, validate.Go, []string{validate.UnhealthyMachine}},
		"a Node that was joined by hand":      {func(s *scenario) { s.JoinNodes().JoinUnmanagedNode() }, validate.Go, nil},
		"a marked Node that once had a Machine": {func(s *scenario) {
			s.JoinUnmanagedNode().Nodes[0].Annotations = maps.Clone(fixture.NotManaged)
			s.Nodes[0].Annotations["node.machine.sapcloud.io/last-applied-anno-labels-taints"] = "{}"
			s.JoinNodes()
		}, validate.Stop, []string{validate.MissingMachines}},
		"a marked Node of a lost Machine": {func(s *scenario) {
			s.JoinNodes().SetReplicas(0, 2).Machines = s.Machines[1:]
			s.Nodes[0].Annotations = fixture.NotManaged
		}, validate.Stop, []string{validate.MissingMachines}},
		"a fixed defect": {func(s *scenario) { s.SetVersion("v1.105.2") }, validate.Go, []string{validate.KnownDefect, validate.KnownDefect}},
	} {
		report := checkAfter(c.change)
		if got := words.Map(report.Findings, func(f validate.Finding) string { return f.Rule }); report.Verdict != c.verdict || !slices.Equal(got, c.rules) {
			t.Errorf("%s: got %s with %v, want %s with %v", name, report.Verdict, got, c.verdict, c.rules)
		}
	}
}

func TestUnhealthyMachineIsAtRiskUnlessItIsPreserved(t *testing.T) {
	for _, phase := range []machinev1alpha1.MachinePhase{"", "Unknown", "Failed", "CrashLoopBackOff", "InPlaceUpdateFailed"} {
		report := checkAfter(func(s *scenario) { s.SetPhase(s.Machines[0], phase, time.Hour); s.FailAndPreserve(s.Machines[1]) })
		if report.Machines.AtRisk != 1 {
			t.Errorf("%q: got %+v", phase, report.Machines)
		}
	}
}

func TestPreservationBeginsAnewAfterARestore(t *testing.T) {
	const preserve = "node.machine.sapcloud.io/preserve"
	automatically := func(room int32, machines int) func(*scenario) {
		return func(s *scenario) {
			for _, m := range s.Machines[:machines] {
				m.Annotations[preserve] = "auto-preserved"
			}
			pool := &s.Shoot.Spec.Provider.Workers[0]
			pool.MachineControllerManagerSettings = &gardencorev1beta1.MachineControllerManagerSettings{AutoPreserveFailedMachineMax: new(room * int32(len(pool.Zones)))}
		}
	}
	stages := map[string]func(*scenario){
		"idle":  func(*scenario) {},
		"saved": func(s *scenario) { s.HandOver().Restore() },
		"restored": func(s *scenario) {
			s.Arrive()
			for _, m := range s.Machines[:2] {
				m.Status.CurrentStatus = machinev1alpha1.CurrentStatus{Phase: machinev1alpha1.MachinePending, LastUpdateTime: metav1.NewTime(s.Now)}
			}
		},
	}
	for name, c := range map[string]struct {
		change func(*scenario)
		atRisk int
	}{
		"on request":                      {func(*scenario) {}, 0},
		"automatically, with room":        {automatically(2, 2), 0},
		"one each way":                    {automatically(1, 1), 0},
		"automatically, room for one":     {automatically(1, 2), 2},
		"automatically, no longer":        {automatically(0, 1), 1},
		"on request, without its Node":    {func(s *scenario) { s.Nodes = s.Nodes[1:] }, 1},
		"no longer, and the Nodes unread": {func(s *scenario) { automatically(0, 1)(s); s.Nodes = nil }, 1},
		"never":                           {func(s *scenario) { automatically(2, 0)(s); s.Machines[0].Annotations[preserve] = "false" }, 1},
		"a recovered machine has the room": {func(s *scenario) {
			automatically(1, 1)(s)
			metav1.SetMetaDataAnnotation(&s.Machines[2].ObjectMeta, preserve, "auto-preserved")
		}, 1},
	} {
		for stage, advance := range stages {
			report := checkAfter(func(s *scenario) {
				s.JoinNodes()
				for i, m := range s.Machines[:2] {
					s.FailAndPreserve(m)
					s.Nodes[i].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
				}
				c.change(s)
				advance(s)
			})
			if report.Machines.AtRisk != c.atRisk || (report.Verdict == validate.Go) != (c.atRisk == 0) {
				t.Errorf("%s, %s: got %s, %+v %+v", name, stage, report.Verdict, report.Machines, report.Findings)
			}
		}
	}
}

func TestNodeThatIsNotReadyCountsOnlyForARestoredMachine(t *testing.T) {
	for isNew, want := range map[bool]validate.Verdict{true: validate.Go, false: validate.Wait} {
		report := checkAfter(func(s *scenario) {
			m := s.Arrive().Machines[0]
			if isNew {
				m = s.SetReplicas(0, 4).AddMachine(s.Sets[0])
			}
			s.SetPhase(m, machinev1alpha1.MachinePending, time.Second)
			node := s.JoinNodes().Nodes[slices.Index(s.Machines, m)]
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
		})
		if report.Verdict != want {
			t.Errorf("new: %t: got %s, %+v", isNew, report.Verdict, report.Findings)
		}
	}
}

func TestMachineThatTheGarbageCollectorDeletesAfterTheSaveIsSafe(t *testing.T) {
	report := checkAfter(func(s *scenario) {
		left := s.Machines[0]
		s.Migrate().Save().DropObjects().Worker = nil
		left.DeletionTimestamp = new(metav1.NewTime(s.Now))
		s.Machines = append(s.Machines, left)
	})
	if report.Verdict != validate.Go || report.Machines.AtRisk > 0 {
		t.Errorf("got %s, %+v %+v", report.Verdict, report.Machines, report.Findings)
	}
}

func TestRulesWithoutTheirInputDoNotPass(t *testing.T) {
	destination := &inspect.Destination{SeedUnknown: "unreachable", BindingUnknown: "unreachable"}
	report := validate.Check(&inspect.Snapshot{}, validate.Options{Destination: destination})
	if len(report.Skipped) != len(validate.Rules()) || report.Verdict != validate.Unknown {
		t.Fatalf("got %s, with these passed: %v", report.Verdict, report.Passed)
	}

	// A finding counts even if the rule's input is incomplete.
	report = checkAfter(func(s *scenario) { s.SetWorkerState(fixture.Foreign) }, inspect.Gap{Input: inspect.InputShootState, Reason: "unreachable", Failed: true})
	if report.Verdict != validate.Stop || !slices.Contains(report.Failed, validate.DuplicateState) {
		t.Fatalf("got %+v", report)
	}
}

func TestVerdictIsUnknownWithoutTheCopyToRestore(t *testing.T) {
	restoring := func(s *scenario) { s.restoreWith((*fixture.State).Compressed) }
	for name, c := range map[string]struct {
		change  func(*scenario)
		missing inspect.Input
		want    validate.Verdict
	}{
		"idle, no machine objects":      {func(s *scenario) { s.Save() }, inspect.InputObjects, validate.Unknown},
		"idle, no Worker":               {healthy, inspect.InputWorker, validate.Unknown},
		"idle, no ShootState":           {healthy, inspect.InputShootState, validate.Unknown},
		"self-hosted":                   {(*scenario).selfHosted, inspect.InputObjects, validate.Go},
		"migrating, no ShootState":      {func(s *scenario) { s.Migrate() }, inspect.InputShootState, validate.Unknown},
		"handed over, no Worker":        {func(s *scenario) { s.HandOver() }, inspect.InputWorker, validate.Go},
		"restoring, no Worker":          {func(s *scenario) { s.HandOver().Restore().Worker = nil }, inspect.InputWorker, validate.Unknown},
		"only the destination":          {func(s *scenario) { restoring(s); s.ShootState = nil }, inspect.InputShootState, validate.Unknown},
		"the destination and an export": {func(s *scenario) { s.export(); restoring(s); s.ShootState = nil }, inspect.InputShootState, validate.Unknown},
		"the destination and the Nodes": {func(s *scenario) { s.JoinNodes(); restoring(s); s.ShootState = nil }, inspect.InputShootState, validate.Go},
		"the controller has started":    {func(s *scenario) { s.Arrive().DropObjects() }, inspect.InputObjects, validate.Unknown},
	} {
		report := checkAfter(c.change, inspect.Gap{Input: c.missing, Reason: "it is not in the input"})
		if report.Verdict != c.want || strings.Contains(report.Unknown, "it is not in the input") != (c.want == validate.Unknown) {
			t.Errorf("%s: got %s (%s), want %s", name, report.Verdict, report.Unknown, c.want)
		}
	}
}

// For any combination of faults, the verdict follows the forecast, and a finding explains each machine that is not kept.
func TestVerdictFollowsTheForecast(t *testing.T) {
	faults := []func(*scenario){
		func(s *scenario) { s.Machines = s.Machines[1:] },
		func(s *scenario) { s.Machines[0].Spec.Class.Name = "old" },
		func(s *scenario) { s.Machines[4].Spec.ProviderID = s.Machines[5].Spec.ProviderID },
		func(s *scenario) { s.Machines[6].OwnerReferences[0].Name = "gone" },
		func(s *scenario) { s.AnnotateTemplate() },
		func(s *scenario) { s.confineRollout().Machine.Type = "large" },
		func(s *scenario) { s.confineRollout().Maximum = 2 },
		func(s *scenario) { s.Shoot.Spec.Provider.Workers = s.Shoot.Spec.Provider.Workers[:1] },
		func(s *scenario) { s.SetWorkerEntry(s.State().Older().Compressed()) },
		func(s *scenario) { s.ScaleDown(s.Now) },
		func(s *scenario) { s.Roll() },
		func(s *scenario) { s.MarkForLiveMigration() },
		healthy,
	}
	stages := []func(*scenario){
		healthy, func(s *scenario) { s.Pend() }, func(s *scenario) { s.Migrate() }, func(s *scenario) { s.Migrate().Save() },
		(*scenario).saveLive, func(s *scenario) { s.HandOver().SetSaved(truncated) }, func(s *scenario) { s.Arrive() },
		func(s *scenario) { s.Arrive().SetReplicas(1, 1) }, func(s *scenario) { s.Migrate().BackUpInDestination() },
	}
	verdicts := map[validate.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		var suppresses bool
		report := checkAfter(func(s *scenario) {
			for _, witness := range []func(){s.export, func() { s.JoinNodes() }, func() { s.Save() }} {
				if rapid.Bool().Draw(t, "witness") {
					witness()
				}
			}
			for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(faults)-1), 0, 2, rapid.ID).Draw(t, "faults") {
				faults[i](s)
			}
			stages[rapid.IntRange(0, len(stages)-1).Draw(t, "stage")](s)
			if suppresses = rapid.Bool().Draw(t, "suppress"); suppresses {
				s.options.Suppress = words.Map(validate.Rules(), func(rule validate.Rule) string { return rule.Name })
			}
		})
		verdicts[report.Verdict]++
		fates := report.Machines
		if fates.Lost+fates.Replaced+fates.Stuck > 0 && !report.Has(validate.Error) {
			t.Fatalf("no error for %+v: %+v", fates, report.Findings)
		}
		if report.Verdict == validate.Go && (report.Record == "" || (fates.AtRisk > 0 && !suppresses)) {
			t.Fatalf("go for %+v, on the record %q", fates, report.Record)
		}
		if report.Verdict == validate.Unknown && report.Remedy == "" {
			t.Fatalf("no step settles: %s", report.Unknown)
		}
		if fates.Unknown > 0 && (report.Verdict == validate.Go || len(report.Findings)+len(report.Suppressed) == 0) {
			t.Fatalf("%s for %+v, with %+v", report.Verdict, fates, report.Findings)
		}
	})
	if verdicts[validate.Go] == 0 || verdicts[validate.Unknown] == 0 || verdicts[validate.Stop] == 0 {
		t.Fatalf("the situations do not cover go, unknown and stop: %v", verdicts)
	}
}

func TestForecastOfRepeatedMachines(t *testing.T) {
	w := fixture.NewShoot("dev", "big", fixture.Size{Pools: 4, Zones: 3, PerZone: 85}, fixture.Now).SetVersion("v1.120.0")
	forecast := validate.Check(w.Snapshot(), validate.Options{}).Size.Entries[0]
	actual := len(inspect.Decode(inspect.SourceShootState, w.State().Repeated().Plain()).State.Compressed())
	if forecast.Kind != inspect.SizeMachineState || math.Abs(float64(forecast.Bytes-actual)) > 0.15*float64(actual) {
		t.Fatalf("forecast %+v, but it takes %d bytes", forecast, actual)
	}
}

func TestSuppressingADoubtGivesNoGo(t *testing.T) {
	report := checkAfter(func(s *scenario) {
		s.leaveIPVS("1.34.1")
		s.appliedIPVS, s.lacksCluster = nil, true
		s.options.Suppress = []string{validate.PendingPoolChange}
	})
	if report.Verdict != validate.Unknown {
		t.Errorf("got the verdict %s", report.Verdict)
	}
}
