package admission_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

// scenario is a shoot, and the state that a request is about.
type scenario struct {
	name   string
	world  *fixture.World
	state  []byte
	strict bool
}

// allScenarios combines every stage, gardenlet behaviour and kind of state.
func allScenarios() []scenario {
	stages := map[string]func() *fixture.World{
		"idle": idle, "pending": pending, "migrating": migrating, "saved": saved,
		"handed over": handedOver, "restoring": restoring, "live migrating": liveMigrating, "marked for live migration": markedLive,
	}
	states := map[string][]byte{"compressed": compressed, "older": older, "plain": plain, "empty": empty, "foreign": fixture.Foreign}
	gardenlets := []struct {
		version string
		strict  bool
	}{{"v1.81.0", true}, {"v1.90.0", true}, {"v1.120.0", false}, {"v1.120.0", true}, {"v1.134.0", false}, {"", false}}
	var scenarios []scenario
	for stage, newWorld := range stages {
		for _, gardenlet := range gardenlets {
			for kind, state := range states {
				name := fmt.Sprintf("%s, gardenlet %+v, %s state", stage, gardenlet, kind)
				scenarios = append(scenarios, scenario{name, newWorld().SetVersion(gardenlet.version), state, gardenlet.strict})
			}
		}
	}
	return scenarios
}

// For every denial, check reports an error under the same rule for the shoot as the request would leave it.
func TestDeniesOnlyWhatCheckCallsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		// send returns the verdict, and applies the request to the World.
		send func(*fixture.World, []byte, admission.Options) (admission.Verdict, error)
		// destination is the seed that check is asked about, if any.
		destination string
		// rules must each deny at least one scenario, and no other rule may.
		rules []string
	}{
		"state is written to the Worker":      {writeWorkerState, "", []string{validate.DuplicateState}},
		"an operation is set on the Worker":   {setWorkerOperation, "", []string{validate.DuplicateState}},
		"the entry for the Worker is written": {writeWorkerEntry, "", []string{validate.DuplicateState}},
		"the saved state is replaced":         {replaceSavedState, "", []string{validate.IncompleteState}},
		"the seed changes":                    {bindToOtherSeed, otherSeed, []string{validate.DuplicateState, validate.LiveMigration, validate.NotMigratable}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var denyingRules []string
			for _, s := range allScenarios() {
				verdict, err := c.send(s.world, s.state, admission.Options{Now: s.world.Now, Strict: s.strict})
				if err != nil {
					t.Fatalf("%s: %v", s.name, err)
				}
				if !verdict.Denied {
					continue
				}
				denyingRules = append(denyingRules, verdict.Rule)

				checkOptions := validate.Options{Now: s.world.Now, Strict: s.strict}
				if c.destination != "" {
					checkOptions.Destination = &inspect.Destination{Name: c.destination, Seed: s.world.Seeds[1]}
				}
				want := verdict.Rule
				// Plain state has every machine, in a format that the restore cannot read. Check has a rule for that.
				if want == validate.IncompleteState && bytes.Equal(s.state, plain) {
					want = validate.LegacyStateOnly
				}
				if got := errorRules(validate.Check(s.world.Snapshot(), checkOptions)); !slices.Contains(got, want) {
					t.Errorf("%s: denied by %s, but check reports the errors %v, without %s", s.name, verdict.Rule, got, want)
				}
			}
			slices.Sort(denyingRules)
			if got := slices.Compact(denyingRules); !slices.Equal(got, c.rules) {
				t.Errorf("got denials by %v, want %v", got, c.rules)
			}
		})
	}
}

// After a denial by the gate, check does not say go, so the operator is never left without a next step.
func TestGateDeniesOnlyWhatCheckStops(t *testing.T) {
	for name, w := range map[string]*fixture.World{
		"a duplicate":      aboutToStart().DropObjects().SetWorkerState(empty),
		"an emptied state": aboutToStart().DropObjects().SetSaved(nil).SetWorkerState(fixture.Compress(empty)),
		"too few replicas": aboutToStart().SetReplicas(0, 1),
		"a skipped deployment": changed(aboutToStart(), func(w *fixture.World) {
			w.Deployments, w.Sets, w.Machines = w.Deployments[1:], w.Sets[1:], w.Machines[3:]
		}),
	} {
		verdict, _ := admission.Controller(startRequest(w), options)
		w.Worker.Status.LastError = &gardencorev1beta1.LastError{Description: "failed to scale up machine-controller-manager: " + verdict.Message}
		if report := validate.Check(w.Snapshot(), validate.Options{Now: w.Now}); !verdict.Denied || report.Verdict != validate.Stop {
			t.Errorf("%s: got %+v, and %s from check", name, verdict, report.Verdict)
		}
	}
}

// errorRules includes the rules that check has folded into their cause, such as incomplete-state into
// empty-state.
func errorRules(report *validate.Report) []string {
	var rules []string
	for _, finding := range report.Findings {
		if finding.Severity == validate.Error {
			rules = append(rules, finding.Rule)
			rules = append(rules, finding.Folded...)
		}
	}
	return rules
}

func writeWorkerState(w *fixture.World, state []byte, o admission.Options) (admission.Verdict, error) {
	// Between the hand-over and the restore there is no Worker.
	if w.Worker == nil {
		return admission.Verdict{}, nil
	}
	operation := w.Worker.Annotations["gardener.cloud/operation"]
	request := workerRequest(w.SetWorkerState(state), worker(operation, nil), worker(operation, state))
	request.ShootState = gardenOf(w)
	return admission.Worker(request, o)
}

func setWorkerOperation(w *fixture.World, state []byte, o admission.Options) (admission.Verdict, error) {
	if w.Worker == nil {
		return admission.Verdict{}, nil
	}
	operation := "migrate"
	if inspect.NewSnapshot(w.Shoot).Stage().InDestination() {
		operation = "restore"
	}
	w.SetWorkerState(state).Worker.Annotations = map[string]string{"gardener.cloud/operation": operation}
	request := workerRequest(w, worker("", state), worker(operation, state))
	request.ShootState = gardenOf(w)
	return admission.Worker(request, o)
}

func writeWorkerEntry(w *fixture.World, state []byte, o admission.Options) (admission.Verdict, error) {
	return admission.ShootState(shootStateRequest(w, func(w *fixture.World) { w.SetWorkerEntry(state) }), o)
}

var nodes = fixture.New().JoinNodes().Nodes

func replaceSavedState(w *fixture.World, state []byte, o admission.Options) (admission.Verdict, error) {
	// Once the source is empty, only the Nodes show check that there were more machines.
	w.Nodes = nodes
	return admission.ShootState(shootStateRequest(w, func(w *fixture.World) { w.SetSaved(state) }), o)
}

const otherSeed = "seed-c"

func bindToOtherSeed(w *fixture.World, state []byte, o admission.Options) (admission.Verdict, error) {
	return admission.Binding(bindingRequest(w.SetWorkerEntry(state), otherSeed), o)
}
