package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/text/words"
)

// judge takes the worst of what the replicas say, since a request can go to any of them.
func (in *installation) judge(reports []probe.Report, revision string, now time.Time) {
	current := slices.DeleteFunc(slices.Clone(reports), func(r probe.Report) bool { return !r.IsCurrent(now) })
	if len(current) == 0 {
		in.judgeSilence(reports, now)
		return
	}
	in.Replicas, in.ProbedAt = len(current), slices.MinFunc(current, byTime).Time
	in.Modes = distinct(current, func(r probe.Report) string { return r.Mode })
	in.Versions = distinct(current, func(r probe.Report) string { return r.Version })
	if others := slices.DeleteFunc(slices.Clone(in.Modes), func(mode string) bool { return mode == "enforce" }); len(others) > 0 {
		in.add(Unguarded, fmt.Sprintf("The webhook is in mode %s, in which it denies nothing.", strings.Join(others, " and ")),
			"Set the chart's value mode to enforce.")
	}
	in.judgeCalled(slices.DeleteFunc(slices.Clone(current), func(r probe.Report) bool { return r.Revision != revision }))
	if peers := worst(current, func(r probe.Report) probe.Check { return r.Peers }); peers.Answer == probe.No {
		in.lookAtPods(Unguarded, "A replica allows requests unchecked, because it cannot read its cluster: "+peers.Cause+".",
			"Check the network policies and the node of that pod, or delete it")
	}
	switch reads := worst(current, func(r probe.Report) probe.Check { return r.ReadsCluster }); reads.Answer {
	case probe.Yes:
	case probe.No:
		in.add(Unguarded, "The webhook allows what it cannot check, and "+reads.Cause+".", "Apply the chart again, which has its roles.")
	default:
		in.lookAtPods(Unknown, "The webhook could not check its own permissions: "+reads.Cause+".", "Read the log of its pods")
	}
	if in.role == probe.Garden {
		in.judgeSafetyCopies(worst(current, func(r probe.Report) probe.Check { return r.SafetyCopies }))
	} else {
		in.judgeGarden(worst(current, func(r probe.Report) probe.Check { return r.ReadsGarden }))
	}
}

func (in *installation) judgeSilence(reports []probe.Report, now time.Time) {
	const remedy = "See whether its pods are ready, and read their log"
	var last probe.Report
	if len(reports) > 0 {
		last = slices.MaxFunc(reports, byTime)
	}
	if last.Time.IsZero() {
		in.lookAtPods(Unknown, "No replica of the webhook has reported yet.", remedy)
		return
	}
	if last.Stopped {
		in.Called = probe.No
		in.lookAtPods(Unguarded, fmt.Sprintf("The last replica of the webhook stopped %s ago.", words.Age(last.Time, now)), remedy)
		return
	}
	in.lookAtPods(Unknown, "No replica of the webhook has reported for "+words.Age(last.Time, now)+", so it is probably down.", remedy)
}

// judgeCalled takes the reports on the configuration as it is now.
func (in *installation) judgeCalled(reports []probe.Report) {
	if len(reports) == 0 {
		in.gaps = append(in.gaps, Gap{
			Effect: Unknown, IsTemporary: true,
			Message: "The webhook configuration has changed since the last probe.", Remedy: fmt.Sprintf("Ask again in %s.", probe.Interval),
		})
		return
	}
	called := worst(reports, func(r probe.Report) probe.Check { return r.Called })
	switch in.Called = called.Answer; called.Answer {
	case probe.Yes:
	case probe.No:
		in.lookAtPods(Unguarded, "The API server does not reach the webhook: "+called.Cause+".",
			"Check its certificate against the caBundle, the network policies, and its pods")
	default:
		in.lookAtPods(Unknown, "It is not known whether the API server calls the webhook: "+called.Cause+".",
			"Let a rollout finish, or exempt "+probe.ObjectName+" from a policy that rejects it. To see the pods")
	}
}

func (in *installation) judgeGarden(check probe.Check) {
	const loss = " so it cannot tell an older copy of the state from the hand-over"
	switch in.ReadsGarden = check.Answer; check.Answer {
	case probe.Off:
		in.add(Weakened, "The webhook has no kubeconfig of the garden,"+loss+".", "Set the chart's value gardenKubeconfigSecret.")
	case probe.No:
		in.add(Weakened, "The webhook cannot read the garden,"+loss+": "+check.Cause+".", "Give it a kubeconfig that may get ShootStates.")
	}
}

func (in *installation) judgeSafetyCopies(check probe.Check) {
	switch in.SafetyCopies = check.Answer; check.Answer {
	case probe.Off:
		in.add(Weakened, "The webhook keeps no safety copies.", "Set the chart's value safetyCopies.enabled to true.")
	case probe.No:
		in.add(Weakened, "The webhook cannot keep safety copies: "+check.Cause+".", "Apply the chart again, which has their role.")
	}
}

func byTime(a, b probe.Report) int { return a.Time.Compare(b.Time) }

func distinct(reports []probe.Report, value func(probe.Report) string) []string {
	return slices.Compact(slices.Sorted(slices.Values(words.Map(reports, value))))
}

// worst returns the worst check of at least one report. An answer of a later release counts as unknown.
func worst(reports []probe.Report, of func(probe.Report) probe.Check) probe.Check {
	ranks := []probe.Answer{probe.Yes, probe.Off, probe.Unknown, probe.No}
	result := probe.Check{Answer: probe.Yes}
	for _, r := range reports {
		check := of(r)
		if !slices.Contains(ranks, check.Answer) {
			check = probe.Check{Answer: probe.Unknown, Cause: "this release of the plugin does not understand its report"}
		}
		if slices.Index(ranks, check.Answer) > slices.Index(ranks, result.Answer) {
			result = check
		}
	}
	return result
}
