package cluster_test

import (
	"testing"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// These tests follow the Go types, so they cover a field as soon as an update of a dependency adds it.

func parsed[T any](t *testing.T, parse func([]byte) (*T, error), data []byte) *T {
	t.Helper()
	object, err := parse(data)
	if err != nil || object == nil {
		t.Fatalf("%T: %v", object, err)
	}
	return object
}

func filled[T any]() []byte { return fixture.JSON(fixture.Filled[T]()) }

func expectWhole[T any](t *testing.T) {
	t.Helper()
	data := filled[T]()
	if object := parsed(t, apijson.Parse[T], data); string(fixture.JSON(object)) != string(data) {
		t.Errorf("%T has lost a field", object)
	}
}

func TestKindsThatAreReadWholeKeepEveryField(t *testing.T) {
	expectWhole[gardencorev1beta1.Shoot](t)
	expectWhole[gardencorev1beta1.Seed](t)
	expectWhole[authenticationv1alpha1.ViewerKubeconfigRequest](t)
	expectWhole[appsv1.Deployment](t)
	expectWhole[autoscalingv1.Scale](t)
	expectWhole[corev1.Secret](t)
	expectWhole[corev1.ConfigMap](t)
	expectWhole[admissionregistrationv1.ValidatingWebhookConfiguration](t)
	expectWhole[metav1.APIGroupList](t)
	expectWhole[metav1.APIResourceList](t)
}

func TestKindsThatAreReadInPartMayHaveEveryField(t *testing.T) {
	shoot := filled[gardencorev1beta1.Shoot]()
	cluster := fixture.Filled[extensionsv1alpha1.Cluster]()
	cluster.Spec.Shoot.Raw, cluster.Spec.Seed.Raw = shoot, filled[gardencorev1beta1.Seed]()
	node := fixture.Filled[corev1.Node]()
	node.DeletionTimestamp, node.Labels["worker.gardener.cloud/pool"] = nil, "filled"
	objects := &inspect.Objects{}
	for kind, data := range map[string][]byte{
		inspect.KindMachineDeployment: filled[machinev1alpha1.MachineDeployment](),
		inspect.KindMachineSet:        filled[machinev1alpha1.MachineSet](),
		inspect.KindMachine:           filled[machinev1alpha1.Machine](),
	} {
		if err := objects.Add(kind, data); err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
	}
	s := &inspect.Snapshot{Name: "filled"}
	addBastion, err := source.KindsOf(inspect.InputBastions)[0].Parse(filled[operationsv1alpha1.Bastion]())
	if err != nil {
		t.Fatal(err)
	}
	addBastion(s)
	for kind, got := range map[string]string{
		"Shoot":                  parsed(t, source.ParseShoot, shoot).Spec.SeedSelector.MatchLabels["filled"],
		"a Shoot's placement":    *parsed(t, source.ParsePlacement, shoot).Status.SeedName,
		"ShootState":             parsed(t, inspect.ParseShootState, filled[gardencorev1beta1.ShootState]()).Name,
		"CloudProfile":           parsed(t, apijson.Parse[source.CloudProfile], filled[gardencorev1beta1.CloudProfile]()).SeedProviders(s)[0],
		"NamespacedCloudProfile": parsed(t, apijson.Parse[source.CloudProfile], filled[gardencorev1beta1.NamespacedCloudProfile]()).SeedProviders(s)[0],
		"ManagedSeed":            parsed(t, apijson.Parse[kube.ManagedSeed], filled[seedmanagementv1alpha1.ManagedSeed]()).Shoot().Name,
		"Bastion":                s.Bastions[0],
		"Cluster":                parsed(t, inspect.ParseCluster, fixture.JSON(cluster)).Shoot.Spec.SeedSelector.ProviderTypes[0],
		"a Cluster's Seed":       *parsed(t, kube.ParseClusterSeed, fixture.JSON(cluster)).Seed.Status.ClusterIdentity,
		"Worker":                 parsed(t, inspect.ParseWorker, filled[extensionsv1alpha1.Worker]()).Wanted[0],
		"MachineDeployment":      objects.Deployments[0].Spec.Template.Spec.Class.Name,
		"MachineSet":             objects.Sets[0].Spec.Template.Spec.Class.Name,
		"Machine":                objects.Machines[0].Spec.ProviderID,
		"Node":                   parsed(t, inspect.ParseNode, fixture.JSON(node)).ProviderID,
	} {
		if got != "filled" {
			t.Errorf("%s: got %q", kind, got)
		}
	}
	if controller := parsed(t, source.ParseController, filled[appsv1.Deployment]()); controller.Replicas != 2 {
		t.Errorf("Deployment: got %+v", controller)
	}
}

func TestSavedStateMayHaveEveryField(t *testing.T) {
	state := fixture.State{MachineDeployments: map[string]*fixture.Entry{"filled": fixture.Filled[fixture.Entry]()}}
	if c := inspect.Decode(inspect.SourceShootState, state.Compressed()); c.Err != nil || len(c.State.Machines) != 1 || c.State.Machines[0].ProviderID != "filled" {
		t.Errorf("got %s", c.Describe())
	}
}

func TestPersistedDataMayHaveEveryField(t *testing.T) {
	w := fixture.New()
	l := fakeapi.New(t, w)
	secret, infrastructure := fixture.Filled[corev1.Secret](), fixture.Filled[extensionsv1alpha1.Infrastructure]()
	secret.APIVersion, secret.Kind, secret.Namespace = "v1", "Secret", w.Namespace()
	secret.Labels["persist"] = "true"
	infrastructure.APIVersion, infrastructure.Kind, infrastructure.Namespace = w.Worker.APIVersion, "Infrastructure", w.Namespace()
	infrastructure.Status.Resources[0].ResourceRef = autoscalingv1.CrossVersionObjectReference{APIVersion: "v1", Kind: "Secret", Name: secret.Name}
	infrastructure.DeletionTimestamp = nil
	l.Source.Put(fixture.JSON(secret))
	l.Source.Put(fixture.JSON(infrastructure))
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "" || len(s.Persisted) != 3 {
		t.Errorf("got the gaps %v, and the sizes %+v", s.Gaps, s.Persisted)
	}
}
