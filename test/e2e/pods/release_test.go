package pods_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"github.com/gardener/gardener/pkg/utils/secrets"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

const (
	namespace = "machinestate"
	// name is the name of the chart's objects.
	name       = "machinestate-webhook-seed"
	repository = "localhost/machinestate-webhook"
	version    = "v0.0.0-pods"
)

var ofTheChart = client.MatchingLabels{"app.kubernetes.io/name": "machinestate-webhook"}

// release is the chart, as Helm has installed it.
type release struct {
	*cluster
	// logs has a *landscape.Buffer for the name of each pod that has run.
	logs sync.Map
}

// install builds and loads the image, and installs the chart with its defaults until the test ends.
func install(t testing.TB, c *cluster) *release {
	t.Helper()
	c.run(t, "make", "image", "VERSION="+version, "ARCH="+c.arch, "IMAGE="+repository+":"+version)
	archive := filepath.Join(c.root, "dist", "machinestate-webhook_"+version+"_linux_"+c.arch+".image.tar")
	c.load(t, archive)
	must(t, os.Remove(archive))

	r := &release{cluster: c}
	c.createNamespace(t, namespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	go wait.UntilWithContext(t.Context(), r.followLogs, 500*time.Millisecond)
	t.Cleanup(func() {
		if t.Failed() {
			for pod, log := range r.logs.Range {
				t.Logf("the log of %s:\n%s", pod, log)
			}
		}
		r.helm(t, "uninstall", "machinestate", "--ignore-not-found")
	})
	r.helm(t, "install", "machinestate", "deploy/chart", "--set", "image.repository="+repository+",image.tag="+version+",image.pullPolicy=Never")
	r.awaitRollout(t)
	return r
}

func (r *release) helm(t testing.TB, args ...string) string {
	t.Helper()
	return r.run(t, *helmProgram, append(args, "--kube-context", r.Name, "--namespace", namespace)...)
}

// beginUpgrade runs the command of the docs, and returns Helm's output.
func (r *release) beginUpgrade(t testing.TB, args ...string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(r.root, "docs", "protect.md"))
	must(t, err)
	command := regexp.MustCompile(`(?m)^helm (upgrade .*)TAG$`).FindSubmatch(page)
	if command == nil {
		t.Fatal("the docs have no command to upgrade")
	}
	return r.helm(t, append(strings.Fields(string(command[1])+version), args...)...)
}

func (r *release) upgrade(t testing.TB, args ...string) string {
	t.Helper()
	out := r.beginUpgrade(t, args...)
	r.awaitRollout(t)
	return out
}

func (r *release) rollBack(t testing.TB) {
	t.Helper()
	r.helm(t, "rollback", "machinestate")
	r.awaitRollout(t)
}

func (r *release) pods(ctx context.Context) ([]corev1.Pod, error) {
	list := &corev1.PodList{}
	err := r.Client.List(ctx, list, client.InNamespace(namespace), ofTheChart)
	return list.Items, err
}

// awaitRollout waits until each pod is of the last revision and ready, and the others are gone.
func (r *release) awaitRollout(t testing.TB) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		deployment := &appsv1.Deployment{}
		if err := r.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, deployment); err != nil {
			return err
		}
		pods, err := r.pods(t.Context())
		if err != nil {
			return err
		}
		want := *deployment.Spec.Replicas
		if status := deployment.Status; status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != want || len(pods) != int(want) {
			return fmt.Errorf("the rollout has not ended: %d pods, %+v", len(pods), status)
		}
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil || !health.IsPodReady(&pod) {
				return fmt.Errorf("the pod %s is not ready: %+v", pod.Name, pod.Status)
			}
			if pod.Status.ContainerStatuses[0].RestartCount > 0 {
				t.Fatalf("the pod %s has crashed", pod.Name)
			}
		}
		return nil
	}))
}

// followLogs begins to collect the log of each pod that has started, so that it outlasts the pod.
func (r *release) followLogs(ctx context.Context) {
	pods, _ := r.pods(ctx)
	for _, pod := range pods {
		if _, isFollowed := r.logs.Load(pod.Name); isFollowed || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		stream, err := r.clientSet.CoreV1().Pods(namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx)
		if err != nil {
			continue
		}
		log := &landscape.Buffer{}
		r.logs.Store(pod.Name, log)
		go func() {
			_, _ = io.Copy(log, stream)
			_ = stream.Close()
		}()
	}
}

// logged returns the lines of all pods that have one of the texts.
func (r *release) logged(texts ...string) (lines []string) {
	for pod, log := range r.logs.Range {
		for line := range strings.Lines(fmt.Sprint(log)) {
			for _, text := range texts {
				if strings.Contains(line, text) {
					lines = append(lines, fmt.Sprint(pod, ": ", line))
				}
			}
		}
	}
	return lines
}

func (r *release) awaitLog(t *testing.T, text string) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		if len(r.logged(text)) == 0 {
			return errors.New("no pod has logged " + text)
		}
		return nil
	}))
}

func (r *release) expectQuietLogs(t *testing.T) {
	t.Helper()
	r.awaitLog(t, `"msg":"Starting"`)
	if lines := r.logged(`"level":"WARN"`, `"level":"ERROR"`, fixture.Canary, "PRIVATE KEY"); len(lines) > 0 {
		t.Fatalf("a healthy webhook has logged:\n%s", strings.Join(lines, ""))
	}
}

// authority is a CA of the user's.
type authority struct{ *secrets.Certificate }

func newAuthority(t *testing.T) authority {
	t.Helper()
	ca, err := (&secrets.CertificateSecretConfig{Name: "ca", CommonName: "ca", CertType: secrets.CACert}).GenerateCertificate()
	must(t, err)
	return authority{ca}
}

// issue writes a new certificate into a Secret, with the keys that cert-manager writes.
func (r *release) issue(t *testing.T, ca authority, secretName string) {
	t.Helper()
	leaf, err := (&secrets.CertificateSecretConfig{
		Name: "leaf", CommonName: "leaf", DNSNames: []string{name + "." + namespace + ".svc"}, CertType: secrets.ServerCert, SigningCA: ca.Certificate,
	}).GenerateCertificate()
	must(t, err)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secretName}, Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{"tls.crt": leaf.CertificatePEM, "tls.key": leaf.PrivateKeyPEM, "ca.crt": ca.CertificatePEM},
	}
	must(t, client.IgnoreAlreadyExists(r.Client.Create(t.Context(), secret.DeepCopy())))
	must(t, r.Client.Update(t.Context(), secret))
}

// fromSecret returns Helm's flags for source secret.
func fromSecret(secretName string, ca authority) []string {
	return []string{"--set", "certificates.source=secret,certificates.secretName=" + secretName, "--set-literal", "certificates.caBundle=" + string(ca.CertificatePEM)}
}

var fromSelf = []string{"--set", "certificates.source=self,certificates.secretName=,certificates.caBundle="}
