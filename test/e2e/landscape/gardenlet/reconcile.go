package gardenlet

import (
	"context"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// reconcileTasks returns the tasks of Create, Reconcile and Restore.
func (a *attempt) reconcileTasks() []task {
	workerless := v1beta1helper.IsWorkerless(a.shoot)
	restoring := a.operation == gardencorev1beta1.LastOperationTypeRestore
	return []task{
		{step: DeployNamespace, run: a.deployNamespace},
		{step: DeployAPIServer, run: a.deployAPIServer},
		{step: DeployMCM, run: a.deployMCM, skip: workerless},
		{step: DeployWorker, run: a.deployWorker, skip: workerless},
		{step: WaitForWorkerStatus, run: a.worker.WaitUntilWorkerStatusMachineDeploymentsUpdated, skip: workerless},
		{step: WaitForWorker, run: a.worker.Wait, skip: workerless || a.skipsReadiness()},
		{step: DeployMonitoring, run: a.deployMonitoring},
		{step: Hibernate, run: a.stopAPIServer, skip: !v1beta1helper.HibernationIsEnabled(a.shoot)},
		{step: DeleteShootState, run: a.deleteShootState, skip: !restoring || !a.seed.IsManaged},
	}
}

func (a *attempt) skipsReadiness() bool {
	return metav1.HasAnnotation(a.shoot.ObjectMeta, v1beta1constants.AnnotationShootSkipReadiness)
}

// deployNamespace also creates the Secrets that later steps read, and one that goes into the ShootState.
func (a *attempt) deployNamespace(ctx context.Context) error {
	labels := utils.MergeStringMaps(a.gardenlet.config.NamespaceLabels, map[string]string{v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot})
	secret := func(name, key string, labels map[string]string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: name, Labels: labels},
			Data:       map[string][]byte{key: []byte(fixture.Canary)},
		}
	}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.namespace, Labels: labels}},
		secret("ca", "ca.key", map[string]string{"persist": "true", "managed-by": "secrets-manager"}),
		secret(v1beta1constants.SecretNameCloudProvider, "key", map[string]string{v1beta1constants.GardenerPurpose: v1beta1constants.SecretNameCloudProvider}),
		secret(v1beta1constants.SecretNameGenericTokenKubeconfig, "kubeconfig", nil),
		secret(userDataSecret, extensionsv1alpha1.OperatingSystemConfigSecretDataKey, nil),
	} {
		if err := a.seed.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) deployAPIServer(ctx context.Context) error {
	server := a.gardenlet.config.APIServer
	staysHibernated := v1beta1helper.HibernationIsEnabled(a.shoot) && a.shoot.Status.IsHibernated
	server.SetReachable(!staysHibernated)
	return a.patchStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		status.AdvertisedAddresses = []gardencorev1beta1.ShootAdvertisedAddress{{Name: v1beta1constants.AdvertisedAddressExternal, URL: server.URL()}}
	})
}

func (a *attempt) stopAPIServer(context.Context) error {
	a.gardenlet.config.APIServer.SetReachable(false)
	return nil
}

func (a *attempt) deployWorker(ctx context.Context) error {
	// Gardener recognizes a new Worker status by a timestamp in whole seconds, so wait for the next second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	if a.operation == gardencorev1beta1.LastOperationTypeRestore {
		return a.worker.Restore(ctx, a.state)
	}
	return a.worker.Deploy(ctx)
}

func (a *attempt) deployMonitoring(ctx context.Context) error {
	return client.IgnoreAlreadyExists(a.seed.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "monitoring"}}))
}

func (a *attempt) deleteShootState(ctx context.Context) error {
	return shootstate.Delete(ctx, a.garden, a.shoot)
}
