package fakeapi

import (
	"crypto/sha256"
	"fmt"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/test/fixture"
)

// Guard stores what status reads of a webhook that runs in that mode.
func (s *Server) Guard(role probe.Role, mode string) {
	own, _ := labels.ConvertSelectorToLabelsMap(role.Selector())
	c := &probe.Configuration{
		TypeMeta: metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: "webhook", Labels: own, Annotations: map[string]string{
			"machinestate.gardener.cloud/reports": "webhooks/webhook", "machinestate.gardener.cloud/rules-sha256": fmt.Sprintf("%x", sha256.Sum256(nil)),
		}},
	}
	for _, entry := range append(role.Entries(), probe.Entry{Name: probe.EntryName, Path: probe.Path}) {
		c.Webhooks = append(c.Webhooks, admissionregistrationv1.ValidatingWebhook{
			Name: entry.Name, ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: new("https://webhook" + entry.Path), CABundle: []byte("ca")},
		})
	}
	yes := probe.Check{Answer: probe.Yes}
	report := probe.Report{Mode: mode, Time: time.Now(), Revision: c.Revision(), Called: yes, Peers: yes, ReadsCluster: yes, ReadsGarden: yes, SafetyCopies: yes}
	s.Put(fixture.JSON(c))
	s.Put(fixture.JSON(&corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Namespace: "webhooks", Name: "webhook"},
		Data: map[string]string{"pod": string(fixture.JSON(report))},
	}))
}
