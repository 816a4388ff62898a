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
		if _, ok := c.Reports(); !ok || !c.HasChartsConditions() || len(c.Flaws(role)) > 0 || len(c.Webhooks) != len(role.Entries())+1 {
			t.Errorf("%s: has a probe: %v, %d entries, flaws: %v", role, ok, len(c.Webhooks), c.Flaws(role))
		}
	}
}

func TestFlaws(t *testing.T) {
	t.Parallel()
	type hook = admissionregistrationv1.ValidatingWebhook
	for want, damage := range map[string]func(*hook){
		"it lacks " + Gate.Name:             func(h *hook) { h.Name = "other" },
		"has no rule for deployments/scale": func(h *hook) { h.Rules[0].Resources = []string{"deployments"} },
		"has no rule for deployments":       func(h *hook) { h.Rules[0].Operations = h.Rules[0].Operations[:1] },
		"no rule for deployments":           func(h *hook) { h.Rules[0].Operations = h.Rules[0].Operations[1:] },
		"leads elsewhere than the probe":    func(h *hook) { h.ClientConfig.Service.Name = "other" },
		"leads elsewhere":                   func(h *hook) { h.ClientConfig.Service.Path = new(Path) },
		"has another caBundle":              func(h *hook) { h.ClientConfig.CABundle = []byte("other") },
	} {
		c := charted(t, "seed")
		damage(c.Webhook(Gate.Name))
		if flaws := c.Flaws(Seed); len(flaws) != 1 || !strings.Contains(flaws[0], want) {
			t.Errorf("want %q, got %v", want, flaws)
		}
	}
}

func TestAnEditedConditionIsNoticed(t *testing.T) {
	t.Parallel()
	c := charted(t, "seed")
	c.Webhook(Gate.Name).MatchConditions[0].Expression = "false"
	if c.HasChartsConditions() {
		t.Error("the edit went unnoticed")
	}
}
