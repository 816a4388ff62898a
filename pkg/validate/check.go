package validate

import (
	"cmp"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options configure Check.
type Options struct {
	// Now is the time that timeouts are measured against. Zero means the current time.
	Now time.Time
	// Strict makes a duplicate an error even if only a later gardenlet version would read it.
	Strict bool
	// Destination also checks whether the shoot can be migrated to that seed now.
	Destination *inspect.Destination
	// Suppress names rules whose findings do not count for the verdict.
	Suppress []string
}

// Check applies every rule. For an idle shoot it checks whether a migration would keep every machine.
// For a migrating shoot it checks whether every machine will be restored.
func Check(s *inspect.Snapshot, options Options) *Report {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	subject := newSubject(s, options)
	report := &Report{
		Findings: []Finding{}, Suppressed: []Finding{}, Skipped: []Skip{},
		Passed: []string{}, Failed: []string{}, NotApplicable: []string{}, Size: subject.size, Machines: countMachines(subject.forecast),
	}
	if checked := cmp.Or(subject.forecast.Copy, subject.backup); checked != nil {
		report.Source = checked.Source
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
		switch {
		case len(r.hits) > 0:
			hits = append(hits, r.hits...)
			if r.skipped != "" {
				report.Partial = append(report.Partial, Skip{Rule: rule.Name, Reason: r.skipped})
			}
		case r.skipped != "":
			report.Skipped = append(report.Skipped, Skip{Rule: rule.Name, Reason: r.skipped})
		case r.notApplicable:
			report.NotApplicable = append(report.NotApplicable, rule.Name)
		default:
			report.Passed = append(report.Passed, rule.Name)
		}
	}
	// Suppressing a finding also suppresses the findings that it causes.
	hits = fold(hits)
	for _, f := range merge(hits) {
		if slices.Contains(options.Suppress, f.Rule) {
			report.Suppressed = append(report.Suppressed, f)
		} else {
			report.Findings = append(report.Findings, f)
			report.Failed = append(report.Failed, f.Rule)
			report.Failed = append(report.Failed, f.Folded...)
		}
	}
	slices.Sort(report.Failed)
	report.Failed = slices.Compact(report.Failed)
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity.rank(), a.Severity.rank()) })
	report.Verdict, report.Unknown = subject.verdict(hits)
	if report.Verdict == Go && subject.forecast.CopyOnly {
		report.Verdict, report.CopyOnly = Unknown, true
		report.Unknown = "no errors in this copy. The shoot itself was not read, so this is not a verdict on a migration"
	}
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
	var hasTransientError, explained bool
	var unknownReason string
	for _, h := range hits {
		explained = explained || h.severity == Error || h.unknownReason != ""
		switch {
		case slices.Contains(s.Suppress, h.rule.Name):
		case h.severity == Error && !h.transient:
			return Stop, ""
		case h.severity == Error:
			hasTransientError = true
		default:
			unknownReason = cmp.Or(unknownReason, h.unknownReason)
		}
	}
	unread := cmp.Or(s.failedRead(), s.forecast.Unseen)
	switch {
	case unread != "":
		return Unknown, unread
	// Before the save, machines can be missing for a moment while the objects are changing.
	case hasTransientError && (unknownReason == "" || !s.forecast.Saved):
		return Wait, ""
	case unknownReason != "":
		return Unknown, unknownReason
	case !s.forecast.Clean() && !explained:
		return Unknown, "it is not known whether every machine will be restored"
	default:
		return Go, ""
	}
}

// failedRead returns the reason for the first requested input that could not be read, or "".
func (s *subject) failedRead() string {
	if gap := s.FailedGap(); gap != nil {
		return gap.Reason
	}
	if s.Destination != nil && len(s.Destination.Failures) > 0 {
		return s.Destination.Failures[0]
	}
	return ""
}
