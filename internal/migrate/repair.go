package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// repairRetryInterval is the pause before a fault that has stayed the same is repaired again.
const repairRetryInterval = 30 * time.Second

// repairJob is one repair. It runs beside the polls, because it can wait for minutes, and other shoots may need one too.
type repairJob struct {
	// fault tells the reasons for two repairs apart.
	fault string
	log   func(step string)
	// done is closed once result and err are set.
	done   chan struct{}
	result *repair.Result
	err    error
	// collectedAt is when the polls have noticed its end. A read after that shows what it has left.
	collectedAt time.Time
}

func (j *repairJob) isRunning() bool { return j != nil && j.collectedAt.IsZero() }

// failure says what is left to do, or returns "".
func (j *repairJob) failure() string {
	switch {
	case j.err != nil:
		return source.DescribeError(j.err)
	case len(j.result.Errors) > 0:
		return source.DescribeError(j.result.Errors[0])
	case j.result.Found:
		return "something is left that needs a decision"
	default:
		return ""
	}
}

// Planned implements repair.Observer, as the next three do.
func (*repairJob) Planned(*inspect.Snapshot, *planner.Plan, bool) {}

func (j *repairJob) BackedUp(paths []string, _ string) error {
	j.log("Back up into " + strings.Join(paths, ", "))
	return nil
}

func (j *repairJob) Applied(step string) { j.log(step) }

func (j *repairJob) Waiting(step advice.Step) { j.log(step.Text) }

// repairIfNeeded takes the conclusion about a shoot that is followed. The first repair of a fault comes in place of its alarm.
func (r *run) repairIfNeeded(m *move, c conclusion) conclusion {
	v, last := m.verification, m.repair
	s, fault := v.Latest, string(v.Latest.Stage())+" "+c.detail
	switch {
	case !r.Apply || !r.Repair:
		return c
	case last.isRunning():
	case c.state != Failed || !v.HasFailed() || s.ReconciledSinceRestore():
		m.repair = nil
		return c
	case last == nil || last.fault != fault || (!c.hasEnded && r.env.Clock.Since(last.collectedAt) > repairRetryInterval):
		m.hasRepairFailed = last != nil && last.failure() != ""
		r.startRepair(m, fault, c.detail, recordToRepairFrom(v))
	default:
		return c
	}
	// After the restore, a loss has happened.
	if c.state == Failed && (m.alarm != "" || m.hasRepairFailed || s.Stage().IsIdle()) {
		return conclusion{state: Failed, detail: c.detail, command: c.command}
	}
	return conclusion{state: Moving, detail: "It is being repaired."}
}

// recordToRepairFrom returns "" unless the saved state lacks a machine that the migration is about to lose. A duplicate goes
// first, because it hides which of the missing machines were scaled down.
func recordToRepairFrom(v *verify.Verification) inspect.Source {
	s := v.Latest
	if !s.Saved() || slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return s.Harm(c) == inspect.HarmLoss }) {
		return ""
	}
	lacksOne := func(c *inspect.Copy) bool {
		return slices.ContainsFunc(v.Report.Machines, func(m verify.Machine) bool {
			return m.Fate == verify.Lost && v.Before.State.Machine(m.Name) != nil && (c == nil || c.State.Machine(m.Name) == nil)
		})
	}
	switch {
	case !lacksOne(s.Copy(inspect.SourceShootState)):
		return ""
	case !lacksOne(s.SafetyCopy()):
		return inspect.SourceSafetyCopy
	default:
		return inspect.SourceExport
	}
}

// startRepair takes "" for a repair that needs no record.
func (r *run) startRepair(m *move, fault, reason string, record inspect.Source) {
	env, key, export := r.env, m.key(), m.Export
	job := &repairJob{fault: fault, done: make(chan struct{})}
	job.log = func(step string) {
		now, entry := timestampOf(env), RepairStep{Namespace: key.Namespace, Name: key.Name, Step: step}
		// No write may keep a repair from saving VMs. If the folder is broken, the next change of a shoot reports that.
		_ = r.journal.add(now, Entry{Repair: &entry})
		r.Observer.Repairing(now, entry)
	}
	options := repair.Options{
		Selection: source.Selection{Namespace: key.Namespace, Name: key.Name},
		Apply:     true, IsUnattended: true, BackupDir: r.Folder.BackupsPath(), Timeout: r.Timeout, Observer: job,
	}
	if m.isFollowed() {
		options.Before = m.verification.Export.Copy()
	}
	r.writeChanges(m)
	m.repair = job
	job.log("Begin, because of this: " + strings.TrimSuffix(reason, "."))
	r.background.Go(func() {
		defer close(job.done)
		if record == inspect.SourceExport {
			options.Exports, job.err = store.ReadExports(export, false, nil)
		} else {
			options.Plan.From = record
		}
		if job.err == nil {
			job.result, job.err = repair.Run(r.repairsContext, env, options)
		}
		if failure := job.failure(); failure != "" {
			job.log("End, unfinished: " + failure)
		} else {
			job.log("End")
		}
	})
}

// collectRepairs takes in the repairs that have ended.
func (r *run) collectRepairs() {
	for _, m := range r.filter(func(m *move) bool { return m.repair.isRunning() }) {
		select {
		case <-m.repair.done:
		default:
			continue
		}
		job := m.repair
		job.collectedAt, m.due = r.env.Clock.Now(), true
		if job.result != nil {
			m.repairWarnings = append(m.repairWarnings, job.result.Warnings...)
			m.addWarnings(job.result.Warnings...)
		}
		if errors.Is(job.err, context.Canceled) {
			r.outcome.Fail(fmt.Errorf("the repair of %s is not finished, so run this command again at once", m.ID()))
		}
	}
}
