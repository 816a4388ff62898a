package landscape

import (
	"context"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	securityv1alpha1 "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// The projects that every landscape has. Webhooks from Guard see only the guarded one.
const (
	OpenProject    = "dev"
	GuardedProject = "prod"
)

// LabelProject is on a project's namespace and on its shoots' control plane namespaces.
const LabelProject = "landscape/project"

// NextImageTag is a newer version of fixture.Image. A pool that changes to it gets a new class.
const NextImageTag = "1.1.0"

func (l *Landscape) populateGarden(ctx context.Context) error {
	profile := &gardencorev1beta1.CloudProfile{
		ObjectMeta: metav1.ObjectMeta{Name: fixture.Provider},
		Spec: gardencorev1beta1.CloudProfileSpec{
			Type:          fixture.Provider,
			Kubernetes:    gardencorev1beta1.KubernetesSettings{Versions: []gardencorev1beta1.ExpirableVersion{{Version: fixture.Kubernetes}}},
			MachineTypes:  []gardencorev1beta1.MachineType{{Name: fixture.MachineType, CPU: resource.MustParse("4"), Memory: resource.MustParse("16Gi")}},
			MachineImages: []gardencorev1beta1.MachineImage{{Name: fixture.Image}},
			Regions:       []gardencorev1beta1.Region{{Name: fixture.Region}},
		},
	}
	for _, version := range []string{fixture.ImageTag, NextImageTag} {
		profile.Spec.MachineImages[0].Versions = append(profile.Spec.MachineImages[0].Versions, gardencorev1beta1.MachineImageVersion{
			ExpirableVersion: gardencorev1beta1.ExpirableVersion{Version: version}, CRI: []gardencorev1beta1.CRI{{Name: gardencorev1beta1.CRINameContainerD}},
			InPlaceUpdates: &gardencorev1beta1.InPlaceUpdates{Supported: true, MinVersionForUpdate: new(fixture.ImageTag)},
		})
	}
	for _, zone := range fixture.Zones {
		profile.Spec.Regions[0].Zones = append(profile.Spec.Regions[0].Zones, gardencorev1beta1.AvailabilityZone{Name: zone})
	}
	if err := l.Garden.Client.Create(ctx, profile); err != nil {
		return err
	}
	for _, project := range []string{OpenProject, GuardedProject} {
		if err := l.AddProject(ctx, project); err != nil {
			return err
		}
	}
	for _, seed := range []string{fixture.Source, fixture.Destination} {
		if err := l.AddSeed(ctx, fixture.NewSeed(seed)); err != nil {
			return err
		}
	}
	return nil
}

// AddSeed registers a Seed with its status.
func (l *Landscape) AddSeed(ctx context.Context, seed *gardencorev1beta1.Seed) error {
	status := seed.Status
	if err := l.Garden.Client.Create(ctx, seed); err != nil {
		return err
	}
	seed.Status = status
	if cluster := l.Seeds[seed.Name]; cluster != nil {
		identity := ClusterIdentity(seed.Name)
		seed.Status.ClusterIdentity = &identity
		if err := cluster.Client.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.ClusterIdentity},
			Data:       map[string]string{v1beta1constants.ClusterIdentity: identity},
		}); err != nil {
			return err
		}
	}
	return l.Garden.Client.Status().Update(ctx, seed)
}

// NewManagedSeed returns the ManagedSeed of a seed that is a shoot in the project garden.
func NewManagedSeed(seed, shoot string) *seedmanagementv1alpha1.ManagedSeed {
	managed := &seedmanagementv1alpha1.ManagedSeed{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1beta1constants.GardenNamespace, Name: seed},
		Spec:       seedmanagementv1alpha1.ManagedSeedSpec{Shoot: &seedmanagementv1alpha1.Shoot{Name: shoot}},
	}
	managed.Spec.Gardenlet.Config.Raw = fixture.JSON(Values{
		"apiVersion": "gardenlet.config.gardener.cloud/v1alpha1", "kind": "GardenletConfiguration",
		"seedConfig": Values{"spec": fixture.NewSeed(seed).Spec},
	})
	return managed
}

// ClusterIdentity returns the identity of one of the landscape's clusters.
func ClusterIdentity(cluster string) string { return cluster + "-identity" }

// distantMaintenance returns a window that begins in 12 hours. The default is random, and migrate would wait for its end.
func distantMaintenance() *gardencorev1beta1.Maintenance {
	const layout = "150405-0700"
	begin := time.Now().UTC().Add(12 * time.Hour)
	return &gardencorev1beta1.Maintenance{TimeWindow: &gardencorev1beta1.MaintenanceTimeWindow{Begin: begin.Format(layout), End: begin.Add(time.Hour).Format(layout)}}
}

// ProjectNamespace returns a project's namespace.
func ProjectNamespace(project string) string {
	if project == v1beta1constants.GardenNamespace {
		return project
	}
	return "garden-" + project
}

// AddProject creates a project with the namespace and credentials that a shoot needs.
func (l *Landscape) AddProject(ctx context.Context, name string) error {
	namespace := ProjectNamespace(name)
	if err := l.Garden.EnsureNamespace(ctx, namespace, map[string]string{v1beta1constants.ProjectName: name, LabelProject: name}); err != nil {
		return err
	}
	for _, object := range []client.Object{
		&gardencorev1beta1.Project{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: gardencorev1beta1.ProjectSpec{Namespace: &namespace}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "credentials"}},
		&securityv1alpha1.CredentialsBinding{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: fixture.Provider},
			Provider:       securityv1alpha1.CredentialsBindingProvider{Type: fixture.Provider},
			CredentialsRef: corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: "credentials"},
		},
	} {
		if err := l.Garden.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// EnsureNamespace creates a namespace, unless it exists.
func (c *Cluster) EnsureNamespace(ctx context.Context, name string, labels map[string]string) error {
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}))
}

// Eventually calls try until it succeeds. Admission and RBAC use informers, so they see a write only after a delay.
func Eventually(ctx context.Context, try func() error) error {
	return poll(ctx, 50*time.Millisecond, time.Minute, try)
}

func poll(ctx context.Context, interval, timeout time.Duration, try func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, interval, timeout, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if last != nil {
		return last
	}
	return err
}
