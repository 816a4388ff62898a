package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	gardencorev1 "github.com/gardener/gardener/pkg/apis/core/v1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/chartrenderer"
	"github.com/gardener/gardener/pkg/controllerutils"
	healthutils "github.com/gardener/gardener/pkg/resourcemanager/controller/health/utils"
	"github.com/gardener/gardener/pkg/resourcemanager/controller/managedresource"
	"github.com/gardener/gardener/pkg/resourcemanager/predicate"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// gardenerValues are the values that gardenlet adds to those of a ControllerDeployment.
var gardenerValues = landscape.Values{
	"version": fixture.Version, "clusterTypes": landscape.Values{"seedCluster": true}, "gardenlet": landscape.Values{"featureGates": landscape.Values{}},
	"garden": landscape.Values{"clusterIdentity": "garden", "genericKubeconfigSecretName": "generic-garden-kubeconfig"},
	"seed":   landscape.Values{"name": fixture.Destination, "spec": fixture.NewSeed(fixture.Destination).Spec},
}

// This follows gardenlet's steps: the garden's ControllerDeployment, Gardener's renderer and kubeconfig
// injection, and gardener-resource-manager's own reconciler. It is not parallel, because this webhook
// sees every namespace.
func TestGardenerRollsTheChartOut(t *testing.T) {
	const namespace = "extension-machinestate"
	ctx := t.Context()
	seed := land().Seeds[fixture.Destination]
	execute(t, land().Kubectl(ctx, "create", "-f", filepath.Join(land().Root, "deploy", "gardener", "registration.yaml")), 0)
	deployment := &gardencorev1.ControllerDeployment{}
	registration := &gardencorev1beta1.ControllerRegistration{}
	key := client.ObjectKey{Name: "machinestate-webhook"}
	must(t, land().Garden.Client.Get(ctx, key, deployment))
	must(t, land().Garden.Client.Get(ctx, key, registration))
	if d := registration.Spec.Deployment; *d.Policy != gardencorev1beta1.ControllerDeploymentPolicyAlways || d.SeedSelector == nil || !*deployment.InjectGardenKubeconfig {
		t.Fatalf("want policy Always, a seed selector and an injected kubeconfig: %+v", d)
	}
	must(t, errors.Join(seed.EnsureNamespace(ctx, namespace, nil), seed.EnsureNamespace(ctx, "garden", nil)))

	rollOut := func(extra landscape.Values) (container corev1.Container) {
		// The default name would collide with the test of the plain manifests.
		values := landscape.Values{"gardener": gardenerValues, "name": "rolled-out"}
		must(t, json.Unmarshal(deployment.Helm.Values.Raw, &values))
		maps.Copy(values, extra)
		renderer, err := chartrenderer.NewForConfig(seed.Config)
		must(t, err)
		release, err := renderer.RenderArchive(deployment.Helm.RawChart, registration.Name, namespace, values)
		must(t, err)
		data := release.AsSecretData()
		must(t, gardenerutils.MutateObjectsInSecretData(data, namespace, []string{appsv1.GroupName}, func(object k8sruntime.Object) error {
			return gardenerutils.InjectGenericGardenKubeconfig(object, "generic-garden-kubeconfig", "garden-access", gardenerutils.VolumeMountPathGenericGardenKubeconfig)
		}))
		reconcileManagedResource(t, seed, namespace, data)
		applied := &appsv1.Deployment{}
		must(t, seed.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "rolled-out"}, applied))
		expectExemptFromHealthCheck(t, applied)
		return applied.Spec.Template.Spec.Containers[0]
	}
	configurations := func() []admissionregistrationv1.ValidatingWebhookConfiguration {
		list := &admissionregistrationv1.ValidatingWebhookConfigurationList{}
		must(t, seed.Client.List(ctx, list, client.MatchingLabels{"app.kubernetes.io/instance": "rolled-out"}))
		return list.Items
	}
	container := rollOut(nil)
	defer func() { must(t, seed.Client.Delete(context.WithoutCancel(ctx), &configurations()[0])) }()
	contains(t, strings.Join(container.Args, " "), "--mode=enforce", "--garden-kubeconfig="+container.Env[len(container.Env)-1].Value)

	account, err := seed.AsServiceAccount(ctx, namespace, "rolled-out")
	must(t, err)
	kubeconfig, err := land().WriteKubeconfig("seed", map[string]*rest.Config{"seed": account})
	must(t, err)
	replica, err := landscape.StartReplica(ctx, land().Bin("webhook"), append(container.Args, "--kubeconfig="+kubeconfig, "--garden-kubeconfig="+land().Kubeconfig)...)
	must(t, err)
	must(t, replica.Kill())

	rollOut(landscape.Values{"mode": "warn"})
	secret := &corev1.Secret{}
	must(t, seed.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "rolled-out-tls"}, secret))
	if bundle := configurations()[0].Webhooks[0].ClientConfig.CABundle; len(bundle) == 0 || !bytes.Equal(bundle, secret.Data["ca.crt"]) {
		t.Fatal("gardener-resource-manager has reverted the certificate or the caBundle")
	}

	// The old pods keep serving until the new ones are ready, so their CA must stay.
	before := configurations()[0]
	rollOut(landscape.Values{"certificates": landscape.Values{"source": "secret", "secretName": "mine", "caBundle": string(newCA(t).CertificatePEM)}})
	if after := configurations(); len(after) != 1 || after[0].ResourceVersion != before.ResourceVersion {
		t.Fatal("a change of the certificate's source has touched the configuration")
	}

	rollOut(landscape.Values{"timeoutSeconds": 7})
	if current := configurations(); len(current) != 1 || *current[0].Webhooks[0].TimeoutSeconds != 7 {
		t.Fatalf("a change of the configuration was not rolled out: %d configurations", len(current))
	}
}

// No pod starts here, as if its image could not be pulled.
func expectExemptFromHealthCheck(t *testing.T, deployment *appsv1.Deployment) {
	t.Helper()
	if _, err := healthutils.CheckHealth(deployment); err != nil {
		t.Fatalf("the seed would be unhealthy: %v", err)
	}
	unexempt := deployment.DeepCopy()
	delete(unexempt.Annotations, resourcesv1alpha1.SkipHealthCheck)
	if _, err := healthutils.CheckHealth(unexempt); err == nil {
		t.Fatal("the Deployment is healthy even without the exemption")
	}
}

func reconcileManagedResource(t *testing.T, seed *landscape.Cluster, namespace string, data map[string][]byte) {
	t.Helper()
	ctx := t.Context()
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "chart"}
	secret := &corev1.Secret{ObjectMeta: meta}
	_, err := controllerutils.GetAndCreateOrMergePatch(ctx, seed.Client, secret, func() error {
		secret.Data = data
		return nil
	})
	must(t, err)
	must(t, client.IgnoreAlreadyExists(seed.Client.Create(ctx, &resourcesv1alpha1.ManagedResource{
		ObjectMeta: meta, Spec: resourcesv1alpha1.ManagedResourceSpec{SecretRefs: []corev1.LocalObjectReference{{Name: meta.Name}}},
	})))
	reconciler := &managedresource.Reconciler{
		SourceClient: seed.Client, TargetClient: seed.Client, TargetScheme: landscape.Scheme, TargetRESTMapper: seed.Client.RESTMapper(),
		Clock: clock.RealClock{}, ClassFilter: predicate.NewClassFilter(""), RequeueAfterOnDeletionPending: new(time.Second),
	}
	reconciler.Config.SyncPeriod = &metav1.Duration{Duration: time.Minute}
	reconciler.Config.ManagedByLabelValue = new("gardener")
	// The reconciler requeues sooner while it waits for old objects to be deleted.
	must(t, landscape.Eventually(ctx, func() error {
		result, err := reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(secret)})
		if err == nil && result.RequeueAfter != time.Minute {
			return errors.New("not done")
		}
		return err
	}))
}

// At each start, gardenlet replaces its Seed's labels by those of its configuration.
func TestChoiceOfSeedsOutlastsARestartOfGardenlet(t *testing.T) {
	t.Parallel()
	afterRestart := func(name string) labels.Set {
		seed := &gardencorev1beta1.Seed{}
		must(t, land().Garden.Client.Get(t.Context(), client.ObjectKey{Name: name}, seed))
		patch := client.MergeFrom(seed.DeepCopy())
		seed.Labels = map[string]string{"gardener.cloud/role": "seed"}
		must(t, land().Garden.Client.Patch(t.Context(), seed, patch, client.DryRunAll))
		return seed.Labels
	}
	named, other := afterRestart(fixture.Source), afterRestart(fixture.Destination)
	for _, file := range []string{"docs/protect.md", "deploy/gardener/extension.yaml", "deploy/gardener/registration.yaml"} {
		text, err := os.ReadFile(filepath.Join(land().Root, file))
		must(t, err)
		entries := regexp.MustCompile(`\{key: .*SEED.*?\}`).FindAllString(string(text), -1)
		if len(entries) != 2 {
			t.Fatalf("%s: want an entry that begins with a seed, and one that leaves it out: %q", file, entries)
		}
		for i, wantNamed := range []bool{true, false} {
			var entry metav1.LabelSelectorRequirement
			must(t, utilyaml.UnmarshalStrict([]byte(strings.ReplaceAll(entries[i], "SEED", fixture.Source)), &entry))
			selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{entry}})
			must(t, err)
			if selector.Matches(named) != wantNamed || selector.Matches(other) == wantNamed {
				t.Errorf("%s: %s selects the wrong one of %v and %v", file, selector, named, other)
			}
		}
	}
}
