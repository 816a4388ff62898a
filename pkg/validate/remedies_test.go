package validate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestRemediesNameTheRepair(t *testing.T) {
	const repair = ": kubectl machinestate repair shop -n garden-dev "
	unreadable := []byte(`{"state":"H4sIAAAA"}`)
	for name, c := range map[string]struct {
		change func(*scenario)
		// ending is the end of the rule's remedy.
		rule, ending string
	}{
		"the source has the machines": {
			func(s *scenario) { s.Migrate().SetSaved(nil) }, validate.EmptyState, "the 12 machines in the source seed" + repair + "--from live --apply",
		},
		"the Nodes have more": {
			func(s *scenario) { older := s.State().Older().Compressed(); s.JoinNodes().HandOver().SetSaved(older) },
			validate.IncompleteState, "the shoot's 12 Nodes" + repair + "--from nodes --apply",
		},
		"unreadable, with an export": {
			func(s *scenario) { s.export(); s.HandOver().SetSaved(unreadable) }, validate.UnreadableState, "in the export" + repair + "--from-export FILE --apply",
		},
		"a null entry": {
			func(s *scenario) {
				s.handOver(func(state *fixture.State) { state.MachineDeployments[state.Names()[0]] = nil })
			},
			validate.UnrestorableDeployment, "--discard-missing removes the entry. Otherwise restore the state from the shoot's Nodes" + repair + "--from nodes --apply",
		},
		"started without a saved Machine": {
			func(s *scenario) { s.export(); s.Arrive().Machines = s.Machines[1:] }, validate.ControllerRunning, "immediately" + repair + "--apply",
		},
		"started without a Machine that only the export has": {
			func(s *scenario) { s.export(); s.Machines = s.Machines[1:]; s.Arrive() }, validate.ControllerRunning, repair + "--from-export FILE --apply",
		},
		"a Node of an idle shoot has no Machine": {
			func(s *scenario) { s.JoinNodes().Machines = s.Machines[1:] }, validate.MissingMachines, repair + "--apply",
		},
		"too few replicas": {func(s *scenario) { s.Arrive().SetReplicas(0, 1) }, validate.SurplusMachines, repair + "--apply"},
		"a stale class in the saved state": {
			func(s *scenario) { s.Roll(); s.HandOver() }, validate.StuckMachine, "exist in the destination, give them their deployment's class" + repair + "--apply",
		},
		"a stale class in the destination": {
			func(s *scenario) { s.Arrive().Machines[0].Spec.Class.Name = "old" }, validate.StuckMachine, "Give them their deployment's class" + repair + "--apply",
		},
		"an unknown class in the saved state": {
			func(s *scenario) { s.Machines[0].Spec.Class.Name = inspect.UnknownClass; s.HandOver() },
			validate.StuckMachine, "Give them their deployment's class" + repair + "--apply",
		},
		"an unknown class in an idle shoot": {
			func(s *scenario) { s.Machines[0].Spec.Class.Name = inspect.UnknownClass }, validate.StaleMachineClass, repair + "--apply",
		},
		"an annotation before the move":    {func(s *scenario) { s.AnnotateTemplate() }, validate.AnnotatedTemplate, "any node" + repair + "--apply"},
		"an annotation in the saved state": {func(s *scenario) { s.AnnotateTemplate().HandOver() }, validate.AnnotatedTemplate, "any node" + repair + "--apply"},
		"an annotation in the destination": {
			func(s *scenario) { s.AnnotateTemplate().Arrive().Deployments[0].Spec.Template.Annotations = nil },
			validate.AnnotatedTemplate, "before machine-controller-manager starts.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkAfter(c.change).Findings
			if !slices.ContainsFunc(findings, func(f validate.Finding) bool { return f.Rule == c.rule && strings.HasSuffix(f.Remedy, c.ending) }) {
				t.Errorf("no remedy of %s ends with %q: %+v", c.rule, c.ending, findings)
			}
		})
	}
}
