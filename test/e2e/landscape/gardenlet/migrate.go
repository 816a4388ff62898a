package gardenlet

import (
	"context"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (a *attempt) migrateTasks() []task {
	workerless := v1beta1helper.IsWorkerless(a.shoot)
	return []task{
		{step: DeleteMCM, run: a.deleteMCM, skip: workerless},
		{step: MigrateWorker, run: a.worker.Migrate, skip: workerless},
		{step: WaitForMigrateWorker, run: a.worker.WaitMigrate, skip: workerless},
		{step: SaveState, run: a.saveState},
		{step: DeleteMachines, run: a.deleteMachines},
		{step: DeleteAPIServer, run: a.stopAPIServer},
		{step: DeleteNamespace, run: a.deleteNamespace},
		{step: DeleteCluster, run: a.deleteCluster},
	}
}

func (a *attempt) deleteMCM(ctx context.Context) error {
	if err := a.mcm.Destroy(ctx); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		return !a.seed.MCMRunning(), nil
	})
}

func (a *attempt) saveState(ctx context.Context) error {
	return shootstate.Deploy(ctx, clock.RealClock{}, a.garden, a.seed.Client, a.shoot, a.namespace, false)
}

func (a *attempt) deleteNamespace(ctx context.Context) error {
	if err := a.seed.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.namespace}}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return a.seed.FinalizeNamespace(ctx, a.namespace)
}

func (a *attempt) deleteCluster(ctx context.Context) error {
	return client.IgnoreNotFound(a.seed.Client.Delete(ctx, &extensionsv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: a.namespace}}))
}
