package validate_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// verify could not say ok afterwards.
func TestAnEditedStateGetsGoOnlyOnceItIsConfirmed(t *testing.T) {
	whole := fixture.New().State().Compressed()
	check := func(w *fixture.World) *validate.Report {
		return validate.Check(w.Snapshot(), validate.Options{Now: w.Now})
	}

	w := fixture.New().JoinNodes().HandOver().EditSaved(whole)
	if report := check(w); report.Verdict != validate.Unknown || !strings.HasSuffix(report.Command, "repair shop -n garden-dev --apply") {
		t.Errorf("before the confirmation: got %s and %q", report.Verdict, report.Remedy)
	}
	s := w.Snapshot()
	w.ShootState.Annotations[inspect.AnnotationComplete] = s.Confirm(s.Copy(inspect.SourceShootState).State, inspect.Confirmation{})
	if report := check(w); report.Verdict != validate.Go {
		t.Errorf("after it: got %s, %s", report.Verdict, report.Unknown)
	}
	if report := check(fixture.New().JoinNodes().Arrive().EditSaved(whole)); report.Verdict != validate.Unknown || report.Command != "" {
		t.Errorf("after the controller has run: got %s and %q", report.Verdict, report.Remedy)
	}
}

func TestControllerInTheOldSeedStopsAnIdleShoot(t *testing.T) {
	w := fixture.New().Arrive().EndRestore()
	s := w.Snapshot()
	if report := validate.Check(s, validate.Options{Now: w.Now}); report.Verdict != validate.Go {
		t.Fatalf("got %s with %+v", report.Verdict, report.Findings)
	}
	s.ControllersElsewhere = []string{fixture.Source}
	if report := validate.Check(s, validate.Options{Now: w.Now}); report.Verdict != validate.Stop || report.Findings[0].Rule != validate.ControllerRunning {
		t.Errorf("got %s with %+v", report.Verdict, report.Findings)
	}
}
