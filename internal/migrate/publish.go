package migrate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
)

// publish tells the journal, the report and the observer what has changed.
func (r *run) publish() {
	r.writeChanges(r.moves...)
	r.Observer.Changed(Progress{Items: r.items(), Now: r.timestamp(), Pause: r.pause()})
}

// writeChanges adds an entry for each of the shoots that has changed, and then saves the report, so that no kill leaves an
// old one. gardenlet's percentage alone is no change until the run ends.
func (r *run) writeChanges(moves ...*move) (isWritten bool) {
	var entries []Entry
	var isAhead bool
	r.journal.read(func(h *history) {
		isAhead = r.journal.isAhead
		for _, m := range moves {
			var known Item
			if shoot := h.shoots[m.key()]; shoot != nil {
				known = shoot.item
			}
			if !r.hasEnded {
				known.Progress = m.Progress
			}
			if item := m.journalItem(); !reflect.DeepEqual(known, item) {
				entries = append(entries, Entry{Shoot: &item, PreviousRead: m.previousRead})
			}
		}
	})
	return (len(entries) == 0 && !isAhead) || r.write(entries...)
}

// write ends the bindings if it fails.
func (r *run) write(entries ...Entry) (isWritten bool) {
	err := r.journal.add(r.timestamp(), entries...)
	if report := r.report(); err == nil && r.Apply && len(report.Items) > 0 {
		err = r.SaveReport(report)
	}
	if err != nil {
		r.folderFailed(err)
	}
	return err == nil
}

func (r *run) folderFailed(err error) {
	if !r.hasFolderFailed {
		r.hasFolderFailed = true
		r.outcome.Fail(err)
	}
	r.stopAfterFolderFailure()
}

func (r *run) stopAfterFolderFailure() { r.stop("the folder cannot be written") }

func (r *run) report() (report *Report) {
	var order []source.Key
	for _, m := range r.moves {
		order = append(order, m.key())
	}
	r.journal.read(func(h *history) { report, r.journal.isAhead = h.report(order), false })
	report.Applied, report.Dir, report.Repair = r.Apply, r.Folder.Path, r.Repair
	if !r.Apply {
		// The last run is this plan, which the folder will not have.
		report.Runs = report.Runs[:len(report.Runs)-1]
	}
	return report
}

// warn tells the user at once, because a run takes hours.
func (r *run) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	var isKnown bool
	r.journal.read(func(h *history) { isKnown = slices.Contains(h.warnings, text) })
	if isKnown {
		return
	}
	if r.Apply {
		r.Observer.Warning(r.timestamp(), text)
	} else {
		r.outcome.Warnings = append(r.outcome.Warnings, text)
	}
	// If the folder is broken, the next change of a shoot reports that.
	_ = r.journal.add(r.timestamp(), Entry{Warning: text})
}

// leaveEvent does not keep the polls waiting.
func (r *run) leaveEvent(ctx context.Context, m *move, isWarning bool, reason, message string) {
	event := kube.ShootEvent{Shoot: m.key(), UID: m.UID, IsWarning: isWarning, Reason: reason, Message: "kubectl machinestate " + message}
	garden := r.env.Access.Garden
	r.background.Go(func() { garden.LeaveEvent(ctx, event) })
}
