package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (r *run) beginFollowing(m *move, export *inspect.Export) {
	m.set(Moving, "", "")
	m.Counts, m.Affected = nil, nil
	m.Export, m.EndedAt = r.Folder.ExportPath(m.key()), time.Time{}
	m.Stage = inspect.StagePending //nolint:forbidigo // Every migration begins there.
	m.verification = verify.OfBinding(export, m.Export, m.To)
}

// poll reads all shoots under way together, and verifies each.
func (r *run) poll(ctx context.Context) {
	r.hasFailedRead = false
	r.collectRepairs()
	underWay := r.filter((*move).isFollowed)
	var verifications []*verify.Verification
	for _, m := range underWay {
		verifications = append(verifications, m.verification)
	}
	verify.Follow(ctx, r.env, verifications)
	if ctx.Err() != nil {
		return
	}
	for _, m := range underWay {
		before := *m.record
		r.takeInRead(ctx, m)
		r.markOverdue(ctx, m)
		if r.Apply && !m.BoundAt.IsZero() {
			r.announceAndSave(ctx, m, before)
		}
	}
	for _, m := range underWay {
		if m.State == Done && m.wantedElsewhere {
			r.blockForEarlierMigration(m)
		}
	}
	r.stopAfterFailure()
	if r.stopped != "" {
		r.stop(r.stopped)
	}
	r.writeChanges(underWay...)
}

// takeInRead updates a shoot from the latest read of its verification.
func (r *run) takeInRead(ctx context.Context, m *move) {
	v := m.verification
	s := v.Latest
	isGone := errors.Is(v.Err, source.ErrNotFound)
	switch {
	case !isGone && (s == nil || s.Shoot == nil):
		r.readFailed(m, v.Err, kube.IsPermanent(v.Err))
		return
	case m.BoundAt.IsZero() && !m.record.wasBound(s):
		m.verification, m.Export, m.Stage = nil, "", ""
		r.postpone(m, m.bindErr)
		return
	case isGone:
		r.applyConclusion(m, conclusion{state: Failed, detail: "It no longer exists, so it cannot be verified.", hasEnded: true})
		return
	case m.BoundAt.IsZero():
		m.BoundAt = r.bindingTime(s)
		r.announceBinding(ctx, m)
	}
	if gap := s.Gap(inspect.InputShoot); gap != nil {
		if !errors.Is(gap.Err, source.ErrStageChanged) {
			r.readFailed(m, gap.Err, false)
		}
		// A shoot that an earlier run has bound may have failed since.
		r.hasFailedRead = r.hasFailedRead || v.Report == nil
		return
	}

	m.Stage, m.Progress = s.Stage(), 0
	if m.Stage.UnderWay() {
		m.Progress = s.LastOperation().Progress
	}
	m.previousRead, m.lastRead = m.lastRead, r.timestamp()
	// The API server may have come back while no run was watching.
	m.APIServerDown, m.isInError = s.APIServerIsDown(m.APIServerDown && !m.previousRead.IsZero()), hasErrors(s)
	if c := whyUnverifiable(m, s); c != nil {
		r.applyConclusion(m, *c)
		return
	}
	m.Counts, m.Affected = v.Report.Counts, v.Report.Affected()
	if v.Err == nil {
		m.rejections = 0
	}
	if v.Err != nil && !v.HasFailed() && !s.GardenletGaveUp() {
		r.readFailed(m, v.Err, v.HasEnded)
		return
	}
	r.applyConclusion(m, r.repairIfNeeded(m, r.awaitHealth(m, s, conclude(m.Item, v, r.env.Advisor(s)))))
}

// markOverdue raises the alarm for a shoot that takes too long. It is still followed, because gardenlet goes on.
func (r *run) markOverdue(ctx context.Context, m *move) {
	wasOverdue := m.Overdue
	if m.Overdue = m.State == Moving && m.isFollowed() && r.isOverdue(m); !m.Overdue {
		return
	}
	text := fmt.Sprintf("It has not ended within --shoot-timeout, %s.", r.ShootTimeout)
	if !strings.HasPrefix(m.Detail, text) {
		m.Detail = strings.TrimSpace(text + " " + m.Detail)
	}
	if s := m.verification.Latest; s != nil {
		m.Command = r.env.Advisor(s).Check()
	}
	if r.Apply && !wasOverdue {
		r.Observer.Alarm(r.timestamp(), m.Item)
		r.leaveEvent(ctx, m, true, "MachineStateOverdue", fmt.Sprintf("has waited more than %s for the migration to end.", r.ShootTimeout))
	}
}

func (r *run) applyConclusion(m *move, c conclusion) {
	m.set(c.state, strings.TrimSpace(c.detail), c.command)
	m.addWarnings(c.warnings...)
	m.isUnhealthy = c.isUnhealthy
	m.record.Final, m.HibernatedSince = c.isFinal, c.isHibernated
	if c.hasEnded {
		m.verification, m.EndedAt = nil, r.timestamp()
	}
}

// announceAndSave raises the alarm for a new failure, and writes a changed state into the folder.
func (r *run) announceAndSave(ctx context.Context, m *move, before Record) {
	switch {
	case m.State == Done:
		r.leaveEvent(ctx, m, false, "MachineStateVerified", "has verified the machines and the health of the shoot on "+m.To+".")
	case m.State != Failed:
		m.alarm = ""
	case m.alarm != m.Detail:
		if m.alarm == "" {
			r.leaveEvent(ctx, m, true, "MachineStateFailed",
				"has found a fault in the migration to "+m.To+". Its report has the next step.")
		}
		m.alarm = m.Detail
		r.Observer.Alarm(r.timestamp(), m.Item)
	}
	if recorded := before.Shoot; recorded.State == Failed && m.State != Failed {
		m.addWarnings("An alarm was raised earlier: " + recorded.Detail)
	}
	if m.State != before.Shoot.State || !m.isFollowed() || m.record.MachinesKept != before.MachinesKept {
		r.saveRecord(ctx, m)
	}
}

// readFailed keeps a failure that has been seen.
func (r *run) readFailed(m *move, err error, isPermanent bool) {
	r.hasFailedRead = true
	if m.State != Failed {
		m.Detail = fmt.Sprintf("Retrying: %v.", err)
	}
	if !r.Apply {
		r.outcome.Fail(err)
		return
	}
	if isPermanent {
		m.rejections++
	}
	if m.rejections < maxRejections {
		return
	}
	if m.State != Failed {
		m.Detail = fmt.Sprintf("It cannot be followed: %v.", err)
	}
	m.verification = nil
	r.outcome.Fail(err)
	r.stop(m.ID() + " cannot be followed")
}
