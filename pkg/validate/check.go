package validate

import (
	"cmp"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are the question that Check answers.
type Options struct {
	// Now is the time to judge timeouts by. Zero means the present.
	Now time.Time
	// Strict makes a duplicate an error where only a later gardenlet would read it.
	Strict bool
	// Destination adds the question whether the shoot can go to that seed now.
	Destination *inspect.Destination
	// Suppress names rules whose findings do not count.
	Suppress []string
}

// Check applies every rule. For an idle shoot it asks whether a migration would keep every machine, and
// for a migrating one whether the restore will bring every machine back.
func Check(s *inspect.Snapshot, options Options) *Report {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	subject := newSubject(s, options)
	report := &Report{
		Findings: []Finding{}, Suppressed: []Finding{}, Skipped: []Skip{},
		Passed: []string{}, Failed: []string{}, NotApplicable: []string{}, Size: subject.size, Machines: summarize(subject.forecast),
	}
	if judged := cmp.Or(subject.forecast.Copy, subject.backup); judged != nil {
		report.Source = judged.Source
	}
	var hits []*hit
	for i := range registry {
		rule := &registry[i]
		r := &run{subject: subject, rule: rule}
		if subject.inScope(rule.Scope) {
			rule.check(r)
		} else {
			r.notApplicable = true
		}
		if r.skipped != "" {
			report.Skipped = append(report.Skipped, Skip{Rule: rule.Name, Reason: r.skipped})
		}
		switch {
		case len(r.hits) > 0:
			hits = append(hits, r.hits...)
		case r.skipped != "":
		case r.notApplicable:
			report.NotApplicable = append(report.NotApplicable, rule.Name)
		default:
			report.Passed = append(report.Passed, rule.Name)
		}
	}
	// Suppressing a finding suppresses what it explains.
	hits = fold(hits)
	for _, f := range merge(hits) {
		if slices.Contains(options.Suppress, f.Rule) {
			report.Suppressed = append(report.Suppressed, f)
		} else {
			report.Findings, report.Failed = append(report.Findings, f), append(append(report.Failed, f.Rule), f.Folded...)
		}
	}
	slices.Sort(report.Failed)
	report.Failed = slices.Compact(report.Failed)
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity.rank(), a.Severity.rank()) })
	report.Verdict, report.Unknown = subject.verdict(hits)
	return report
}

func (s *subject) inScope(scope Scope) bool {
	switch scope {
	case ScopeStart:
		return !s.Stage().UnderWay() && s.Stage() != inspect.StageLiveMigrating
	case ScopeMigration:
		return s.Stage().UnderWay() || s.Stage() == inspect.StageUnknown
	case ScopeDestination:
		return s.Destination != nil
	default:
		return true
	}
}

// verdict also returns the reason if it is Unknown.
func (s *subject) verdict(hits []*hit) (Verdict, string) {
	var waits, explained bool
	var doubt string
	for _, h := range hits {
		explained = explained || h.severity == Error || h.doubt != ""
		switch {
		case slices.Contains(s.Suppress, h.rule.Name):
		case h.severity == Error && !h.transient:
			return Stop, ""
		case h.severity == Error:
			waits = true
		default:
			doubt = cmp.Or(doubt, h.doubt)
		}
	}
	switch unread := cmp.Or(s.failedRead(), s.forecast.Unseen); {
	case unread != "":
		return Unknown, unread
	// Before the save, objects that are changing may be short of machines for a moment.
	case waits && (doubt == "" || !s.forecast.Saved):
		return Wait, ""
	case doubt != "":
		return Unknown, doubt
	case !s.forecast.Clean() && !explained:
		return Unknown, "not every machine is known to come back"
	default:
		return Go, ""
	}
}

// failedRead returns the first input that was asked for and could not be read, or "".
func (s *subject) failedRead() string {
	for _, gap := range s.Gaps {
		if gap.Failed {
			return gap.Reason
		}
	}
	if s.Destination != nil && len(s.Destination.Failures) > 0 {
		return s.Destination.Failures[0]
	}
	return ""
}
