package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gardener/gardener/pkg/gardenlet/operation/botanist/matchers"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func replicasPatch(replicas int) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
}

// scaleThrough scales a Deployment as the extension does, with "scale", or as gardenlet does, with "".
func scaleThrough(ctx context.Context, seed *landscape.Cluster, subresource string, deployment metav1.Object, replicas int) error {
	target := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.GetNamespace(), Name: deployment.GetName()}}
	if subresource == "" {
		return seed.Client.Patch(ctx, target, replicasPatch(replicas))
	}
	return seed.Client.SubResource(subresource).Patch(ctx, target, replicasPatch(replicas))
}

// handedToWorker returns a shoot whose Worker has its state in the destination, and whose Machines are not there yet.
func handedToWorker(t *testing.T, project string) *landscape.Shoot {
	t.Helper()
	s := newShoot(t, project)
	do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker)
	return s
}

func TestGateHoldsBothWaysOfScalingUntilTheMachinesAreThere(t *testing.T) {
	t.Parallel()
	s := handedToWorker(t, landscape.GuardedProject)
	start := func(subresource string) error {
		return scaleThrough(t.Context(), s.Seed(), subresource, s.Controller, 1)
	}
	for _, subresource := range []string{"scale", ""} {
		denied(t, start(subresource), validate.ControllerRunning, "12 of 12 saved machines", s.Machines[0].Name, "repair "+s.Shoot.Name, "already stopped", retryHint)
	}

	_, command, _ := strings.Cut(start("").Error(), "with your reason and run in the seed: ")
	shell(t, strings.Replace(command, "WHY", "a test of the gate", 1)+" --context "+fixture.Destination)
	must(t, start("scale"))
	logged(t, fixture.Destination, `"reason":"a test of the gate"`)

	other := handedToWorker(t, landscape.GuardedProject)
	do(t, other.RestoreMachines)
	must(t, scaleThrough(t.Context(), other.Seed(), "", other.Controller, 0))
	must(t, scaleThrough(t.Context(), other.Seed(), "", other.Controller, 1))
}

func TestGateFollowsTheModeAndAlwaysFailsOpen(t *testing.T) {
	t.Parallel()
	seed := land().Seeds[fixture.Destination]
	for project, values := range map[string]landscape.Values{"gatewarn": {"mode": "warn"}, "gatedown": {"failurePolicy": "Fail"}} {
		must(t, land().AddProject(t.Context(), project))
		s := handedToWorker(t, project)
		w := install(t, seed, project, values)
		replica := start(t, w)
		do(t, w.Active)
		if values["mode"] == nil {
			denied(t, scaleThrough(t.Context(), seed, "scale", s.Controller, 1), validate.ControllerRunning)
			must(t, replica.Kill())
		}
		output := execute(t, land().Kubectl(t.Context(), "scale", "deployment", s.Controller.Name, "--replicas=1", "-n", s.Namespace(), "--context", seed.Name), 0).all()
		if strings.Contains(output, "Would be denied in mode enforce: [controller-running]") != (values["mode"] != nil) {
			t.Errorf("%s: got %s", project, output)
		}
	}
}

var gateRequests = regexp.MustCompile(`(?m)^apiserver_admission_webhook_request_total\{.*name="controllers\.machinestate\.gardener\.cloud".*\} (\d+)$`)

// gateCalls reads from the API server's metrics how often it has called the gate.
func gateCalls(t *testing.T, seed *landscape.Cluster) (calls int) {
	t.Helper()
	clientset, err := kubernetes.NewForConfig(seed.Config)
	must(t, err)
	metrics, err := clientset.RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	must(t, err)
	for _, match := range gateRequests.FindAllSubmatch(metrics, -1) {
		count, err := strconv.Atoi(string(match[1]))
		must(t, err)
		calls += count
	}
	return calls
}

// This test is not parallel, because the metric counts the calls of every test.
func TestGateAddsNoCallToOtherWritesOfDeployments(t *testing.T) {
	ctx := t.Context()
	s := newShoot(t, landscape.GuardedProject)
	seed := s.Seed()
	must(t, seed.EnsureNamespace(ctx, "no-control-plane", map[string]string{landscape.LabelProject: landscape.GuardedProject}))
	another, elsewhere := s.Controller.DeepCopy(), s.Controller.DeepCopy()
	another.Name = "kube-apiserver"
	elsewhere.Namespace = "no-control-plane"
	before := gateCalls(t, seed)

	for _, deployment := range []*appsv1.Deployment{another, elsewhere} {
		deployment.ResourceVersion = ""
		must(t, seed.Client.Create(ctx, deployment))
		for _, subresource := range []string{"scale", ""} {
			must(t, scaleThrough(ctx, seed, subresource, deployment, 0))
			must(t, scaleThrough(ctx, seed, subresource, deployment, 1))
		}
	}
	controller := s.Controller.DeepCopy()
	for _, replicas := range []int{2, 1, 0, 0} {
		must(t, scaleThrough(ctx, seed, "scale", controller, replicas))
		must(t, seed.Client.Patch(ctx, controller, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"n":"%d"}}}`, replicas))))
		must(t, seed.Client.Status().Patch(ctx, controller, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"replicas":%d}}`, replicas))))
	}
	if calls := gateCalls(t, seed) - before; calls != 0 {
		t.Fatalf("got %d calls for other writes", calls)
	}
	must(t, scaleThrough(ctx, seed, "scale", controller, 1))
	if calls := gateCalls(t, seed) - before; calls != 1 {
		t.Fatalf("got %d calls for one start", calls)
	}
}

// On a ManagedSeed, Gardener rewrites a webhook that one of its matchers finds.
func TestGardenerFindsNoProblematicWebhook(t *testing.T) {
	t.Parallel()
	for _, hook := range webhooksOf(renderChart(t, nil)) {
		isFound := func(namespaces *metav1.LabelSelector) bool {
			return slices.ContainsFunc(matchers.WebhookConstraintMatchers, func(m matchers.WebhookConstraintMatcher) bool {
				return m.Match(hook.Rules[0], hook.ObjectSelector, namespaces)
			})
		}
		if isFound(hook.NamespaceSelector) || isFound(nil) != (hook.Name == probe.Gate.Name || hook.Name == probe.EntryName) {
			t.Errorf("%s: found with its selector: %t, and without: %t", hook.Name, isFound(hook.NamespaceSelector), isFound(nil))
		}
	}
}
