package migrate

import (
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// history is what the entries of a journal add up to.
type history struct {
	runs []RunReport
	// warnings are those of the last run.
	warnings []string
	shoots   map[source.Key]*shootHistory
	// latest is the time of the last entry.
	latest time.Time
}

type shootHistory struct {
	// item is that of the last entry.
	item     Item
	timeline timeline
	repairs  []Repair
}

func (h *history) add(e Entry) {
	h.latest = e.Time
	switch {
	case e.Run != nil:
		h.runs, h.warnings = append(h.runs, RunReport{StartedAt: e.Time, Invocation: *e.Run}), nil
	case e.Shoot != nil:
		key := e.Shoot.key()
		if h.shoots == nil {
			h.shoots = map[source.Key]*shootHistory{}
		}
		if h.shoots[key] == nil {
			h.shoots[key] = &shootHistory{}
		}
		h.shoots[key].item = *e.Shoot
		h.shoots[key].timeline.add(e)
	case e.Repair != nil:
		if shoot := h.shoots[source.Key{Namespace: e.Repair.Namespace, Name: e.Repair.Name}]; shoot != nil {
			shoot.repairs = append(shoot.repairs, Repair{Time: e.Time, Step: e.Repair.Step})
		}
	case e.Warning != "":
		h.warnings = append(h.warnings, e.Warning)
	case e.End != nil && len(h.runs) > 0:
		last := &h.runs[len(h.runs)-1]
		last.EndedAt, last.End = e.Time, *e.End
	}
}

// report has every shoot of the history, those of order first. The history must have a run.
func (h *history) report(order []source.Key) *Report {
	last := h.runs[len(h.runs)-1]
	report := &Report{
		APIVersion: inspect.ExportAPIVersion, Kind: ReportKind, StartedAt: h.runs[0].StartedAt, EndedAt: h.latest,
		Running: last.EndedAt.IsZero(), Stopped: last.Stopped, Runs: slices.Clone(h.runs),
		Warnings: append([]string{}, h.warnings...), Errors: append([]string{}, last.Errors...), Items: []Item{},
	}
	isListed := map[source.Key]bool{}
	for _, key := range slices.Concat(order, sortedKeys(h.shoots)) {
		shoot := h.shoots[key]
		if shoot == nil || isListed[key] {
			continue
		}
		isListed[key] = true
		item := shoot.item
		item.Repairs = slices.Clone(shoot.repairs)
		item.StageSeconds, item.APIServerAwaySeconds = shoot.timeline.seconds()
		report.Items = append(report.Items, item)
		// A shoot can have been bound by hand, or by a release that kept no journal.
		if !item.BoundAt.IsZero() && item.BoundAt.Before(report.StartedAt) {
			report.StartedAt = item.BoundAt
		}
	}
	return report
}
