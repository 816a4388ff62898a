package probe

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/kube"
)

// The probe is a dry run that creates an object with this name and label. Only the configuration's entry for the
// probe selects it, and the webhook answers with a warning.
const (
	ObjectName  = "machinestate-probe"
	ObjectLabel = "machinestate.gardener.cloud/probe"
	Path        = "/probe"
	Warning     = "machinestate has answered the probe"
	// WarningCutOff begins the answer of a replica that cannot read its cluster, and so cannot report either.
	WarningCutOff = "machinestate cannot decide: "
	// EntryName is the name of that entry.
	EntryName = "probe" + entrySuffix
)

const (
	entrySuffix = ".machinestate.gardener.cloud"
	// annotationReports names the ConfigMap of the reports, as NAMESPACE/NAME.
	annotationReports = "machinestate.gardener.cloud/reports"
	// annotationDigest has the digest of the rules and the matchConditions that the chart has rendered.
	annotationDigest = "machinestate.gardener.cloud/rules-sha256"
)

// Role says which cluster a webhook guards.
type Role string

// The roles.
const (
	Seed   Role = "seed"
	Garden Role = "garden"
)

// Selector selects the webhook configurations of the role.
func (r Role) Selector() string {
	return "app.kubernetes.io/name=machinestate-webhook,app.kubernetes.io/component=" + string(r)
}

// Entry is a webhook that the configuration of a role must have.
type Entry struct {
	Name, Path string
	// Resource is what it guards.
	Resource kube.Resource
}

// Gate is the entry in front of machine-controller-manager.
var Gate = Entry{"controllers" + entrySuffix, "/validate-controller", kube.Deployments}

// Entries returns what the chart registers for the role, besides the probe.
func (r Role) Entries() []Entry {
	if r == Garden {
		return []Entry{
			{"bindings" + entrySuffix, "/validate-binding", kube.Shoots},
			{"shootstates" + entrySuffix, "/validate-shootstate", kube.ShootStates},
			{"idle-shootstates" + entrySuffix, "/validate-shootstate", kube.ShootStates},
		}
	}
	return []Entry{
		{"workers" + entrySuffix, "/validate-worker", kube.Workers},
		{"idle-workers" + entrySuffix, "/validate-worker", kube.Workers},
		Gate,
	}
}

// Configuration is a webhook configuration of the chart.
type Configuration admissionregistrationv1.ValidatingWebhookConfiguration

// Revision changes whenever an entry does, also when the configuration is created again.
func (c *Configuration) Revision() string { return fmt.Sprintf("%s/%d", c.UID, c.Generation) }

// Webhook returns the entry with that name, or nil.
func (c *Configuration) Webhook(name string) *admissionregistrationv1.ValidatingWebhook {
	if i := slices.IndexFunc(c.Webhooks, func(w admissionregistrationv1.ValidatingWebhook) bool { return w.Name == name }); i >= 0 {
		return &c.Webhooks[i]
	}
	return nil
}

// Reports returns the ConfigMap of the reports. ok is false for a configuration that has no probe.
func (c *Configuration) Reports() (_ kube.Ref, ok bool) {
	namespace, name, _ := strings.Cut(c.Annotations[annotationReports], "/")
	return kube.ConfigMaps.Named(namespace, name), namespace != "" && name != "" && c.Webhook(EntryName) != nil
}

// IsEdited reports whether the rules or the matchConditions are not the chart's. Any edit of them can turn an entry off.
func (c *Configuration) IsEdited() bool {
	var lines []string
	for _, hook := range c.Webhooks {
		for _, r := range hook.Rules {
			scope := ptr.Deref(r.Scope, "")
			lines = append(lines, fmt.Sprintf("%v %v %v %v %v", r.APIGroups, r.APIVersions, r.Resources, r.Operations, scope))
		}
		for _, condition := range hook.MatchConditions {
			lines = append(lines, condition.Expression)
		}
	}
	return c.Annotations[annotationDigest] != fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

// Flaw says why the entry does not do its work, or returns "". The probe speaks only for an entry that leads to the
// same place, and trusts the same CAs.
func (c *Configuration) Flaw(e Entry) string {
	hook, probe := c.Webhook(e.Name), c.Webhook(EntryName)
	switch {
	case hook == nil:
		return "it lacks " + e.Name
	case probe == nil:
		return ""
	case Address(hook).String() != strings.TrimSuffix(Address(probe).String(), Path)+e.Path:
		return e.Name + " leads elsewhere than the probe"
	case !bytes.Equal(hook.ClientConfig.CABundle, probe.ClientConfig.CABundle):
		return e.Name + " has another caBundle than the probe"
	default:
		return ""
	}
}

// Flaws returns the flaw of each of the role's entries that has one.
func (c *Configuration) Flaws(role Role) (flaws []string) {
	for _, entry := range role.Entries() {
		if flaw := c.Flaw(entry); flaw != "" {
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

// Address returns where the API server sends an entry's requests.
func Address(hook *admissionregistrationv1.ValidatingWebhook) *url.URL {
	if s := hook.ClientConfig.Service; s != nil {
		host := fmt.Sprintf("%s.%s.svc:%d", s.Name, s.Namespace, ptr.Deref(s.Port, 443))
		return &url.URL{Scheme: "https", Host: host, Path: ptr.Deref(s.Path, "")}
	}
	// The API server accepts no URL that does not parse.
	address, err := url.Parse(ptr.Deref(hook.ClientConfig.URL, ""))
	if err != nil {
		return &url.URL{}
	}
	return address
}
