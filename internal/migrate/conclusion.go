package migrate

import (
	"fmt"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// conclusion is what one read says about a shoot that is bound.
type conclusion struct {
	state           State
	detail, command string
	warnings        []string
	// hasEnded stops this run from following the shoot, and isFinal later runs too.
	hasEnded, isFinal bool
	isHibernated      bool
	// isUnhealthy is for a condition that is not back, and not on its way.
	isUnhealthy bool
}

// whyUnverifiable returns nil unless the shoot's machines no longer say anything about this migration.
func whyUnverifiable(m *move, s *inspect.Snapshot) *conclusion {
	hibernates, _ := s.Hibernation()
	switch {
	case s.Stage().IsIdle() && !m.verification.HasMoved(s):
		return &conclusion{state: Failed, detail: "It was bound back to " + m.From + ".", hasEnded: true}
	case s.ReconciledSinceRestore() && hibernates && m.Machines > 0 && (m.record.Shoot.State != Failed || m.record.MachinesKept):
		return &conclusion{
			state: Failed, detail: "It has moved, but cannot be verified, because it has been hibernated since.",
			hasEnded: true, isFinal: true, isHibernated: true,
		}
	default:
		return nil
	}
}

// conclude turns a verification with a current report into the shoot's state.
func conclude(item Item, v *verify.Verification, advisor advice.Advisor) conclusion {
	s, report := v.Latest, v.Report
	verifyAgain := advisor.Plugin("verify", words.Flag("--against", item.Export)...)
	switch {
	case v.HasFailed():
		return concludeFailure(v, verifyAgain)
	case s.GardenletGaveUp():
		detail := fmt.Sprintf("Its %s has failed, and gardenlet has stopped retrying. %s", s.LastOperation().Type, lastError(s))
		return conclusion{state: Failed, detail: detail, command: advisor.Check(), hasEnded: true}
	case !v.HasEnded:
		return conclusion{state: Moving, detail: describeProgress(s, report)}
	case s.ReconciledSinceRestore() && item.Machines == 0 && s.SeedName() == item.To:
		return conclusion{state: Done, detail: "It had no machines when it moved.", hasEnded: true, isFinal: true}
	case report.Result != verify.OK:
		detail := "It has moved, but cannot be verified: " + report.Tally() + "."
		return conclusion{state: Failed, detail: detail, command: verifyAgain, hasEnded: true, isFinal: true}
	case s.SeedName() != item.To:
		return conclusion{
			state: Failed, detail: "It was bound again, and is now on " + s.SeedName() + ".", command: verifyAgain, hasEnded: true,
		}
	default:
		return conclusion{state: Done, detail: "Verified: " + report.Tally() + ".", warnings: report.Notes, hasEnded: true, isFinal: true}
	}
}

func concludeFailure(v *verify.Verification, verifyAgain string) conclusion {
	c := conclusion{state: Failed, detail: describeFailure(v.Report), hasEnded: v.HasEnded}
	if len(v.Report.Problems) == 0 {
		c.command = verifyAgain
	}
	if !v.HasEnded {
		return c
	}
	if v.Latest.ReconciledSinceRestore() {
		c.warnings = []string{"It has been reconciled since its migration, so a machine may have been replaced for another reason."}
	}
	// A lost machine stays lost. Other problems can be repaired, and the next run sees that.
	c.isFinal = v.Latest.Stage().IsIdle() && v.Err == nil && len(v.Report.Affected()) > 0
	return c
}

// describeFailure ends with the problems, because each ends with its command.
func describeFailure(report *verify.Report) string {
	if len(report.Problems) > 0 && !report.Stage.IsIdle() {
		return strings.Join(report.Problems, " ")
	}
	return strings.Join(append([]string{"Verification has failed: " + report.Tally() + "."}, report.Problems...), " ")
}

func describeProgress(s *inspect.Snapshot, report *verify.Report) string {
	switch {
	case s.Stage().IsIdle():
		return "Waiting for the machines to settle: " + strings.Join(report.Unsettled, ", ") + "."
	case s.Stage().UnderWay():
		return lastError(s)
	}
	for _, constraint := range s.Shoot.Status.Constraints {
		if constraint.Type == gardencorev1beta1.ShootReadyForMigration && constraint.Status == gardencorev1beta1.ConditionFalse {
			return "Gardener does not begin: " + words.ErrorText(constraint.Message) + ". While it is pending, it can be bound back."
		}
	}
	return ""
}

// lastError describes the first error that gardenlet has recorded, or returns "".
func lastError(s *inspect.Snapshot) string {
	if texts := s.ShootErrors(); len(texts) > 0 {
		return "Last error: " + texts[0] + "."
	}
	return ""
}
