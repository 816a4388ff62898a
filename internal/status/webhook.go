package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// installation is what is known about one webhook configuration, and the replicas behind it.
type installation struct {
	Webhook
	role probe.Role
	gaps []Gap
	// answered is true if the cluster could be asked.
	answered bool
	// pods is the command that lists its pods.
	pods string
}

func (in *installation) add(effect Effect, message, remedy string) {
	in.gaps = append(in.gaps, Gap{Effect: effect, Message: message, Remedy: remedy})
}

// lookAtPods adds a gap whose cause is to be found in the pods.
func (in *installation) lookAtPods(effect Effect, message, remedy string) {
	in.gaps = append(in.gaps, Gap{Effect: effect, Message: message, Remedy: remedy, Command: in.pods})
}

// findWebhook returns the cluster's best installation. Any one that denies is enough.
func (a *asker) findWebhook(ctx context.Context, cluster *kube.Client, row *Row) *installation {
	role := row.Role
	best := &installation{Webhook: unknownWebhook(role), role: role}
	configurations, err := kube.List(ctx, cluster, kube.ValidatingWebhookConfigurations, kube.Query{Labels: role.Selector()},
		apijson.Parse[probe.Configuration])
	switch {
	case err != nil:
		best.gaps, best.answered = []Gap{unread(err)}, kube.IsPermissionDenied(err)
		return best
	case len(configurations) == 0:
		best.Installed, best.Called, best.answered = probe.No, probe.No, true
		best.setParts(probe.No)
		best.add(Unguarded, fmt.Sprintf("The webhook's %s role is not installed, or its configuration was deleted.", role),
			"Install it, as docs/webhook.md describes.")
		return best
	}
	ranks := []probe.Answer{probe.No, probe.Unknown, probe.Yes}
	for i, configuration := range configurations {
		in := &installation{Webhook: unknownWebhook(role), role: role, answered: true, pods: a.podsCommand(row, configuration)}
		in.read(ctx, cluster, configuration)
		if i == 0 || slices.Index(ranks, guardedWith(in.gaps)) > slices.Index(ranks, guardedWith(best.gaps)) {
			best = in
		}
	}
	return best
}

func (in *installation) setParts(answer probe.Answer) {
	if in.role == probe.Garden {
		in.SafetyCopies = answer
	} else {
		in.Gate, in.ReadsGarden = answer, answer
	}
}

func (a *asker) podsCommand(row *Row, c *probe.Configuration) string {
	const label = "app.kubernetes.io/instance"
	cluster := row.Name
	if row.Role == probe.Garden {
		cluster = "RUNTIME"
	}
	return a.env.Advisor(&inspect.Snapshot{}).Kubectl(cluster, "get pods -A -l", words.ShellQuote(label+"="+c.Labels[label]))
}

func (in *installation) read(ctx context.Context, cluster *kube.Client, c *probe.Configuration) {
	const reapply = "Apply the chart again. Under Gardener, delete the configuration, which is then created again."
	in.Installed, in.Configuration = probe.Yes, c.Name
	if flaws := c.Flaws(in.role); len(flaws) > 0 {
		in.add(Unguarded, "The webhook configuration is not as the chart has it: "+strings.Join(flaws, "; ")+".", reapply)
	}
	if in.role == probe.Seed {
		in.Gate = probe.No
		if c.Flaw(probe.Gate) == "" {
			in.Gate = probe.Yes
		}
	}
	in.gaps = append(in.gaps, selectorGaps(ctx, cluster, in.role, c)...)

	ref, ok := c.Reports()
	if !ok {
		in.add(Unknown, "This release of the webhook does not probe itself.", "Upgrade its chart and its image.")
		return
	}
	if !c.HasChartsConditions() {
		in.add(Unknown, "The matchConditions of the webhook configuration have been edited.", reapply)
	}
	switch configMap, err := kube.Read(ctx, cluster, ref, apijson.Parse[corev1.ConfigMap]); {
	case err != nil:
		in.gaps = append(in.gaps, unread(err))
	case configMap == nil:
		in.add(Unknown, fmt.Sprintf("The ConfigMap %s/%s, in which the webhook reports, does not exist.", ref.Namespace, ref.Name),
			"Apply the chart again.")
	default:
		var reports []probe.Report
		for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
			reports = append(reports, probe.ParseReport(configMap.Data[key]))
		}
		in.judge(reports, c.Revision(), cluster.Now())
	}
}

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
	if len(reports) == 0 || slices.MaxFunc(reports, byTime).Time.IsZero() {
		in.lookAtPods(Unknown, "No replica of the webhook has reported yet.", remedy)
		return
	}
	last := slices.MaxFunc(reports, byTime)
	if last.Stopped {
		in.Called = probe.No
		in.lookAtPods(Unguarded, fmt.Sprintf("The last replica of the webhook stopped %s ago.", words.Age(last.Time, now)), remedy)
		return
	}
	in.lookAtPods(Unknown, fmt.Sprintf("No replica of the webhook has reported for %s, so it is probably down.", words.Age(last.Time, now)), remedy)
}

// judgeCalled takes the reports on the configuration as it is now.
func (in *installation) judgeCalled(reports []probe.Report) {
	if len(reports) == 0 {
		in.add(Unknown, "The webhook configuration has changed since the last probe.", fmt.Sprintf("Ask again in %s.", probe.Interval))
		return
	}
	called := worst(reports, func(r probe.Report) probe.Check { return r.Called })
	switch in.Called = called.Answer; called.Answer {
	case probe.Yes:
	case probe.No:
		in.lookAtPods(Unguarded, "The API server does not reach the webhook: "+called.Cause+".",
			"Check its certificate against the caBundle, the network policies, and its pods")
	default:
		in.lookAtPods(Unknown, "It is not known whether the API server calls the webhook: "+called.Cause+".", "Read the log of its pods")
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
		in.add(Weakened, "The webhook cannot keep safety copies: "+check.Cause+".", "Apply the chart again, which has their namespace and role.")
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

// unread is the gap for a request that has failed.
func unread(err error) Gap {
	gap := Gap{Effect: Unknown, Message: sentence(source.DescribeError(err)), Remedy: "Check the connection and your credentials, and ask again."}
	var wrongSeed *kube.WrongSeedError
	switch {
	case kube.IsPermissionDenied(err):
		gap.Remedy = "Bind the role machinestate-reader of deploy/rbac there."
	case kube.IsNoAccess(err), errors.As(err, &wrongSeed):
		gap.Remedy = "Name its context, as docs/access.md describes."
	case errors.Is(err, context.DeadlineExceeded):
		gap.Remedy = "Ask again, or with a longer --timeout."
	}
	return gap
}

func sentence(text string) string {
	runes := []rune(text)
	runes[0] = unicode.ToUpper(runes[0])
	return string(runes) + "."
}
