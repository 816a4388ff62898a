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
		before := m.Item
		r.takeInRead(m)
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
	if r.report.Stopped != "" {
		r.stop(r.report.Stopped)
	}
}

// takeInRead updates a shoot from the latest read of its verification.
func (r *run) takeInRead(m *move) {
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
	r.applyConclusion(m, conclude(m.Item, v, r.env.Advisor(s)))
}

func (r *run) applyConclusion(m *move, c conclusion) {
	m.set(c.state, strings.TrimSpace(c.detail), c.command)
	m.Warnings = append(m.Warnings, c.warnings...)
	m.record.Final, m.HibernatedSince = c.isFinal, c.isHibernated
	if c.hasEnded {
		m.verification, m.EndedAt = nil, r.timestamp()
	}
}

// announceAndSave raises the alarm for a new failure, and writes a changed state into the folder.
func (r *run) announceAndSave(ctx context.Context, m *move, before Item) {
	if m.State == Failed && (before.State != Failed || before.Detail != m.Detail) {
		r.Observer.Alarm(m.Item)
	}
	if recorded := m.record.Shoot; recorded.State == Failed && m.State != Failed {
		// A failure that an earlier run has recorded stays until the shoot has been read.
		if m.Counts == nil {
			return
		}
		m.Warnings = append(m.Warnings, "An alarm was raised, and has ended: "+recorded.Detail)
	}
	if m.State != m.record.Shoot.State || !m.isFollowed() {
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
