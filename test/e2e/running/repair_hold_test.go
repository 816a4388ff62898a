package running

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

const annotationMeltdown = "dependency-watchdog.gardener.cloud/meltdown-protection-active"

// startLosing returns a shoot whose restore has ended, and whose two VMs are deleted unless machine-controller-manager
// is stopped and they get their Machines. Call armed before that.
func startLosing(t *testing.T) (s *landscape.RunningShoot, armed func()) {
	t.Helper()
	s = start(t, oneZone(2))
	armed = bindWithDuplicate(t, s)
	do(t, s.AwaitSucceeded)
	return s, armed
}

func createsMachine(r landscape.Request) bool { return r.Verb == "create" && r.Resource == "machines" }

func patchMCM(t *testing.T, s *landscape.RunningShoot, patch string, options ...client.PatchOption) error {
	t.Helper()
	mcm, err := s.MCM(t.Context())
	must(t, err)
	return s.Destination.Client.Patch(t.Context(), mcm, client.RawPatch(types.MergePatchType, []byte(patch)), options...)
}

func awaitMCMStopped(ctx context.Context, s *landscape.RunningShoot) error {
	return landscape.Await(ctx, func() error {
		mcm, err := s.MCM(ctx)
		if err == nil && (*mcm.Spec.Replicas > 0 || s.MCMRunning(s.Destination)) {
			err = errors.New("machine-controller-manager runs")
		}
		return err
	})
}

func TestTwoRepairsAtOnce(t *testing.T) {
	t.Parallel()
	s, armed := startLosing(t)
	o := newOperator(t, s)
	armed()
	first := o.start(t, createsMachine)
	first.awaitPause(t)
	second := o.start(t, nil)
	second.awaitOutput(t, "Wait for another repair")
	first.resume()
	first.expectExit(t, 0)
	second.expectExit(t, 0)
	o.expectRepaired(t)

	// Both begin together, on what an interrupted repair has left.
	for range 4 {
		must(t, patchMCM(t, s, fmt.Sprintf(`{"metadata":{"annotations":{%q:"{\"replicas\":1}"}},"spec":{"replicas":0}}`, inspect.KeyRepair)))
		first, second = o.start(t, nil), o.start(t, nil)
		first.expectExit(t, 0)
		second.expectExit(t, 0)
		o.expectRepaired(t)
	}
}

// hangNodes returns a kubeconfig for the shoot that gets an answer only once machine-controller-manager is stopped.
func hangNodes(t *testing.T, s *landscape.RunningShoot) (kubeconfig string, answered *atomic.Int32) {
	t.Helper()
	answered = &atomic.Int32{}
	nodes, err := land().StartProxy(landscape.User{land().Garden.Name: s.Cluster.Config}, func(ctx context.Context, _ landscape.Request) error {
		if answered.Load() == 0 {
			if err := awaitMCMStopped(ctx, s); err != nil {
				return err
			}
		}
		answered.Add(1)
		return nil
	})
	must(t, err)
	t.Cleanup(func() { must(t, nodes.Stop()) })
	return nodes.Kubeconfig, answered
}

func TestHangingNodesDoNotDelayTheHold(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	// The replacements do not join, so the restore does not end.
	releaseJoining := s.Cloud.HoldJoining()
	armed := bindWithDuplicate(t, s)
	kubeconfig, answered := hangNodes(t, s)
	o := newOperator(t, s)

	armed()
	output := o.repair(t, 0, "--shoot-kubeconfig", kubeconfig)
	if !strings.HasPrefix(output, "Done: Stop machine-controller-manager") || strings.Contains(output, "did not answer") || answered.Load() == 0 {
		t.Fatalf("want the stop before the Nodes have answered or timed out:\n%s", output)
	}
	releaseJoining()
	o.expectRepaired(t)
}

func TestNeedlessHoldIsReleasedThroughTheGate(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: gatedProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 3, 3)}})
	ctx := t.Context()
	pause := bindUntil(t, s, gardenlet.WaitForWorker)
	must(t, s.AwaitPhase(ctx, "Running", 3))
	replaced := s.Cloud.Machines()[:2]
	for _, name := range replaced {
		must(t, s.DeleteMachine(ctx, name))
	}
	must(t, awaitDeletions(ctx, s, 2, 0))
	must(t, landscape.Await(ctx, func() error { return s.CheckMachinesSettled(ctx) }))
	kubeconfig, _ := hangNodes(t, s)

	output := newOperator(t, s).repair(t, 0, "--shoot-kubeconfig", kubeconfig)
	expect.Text(t, output, "Done: Stop machine-controller-manager", "Done: Release machine-controller-manager")
	if strings.Contains(output, "Backed up") {
		t.Errorf("want no rescue:\n%s", output)
	}
	pause.Resume()
	do(t, s.AwaitSettled)
	expectMCMRuns(t, s)
	expect.Count(t, s.Cloud.Log().Deleted(), 2)
}

func TestFailedStopIsNoHold(t *testing.T) {
	t.Parallel()
	s, armed := startLosing(t)
	o := newOperator(t, s)
	o.refuse = func(r landscape.Request) error {
		if r.IsWrite() && r.Resource == "deployments" {
			return apierrors.NewInvalid(schema.GroupKind{Group: "apps", Kind: "Deployment"}, r.Name, nil)
		}
		return nil
	}
	expect.Text(t, o.repairWithoutWriting(t, 2), "machine-controller-manager is not held", "--replicas=0")

	o.refuse = nil
	armed()
	o.repair(t, 0)
	o.expectRepaired(t)
}

func TestHoldNeedsNoWebhookOfTheProvider(t *testing.T) {
	t.Parallel()
	s, armed := startLosing(t)
	ctx := t.Context()
	down := httptest.NewTLSServer(http.NotFoundHandler())
	down.Close()
	webhook := &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: "controlplane.provider.example.com", ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: &down.URL},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Update},
				Rule:       admissionregistrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
			}},
			SideEffects: new(admissionregistrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	must(t, s.Destination.Client.Create(ctx, webhook))
	must(t, landscape.Eventually(ctx, func() error {
		if patchMCM(t, s, `{"spec":{"paused":true}}`, client.DryRunAll) == nil {
			return errors.New("the webhook is not called yet")
		}
		return nil
	}))
	o := newOperator(t, s)
	var err error
	o.user, err = land().NewUser(ctx, "machinestate-reader", "machinestate-repairer", "machinestate-node-reader")
	must(t, err)

	armed()
	expect.Text(t, o.repair(t, 0), "held without its mark")
	must(t, s.Destination.Client.Delete(ctx, webhook))
	o.expectRepaired(t)
}

func TestHoldKeepsTheMarkOfDependencyWatchdog(t *testing.T) {
	t.Parallel()
	s, armed := startLosing(t)
	armed()
	must(t, patchMCM(t, s, fmt.Sprintf(`{"metadata":{"annotations":{%q:""}},"spec":{"replicas":0}}`, annotationMeltdown)))
	must(t, awaitMCMStopped(t.Context(), s))
	removeMark := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, annotationMeltdown)
	o := newOperator(t, s)

	run := o.start(t, createsMachine)
	run.awaitPause(t)
	// The watchdog does this when it is told to ignore the Deployment.
	must(t, patchMCM(t, s, removeMark))
	run.resume()
	run.expectExit(t, 0)
	mcm, err := s.MCM(t.Context())
	if err != nil || *mcm.Spec.Replicas != 0 || !metav1.HasAnnotation(mcm.ObjectMeta, annotationMeltdown) {
		t.Fatalf("want it stopped for the meltdown, got %d replicas and %v, %v", *mcm.Spec.Replicas, mcm.Annotations, err)
	}

	must(t, errors.Join(patchMCM(t, s, removeMark), s.ScaleMCM(t.Context(), 1)))
	o.expectRepaired(t)
}

func TestGateKeepsToAHoldAfterTheRestore(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: gatedProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 2, 4)}})
	do(t, s.Migrate)
	must(t, s.ForgetMachine(t.Context(), s.Cloud.VMs()[0].Machine))
	o := newOperator(t, s)
	run := o.start(t, createsMachine)
	run.awaitPause(t)
	run.stop(t, os.Kill)

	must(t, s.RequestOperation(t.Context(), "reconcile"))
	must(t, s.AwaitError(t.Context(), "A repair has stopped machine-controller-manager"))
	o.repair(t, 0)
	o.expectRepaired(t)
}

// credentialsLifetime stands for the ten minutes of a kubeconfig that the garden issues.
const credentialsLifetime = 6 * time.Second

// asManagedSeed returns a garden that has the destination as a ManagedSeed, whose kubeconfigs expire.
func asManagedSeed(t *testing.T, s *landscape.RunningShoot, hook landscape.RequestHook) *rest.Config {
	t.Helper()
	target, err := url.Parse(land().Garden.Config.Host)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(land().Garden.Config)
	must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", forward)
	mux.HandleFunc("/apis/seedmanagement.gardener.cloud/v1alpha1/namespaces/garden/managedseeds/"+s.Destination.Name, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"metadata":{"name":%q},"spec":{"shoot":{"name":"host"}}}`, s.Destination.Name)
	})
	mux.HandleFunc("/apis/core.gardener.cloud/v1beta1/namespaces/garden/shoots/host/adminkubeconfig", func(w http.ResponseWriter, _ *http.Request) {
		status := authenticationv1alpha1.AdminKubeconfigRequestStatus{ExpirationTimestamp: metav1.NewTime(time.Now().Add(credentialsLifetime))}
		seed, err := land().StartProxy(landscape.User{land().Garden.Name: s.Destination.Config}, func(ctx context.Context, r landscape.Request) error {
			if time.Now().After(status.ExpirationTimestamp.Time) {
				return apierrors.NewUnauthorized("the certificate has expired")
			}
			return hook(ctx, r)
		})
		if err == nil {
			t.Cleanup(func() { must(t, seed.Stop()) })
			status.Kubeconfig, err = os.ReadFile(seed.Kubeconfig)
		}
		if err != nil {
			t.Error(err)
		}
		_, _ = w.Write(fixture.JSON(authenticationv1alpha1.AdminKubeconfigRequest{Status: status}))
	})
	garden := httptest.NewServer(mux)
	t.Cleanup(garden.Close)
	return &rest.Config{Host: garden.URL}
}

func TestHoldOutlastsItsCredentials(t *testing.T) {
	t.Parallel()
	s, armed := startLosing(t)
	var hasCreated atomic.Bool
	o := newOperator(t, s)
	o.user = landscape.User{land().Garden.Name: asManagedSeed(t, s, func(_ context.Context, r landscape.Request) error {
		hasCreated.CompareAndSwap(false, createsMachine(r))
		return nil
	})}

	armed()
	// The repair stands still at its next read of the garden, and only its hold goes on.
	run := o.start(t, func(r landscape.Request) bool {
		return r.Resource == "shootstates" && r.Verb == "get" && hasCreated.Load()
	})
	run.awaitPause(t)
	time.Sleep(credentialsLifetime + time.Second)
	must(t, patchMCM(t, s, `{"spec":{"replicas":1}}`))
	must(t, awaitMCMStopped(t.Context(), s))
	run.resume()
	run.expectExit(t, 0)
	o.expectRepaired(t)
}
