package pods_test

import (
	"fmt"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// life is one release from its installation to its removal.
type life struct {
	*release
	requests []request
}

func TestLifeOfARelease(t *testing.T) {
	c := connect(t)
	l := life{requests: c.prepareRequests(t)}
	l.release = install(t, c)
	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	// In a seamless step, every request gets the right answer, the probe succeeds afterwards, and no pod logs a warning.
	seamless := func(name string, change func(*testing.T)) {
		step(name, func(t *testing.T) {
			l.underTraffic(t, l.requests, func() { change(t) })
			l.awaitGuarded(t)
			l.expectQuietLogs(t)
		})
	}
	upgrade := func(args ...string) func(*testing.T) {
		return func(t *testing.T) { l.upgrade(t, args...) }
	}
	rollBack := func(t *testing.T) { l.rollBack(t) }

	step("install", func(t *testing.T) {
		l.awaitAnswers(t, l.requests...)
		l.awaitGuarded(t)
		l.expectQuietLogs(t)
	})
	seamless("upgrade", upgrade("--set", "strict=true,timeoutSeconds=9"))
	seamless("roll back", rollBack)
	// From here on, a healthy write fails if it does not reach the webhook.
	seamless("fail closed", upgrade("--set", "failurePolicy=Fail"))
	seamless("restart", l.restart)
	seamless("evict", l.evict)

	first, second, third := newAuthority(t), newAuthority(t), newAuthority(t)
	l.issue(t, first, "first")
	l.issue(t, second, "second")
	seamless("from self to secret", upgrade(fromSecret("first", first)...))
	seamless("roll back to self", rollBack)
	seamless("roll back to secret", rollBack)
	seamless("another secret and CA", upgrade(fromSecret("second", second)...))
	seamless("roll back to the first secret", rollBack)
	seamless("a CA that has not signed the certificate", func(t *testing.T) {
		l.beginUpgrade(t, fromSecret("first", third)...)
		l.awaitLog(t, `"msg":"Not ready","cause":"there is no certificate: the API server would reject the certificate`)
		l.rollBack(t)
	})
	seamless("from secret to self", upgrade(fromSelf...))

	step("a mode stays", l.keepMode)
	step("a wrong caBundle", l.wrongCABundle)
	step("a deleted configuration", l.deletedConfiguration)
	step("uninstall", l.uninstall)
}

func (l life) restart(t *testing.T) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	patch := `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`
	must(t, l.Client.Patch(t.Context(), deployment, client.RawPatch(types.MergePatchType, []byte(patch))))
	l.awaitRollout(t)
}

// evict evicts every pod as soon as the PodDisruptionBudget allows, as a drain does.
func (l life) evict(t *testing.T) {
	pods, err := l.pods(t.Context())
	must(t, err)
	for i, pod := range pods {
		evict := func() error { return l.Client.SubResource("eviction").Create(t.Context(), &pod, &policyv1.Eviction{}) }
		if i > 0 {
			if err := evict(); !apierrors.IsTooManyRequests(err) {
				t.Fatalf("the last ready pod was not protected: %v", err)
			}
		}
		must(t, landscape.Await(t.Context(), evict))
	}
	l.awaitRollout(t)
}

func (l life) keepMode(t *testing.T) {
	expect := func(out, want string) {
		t.Helper()
		if !strings.Contains(out, want) {
			t.Fatalf("want %q in:\n%s", want, out)
		}
	}
	expect(l.beginUpgrade(t, "--set", "mode=warn"), "THE MODE CHANGES from enforce to warn")
	expect(l.upgrade(t, "--set", "strict=true"), "NOTES:\nThe webhook is in mode warn")
	duplicate := l.requests[0]
	expect(fmt.Sprint(l.try(t.Context(), duplicate)), "Would be denied in mode enforce")

	// Without the flag of the docs, Helm drops the values that were set before.
	expect(l.helm(t, "upgrade", "machinestate", "deploy/chart", "--set", "strict=true", "--dry-run=server"), "THE MODE CHANGES from warn to enforce")
	l.upgrade(t, "--set", "mode=enforce")
	l.awaitAnswers(t, duplicate)
}

func (l life) uninstall(t *testing.T) {
	objects, err := landscape.ParseObjects([]byte(l.helm(t, "get", "manifest", "machinestate")))
	must(t, err)
	if landscape.Find[admissionregistrationv1.ValidatingWebhookConfiguration](objects, "ValidatingWebhookConfiguration") == nil {
		t.Fatal("the release has no webhook configuration")
	}
	var healthy []request
	for _, r := range l.requests {
		if r.rule == "" {
			healthy = append(healthy, r)
		}
	}
	l.underTraffic(t, healthy, func() {
		l.helm(t, "uninstall", "machinestate")
		must(t, landscape.Await(t.Context(), func() error {
			pods := &corev1.PodList{}
			if err := l.Client.List(t.Context(), pods, client.InNamespace(namespace)); err != nil || len(pods.Items) == 0 {
				return err
			}
			return fmt.Errorf("%d pods are left", len(pods.Items))
		}))
	})
	for _, object := range objects {
		if err := l.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			t.Errorf("%s %s is left: %v", object.GetKind(), object.GetName(), err)
		}
	}
	for _, r := range l.requests {
		must(t, r.send(t.Context(), l.Client))
	}
}
