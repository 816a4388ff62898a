package migrate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// assessment says whether a shoot can be bound now.
type assessment struct {
	// State is Ready, Waiting or Blocked.
	State State
	// Destination is the best one, also if the shoot is blocked.
	Destination     *inspect.Destination
	Verdict         validate.Verdict
	Detail, Command string
	Warnings        []string
	// IsLastResort is true if the scheduler would not choose the destination.
	IsLastResort bool
	// IsRepairable is true if a repair without a record is the remedy of every error that does not pass by itself.
	IsRepairable bool

	// NeedsRepair, AwaitsGuard and Outage say why a shoot is Waiting, and Err why it is Blocked.
	NeedsRepair, AwaitsGuard bool
	Outage, Err              error
	Guard                    Guard
}

// assess checks the shoot for each destination, and takes the best that does not block it: one that the scheduler
// would accept, then by verdict, then by room.
// If failOn is Warning, a warning blocks the shoot too. A nil destination leaves out the rules about it.
func assess(s *inspect.Snapshot, destinations []*inspect.Destination, options validate.Options,
	failOn validate.Severity, timing Timing, now time.Time) assessment {
	reports := map[*inspect.Destination]*validate.Report{}
	for _, d := range destinations {
		options.Destination = d
		reports[d] = validate.Check(s, options)
	}
	failsOnWarning := func(report *validate.Report) bool {
		return failOn == validate.Warning && report.Has(validate.Warning)
	}
	rank := func(d *inspect.Destination) int {
		if report := reports[d]; failsOnWarning(report) {
			return 2*report.Verdict.Rank() + 1
		}
		return 2 * reports[d].Verdict.Rank()
	}
	group := func(d *inspect.Destination) int {
		switch report := reports[d]; {
		case report.Verdict == validate.Stop && isRepairable(report, options.Advisor):
			return 2
		case report.Verdict == validate.Unknown || report.Verdict == validate.Stop:
			return 3
		case schedulerObjects(report):
			return 1
		default:
			return 0
		}
	}
	best := slices.MinFunc(destinations, func(x, y *inspect.Destination) int {
		return cmp.Or(cmp.Compare(group(x), group(y)), cmp.Compare(rank(x), rank(y)), cmp.Compare(room(y), room(x)))
	})
	report := reports[best]
	a := assessment{
		State: Ready, Destination: best, Verdict: report.Verdict, Warnings: warnings(report), IsLastResort: schedulerObjects(report),
	}

	switch report.Verdict {
	case validate.Go:
		reason, err := timing.WhyNotNow(s.Shoot, now)
		switch {
		case failsOnWarning(report):
			a.State, a.Detail, a.Command = Blocked, "It has warnings, and --fail-on is warning.", checkCommand(options.Advisor, best)
		case err != nil:
			a.State, a.Detail = Blocked, "It is not known when it can move: "+err.Error()
		case reason != "":
			a.State, a.Detail = Waiting, reason
		}
	case validate.Wait:
		a.State, a.Detail = Waiting, describeErrors(report)
	case validate.Unknown:
		a.State, a.Command = Blocked, report.Command
		a.Detail = "There is no verdict: " + report.Unknown + ". " + strings.TrimSuffix(report.Remedy, " "+report.Command)
	default:
		all := make([]*validate.Report, len(destinations))
		for i, d := range destinations {
			all[i] = reports[d]
		}
		a.State, a.Detail, a.Command = Blocked, describeErrors(all...), cmp.Or(remedyCommand(report), checkCommand(options.Advisor, best))
		a.IsRepairable = isRepairable(report, options.Advisor)
	}
	return a
}

func isRepairable(report *validate.Report, advisor validate.Advisor) bool {
	repair := advisor.Repair("")
	return remedyCommand(report) == repair && !slices.ContainsFunc(report.Findings, func(f validate.Finding) bool {
		return f.Severity == validate.Error && !f.Transient && f.Command != repair
	})
}

// schedulerObjects also counts a suppressed finding, which lets a shoot go there only if no other seed fits.
func schedulerObjects(report *validate.Report) bool {
	return slices.ContainsFunc(slices.Concat(report.Findings, report.Suppressed), func(f validate.Finding) bool {
		return f.Rule == validate.DestinationNotReady && !f.Transient
	})
}

// room is the number of shoots that the seed can still take. Of seeds without a limit, the emptiest has the most.
func room(d *inspect.Destination) int64 {
	if d == nil || d.Seed == nil {
		return math.MinInt32
	}
	if allocatable, limited := d.Seed.Status.Allocatable[gardencorev1beta1.ResourceShoots]; limited {
		return allocatable.Value() - int64(d.Hosted)
	}
	return math.MaxInt32 - int64(d.Hosted)
}

func describeFinding(f validate.Finding) string { return f.Rule + ": " + f.Message }

// describeErrors has each error once, however many destinations share it.
func describeErrors(reports ...*validate.Report) string {
	var texts []string
	for _, report := range reports {
		for _, f := range report.Findings {
			if f.Severity == validate.Error && !slices.Contains(texts, describeFinding(f)) {
				texts = append(texts, describeFinding(f))
			}
		}
	}
	return strings.Join(texts, " ")
}

func warnings(report *validate.Report) (texts []string) {
	for _, f := range report.Findings {
		if f.Severity == validate.Warning {
			texts = append(texts, describeFinding(f))
		}
	}
	for _, f := range report.Suppressed {
		texts = append(texts, "suppressed "+describeFinding(f))
	}
	return texts
}

// remedyCommand returns the command of the first error that is not temporary, or "".
func remedyCommand(report *validate.Report) string {
	for _, f := range report.Findings {
		if f.Severity == validate.Error && !f.Transient {
			return f.Command
		}
	}
	return ""
}

func checkCommand(advisor validate.Advisor, d *inspect.Destination) string {
	if d == nil {
		return advisor.OnSameInput("check")
	}
	return advisor.OnSameInput("check", words.Flag("--to", d.Name)...)
}
