package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Summarize counts what a sweep has covered, so that a property which no schedule has put to the test shows.
func Summarize(results []Result) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(name string, count func(Result) int) {
		total := 0
		for _, r := range results {
			total += count(r)
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\n", name, total)
	}
	answers := func(matches func(Answer) bool) func(Result) int {
		return func(r Result) int {
			return len(slices.DeleteFunc(slices.Clone(r.Answers), func(a Answer) bool { return !matches(a) }))
		}
	}

	row("Schedules", func(Result) int { return 1 })
	row("  with the real machine-controller-manager", func(r Result) int { return oneIf(r.RealMCM) })
	row("  that break a property", func(r Result) int { return oneIf(len(r.Violations) > 0) })
	row("  that could not be carried out", func(r Result) int { return oneIf(r.Err != nil) })
	row("Events planned", func(r Result) int { return len(r.Events) })
	row("  that happened", func(r Result) int { return len(r.Happened) })
	row("Schedules with the webhooks up", func(r Result) int { return oneIf(r.isGuarded()) })
	row("  with damaged state", func(r Result) int { return oneIf(r.isGuarded() && len(r.Damage) > 0) })
	row("  VMs lost", func(r Result) int { return oneIf(r.isGuarded()) * len(r.Losses()) })
	row("Schedules without them, or with a role down at the wrong moment", func(r Result) int { return oneIf(!r.isGuarded()) })
	row("  with damaged state", func(r Result) int { return oneIf(!r.isGuarded() && len(r.Damage) > 0) })
	row("  with a loss", func(r Result) int { return oneIf(!r.isGuarded() && len(r.Losses()) > 0) })
	row("  VMs lost", func(r Result) int { return oneIf(!r.isGuarded()) * len(r.Losses()) })
	row("Green answers", answers(func(a Answer) bool { return a.isGreen() }))
	row("Schedules with a go after the last fault", func(r Result) int {
		return oneIf(slices.ContainsFunc(r.greenAnswers(), func(a Answer) bool { return a.Verb == "check" && a.Began.After(r.LastFault) }))
	})
	row("Answers while a machine was missing", answers(func(a Answer) bool { return a.Verb != "export" && len(a.Missing) > 0 }))
	row("  without the Nodes", answers(func(a Answer) bool { return a.Verb != "export" && len(a.Missing) > 0 && a.WasBlind }))
	row("Commands killed", answers(func(a Answer) bool { return a.Code == killed }))
	row("Schedules with only retries and restarts", func(r Result) int { return oneIf(r.IsHealthy()) })
	row("  repairs in them", func(r Result) int {
		return oneIf(r.IsHealthy()) * answers(func(a Answer) bool { return a.Verb == "repair" })(r)
	})
	row("Schedules with migrate --repair and no operator", func(r Result) int { return oneIf(r.Unattended) })
	row("  in which it has repaired", func(r Result) int { return oneIf(r.Unattended && r.RepairWrote) })
	row("  of those, without the webhooks", func(r Result) int { return oneIf(r.Unattended && r.RepairWrote && len(r.Guards) == 0) })
	row("Schedules with a stale Node, or one that was joined by hand", func(r Result) int { return oneIf(r.Shoot == StaleNode || r.Shoot == JoinedByHand) })
	row("Schedules with a changed zone or pool", func(r Result) int { return oneIf(r.Shoot.hasEmptyPool() || r.Shoot == LostZone) })
	row("Schedules in which two operators have repaired", func(r Result) int { return oneIf(r.TwoOperators && r.RepairWrote) })
	row("Repairs with the Nodes of another landscape", answers(func(a Answer) bool { return a.WasMisled }))
	row("Schedules compared with a run without any repair", func(r Result) int { return oneIf(r.WasCompared) })
	row("Schedules that end with the controller stopped", func(r Result) int { return oneIf(r.EndsStopped) })
	row("Schedules with a denial", func(r Result) int { return oneIf(len(r.Denials) > 0) })
	row("VMs without a Machine at the real controller's start", func(r Result) int { return oneIf(r.RealMCM) * len(r.predicted()) })
	row("  VMs that it deleted as orphans", func(r Result) int { return oneIf(r.RealMCM) * len(r.Losses().Orphans()) })
	row("Surplus machines whose drain it skipped", func(r Result) int { return len(r.Raced()) })
	_ = table.Flush()

	points := map[string]bool{}
	for _, r := range results {
		for point, isInterrupted := range r.Points {
			points[point] = points[point] || isInterrupted
		}
	}
	missed := slices.DeleteFunc(slices.Sorted(maps.Keys(points)), func(point string) bool { return points[point] })
	fmt.Fprintf(&text, "Of %d kinds of write, %d were interrupted.\n", len(points), len(points)-len(missed))
	// A short run misses most kinds.
	if len(missed) < len(points)/2 {
		fmt.Fprintf(&text, "Never interrupted:\n  %s\n", strings.Join(missed, "\n  "))
	}
	return text.String()
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// predicted returns the Machine names of the VMs that had no Machine at some start.
func (h *History) predicted() map[string]bool {
	names := map[string]bool{}
	for _, start := range h.Starts {
		for _, vm := range start.Orphans {
			names[vm.Machine] = true
		}
	}
	return names
}
