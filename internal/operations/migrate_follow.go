package operations

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (r *migrateRun) beginFollowing(m *move, export *inspect.Export) {
	m.set(migrate.Moving, "", "")
	m.Counts, m.Affected = nil, nil
	m.Export, m.Stage, m.EndedAt = r.Folder.ExportPath(m.key()), inspect.StagePending, time.Time{}
	m.followed = &followed{hasMoved: true, verification: &verification{
		Input: verify.Input{Export: export, Before: export.Copy(), Path: m.Export}, env: r.env,
	}}
}

// poll reads all shoots under way together, and verifies each.
func (r *migrateRun) poll(ctx context.Context) {
	r.blind = false
	underWay := r.filter(func(m *move) bool { return m.followed != nil })
	sources := map[source.Key]string{}
	for _, m := range underWay {
		sources[m.key()] = m.From
	}
	query := verifyQuery(false, false)
	query.SourceSeed = func(s *inspect.Snapshot) string { return sources[source.KeyOf(s)] }
	shoots, err := r.env.loadKeys(ctx, currentSeeds(underWay), query)
	if ctx.Err() != nil {
		return
	}
	for _, m := range underWay {
		before := m.Item
		s, err := shoots[m.key()], err
		if s != nil {
			err = source.UndecodedShoot(s)
		}
		if err != nil {
			r.readFailed(m, err, kube.IsPermanent(err))
		} else {
			r.advance(ctx, m, s)
		}
		if !r.Apply || m.BoundAt.IsZero() {
			continue
		}
		if m.State == migrate.Failed && (before.State != migrate.Failed || before.Detail != m.Detail) {
			r.Observer.Alarm(m.Item)
		}
		if recorded := m.record.Shoot; recorded.State == migrate.Failed && m.State != migrate.Failed {
			// A failure that an earlier run has recorded stays until the shoot has been read.
			if m.Counts == nil {
				continue
			}
			m.Warnings = append(m.Warnings, "An alarm was raised, and has ended: "+recorded.Detail)
		}
		if m.State != m.record.Shoot.State || m.followed == nil {
			r.saveRecord(ctx, m)
		}
	}
	for _, m := range underWay {
		if m.State == migrate.Done && m.wantedElsewhere {
			r.blockForEarlierMigration(m)
		}
	}
	r.stopAfterFailure()
	if r.report.Stopped != "" {
		r.stop(r.report.Stopped)
	}
}

// advance takes in one read of a shoot. s is nil if it does not exist.
func (r *migrateRun) advance(ctx context.Context, m *move, s *inspect.Snapshot) {
	f := m.followed
	switch {
	case m.BoundAt.IsZero() && !m.record.WasBound(s):
		m.followed, m.Export, m.Stage = nil, "", ""
		r.postpone(m, f.err)
		return
	case !m.record.Of(s):
		r.end(m, migrate.Failed, "It no longer exists, so it cannot be verified.", "")
		return
	case m.BoundAt.IsZero():
		m.BoundAt = r.bindingTime(s)
	}
	if gap := s.Gap(inspect.InputShoot); gap != nil {
		if !errors.Is(gap.Err, source.ErrStageChanged) {
			r.readFailed(m, gap.Err, false)
		}
		// A shoot that an earlier run has bound may have failed since.
		r.blind = r.blind || f.report == nil
		return
	}
	m.Stage, m.Progress = s.Stage(), 0
	if m.Stage.UnderWay() {
		m.Progress = s.LastOperation().Progress
	}
	if m.Stage == inspect.StageIdle && !verify.Moved(f.Export, s) {
		r.end(m, migrate.Failed, "It was bound back to "+m.From+".", "")
		return
	}

	reconciledSince := m.Stage == inspect.StageIdle && s.LastOperation().Type != gardencorev1beta1.LastOperationTypeRestore
	if hibernates, _ := s.Hibernation(); reconciledSince && hibernates && m.Machines > 0 && m.record.Shoot.State != migrate.Failed {
		m.record.Final, m.HibernatedSince = true, true
		r.end(m, migrate.Failed, "It has moved, but cannot be verified, because it has been hibernated since.", "")
		return
	}

	f.Now = r.env.now()
	f.err = f.observe(s)
	ended := f.hasEnded(ctx, s)
	if f.err == nil {
		m.rejections = 0
	}
	m.Counts = f.report.Counts
	m.Affected = f.report.Affected()
	verifyAgain := r.env.Advisor(s).Plugin("verify", words.Flag("--against", m.Export)...)
	switch {
	case f.hasFailed():
		m.set(migrate.Failed, describeFailure(f.report), "")
		if len(f.report.Problems) == 0 {
			m.Command = verifyAgain
		}
		if ended && reconciledSince {
			m.Warnings = append(m.Warnings, "It has been reconciled since its migration, so a machine may have been replaced for another reason.")
		}
		if ended {
			// Other problems can be repaired, and the next run sees that.
			m.record.Final = m.Stage == inspect.StageIdle && f.err == nil && len(m.Affected) > 0
			r.end(m, m.State, m.Detail, m.Command)
		}
	case hasGivenUp(s):
		r.end(m, migrate.Failed, fmt.Sprintf("Its %s has failed, and gardenlet has stopped retrying. %s", s.LastOperation().Type, lastError(s)), r.env.Advisor(s).Check())
	case f.err != nil:
		r.readFailed(m, f.err, ended)
	case !ended:
		m.set(migrate.Moving, describeProgress(s, f.report), "")
	case reconciledSince && m.Machines == 0 && s.SeedName() == m.To:
		m.record.Final = true
		r.end(m, migrate.Done, "It had no machines when it moved.", "")
	case f.report.Result != verify.OK:
		m.record.Final = true
		r.end(m, migrate.Failed, "It has moved, but cannot be verified: "+f.report.Tally()+".", verifyAgain)
	case s.SeedName() != m.To:
		r.end(m, migrate.Failed, "It was bound again, and is now on "+s.SeedName()+".", verifyAgain)
	default:
		m.record.Final = true
		m.Warnings = append(m.Warnings, f.report.Notes...)
		r.end(m, migrate.Done, "Verified: "+f.report.Tally()+".", "")
	}
}

func (r *migrateRun) end(m *move, state migrate.State, detail, command string) {
	m.set(state, strings.TrimSpace(detail), command)
	m.followed, m.EndedAt = nil, r.timestamp()
}

// readFailed keeps a failure that has been seen.
func (r *migrateRun) readFailed(m *move, err error, permanent bool) {
	r.blind = true
	if m.State != migrate.Failed {
		m.Detail = fmt.Sprintf("Retrying: %v.", err)
	}
	if !r.Apply {
		r.outcome.fail(err)
		return
	}
	if permanent {
		m.rejections++
	}
	if m.rejections < maxRejections {
		return
	}
	if m.State != migrate.Failed {
		m.Detail = fmt.Sprintf("It cannot be followed: %v.", err)
	}
	m.followed = nil
	r.outcome.fail(err)
	r.stop(m.ID() + " cannot be followed")
}

// describeFailure ends with the problems, because each ends with its command.
func describeFailure(report *verify.Report) string {
	if len(report.Problems) > 0 && report.Stage != inspect.StageIdle {
		return strings.Join(report.Problems, " ")
	}
	return strings.Join(append([]string{"Verification has failed: " + report.Tally() + "."}, report.Problems...), " ")
}

func describeProgress(s *inspect.Snapshot, report *verify.Report) string {
	switch {
	case s.Stage() == inspect.StageIdle:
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
	var text string
	if op := s.LastOperation(); op.State == gardencorev1beta1.LastOperationStateError || op.State == gardencorev1beta1.LastOperationStateFailed {
		text = op.Description
	}
	if len(s.Shoot.Status.LastErrors) > 0 {
		text = s.Shoot.Status.LastErrors[0].Description
	}
	if text == "" {
		return ""
	}
	return "Last error: " + words.ErrorText(text) + "."
}
