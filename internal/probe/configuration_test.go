package probe

import (
	"os"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"
)

// charted returns the configuration in manifests that are rendered from the chart.
func charted(t *testing.T, manifests string) *Configuration {
	t.Helper()
	data, err := os.ReadFile("../../deploy/manifests/" + manifests + "/manifests.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		var c Configuration
		if yaml.Unmarshal([]byte(document), &c) == nil && c.Kind == "ValidatingWebhookConfiguration" {
			return &c
		}
	}
	t.Fatal("there is no webhook configuration")
	return nil
}

func TestEntriesAreThoseOfTheChart(t *testing.T) {
	t.Parallel()
	for role, manifests := range map[Role]string{Seed: "seed", Garden: "garden-virtual"} {
		c := charted(t, manifests)
		if _, ok := c.Reports(); !ok || c.IsEdited() || len(c.Flaws(role)) > 0 || len(c.Webhooks) != len(role.Entries())+1 {
			t.Errorf("%s: has a probe: %v, %d entries, flaws: %v", role, ok, len(c.Webhooks), c.Flaws(role))
		}
	}
}

func TestFlaws(t *testing.T) {
	t.Parallel()
	type hook = admissionregistrationv1.ValidatingWebhook
	for want, damage := range map[string]func(*hook){
		"it lacks " + Gate.Name:          func(h *hook) { h.Name = "other" },
		"leads elsewhere than the probe": func(h *hook) { h.ClientConfig.Service.Name = "other" },
		"leads elsewhere":                func(h *hook) { h.ClientConfig.Service.Path = new(Path) },
		"has another caBundle":           func(h *hook) { h.ClientConfig.CABundle = []byte("other") },
	} {
		c := charted(t, "seed")
		damage(c.Webhook(Gate.Name))
		if flaws := c.Flaws(Seed); len(flaws) != 1 || !strings.Contains(flaws[0], want) {
			t.Errorf("want %q, got %v", want, flaws)
		}
	}
}

func TestEditsAreNoticed(t *testing.T) {
	t.Parallel()
	type hook = admissionregistrationv1.ValidatingWebhook
	for name, edit := range map[string]func(*hook){
		"condition": func(h *hook) { h.MatchConditions[0].Expression = "false" },
		"version":   func(h *hook) { h.Rules[0].APIVersions = []string{"v1beta1"} },
		"resource":  func(h *hook) { h.Rules[0].Resources = h.Rules[0].Resources[:1] },
		"operation": func(h *hook) { h.Rules[0].Operations = h.Rules[0].Operations[1:] },
		"scope":     func(h *hook) { h.Rules[0].Scope = new(admissionregistrationv1.ClusterScope) },
	} {
		c := charted(t, "seed")
		if edit(c.Webhook(Gate.Name)); !c.IsEdited() {
			t.Errorf("another %s went unnoticed", name)
		}
	}
}
