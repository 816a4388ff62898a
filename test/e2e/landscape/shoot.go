package landscape

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// Shoot is a fixture that exists in the landscape. World.Shoot is updated from the garden. The World's other
// objects stay as they were created, so tests can use them as the expected state.
type Shoot struct {
	*fixture.World
	l *Landscape
}

// NewShoot creates a healthy shoot of 12 machines on the source seed.
func (l *Landscape) NewShoot(ctx context.Context, project, name string) (*Shoot, error) {
	return l.Create(ctx, fixture.NewShoot(project, name, fixture.Small, time.Now().Truncate(time.Second)))
}

// Create creates the World's Shoot and its objects in the seed. It does not create a ShootState.
func (l *Landscape) Create(ctx context.Context, w *fixture.World) (*Shoot, error) {
	s := &Shoot{World: w, l: l}
	status := w.Shoot.Status
	w.Shoot.Spec.Maintenance = cmp.Or(w.Shoot.Spec.Maintenance, distantMaintenance())
	if err := Eventually(ctx, func() error { return l.Garden.Client.Create(ctx, w.Shoot) }); err != nil {
		return nil, err
	}
	if err := s.UpdateStatus(ctx, func(current *gardencorev1beta1.ShootStatus) { *current = status }); err != nil {
		return nil, err
	}
	if s.Seed() == nil {
		return s, nil
	}
	if err := Steps(ctx, s.prepareNamespace, s.createObjects); err != nil {
		return nil, fmt.Errorf("creating %s in its seed: %w", w.Shoot.Name, err)
	}
	return s, nil
}

// Seed returns the seed that holds the shoot now.
func (s *Shoot) Seed() *Cluster { return s.l.Seeds[ptr.Deref(s.Shoot.Status.SeedName, "")] }

// Key returns the key of the Shoot and of its ShootState.
func (s *Shoot) Key() client.ObjectKey { return client.ObjectKeyFromObject(s.Shoot) }

// UpdateStatus changes the Shoot's status.
func (s *Shoot) UpdateStatus(ctx context.Context, change func(*gardencorev1beta1.ShootStatus)) error {
	if err := s.l.Garden.Client.Get(ctx, s.Key(), s.Shoot); err != nil {
		return err
	}
	change(&s.Shoot.Status)
	return s.l.Garden.Client.Status().Update(ctx, s.Shoot)
}

func (s *Shoot) prepareNamespace(ctx context.Context) error {
	project := strings.TrimPrefix(s.Shoot.Namespace, "garden-")
	if err := s.Seed().EnsureNamespace(ctx, s.Namespace(), map[string]string{LabelProject: project, v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot}); err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: "ca", Labels: map[string]string{"persist": "true", "managed-by": "secrets-manager"}},
		Data:       map[string][]byte{"ca.key": []byte(fixture.Canary)},
	}
	if err := s.Seed().Client.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return s.SyncCluster(ctx)
}

// SyncCluster writes the Cluster with Gardener's code.
func (s *Shoot) SyncCluster(ctx context.Context) error {
	profile := &gardencorev1beta1.CloudProfile{}
	if err := s.l.Garden.Client.Get(ctx, client.ObjectKey{Name: fixture.Provider}, profile); err != nil {
		return err
	}
	seed := &gardencorev1beta1.Seed{}
	if err := s.l.Garden.Client.Get(ctx, client.ObjectKey{Name: s.Seed().Name}, seed); err != nil {
		return err
	}
	return gardenerextensions.SyncClusterResourceToSeed(ctx, s.Seed().Client, s.Namespace(), s.Shoot, profile, seed)
}

// createWithStatus creates a copy of the object, so that the fixture can be used again.
func createWithStatus(ctx context.Context, c client.Client, object client.Object, withStatus bool) error {
	created, _ := object.DeepCopyObject().(client.Object)
	created.SetResourceVersion("")
	created.SetUID("")
	created.SetDeletionTimestamp(nil)
	if err := c.Create(ctx, created); err != nil || !withStatus {
		return err
	}
	filled, _ := object.DeepCopyObject().(client.Object)
	filled.SetResourceVersion(created.GetResourceVersion())
	filled.SetUID(created.GetUID())
	filled.SetDeletionTimestamp(nil)
	if err := c.Status().Update(ctx, filled); err != nil || object.GetDeletionTimestamp() == nil {
		return err
	}
	return c.Delete(ctx, filled)
}

func (s *Shoot) createObjects(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	create := func(object client.Object, withStatus bool) {
		group.Go(func() error { return createWithStatus(ctx, s.Seed().Client, object, withStatus) })
	}
	if s.Worker != nil {
		create(s.Worker, true)
		create(s.Controller, false)
	}
	for _, d := range s.Deployments {
		create(d, false)
	}
	for _, set := range s.Sets {
		create(set, false)
	}
	for _, m := range s.Machines {
		create(m, true)
	}
	return group.Wait()
}

// CurrentWorker reads the Worker from the seed that holds the shoot.
func (s *Shoot) CurrentWorker(ctx context.Context) (*extensionsv1alpha1.Worker, error) {
	worker := &extensionsv1alpha1.Worker{}
	return worker, s.Seed().Client.Get(ctx, client.ObjectKeyFromObject(s.Worker), worker)
}

// PatchWorkerStatus changes the Worker's status as gardenlet and extensions do, with a merge patch.
func (s *Shoot) PatchWorkerStatus(ctx context.Context, change func(*extensionsv1alpha1.WorkerStatus)) error {
	return patchWorkerStatus(ctx, s.Seed(), client.ObjectKeyFromObject(s.Worker), change)
}

func patchWorkerStatus(ctx context.Context, seed *Cluster, key client.ObjectKey, change func(*extensionsv1alpha1.WorkerStatus)) error {
	worker := &extensionsv1alpha1.Worker{}
	if err := seed.Client.Get(ctx, key, worker); err != nil {
		return err
	}
	patch := client.MergeFrom(worker.DeepCopy())
	change(&worker.Status)
	return seed.Client.Status().Patch(ctx, worker, patch)
}

// WriteWorkerState writes .status.state, as a provider extension that keeps state there does. nil clears it.
func (s *Shoot) WriteWorkerState(ctx context.Context, raw []byte) error {
	return writeWorkerState(ctx, s.Seed(), client.ObjectKeyFromObject(s.Worker), raw)
}

func writeWorkerState(ctx context.Context, seed *Cluster, key client.ObjectKey, raw []byte) error {
	return patchWorkerStatus(ctx, seed, key, func(status *extensionsv1alpha1.WorkerStatus) {
		status.State = nil
		if raw != nil {
			status.State = &k8sruntime.RawExtension{Raw: raw}
		}
	})
}

// CurrentShootState reads the ShootState.
func (s *Shoot) CurrentShootState(ctx context.Context) (*gardencorev1beta1.ShootState, error) {
	state := &gardencorev1beta1.ShootState{}
	return state, s.l.Garden.Client.Get(ctx, s.Key(), state)
}

// EditShootState changes the ShootState, to simulate a manual edit or a bug.
func (s *Shoot) EditShootState(ctx context.Context, change func(*gardencorev1beta1.ShootState)) error {
	return edit(ctx, s.l.Garden.Client, s.Key(), change)
}

// CurrentMachines lists the Machines in the seed that holds the shoot.
func (s *Shoot) CurrentMachines(ctx context.Context) ([]machinev1alpha1.Machine, error) {
	list := &machinev1alpha1.MachineList{}
	err := s.Seed().Client.List(ctx, list, client.InNamespace(s.Namespace()))
	return list.Items, err
}
