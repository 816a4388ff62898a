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
	// Suppress names rules whose findings do not count for the verdict. Unless every known machine comes back or
	// is gone, every error counts. A verdict that a finding makes unknown stays unknown.
	Suppress []string
	// Advisor words the commands. If it is nil, they are for a current context that is the garden.
	Advisor Advisor
}

// Check applies every rule. For an idle shoot it checks whether a migration would keep every machine.
// For a migrating shoot it checks whether every machine will be restored.
func Check(s *inspect.Snapshot, options Options) *Report {
	subject := newSubject(s, s.Forecast(), options)
	report := &Report{
		Findings: []Finding{}, Suppressed: []Finding{}, Skipped: []Skip{},
		Passed: []string{}, Failed: []string{}, NotApplicable: []string{}, Size: subject.size(), Machines: countMachines(subject.forecast),
		Record: subject.forecast.Evidence.Record,
	}
	if checked := cmp.Or(subject.forecast.Copy, subject.backup); checked != nil {
		report.Source = checked.Source
	}
	var hits []*hit
	for i := range registry {
		rule := &registry[i]
		r := subject.apply(rule, hits)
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
		if subject.suppresses(f.Rule, f.Severity) {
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
	subject.judge(report, hits)
	return report
}

// Findings applies only the rules that include picks, and returns what they find, in the order of Rules. It gives no
// verdict, and suppresses nothing. forecast is that of s.
func Findings(s *inspect.Snapshot, forecast *inspect.Forecast, options Options, include func(*Rule) bool) []Finding {
	subject := newSubject(s, forecast, options)
	var hits []*hit
	for i := range registry {
		if rule := &registry[i]; include(rule) {
			hits = append(hits, subject.apply(rule, hits).hits...)
		}
	}
	return merge(fold(hits))
}

func (s *subject) apply(rule *Rule, earlier []*hit) *run {
	r := &run{subject: s, rule: rule, earlier: earlier}
	if r.applies(s.inScope(rule.Scope)) {
		rule.check(r)
	}
	return r
}

func (s *subject) inScope(scope Scope) bool {
	switch scope {
	case ScopeStart:
		return !s.Stage().UnderWay() && !s.Stage().IsLive()
	case ScopeMigration:
		return s.Stage().UnderWay() || !s.Stage().IsKnown()
	case ScopeDestination:
		return s.Destination != nil
	default:
		return true
	}
}
