package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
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
	best := &installation{Webhook: uniformWebhook(role, probe.Unknown), role: role}
	configurations, err := kube.List(ctx, cluster, kube.ValidatingWebhookConfigurations, kube.Query{Labels: role.Selector()},
		apijson.Parse[probe.Configuration])
	switch {
	case err != nil:
		best.gaps, best.answered = []Gap{unread(err)}, kube.IsPermissionDenied(err)
		return best
	case len(configurations) == 0:
		best.Webhook, best.answered = uniformWebhook(role, probe.No), true
		best.add(Unguarded, fmt.Sprintf("The webhook's %s role is not installed, or its configuration was deleted.", role),
			"Install it, as docs/protect.md describes. If its Helm release exists, upgrade that.")
		return best
	}
	ranks := []probe.Answer{probe.No, probe.Unknown, probe.Yes}
	for i, configuration := range configurations {
		in := &installation{Webhook: uniformWebhook(role, probe.Unknown), role: role, answered: true}
		in.pods = a.podsCommand(row, configuration)
		in.read(ctx, cluster, configuration)
		if i == 0 || slices.Index(ranks, guardedWith(in.gaps)) > slices.Index(ranks, guardedWith(best.gaps)) {
			best = in
		}
	}
	return best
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
	// An apply alone would keep or reject what another manager has written.
	reapply := "Delete the ValidatingWebhookConfiguration " + c.Name + ", and at once apply the chart again, unless Gardener does."
	in.Installed, in.Configuration = probe.Yes, c.Name
	flaws := c.Flaws(in.role)
	if len(flaws) > 0 {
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
	if len(flaws) == 0 && c.IsEdited() {
		in.add(Unknown, "The rules or conditions of the webhook configuration have been edited.", reapply)
		if in.role == probe.Seed {
			in.Gate = probe.Unknown
		}
	}
	in.readReports(ctx, cluster, ref, c.Revision())
	if len(c.Webhook(probe.EntryName).ClientConfig.CABundle) == 0 && in.Called != probe.Yes {
		in.Called = probe.No
		in.lookAtPods(Unguarded, "No replica has put its CA into the webhook configuration, so the API server trusts none.",
			"See whether its new pods have started, and read their log")
	}
}

func (in *installation) readReports(ctx context.Context, cluster *kube.Client, ref kube.Ref, revision string) {
	switch configMap, err := kube.Read(ctx, cluster, ref, apijson.Parse[corev1.ConfigMap]); {
	case kube.IsPermissionDenied(err):
		in.add(Unknown, fmt.Sprintf("You may not get the ConfigMap %s/%s, in which the webhook reports.", ref.Namespace, ref.Name),
			"Bind the role machinestate-reader of deploy/rbac there, with that name among its resourceNames.")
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
		in.judge(reports, revision, cluster.Now())
	}
}
