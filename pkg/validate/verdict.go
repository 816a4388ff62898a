package validate

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (s *subject) suppresses(rule string, severity Severity) bool {
	return slices.Contains(s.Suppress, rule) &&
		(severity != Error || (!s.forecast.Loses() && len(s.forecast.With(inspect.FateUnknown)) == 0))
}

// judge sets the verdict, and for Unknown the reason and the step that settles it.
func (s *subject) judge(report *Report, hits []*hit) {
	var hasTransientError bool
	var open *hit
	for _, h := range hits {
		switch isError := h.severity == Error && !s.suppresses(h.rule.Name, h.severity); {
		case isError && !h.transient:
			report.Verdict = Stop
			return
		case isError:
			hasTransientError = true
		// To suppress a doubt does not settle it.
		case h.unknownReason != "" && open == nil:
			open = h
		}
	}
	forecast := s.forecast
	switch gap := s.unread(); {
	case gap != nil:
		report.setUnknown(gap.Reason, s.Advisor.ToRead(gap, "check", s.checkArgs()...))
		report.IsIncomplete = true
	// Before the save, machines can be missing for a moment while the objects are changing.
	case hasTransientError && (!forecast.Saved || (open == nil && !forecast.InDoubt())):
		report.Verdict = Wait
	case open != nil:
		report.setUnknown(open.unknownReason, Step{Text: open.remedy, Command: open.command})
	case forecast.InDoubt():
		report.setUnknown(s.DescribeDoubt(forecast.Evidence.Doubt), s.settlingStep())
	case forecast.Loses():
		report.Verdict = Stop
	// Later, verify could not tell whether such a state had every VM.
	case forecast.Saved && forecast.Evidence.Record == inspect.SourceNodes && s.SavedEvidence().Doubt == inspect.DoubtEdited:
		report.setUnknown(s.unconfirmedEdit())
	case forecast.CopyOnly:
		report.CopyOnly = true
		report.setUnknown("no errors in this copy. The shoot itself was not read, so this is not a verdict on a migration",
			s.Advisor.ToRead(s.Gap(inspect.InputShoot), "check"))
	default:
		report.Verdict = Go
	}
}

func (s *subject) unconfirmedEdit() (reason string, step Step) {
	const edited = "every Node has its machine, but " + string(inspect.DoubtEdited)
	if s.forecast.ControllerHasRun {
		return edited + ", and the Nodes of deleted VMs may be gone already", advice.AskProvider()
	}
	return edited + ", and nothing records that it is complete", Step{Text: "Confirm it", Command: s.Advisor.Repair("")}
}

// unread returns the first input that was asked for or that decides, and is not known.
func (s *subject) unread() *inspect.Gap {
	if gap := s.FailedGap(); gap != nil {
		return gap
	}
	if s.Destination != nil && len(s.Destination.Failures) > 0 {
		return &inspect.Gap{Input: inspect.InputBoundSeed, Reason: s.Destination.Failures[0]}
	}
	return s.forecast.Unseen
}

func (s *subject) settlingStep() Step {
	return s.Advisor.ToSettle(s.forecast.Evidence.Doubt, "check", s.checkArgs()...)
}

// checkArgs repeat the question that is being answered.
func (s *subject) checkArgs() []string {
	if s.Destination == nil {
		return s.Advisor.Against()
	}
	return append(words.Flag("--to", s.Destination.Name), s.Advisor.Against()...)
}

func (r *Report) setUnknown(reason string, step Step) {
	r.Verdict, r.Unknown, r.Remedy, r.Command = Unknown, reason, step.String(), step.Command
}
