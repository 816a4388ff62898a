package validate

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Verdict is the answer for one shoot.
type Verdict string

// The verdicts.
const (
	// Go means that every input that decides was read, a record is complete, every machine is kept, and nothing
	// blocks the migration.
	Go Verdict = "go"
	// Wait means that every error is temporary.
	Wait Verdict = "wait"
	// Unknown means that no permanent error was found, but information that the verdict needs is missing.
	Unknown Verdict = "unknown"
	// Stop means that a migration would lose machines or get stuck.
	Stop Verdict = "stop"
)

// Rank orders verdicts from Go, the lowest, to Stop.
func (v Verdict) Rank() int { return slices.Index([]Verdict{Go, Wait, Unknown, Stop}, v) }

// Finding is one problem that a rule has found.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Transient says that the problem is expected to end without intervention.
	Transient bool `json:"transient"`
	// Message says what is wrong, and how it would affect a migration.
	Message string `json:"message"`
	// Remedy is the next step. It ends with Command, if there is one.
	Remedy  string `json:"remedy"`
	Command string `json:"command,omitempty"`
	// Objects are the affected objects, as Kind/name.
	Objects []string `json:"objects"`
	// Folded names the other rules that fired for the same cause.
	Folded []string `json:"folded,omitempty"`
}

// Skip is a rule that could not be applied, or only partly.
type Skip struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Report is the result of Check.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Unknown is the reason for the verdict Unknown.
	Unknown string `json:"unknown,omitempty"`
	// Remedy is the step that settles it. It ends with Command, if there is one.
	Remedy  string `json:"remedy,omitempty"`
	Command string `json:"command,omitempty"`
	// IsIncomplete is true if the reason is an input that was not read.
	IsIncomplete bool `json:"-"`
	// CopyOnly is true if that is the only reason: a stored copy was checked without its Shoot, and has no errors.
	CopyOnly bool `json:"copyOnly,omitempty"`
	// Machines counts the machines by what the migration does to them.
	Machines MachineCounts `json:"forecast"`
	// Source is the copy that the state rules have checked. It is empty if there is none.
	Source inspect.Source `json:"source,omitempty"`
	// Record is the complete record that the forecast rests on. It is empty if there is none, or none is needed.
	Record inspect.Source `json:"record,omitempty"`
	// Findings are sorted worst first.
	Findings []Finding `json:"findings"`
	// Suppressed findings do not count for the verdict.
	Suppressed    []Finding `json:"suppressed"`
	Skipped       []Skip    `json:"skipped"`
	Passed        []string  `json:"passed"`
	Failed        []string  `json:"failed"`
	NotApplicable []string  `json:"notApplicable"`
	// Partial has the rules with findings that lacked a part of their input, and so may have more.
	Partial []Skip `json:"partial,omitempty"`
	// Size is nil if there is no copy to compute it from.
	Size *SizeEstimate `json:"size,omitempty"`
}

// MachineCounts counts the machines of an [inspect.Forecast] by their fate.
type MachineCounts struct {
	ComeBack int `json:"comeBack"`
	// AtRisk counts the machines of ComeBack that may be deleted afterwards: surplus, unhealthy or hibernated ones.
	AtRisk   int `json:"atRisk"`
	Lost     int `json:"lost"`
	Replaced int `json:"replaced"`
	Stuck    int `json:"stuck"`
	Gone     int `json:"gone"`
	Unknown  int `json:"unknown"`
}

func countMachines(forecast *inspect.Forecast) (counts MachineCounts) {
	for i := range forecast.Machines {
		m := &forecast.Machines[i]
		switch m.Fate {
		case inspect.FateComesBack:
			counts.ComeBack++
			if m.IsAtRisk() {
				counts.AtRisk++
			}
		case inspect.FateLost:
			counts.Lost++
		case inspect.FateReplaced:
			counts.Replaced++
		case inspect.FateStuck:
			counts.Stuck++
		case inspect.FateGone:
			counts.Gone++
		case inspect.FateUnknown:
			counts.Unknown++
		}
	}
	return counts
}

// Has reports whether a finding is at least that severe.
func (r *Report) Has(severity Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.AtLeast(severity) })
}
