package gardenlet

import (
	"context"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// migrateTasks deletes the Worker before the machine objects. Gardener does both at once.
func (a *attempt) migrateTasks() []task {
	workerless := v1beta1helper.IsWorkerless(a.shoot)
	return []task{
		{step: DeleteMCM, run: a.deleteMCM, skip: workerless},
		{step: MigrateWorker, run: a.worker.Migrate, skip: workerless},
		{step: WaitForMigrateWorker, run: a.worker.WaitMigrate, skip: workerless},
		{step: SaveState, run: a.saveState},
		{step: DeleteWorker, run: a.deleteWorker, skip: workerless},
		{step: DeleteMachines, run: a.deleteMachines},
		{step: DeleteAPIServer, run: a.stopAPIServer},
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

func (a *attempt) deleteWorker(ctx context.Context) error {
	if err := a.worker.Destroy(ctx); err != nil {
		return err
	}
	return a.worker.WaitCleanup(ctx)
}

func (a *attempt) deleteCluster(ctx context.Context) error {
	return client.IgnoreNotFound(a.seed.Client.Delete(ctx, &extensionsv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: a.namespace}}))
}
