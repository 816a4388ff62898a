package pods_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// awaitProbe waits until the metric of each pod has that value.
func (r *release) awaitProbe(t *testing.T, want int) {
	t.Helper()
	pods, err := r.pods(t.Context())
	must(t, err)
	if len(pods) == 0 {
		t.Fatal("there is no pod")
	}
	for _, pod := range pods {
		must(t, landscape.Await(t.Context(), func() error {
			metrics, err := r.clientSet.CoreV1().Pods(namespace).ProxyGet("http", pod.Name, "8080", "metrics", nil).DoRaw(t.Context())
			if err == nil && !strings.Contains(string(metrics), fmt.Sprintf("\nmachinestate_webhook_probe_success %d\n", want)) {
				return fmt.Errorf("the probe of %s is not at %d", pod.Name, want)
			}
			return err
		}))
	}
}

// awaitReports waits until the reports are those of the pods that run, and each has that answer to whether it is called.
func (r *release) awaitReports(t *testing.T, want probe.Answer) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		reports := &corev1.ConfigMap{}
		if err := r.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, reports); err != nil {
			return err
		}
		pods, err := r.pods(t.Context())
		if err != nil {
			return err
		}
		var got, wanted []string
		for _, text := range reports.Data {
			if report := probe.ParseReport(text); !report.Stopped {
				got = append(got, fmt.Sprint(report.Pod, " ", report.Called.Answer))
			}
		}
		for _, pod := range pods {
			wanted = append(wanted, fmt.Sprint(pod.Name, " ", want))
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(wanted))) {
			return fmt.Errorf("got the reports %q, want %q", got, wanted)
		}
		return nil
	}))
}

func (r *release) awaitGuarded(t *testing.T) {
	t.Helper()
	r.awaitProbe(t, 1)
	r.awaitReports(t, probe.Yes)
}

// wrongCABundle takes the right to patch away first, or the pods would correct the caBundle before a probe sees it.
func (l life) wrongCABundle(t *testing.T) {
	role := &rbacv1.ClusterRole{}
	must(t, l.Client.Get(t.Context(), client.ObjectKey{Name: name}, role))
	charted := role.DeepCopy().Rules
	for i, rule := range role.Rules {
		role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "patch" })
	}
	must(t, l.Client.Update(t.Context(), role))

	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{}
	must(t, l.Client.Get(t.Context(), client.ObjectKey{Name: name}, configuration))
	wrong := newAuthority(t).CertificatePEM
	for i := range configuration.Webhooks {
		configuration.Webhooks[i].ClientConfig.CABundle = wrong
	}
	must(t, l.Client.Update(t.Context(), configuration))
	l.awaitProbe(t, 0)
	l.awaitReports(t, probe.No)
	l.awaitLog(t, "certificate signed by unknown authority")

	role.Rules = charted
	must(t, l.Client.Update(t.Context(), role))
	l.awaitAnswers(t, l.requests...)
	l.awaitGuarded(t)
}

func (l life) deletedConfiguration(t *testing.T) {
	must(t, l.Client.Delete(t.Context(), &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	l.awaitProbe(t, 0)
	l.upgrade(t)
	l.awaitAnswers(t, l.requests...)
	l.awaitGuarded(t)
}
